/* schedule.h: berth schedule. */
#pragma once
#include "cli/commands.h"

extern const struct command schedule_command;
