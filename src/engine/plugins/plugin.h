/* plugin.h: a placement rule, and the tools that rules are written with. There is a file for each of
 * kube-scheduler's plugins. They work on all nodes at once: a filter narrows a set, and a score fills a
 * column. */
#pragma once
#include "engine/attempt_state.h"
#include "engine/change.h"
#include "engine/heeded.h"

enum { MAX_SCORE = 100, SCORED_BY_NODE = -1 };

/* Twice a number that a weighted sum of scores does not exceed. It is odd if that sum may be less. */
typedef int16_t estimate;

static inline estimate estimate_add(estimate sum, uint16_t score, uint16_t weight, uint16_t doubt)
{
    return (estimate)((sum + 2 * weight * score) | doubt);
}

struct plugin {
    /* Returns why the pod can go nowhere, or NULL. It may also reject nodes outright. */
    const char *(*prefilter)(struct attempt *attempt);

    /* Rejects those of attempt->candidates on which the pod cannot run. */
    void (*filter)(struct attempt *attempt);
    bool reports_every_reason; /* rather than only its first on each node */

    /* Adds the placed pods that `filter` counts by their labels or terms. NULL if it counts none. */
    void (*heed)(const struct attempt *attempt, struct heeded *heeded);

    /* Returns a score that holds for all nodes, or SCORED_BY_NODE once `scores` has one for each of
     * attempt->candidates: the nodes that fit, or the lanes that attempt_single_out has left. Elsewhere in
     * their words it may write any score. */
    int32_t (*score)(struct attempt *attempt, int32_t *scores);

    /* For a score that is dear, and that no other node bears on. `estimate` adds to the sum of each node that
     * fits, unless it returns false. `score_few` then gives the true scores of some, in their order. */
    bool (*estimate)(struct attempt *attempt, int32_t weight, estimate *sums);
    void (*score_few)(struct attempt *attempt, struct few_nodes nodes, int32_t *scores);

    /* Adds to `objects` what the pod needs on a node that it fits, each as it is once the pod has taken it.
     * Returns why it cannot have them after all, or NULL. It changes nothing: reserve.h takes them, and gives
     * them back. */
    atom (*reserve)(struct cluster *cluster, const struct profile *profile, const struct pod *pod,
                    const struct host *host, struct pointers *objects);

    unsigned retry_on; /* the changes that may undo a rejection */
    bool (*may_help)(const struct change *change,
                     const struct pod *pod); /* narrows `retry_on`; may be NULL */
};

extern const struct plugin unschedulable_plugin, node_name_plugin, taints_plugin, node_affinity_plugin,
    ports_plugin, resources_fit_plugin, volume_restrictions_plugin, volume_limits_plugin,
    volume_binding_plugin, volume_zone_plugin, topology_spread_plugin, pod_affinity_plugin,
    dynamic_resources_plugin, balanced_allocation_plugin, image_locality_plugin, declared_features_plugin,
    gang_plugin;

/* Whether the change is to a pod that answers the query, before or afterwards. */
bool change_concerns(const struct change *change, const struct query *query);

/* What the volume plugins share. */
bool storage_change_may_help(const struct change *change, const struct pod *pod);
const struct claim *attempt_claim(const struct attempt *attempt, const struct mount *mount); /* or NULL */
const char *attempt_not_found(const struct attempt *attempt, const char *resource, atom name);
