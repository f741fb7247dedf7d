/* balance.h: which groups are alike enough to grow evenly. */
#pragma once
#include "plan/scale/supply.h"

bool supplies_are_similar(const struct scale_options *options, const struct supply *a,
                          const struct supply *b);
