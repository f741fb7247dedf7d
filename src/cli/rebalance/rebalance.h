/* rebalance.h: berth rebalance. */
#pragma once
#include "cli/commands.h"

extern const struct command rebalance_command;
