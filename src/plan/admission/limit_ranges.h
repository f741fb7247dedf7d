/* limit_ranges.h: the defaults and bounds that a namespace's LimitRanges set. */
#pragma once
#include "engine/cluster.h"
#include "plan/admission/draft.h"

void apply_limit_ranges(const struct cluster *cluster, struct draft *draft);

atom limit_ranges_refuse(const struct cluster *cluster, const struct pod *pod);
atom limit_ranges_refuse_claim(const struct cluster *cluster, const struct claim *claim);
