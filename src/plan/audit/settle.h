/* settle.h: the cluster as it will last, which is what a loss would strike. */
#pragma once
#include "plan/audit/auditor.h"

/* Terminating pods go, and manifests that have no pods yet get theirs. Call it inside a what-if. It sweeps
 * values. */
void settle_cluster(const struct auditor *auditor);
