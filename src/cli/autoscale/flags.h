/* flags.h: cluster-autoscaler's command line. */
#pragma once
#include "cli/autoscale/options.h"

extern const struct flag_group autoscale_flag_groups[]; /* they describe a struct autoscale_options */
