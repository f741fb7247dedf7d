/* prepare.h: makes what has been read fit to plan from. */
#pragma once
#include "plan/setting.h"

#define EVERY_KIND (KIND_BIT(KIND_COUNT) - 1)
#define PLACEMENT_KINDS (EVERY_KIND & ~KIND_BIT(KIND_LEASE) & ~SCALER_KINDS)
#define EXPANSION_KINDS                                                                                      \
    (PLACEMENT_KINDS | SCALER_KINDS) /* for plans that make the pods that workloads lack */

/* Call it once, after all input is read. It turns off the rules that unknown kinds would mislead, puts the
 * nodes in order, and admits manifests. It may replace the cluster, and sweeps values. */
void setting_prepare(struct setting *setting);

/* The step of setting_prepare that may replace the cluster. It costs the more, the more has been read. */
void setting_order_nodes(struct setting *setting);
