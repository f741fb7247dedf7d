/* subjects.h: which pods to explain, when the question is about a workload or a whole cluster. These
 * sweep values, and retain those that they hold. */
#pragma once
#include "base/error.h"
#include "plan/setting.h"
#include "plan/simulate/simulate.h"

/* Pending pods that have one cause. */
struct cause {
    atom summary;
    struct pointers pods;
    bool fits;
};

struct causes {
    struct cause *items; /* those that do not fit first, and then the largest */
    size_t count, capacity;
    size_t pod_count, fit_count;
};

/* Each pod is judged by itself, against the cluster as it is. */
struct causes explain_pods(struct setting *setting, const struct pointers *pods);
struct causes explain_pending(struct setting *setting,
                              const struct pointers *among); /* NULL takes all pods */
struct causes explain_unplaced(struct setting *setting,
                               const struct simulation *simulation); /* by the scheduler */
void causes_free(struct causes *causes);

struct sample {
    const struct pod *pod; /* the one that tells most about the workload */
    bool is_extra;         /* the workload wants no more pods, and this would be the next */
    size_t bound, placed, pending, preempted;
};

/* Places the pods that the workload lacks. If one does not fit, it is the sample, and the others stay placed
 * in the cluster. Zero `sample` first. */
bool explain_workload(struct setting *setting, const struct workload *workload, struct sample *sample,
                      struct error *err);
void sample_free(struct sample *sample);
