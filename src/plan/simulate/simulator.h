/* simulator.h: the pods that a simulation has yet to place. */
#pragma once
#include "plan/setting.h"
#include "plan/simulate/lingering.h"
#include "plan/simulate/simulation.h"
#include "plan/workloads/workloads.h"

struct queued_pod;

struct simulator {
    struct setting *setting;
    struct simulation *simulation;
    struct expansion *expansion;
    VEC(struct queued_pod) queue;
    struct map failures; /* by (shape, labels), since the last change: the place in `queue`, plus one */
    struct map places;   /* in `queue`, plus one, by (namespace, name); only once a pod has been preempted */
    struct placings held_back;
    struct lingering lingering;
    uint64_t changes;  /* counts every change to the cluster, from 1 */
    uint64_t freed_at; /* `changes` when a pod last left or a node came */
};

void simulator_add(struct simulator *simulator, const struct pod *pod, atom from);
bool simulator_has(struct simulator *simulator, const struct pod *pod);
atom simulator_message(struct simulator *simulator, const struct pod *pod); /* why it is pending, or NULL */

/* Takes note of the pods that controllers have deleted since their journal was cleared. */
void simulator_note_deletions(struct simulator *simulator);
void simulator_sort(struct simulator *simulator);

/* Tries the pending pods until no further placement can help any of them. */
void simulator_run(struct simulator *simulator);

/* Tries the pods from this place in the queue on, which then end, whether or not they ran. */
void simulator_run_briefly(struct simulator *simulator, size_t first);
void simulator_add_nodes(struct simulator *simulator, const struct node *model);

/* Moves the queue's pods into the simulation's lists. */
void simulator_free(struct simulator *simulator);
