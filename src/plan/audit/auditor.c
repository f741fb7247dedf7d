#include "plan/audit/auditor.h"

#include "plan/workloads/workloads.h"

bool auditor_covers(const struct auditor *auditor, const void *object)
{
    return !auditor->scope.namespace || meta_of(object)->namespace == auditor->scope.namespace;
}

void auditor_each_subject(const struct auditor *auditor,
                          void (*visit)(const struct auditor *auditor, struct subject subject))
{
    VEC_EACH (pod, auditor->pods) {
        if (auditor_covers(auditor, *pod))
            visit(auditor, (struct subject){*pod, *pod});
    }
    VEC_EACH (workload, auditor->podless) {
        if (!auditor_covers(auditor, *workload))
            continue;
        AUTO(whatif) whatif = whatif_begin(auditor->cluster); /* the pod comes with its claims */
        visit(auditor, (struct subject){expand_one_more(auditor->cluster, *workload, NULL), *workload});
    }
}

void auditor_report(const struct auditor *auditor, struct finding finding)
{
    struct arena *texts = &auditor->audit->texts;

    if (finding.severity > auditor->scope.least_grave)
        return;
    finding.check = auditor->check;
    finding.name = arena_format(texts, "%s", finding.name);
    finding.detail = arena_format(texts, "%s", finding.detail);
    finding.advice = arena_format(texts, "%s", finding.advice);

    const char **pending = arena_zeroed(texts, finding.pending_count + 1, sizeof *pending);
    for (size_t i = 0; i < finding.pending_count; i++)
        pending[i] = arena_format(texts, "%s", finding.pending[i]);
    finding.pending = pending;
    VEC_PUSH(auditor->audit->findings, finding);
}

void auditor_report_on(const struct auditor *auditor, const void *object, struct finding finding)
{
    finding.kind = kinds[meta_of(object)->kind].name;
    finding.name = object_name(object);
    auditor_report(auditor, finding);
}
