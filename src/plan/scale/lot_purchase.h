/* lot_purchase.h: buys for a whole lot, or not at all. Its members are packed into each domain in turn, and
 * the best purchase is kept only if the gang scheduler then places the lot. */
#pragma once
#include "plan/scale/lot.h"

/* In the lot's turn. If nothing is bought, the lot says why. */
void lot_buy(struct scale_planner *planner, struct lot *lot);
