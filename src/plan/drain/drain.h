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
#include "plan/drain/anticipate.h"
#include "plan/drain/devices.h"
#include "plan/drain/disks.h"
#include "plan/drain/holds.h"
#include "plan/drain/plan.h"
#include "plan/drain/taints.h"

struct drain drain_begin(struct cluster *cluster, const struct drain_options *options);
void drain_free(struct drain *drain);

/* Cordons the nodes, which must exist, and moves what it can. Returns whether nothing blocks. A later call
 * empties more nodes: it keeps the earlier moves, and redirects those that led to the new nodes. */
bool drain_empty(struct drain *drain, atom_list node_names);

/* The same, as a command of its own: the room that other plans hold is not to be had, nor to be cordoned if
 * they cannot do without it. */
bool drain_plan(struct drain *drain, atom_list node_names);

/* That last rule alone, which changes nothing. `starved` names the other plan's pod. */
bool drain_starves_rival(struct cluster *cluster, const struct drain_options *own, atom_list nodes,
                         struct blocker *starved);

/* For moving the pods of a drain whose flags are not known: every pod that might move does. */
struct drain_options drain_options_of_another(const struct drain_options *own);

/* As drain_empty, but all or nothing, and nothing if a replacement is in doubt. After a failure `blockers`
 * says why, until the next try, and neither the cluster nor the rest of the drain has changed. */
bool drain_try(struct drain *drain, atom_list node_names);

/* Whether it has a blocker that is not `undecided`. */
bool drain_is_surely_blocked(const struct drain *drain);

/* Adds the finished pods of the emptied nodes to `skipped`. It visits every pod of the cluster. */
void drain_skip_finished(struct drain *drain);
