/* drain.h: where the pods of some nodes would go, in which waves, and what stands in the way.
 *
 *     AUTO(whatif) whatif = whatif_begin(cluster);
 *     AUTO(drain) drain = drain_begin(cluster, &options);
 *     drain_empty(&drain, node_names);
 *
 * A drain changes the cluster as it plans: nodes are cordoned, pods leave and replacements arrive. The
 * caller's what-if undoes that. Its work is in proportion to the pods that it moves. Nothing in a drain is
 * retained, so it lasts until the next sweep. */
#pragma once
#include "engine/placement.h"

#define TAINT_UNSCHEDULABLE ATOM("node.kubernetes.io/unschedulable")

/* A PreferNoSchedule taint, for the pods that tolerate a cordon. */
#define TAINT_DRAINING ATOM("berth/draining")

enum blocker_reason {
    BLOCKER_NO_ROOM,
    BLOCKER_DISRUPTION_BUDGET,
    BLOCKER_OVERLAPPING_BUDGETS,
    BLOCKER_UNMANAGED,
    BLOCKER_LOCAL_STORAGE,
    BLOCKER_DAEMON_SET,
    BLOCKER_RETURNS_TO_NODE,
    BLOCKER_MAX_UNAVAILABLE, /* a roll's, about a node */
};

extern const char *const blocker_names[]; /* "NoRoom" */

struct blocker {
    const struct pod *pod; /* NULL if it is about the node itself */
    atom node;
    enum blocker_reason reason;
    atom detail, remedy;
    bool may_clear; /* a budget that would allow it if all its pods were healthy */
};

enum fate {
    FATE_MOVES,   /* if it has room and its budget allows */
    FATE_DELETED, /* it goes as its budget allows, and nothing replaces it */
    FATE_LEAVING, /* it is terminating already */
    FATE_SKIPPED,
    FATE_BLOCKS,
};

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
    bool at_once; /* budgets do not recover: each must allow all of the drain's evictions as it stands */

    /* Replaces drain_judge, and may call it. With FATE_BLOCKS it sets the blocker's reason and detail. */
    enum fate (*judge)(void *context, const struct pod *pod, struct blocker *blocker);
    void *context;

    /* The slots of the nodes that may take replacements; NULL for all. It may change between calls. */
    const struct bitset *among;

    /* For budget_measure, if several drains are to share what it remembers. May be NULL. */
    struct map *standards;
};

struct move {
    const struct pod *pod;
    const struct pod *replacement; /* NULL if nothing replaces it. It has no node if it is left pending */
    const struct pod *preemptor;   /* of a victim, whose wave is its preemptor's */
    atom why_pending;
    int wave;    /* from 1 */
    bool pinned; /* left pending, and no other node could take it however empty */
    bool surged; /* the replacement comes first */
};

struct drain {
    struct cluster *cluster;
    const struct drain_options *options; /* borrowed */

    VEC(struct move) moves; /* evictions in their order, and the victims of preemption */
    VEC(struct blocker) blockers;
    struct pointers skipped, leaving; /* pods */
    struct map warnings;              /* atoms, as keys and as values */
    struct map unknown;               /* likewise: the names of unknown kinds that the answer rests on */
    int wave_count;

    /* Private. */
    struct random random;
    struct map emptied;   /* node names */
    struct map origins;   /* by a replacement's namespace and name: its move's position plus one */
    struct map standards; /* for budget_measure */
    VEC(struct drain_revision) revisions;
    struct bitset closed; /* the slots of `emptied` */
};

/* A move as it was before its replacement had to move too. */
struct drain_revision {
    size_t position;
    struct move move;
};

struct drain drain_begin(struct cluster *cluster, const struct drain_options *options);
void drain_free(struct drain *drain);

/* Cordons the nodes, which must exist, and moves what it can. Returns whether nothing blocks. A later call
 * empties more nodes: it keeps the earlier moves, and redirects those that led to the new nodes. */
bool drain_empty(struct drain *drain, atom_list node_names);

/* The same, all or nothing. After a failure `blockers` says why, until the next try, and neither the cluster
 * nor the rest of the drain has changed. */
bool drain_try(struct drain *drain, atom_list node_names);

/* Adds the finished pods of the emptied nodes to `skipped`. It visits every pod of the cluster. */
void drain_skip_finished(struct drain *drain);

/* What kubectl's filters make of a pod. */
enum fate drain_judge(const struct cluster *cluster, const struct drain_options *options,
                      const struct pod *pod, struct blocker *blocker);

/* Adds a PreferNoSchedule taint to a copy of the node, or takes it off. */
const struct node *node_steered(const struct node *node, atom taint_key, bool away);

/* Others may need it while they shut down, so it goes last. */
static inline bool pod_is_critical(const struct pod *pod)
{
    return pod->shape->priority >= 2000000000; /* system-cluster-critical */
}

static inline atom move_destination(const struct move *move)
{
    return move->replacement ? move->replacement->node_name : NULL;
}
