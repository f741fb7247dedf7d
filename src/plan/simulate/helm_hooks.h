/* helm_hooks.h: Helm runs a release's hooks one at a time, before or after the rest, and each ends before the
 * next begins. */
#pragma once
#include "plan/simulate/simulator.h"

struct helm_hooks {
    struct pointers items; /* Jobs and pods, retained */
};

/* Takes the pods among them out of the cluster until it is their turn. */
struct helm_hooks helm_hooks_take(struct cluster *cluster);
bool helm_hooks_within_limit(const struct helm_hooks *hooks, struct error *err);
void helm_hooks_run(const struct helm_hooks *hooks, struct simulator *simulator, enum hook_stage stage);
void helm_hooks_free(struct helm_hooks *hooks);
