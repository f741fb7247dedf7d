/* auditor.h: an audit under way, and how a check reports to it. */
#pragma once
#include "plan/audit/findings.h"
#include "plan/setting.h"

struct auditor {
    struct setting *setting;
    struct cluster *cluster;
    struct audit *audit;
    struct audit_scope scope;
    enum check check; /* that is running */
    const char *check_name;
    struct pointers pods;    /* the unfinished ones, by name */
    struct pointers podless; /* workloads that want pods and have none, by kind and name */
};

bool auditor_covers(const struct auditor *auditor, const void *object); /* it is in the namespace asked for */

/* A pod, or the one that a workload without pods would make. */
struct subject {
    const struct pod *pod;
    const void *object; /* what a finding names: the pod itself, or that workload */
};

/* Visits those that the audit covers. */
void auditor_each_subject(const struct auditor *auditor,
                          void (*visit)(const struct auditor *auditor, struct subject subject));

/* Copies the texts, and fills in the check. */
void auditor_report(const struct auditor *auditor, struct finding finding);
void auditor_report_on(const struct auditor *auditor, const void *object,
                       struct finding finding); /* names it too */
