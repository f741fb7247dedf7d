/* hint.h: commands that berth suggests, written so that they run as printed. */
#pragma once
#include "cli/flags.h"

const char *program_name(void); /* as the user types it: "berth" or "kubectl berth" */

/* Another command, such as "roll --abandon", on the cluster and the nodes that `arguments` chose. */
atom hint_for_same_nodes(const char *command, const struct arguments *arguments);
