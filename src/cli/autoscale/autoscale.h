/* autoscale.h: berth autoscale. */
#pragma once
#include "cli/commands.h"

extern const struct command autoscale_command;
