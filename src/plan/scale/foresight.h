/* foresight.h: where each pending pod is sure not to fit, from one attempt for each kind on a node of every
 * group at once. It spares a packing one attempt for each kind and group. It goes only by the rules that look
 * at one node and that further pods cannot relax, so it holds for as long as nodes and pods are only added.
 */
#pragma once
#include "plan/scale/demand.h"

struct foresight {
    struct arena arena;
    size_t first_node; /* of the imagined ones, the first that it has not seen */

    /* By demand: the supplies whose nodes rule it out. It has no words unless all present nodes do too. May
     * be NULL. */
    struct bitset *barred;
};

struct foresight foresight_gain(struct scale_planner *planner);
void foresight_free(struct foresight *foresight);

/* The supplies that have grown since. */
struct bitset foresight_grown(struct foresight *foresight, const struct scale_planner *planner);

/* Whether the demand at that index fits neither on a node that was present, nor on one of these supplies'. */
bool foresight_rules_out(const struct foresight *foresight, size_t demand, struct bitset supplies);
