/* hooks.h: the manifests that Helm applies before or after a release, or only on other occasions. */
#pragma once
#include "engine/cluster.h"

enum hook_stage { HOOK_NONE, HOOK_BEFORE, HOOK_AFTER };

/* When a Job or a pod that is not applied yet first runs, if it is such a hook. */
enum hook_stage hook_stage_of(const void *object);

/* Removes the hooks that applying the release would not run. Call it once, after all input is read. */
void hooks_drop_idle(struct cluster *cluster);
