/* balance.h: which groups are alike enough to grow evenly. */
#pragma once
#include "plan/scale/supply.h"

/* A value that similar supplies have in common, so that few need comparing. */
const void *supply_likeness(const struct scale_options *options, const struct supply *supply);

/* Of two that have the same likeness. */
bool supplies_are_similar(const struct scale_options *options, const struct supply *a,
                          const struct supply *b);
