/* exclusions.h: which of the pods that are packed together had better not share a node, as the packer's tags.
 */
#pragma once
#include "plan/packer/packer.h"
#include "plan/scale/options.h"

/* `pods` has one for each pile. */
void exclusions_tag(const struct cluster *cluster, const struct scale_options *options,
                    const struct pointers *pods, struct pile *piles);
