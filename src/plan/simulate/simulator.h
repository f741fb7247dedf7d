/* simulator.h: the pods that a simulation has yet to place, for the files behind simulate.h. */
#pragma once
#include "plan/simulate/simulate.h"

struct queued {
    struct placing placing; /* retained */
    uint32_t order;         /* in which it was queued */
    uint32_t victim;        /* one more than its place in `preempted`, if it replaces a victim; else 0 */
    uint64_t tried_at;      /* `changes` when it last failed; 0 if it has not been tried */
    float size;             /* the largest share that it takes of an added node */
    bool dropped;           /* it has left the cluster */
};

/* A rollout under way. */
struct progress {
    const struct rollout *rollout;
    size_t retired, unplaced;
};

struct simulator {
    struct setting *setting;
    struct simulation *simulation;
    VEC(struct queued) queue;
    struct map failures; /* by (shape, labels), since the last change: the place in `queue`, plus one */
    struct map places;   /* in `queue`, plus one, by (namespace, name); only once a pod has been preempted */
    struct map rollouts; /* their progress, by the new ReplicaSet */
    uint64_t changes;    /* counts every change to the cluster, from 1 */
    uint64_t freed_at;   /* `changes` when a pod last left or a node came */
};

void placing_release(const struct placing *placing);

void simulator_add(struct simulator *simulator, const struct pod *pod, atom from);
void simulator_start_rollout(struct simulator *simulator, const struct rollout *rollout);
void simulator_sort(struct simulator *simulator);

/* Tries the pending pods until no further placement can help any of them. */
void simulator_run(struct simulator *simulator);
void simulator_add_nodes(struct simulator *simulator, const struct node *model);

/* Moves the queue's pods into the simulation's lists. */
void simulator_free(struct simulator *simulator);
