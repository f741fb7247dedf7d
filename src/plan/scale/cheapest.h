/* cheapest.h: buys the cheapest mix of groups that takes the planner's demands. */
#pragma once
#include "plan/scale/planner.h"

/* Whether price decides, before anything but priorities. Further down a list it only breaks ties. */
bool scale_buys_by_price(const struct scale_options *options);

/* It may reorder the demands. */
void cheapest_buy(struct scale_planner *planner);
