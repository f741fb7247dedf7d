/* commands.h: what a command is. Each is a constant in its own file or folder, and a row of the table in
 * main.c. */
#pragma once
#include "cli/flags.h"
#include "render/messages.h"

enum exit_status {
    EXIT_YES,       /* fits, all placed, safe, nothing found, done */
    EXIT_NO,        /* or not known to be safe */
    EXIT_NO_ANSWER, /* bad usage, bad input, no connection */
};

#define ANY_NUMBER SIZE_MAX

struct command {
    const char *name;
    const char *operands;    /* as usage shows them: "NODE..." */
    const char *summary;     /* one line, without a full stop */
    const char *description; /* paragraphs with a blank line between them; help wraps them */
    const char *examples;    /* lines, each a "# comment", a command that starts with "berth", or blank */
    const struct flag_group *groups;
    size_t least_operands, most_operands;
    size_t options_size;
    bool logs_warnings; /* it logs arguments->warnings itself; otherwise they are printed before it runs */

    /* `options` starts zeroed, and then has the flags' values. Standard output is checked afterwards. */
    enum exit_status (*run)(void *options, const struct arguments *arguments);
};

PRINTF(1) enum exit_status report_error(const char *format, ...); /* prints it, and returns EXIT_NO_ANSWER */

extern const struct command explain_command, simulate_command, audit_command, capacity_command,
    snapshot_command, drain_command, cordon_command, uncordon_command, roll_command, shadow_command;
