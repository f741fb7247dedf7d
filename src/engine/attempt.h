/* attempt.h: one attempt to place one pod: filter, score, choose.
 *
 *     AUTO(attempt) attempt = attempt_begin(cluster, profile, pod);
 *     if (attempt_filter(&attempt))
 *         host = attempt_choose(&attempt, &random);
 *
 * It changes nothing; cluster_place (placement.h) does. The pod must not be on a node in the cluster.
 * Attempts nest and end in reverse order. Adding a node to the cluster, or a pod on an unknown node, outdates
 * those under way. */
#pragma once
#include "base/random.h"
#include "engine/cluster.h"
#include "model/profile.h"

struct attempt;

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
    bool thorough; /* try every rule on every node, and keep each plugin's scores */
    bool ignores_holds;
    struct bitset among; /* the nodes to try; all of them at first */

    /* Results of filtering. */
    struct bitset fits;
    struct bitset hopeless;       /* nodes where no eviction would help */
    bool met_holds;               /* some node lacked room only because it is held */
    struct rejection *rejections; /* in plugin order */
    const char *refusal;          /* why the pod can go nowhere at all, or NULL */
    unsigned rejectors;           /* the PLUGIN_BIT of each plugin that was first to reject some node */

    /* Results of scoring. They mean nothing on nodes that do not fit. */
    int32_t *totals; /* by slot; leaves out what is the same on all nodes, unless `thorough` */
    int32_t
        *scores[PLUGIN_COUNT]; /* weighted; only if `thorough`, and NULL for a plugin that does not score */

    /* For the plugin that is running. */
    enum plugin_id plugin;
    struct bitset candidates; /* the nodes that it must judge */
    struct bitset unrejected; /* those that it is first to reject */
};

struct attempt attempt_begin(struct cluster *cluster, const struct profile *profile, const struct pod *pod);
void attempt_free(struct attempt *attempt);

void attempt_only(struct attempt *attempt, const struct host *host); /* sets `among` to one node */

/* Whether any node fits. A node must have room with the pods nominated to it that are at least as important.
 */
bool attempt_filter(struct attempt *attempt);

/* Rejects one more node after filtering, as an extender does. */
void attempt_veto(struct attempt *attempt, const struct host *host, const char *reason, bool curable);

void attempt_score(struct attempt *attempt);

/* The pod's nominated node if it fits, or else that of its first hold that does, or else one with the top
 * score, for which it scores if that has not been done. A cordoned node is chosen only if no other fits. Some
 * node must fit. */
const struct host *attempt_choose(struct attempt *attempt, struct random *random);

/* For an attempt that found no node. Names what kube-scheduler's words cannot, if there is anything: a hold
 * but for which the pod would fit, or else a stand-in. "Room on node n2 is held by the drain of n1 for
 * ReplicaSet shop/web" */
void attempt_describe_obstacle(const struct attempt *attempt, struct buffer *out);

/* How many nodes gave each reason. A zeroed one is empty. */
struct reason_counts {
    struct map counts; /* by atom */
};

void reason_counts_add(struct reason_counts *reasons, atom reason, size_t nodes);
void reason_counts_add_attempt(struct reason_counts *reasons, const struct attempt *attempt);
void reason_counts_describe(const struct reason_counts *reasons, size_t node_count, struct buffer *out);
void reason_counts_free(struct reason_counts *reasons);

atom rejection_reason(const struct rejection *rejection);

/* "0/3 nodes are available: 3 Insufficient cpu." */
void attempt_describe_failure(const struct attempt *attempt, struct buffer *out);
