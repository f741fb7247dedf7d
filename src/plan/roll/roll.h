/* roll.h: the waves in which a pool's nodes can be drained, updated and returned.
 *
 * A wave lies in one zone and keeps within `max_unavailable`, against which nodes that are down already
 * count. A node joins a wave only if the wave's pods still find room and their budgets let them go. As with a
 * drain, planning changes the cluster, the caller's what-if undoes that, and nothing is retained. */
#pragma once
#include "plan/drain/drain.h"

/* A PreferNoSchedule taint on the nodes that a roll has yet to update, so that few pods move twice. */
#define TAINT_OUTDATED ATOM("berth/outdated")

struct roll_options {
    struct drain_options drain; /* with allow_pending */
    atom_list pool;             /* node names */
    atom_list outdated;         /* those of them that are still to be updated */
    atom_list begun;            /* those of these that an earlier run has taken down; they go first */
    size_t max_unavailable;
    size_t wave_limit;  /* stop after this many waves; 0 for no limit */
    int64_t work_limit; /* on pods that are moved in the search for wide waves; 0 for the usual */
};

struct roll_wave {
    atom_list nodes;
    atom zone;
    size_t evictions;
    LIST(pod) waiting; /* pods that stay pending until the wave's nodes are back */
    LIST(pod) left;    /* as in roll_left_on */
};

struct roll {
    VEC(struct roll_wave) waves;
    VEC(struct blocker) blockers; /* of the nodes that are in no wave */
    struct map warnings, unknown; /* as in a drain */
    struct stoppages stoppages;   /* by the roll's waves */
};

struct roll roll_plan(struct cluster *cluster, const struct roll_options *options);
void roll_free(struct roll *roll);

/* The pods that the options' selector leaves on the nodes while they are updated, other than daemons and
 * static pods. */
LIST(pod) roll_left_on(const struct cluster *cluster, const struct drain_options *options, atom_list nodes);

/* Why the node counts against `max_unavailable`, such as "not Ready", or NULL. */
const char *node_unavailability(const struct node *node);

/* A percentage rounds down, but not to zero. */
size_t roll_max_unavailable(struct portion portion, size_t pool_size);
