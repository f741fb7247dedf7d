/* help.h: help, the manual page and shell completion, all made from the commands' tables. A list of commands
 * ends with NULL. */
#pragma once
#include "base/buffer.h"
#include "cli/commands.h"

/* `program` is what the user typed to run it: "berth" or "kubectl berth". */
void help_overview(const char *program, const struct command *const *commands, struct buffer *out);
void help_command(const char *program, const struct command *command, struct buffer *out);
void help_manual(const struct command *const *commands, struct buffer *out); /* roff */

/* False if the shell is not bash, zsh or fish. */
bool help_completion(const char *shell, const struct command *const *commands, struct buffer *out);
