/* auditor.h: what the audit*.c files share. */
#pragma once
#include "plan/audit/audit.h"

struct auditor {
    struct setting *setting;
    struct cluster *cluster;
    struct audit *audit;
    enum check check;     /* that is running */
    struct pointers pods; /* the unfinished ones, by name */
};

/* Copies the texts, and fills in the check. */
void auditor_report(const struct auditor *auditor, struct finding finding);

/* Whether a controller would make another for some other node, if this pod went away. */
bool pod_would_be_replaced(const struct pod *pod);

/* Adds the next of `count` names to a list that shows the first few: "a, b, c and 4 more". */
void list_name(struct buffer *out, const char *name, size_t position, size_t count);

static inline const char *plural(int64_t count)
{
    return count == 1 ? "" : "s";
}

void check_budgets_allow(const struct auditor *auditor);
void check_budgets_overlap(const struct auditor *auditor);
void check_node_loss(const struct auditor *auditor);
void check_zone_loss(const struct auditor *auditor);
