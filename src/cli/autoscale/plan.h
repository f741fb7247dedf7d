/* plan.h: berth autoscale --plan. */
#pragma once
#include "cli/autoscale/options.h"

enum exit_status autoscale_print_plan(struct autoscale_options *options);
