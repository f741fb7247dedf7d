/* packer.h: looks for the cheapest bins that hold a problem's items.
 *
 * It fills bins greedily, and then again and again unpacks a few and packs their items afresh, keeping what
 * is no dearer. Its work is counted and its chance is seeded, so a problem always has the same answer. */
#pragma once
#include "plan/packer/problem.h"
#include "plan/packer/unit_prices.h"

struct pack_result {
    struct bins bins; /* the open ones. An item without a home is in none if nothing could take it. */
    int64_t work;
    bool cut_short; /* it was still finding cheaper ones */
};

/* It never costs more than leaving every item at home. */
struct pack_result pack_cheaply(const struct pack_problem *problem);
void pack_result_free(struct pack_result *result);
