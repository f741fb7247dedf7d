/* auditor.h: an audit under way, and how a check reports to it. */
#pragma once
#include "plan/audit/findings.h"
#include "plan/setting.h"

struct auditor {
    struct setting *setting;
    struct cluster *cluster;
    struct audit *audit;
    enum check check;     /* that is running */
    struct pointers pods; /* the unfinished ones, by name */
};

/* Copies the texts, and fills in the check. */
void auditor_report(const struct auditor *auditor, struct finding finding);

/* Adds the next of `count` names to a list that shows the first few: "a, b, c and 4 more". */
void list_name(struct buffer *out, const char *name, size_t position, size_t count);
