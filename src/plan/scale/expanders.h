/* expanders.h: which of two purchases is the better. */
#pragma once
#include "plan/scale/planner.h"

/* All that the expanders see of a purchase. */
struct appraisal {
    size_t nodes, pods;
    double waste, price;
    int64_t priority;
    bool last_resort;
};

/* Of the imagined nodes from `first` on, with the pods that are on them now. The price is for each unit of
 * those pods' bulk, and is infinite if a node has none. */
double expanders_waste(const struct scale_planner *planner, size_t first);
double expanders_price(const struct scale_planner *planner, size_t first);

/* Negative if they prefer `a`, and 0 if it is for chance to decide. */
int expanders_compare(const struct scale_options *options, const struct appraisal *a,
                      const struct appraisal *b);
