/* prices.h: what a node costs for an hour. */
#pragma once
#include "model/node_group.h"

#define ANNOTATION_PRICE ATOM("berth/price")

struct prices;

/* Of a member of the group, or of a node as its next would be. 0 if it has no price, which is never to be
 * taken as free. `prices` may be NULL. */
double price_of(const struct prices *prices, const struct node_group *group, const struct node *node);
