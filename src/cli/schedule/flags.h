/* flags.h: kube-scheduler's command line. */
#pragma once
#include "cli/schedule/options.h"

extern const struct flag_group schedule_flag_groups[]; /* they describe a struct schedule_options */
