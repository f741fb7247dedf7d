/* rules.h: which pods a drain may move, and what it says about the rest. */
#pragma once
#include "engine/preemption.h"
#include "model/profile.h"
#include "plan/drain/blocker.h"

enum fate {
    FATE_MOVES,   /* if it has room and its budget allows */
    FATE_DELETED, /* it goes as its budget allows, and nothing replaces it */
    FATE_RETURNS, /* likewise, but it is made again once its node is back */
    FATE_LEAVING, /* it is terminating already */
    FATE_SKIPPED,
    FATE_BLOCKS,
};

/* Which of the budgets that block may be expected to give way, if an operator manages them. */
enum lifting {
    LIFT_NONE,
    LIFT_DELIBERATE, /* those that would allow nothing even with all their pods healthy */
    LIFT_ANY,
};

/* What lasts from one drain of a plan to the next. */
struct drain_memory {
    struct map standards; /* for budget_measure */
    struct preemption_effort effort;
    int64_t attempts; /* to find a node for a pod, so far */
};

struct drain_memory drain_memory_begin(void);
void drain_memory_free(struct drain_memory *memory);

struct drain_options {
    const struct config *config;
    uint64_t unknown_kinds; /* KIND_BITs */
    uint64_t seed;
    int64_t now_s;

    /* kubectl's, which drain_judge applies. */
    bool force, ignore_daemon_sets, delete_empty_dir_data;
    bool disable_eviction;               /* budgets do not count */
    const struct selector *pod_selector; /* NULL takes every pod */

    bool allow_pending, surge;
    bool no_preemption;
    bool may_fail_evictable_jobs; /* those whose pods are annotated safe-to-evict=true */
    enum lifting lifting;
    bool at_once; /* budgets do not recover: each must allow all of the drain's evictions as it stands */

    /* Replaces drain_judge, and may call it. With FATE_BLOCKS it sets the blocker's reason and detail. */
    enum fate (*judge)(void *context, const struct pod *pod, struct blocker *blocker);
    void *context;

    /* The slots of the nodes that may take replacements; NULL for all. It may change between calls. */
    const struct bitset *among;

    struct drain_memory *memory; /* if several drains are to share one; may be NULL */
};

/* What kubectl's filters make of a pod. */
enum fate drain_judge(const struct cluster *cluster, const struct drain_options *options,
                      const struct pod *pod, struct blocker *blocker);

/* Takes NULL. Recreate says that an old pod and a new one must never run at once. */
static inline bool workload_may_surge(const struct workload *workload)
{
    return workload && workload->meta->kind == KIND_DEPLOYMENT &&
           workload->strategy.type != STRATEGY_RECREATE;
}

/* Whether it serves, and another could run beside it. A volume that attaches to one node would hold that up.
 */
bool pod_may_surge(const struct cluster *cluster, const struct pod *pod);

/* Why the API server would refuse a replacement, or NULL. The original of a surge is still in the cluster. */
atom replacement_refusal(const struct cluster *cluster, const struct pod *replacement, bool surging);

/* Others may need it while they shut down, so it goes last. */
static inline bool pod_is_critical(const struct pod *pod)
{
    return pod->shape->priority >= 2000000000; /* system-cluster-critical */
}
