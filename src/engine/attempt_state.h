/* attempt_state.h: what plugins read and write in the course of an attempt (attempt.h). */
#pragma once
#include "engine/cluster.h"
#include "engine/few_nodes.h"
#include "model/profile.h"

/* Stands for extenders among an attempt's rejectors. */
#define PLUGIN_EXTENDER PLUGIN_COUNT

struct attempt;
struct headcount;
struct room;

/* One rule, and the nodes that fail it. */
struct rejection {
    struct rejection *next;
    enum plugin_id plugin;
    const char *reason; /* kube-scheduler's words */
    atom subject;       /* follows `reason`, as in "Insufficient " and "cpu" */
    struct bitset nodes;
    struct bitset counted; /* those that failed no earlier rule, which the FailedScheduling message counts */
    bool curable;          /* evicting pods might help */
    bool summary_only;     /* other rejections explain these nodes better */
    const struct headcount *headcount; /* if the rule limits the pods in a domain (plugins/domains.h) */

    /* For a limit on what one node's pods take. Sets `spare`, which is negative, and adds what each pod's
     * going would free to `shares`, under (pod, rejection). False if those do not simply add up. May be NULL.
     */
    bool (*weigh)(const struct attempt *attempt, const struct rejection *rejection, const struct host *host,
                  int64_t *spare, struct map *shares);

    /* Says what is in the way on one node, from `context`. May be NULL. Call it before any placed pod is
     * removed, even in a what-if such as preemption_plan's. */
    void (*describe)(const struct attempt *attempt, const void *context, const struct host *host,
                     struct buffer *out);
    const void *context;
};

struct attempt {
    struct cluster *cluster;
    const struct profile *profile;
    const struct pod *pod;
    struct arena *arena; /* what is allocated here ends with the attempt */
    struct arena_mark start;

    /* Options, set before filtering. */
    bool thorough;     /* try every rule on every node, and keep each plugin's scores */
    bool merges_terms; /* even if `thorough`, placed pods' terms may share a rejection */
    bool ignores_holds, ignores_nominees;
    const struct room *room; /* if set, each node is taken to have this much free (resources_fit.h) */
    int64_t now_s;           /* if set, devices that have not been prepared in time are given up on */
    struct bitset among;     /* the nodes to try; all of them at first */

    /* Results of filtering. */
    struct bitset fits;
    struct bitset hopeless;       /* nodes where no eviction would help */
    bool met_holds;               /* some node lacked room only because it is held */
    struct rejection *rejections; /* in plugin order */
    const char *refusal;          /* why the pod can go nowhere at all, or NULL */
    const char *error; /* what ended the attempt on all nodes, as a selector that failed; or NULL */
    const struct device_claim *stale_claim; /* one to deallocate, or to delete, if no node fits; or NULL */
    unsigned rejectors; /* the PLUGIN_BIT of each plugin that was first to reject some node */

    /* Results of scoring. They mean nothing on nodes that do not fit. */
    int32_t *totals; /* by slot; leaves out what is the same on all nodes, unless `thorough` */
    int32_t
        *scores[PLUGIN_COUNT]; /* weighted; only if `thorough`, and NULL for a plugin that does not score */

    /* For the plugin that is running. */
    enum plugin_id plugin;
    struct bitset candidates; /* the nodes that it must judge */
    struct bitset unrejected; /* those that it is first to reject */
    struct few_nodes singled; /* by attempt_single_out; the last scores as all the other nodes do */
};

struct attempt attempt_begin(struct cluster *cluster, const struct profile *profile, const struct pod *pod);
void attempt_free(struct attempt *attempt);

void attempt_only(struct attempt *attempt, const struct host *host); /* sets `among` to one node */
void attempt_reset(struct attempt *attempt); /* before any rule is applied: all of `among` fit */

/* Sets and columns that last as long as the attempt. */
struct bitset attempt_empty_set(const struct attempt *attempt);
int32_t *attempt_zero_column(const struct attempt *attempt);

/* The candidates that pass, or fail, a test. */
struct bitset attempt_passing(const struct attempt *attempt, const struct node_test *test, const void *input);
struct bitset attempt_failing(const struct attempt *attempt, const struct node_test *test, const void *input);

/* For a score that is the same on all nodes but the `special` ones. If those are few, it gives a lane to each
 * that fits, and one to stand for the rest. Candidates and scores are then by lane. It narrows `special`. */
void attempt_single_out(struct attempt *attempt, struct bitset special);

/* A column or a set that is by slot, as the candidates are after that. */
const uint32_t *attempt_column_by_lane(const struct attempt *attempt, const uint32_t *column);
struct bitset attempt_set_by_lane(const struct attempt *attempt, struct bitset nodes);

/* Records a rejection, unless none of its `nodes` is a candidate. It may narrow that set. */
void attempt_reject(struct attempt *attempt, struct rejection rejection);

/* Overrides `curable` for some nodes of the rejection about to be recorded. */
void attempt_give_up_on(struct attempt *attempt, struct bitset nodes);

/* Whether the profile has the plugin for it, and the cluster shows all that it needs. */
bool attempt_allocates_devices(const struct attempt *attempt);

static inline const struct host *attempt_host(const struct attempt *attempt, size_t slot)
{
    return attempt->cluster->nodes.hosts[slot];
}
