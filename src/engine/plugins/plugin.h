/* plugin.h: a placement rule, and the tools that rules are written with. There is a file for each of
 * kube-scheduler's plugins. They work on all nodes at once: a filter narrows a set, and a score fills a
 * column. */
#pragma once
#include "engine/attempt.h"
#include "engine/change.h"

enum { MAX_SCORE = 100, SCORED_BY_NODE = -1 };

/* Stands for extenders among an attempt's rejectors. */
#define PLUGIN_EXTENDER PLUGIN_COUNT

struct plugin {
    /* Returns why the pod can go nowhere, or NULL. It may also reject nodes outright. */
    const char *(*prefilter)(struct attempt *attempt);

    /* Rejects those of attempt->candidates on which the pod cannot run. */
    void (*filter)(struct attempt *attempt);
    bool reports_every_reason; /* rather than only its first on each node */

    /* Returns a score that holds for all nodes, or SCORED_BY_NODE once `scores` has one for each node that
     * fits. Elsewhere in a word with such a node it may write any score. */
    int32_t (*score)(struct attempt *attempt, int32_t *scores);

    unsigned retry_on; /* the changes that may undo a rejection */
    bool (*may_help)(const struct change *change,
                     const struct pod *pod); /* narrows `retry_on`; may be NULL */
};

extern const struct plugin *const plugins[PLUGIN_EXTENDER + 1];

extern const struct plugin unschedulable_plugin, node_name_plugin, taints_plugin, node_affinity_plugin,
    ports_plugin, resources_fit_plugin, volume_restrictions_plugin, volume_limits_plugin,
    volume_binding_plugin, volume_zone_plugin, topology_spread_plugin, pod_affinity_plugin,
    dynamic_resources_plugin, balanced_allocation_plugin, image_locality_plugin;

/* Sets and columns that last as long as the attempt. */
struct bitset attempt_empty_set(const struct attempt *attempt);
int32_t *attempt_zero_column(const struct attempt *attempt);

/* The candidates that pass, or fail, a test. */
struct bitset attempt_passing(const struct attempt *attempt, const struct node_test *test, const void *input);
struct bitset attempt_failing(const struct attempt *attempt, const struct node_test *test, const void *input);

/* Records a rejection, unless none of its `nodes` is a candidate. It may narrow that set. */
void attempt_reject(struct attempt *attempt, struct rejection rejection);

/* Overrides `curable` for some nodes of the rejection about to be recorded. */
void attempt_give_up_on(struct attempt *attempt, struct bitset nodes);

static inline const struct host *attempt_host(const struct attempt *attempt, size_t slot)
{
    return attempt->cluster->nodes.hosts[slot];
}

/* Whether the change is to a pod that answers the query, before or afterwards. */
bool change_concerns(const struct change *change, const struct query *query);

/* What the volume plugins share. */
bool storage_change_may_help(const struct change *change, const struct pod *pod);
const struct claim *attempt_claim(const struct attempt *attempt, const struct mount *mount); /* or NULL */
const char *attempt_not_found(const struct attempt *attempt, const char *resource, atom name);
