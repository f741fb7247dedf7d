/* simulate.h: places every pending pod, and the pods that workloads still lack, as if each step took no time.
 * The cluster is left as it would then be, so call it inside a what-if to keep the present. It sweeps values,
 * and a simulation retains those that it holds. */
#pragma once
#include "plan/setting.h"
#include "plan/simulate/late_obstacles.h"
#include "plan/simulate/simulation.h"
#include "plan/simulate/utilisation.h"
#include "plan/workloads/workloads.h"

struct simulate_options {
    LIST(node) without;          /* distinct nodes that are lost first; the caller retains the list */
    LIST(node) unreachable;      /* likewise, but these stay in the cluster; none is among `without` */
    const struct node *add_like; /* add as many of these as pending pods can use; the caller retains it */
    const struct workload *only; /* place only this workload's pods */
    const struct map *among;     /* or only those of the workloads that are its keys */
    bool makes_no_pods;          /* place only the pods that exist */
    bool pods_linger; /* deleted pods keep their room until nothing else can happen; finds no remedies */
};

/* Fails only past a limit. Free `simulation` even then. */
bool simulate(struct setting *setting, struct simulate_options options, struct simulation *simulation,
              struct error *err);
