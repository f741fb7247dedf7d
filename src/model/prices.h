/* prices.h: what a node costs for an hour. The first source that names it counts: its group's annotation, its
 * own, the price list, and then unit prices. */
#pragma once
#include "model/node_group.h"
#include "model/price_list.h"

#define ANNOTATION_PRICE ATOM("berth/price")

/* A zeroed one has none. */
struct prices {
    struct price_list list;
    double per_cpu, per_gib, per_gpu; /* 0 if not given */
};

bool prices_are_given(const struct prices *prices); /* takes NULL, as do the others */

/* Of a member of the group or, if `node` has no name, of its next node. That costs as much as the dearest
 * member, so that buying one is never a saving in itself. 0 if it has no price, which is never to be taken as
 * free. */
double price_of(const struct prices *prices, const struct node_group *group, const struct node *node);

/* Why price_of() gives 0 for it, as a clause. */
atom price_why_missing(const struct prices *prices, const struct node_group *group, const struct node *node);
