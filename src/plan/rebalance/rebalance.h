/* rebalance.h: which pods to move, and where, so that their placement rules hold again and pending pods fit.
 *
 *     AUTO(whatif) whatif = whatif_begin(setting->cluster);
 *     AUTO(rebalance) plan = rebalance_plan(setting, &options);
 *
 * It leaves the cluster as it would be afterwards, and the caller's what-if undoes that. Nothing in a plan is
 * retained, so it lasts until the next sweep. */
#pragma once
#include "plan/rebalance/plan.h"
#include "plan/setting.h"

struct rebalance rebalance_plan(struct setting *setting, const struct rebalance_options *options);
void rebalance_free(struct rebalance *plan);

/* The holds of the first wave, as drain_list_holds gives a drain's. They keep room for the replacements, and
 * for the pending pods that the wave makes way for. Call it once the plan's what-if has been undone. */
void rebalance_list_holds(const struct cluster *cluster, const struct rebalance *plan, struct map *holds);
