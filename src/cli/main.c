#include "base/log.h"
#include "base/nearest.h"
#include "cli/autoscale/autoscale.h"
#include "cli/help/help.h"
#include "cli/hint.h"
#include "cli/rebalance/rebalance.h"
#include "cli/schedule/schedule.h"
#include "render/status_line.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <unistd.h>

static const struct command completion_command, man_command, version_command, help_topic_command;

/* In the order that help lists them. */
static const struct command *const commands[] = {
    // clang-format off
    &schedule_command,
    &shadow_command,
    &explain_command,
    &simulate_command,
    &audit_command,
    &capacity_command,
    &snapshot_command,
    &drain_command,
    &cordon_command,
    &uncordon_command,
    &roll_command,
    &autoscale_command,
    &rebalance_command,
    &completion_command,
    &man_command,
    &version_command,
    &help_topic_command,
    NULL,
    // clang-format on
};

static const struct command *find_command(const char *name)
{
    const struct command *const *command = commands;

    while (*command && strcmp((*command)->name, name) != 0)
        command++;
    return *command;
}

static enum exit_status report_unknown_command(const char *name)
{
    struct nearest nearest = {.typed = name};

    for (const struct command *const *command = commands; *command; command++)
        nearest_offer(&nearest, (*command)->name);
    if (nearest.best)
        return report_error("unknown command \"%.100s\"; did you mean \"%s\"?", name, nearest.best);
    return report_error("unknown command \"%.100s\"; see \"%s help\"", name, program_name());
}

/* Of one command, or of all if it is NULL. */
static void print_help(const struct command *command, FILE *stream)
{
    AUTO(buffer) text = {0};

    if (command)
        help_command(program_name(), command, &text);
    else
        help_overview(program_name(), commands, &text);
    fputs(buffer_text(&text), stream);
}

static enum exit_status run_help(void *options, const struct arguments *arguments)
{
    const char *name = arguments->positional.count > 0 ? arguments->positional.items[0] : NULL;

    (void)options;
    if (name && !find_command(name))
        return report_unknown_command(name);
    print_help(name ? find_command(name) : NULL, stdout);
    return EXIT_YES;
}

static enum exit_status run_version(void *options, const struct arguments *arguments)
{
    (void)options;
    (void)arguments;
    puts("berth " BERTH_VERSION);
    return EXIT_YES;
}

static enum exit_status run_completion(void *options, const struct arguments *arguments)
{
    const char *shell = arguments->positional.items[0];
    AUTO(buffer) script = {0};

    (void)options;
    if (!help_completion(shell, commands, &script))
        return report_error("unknown shell \"%.100s\"; expected bash, zsh or fish", shell);
    fputs(buffer_text(&script), stdout);
    return EXIT_YES;
}

static enum exit_status run_man(void *options, const struct arguments *arguments)
{
    AUTO(buffer) page = {0};

    (void)options;
    (void)arguments;
    help_manual(commands, &page);
    fputs(buffer_text(&page), stdout);
    return EXIT_YES;
}

static const struct command completion_command = {
    .name = "completion",
    .operands = "bash|zsh|fish",
    .summary = "Print a shell completion script",
    .examples = "source <(berth completion bash)\n"
                "berth completion fish > ~/.config/fish/completions/berth.fish",
    .least_operands = 1,
    .most_operands = 1,
    .run = run_completion,
};
static const struct command man_command = {
    .name = "man", .summary = "Print the manual page", .examples = "berth man | man -l -", .run = run_man};
static const struct command version_command = {
    .name = "version", .summary = "Print the version", .run = run_version};
static const struct command help_topic_command = {.name = "help",
                                                  .operands = "[COMMAND]",
                                                  .summary = "Describe a command",
                                                  .most_operands = 1,
                                                  .run = run_help};

static enum exit_status run_parsed(const struct command *command, void *options,
                                   const struct arguments *arguments)
{
    size_t count = arguments->positional.count;

    if (arguments->wants_help) {
        print_help(command, stdout);
        return EXIT_YES;
    }
    if (count < command->least_operands)
        return report_error("%s needs %s; see \"%s %s --help\"", command->name, command->operands,
                            program_name(), command->name);
    if (count > command->most_operands)
        return report_error("unexpected argument \"%.100s\"; see \"%s %s --help\"",
                            arguments->positional.items[command->most_operands], program_name(),
                            command->name);
    for (size_t i = 0; i < arguments->warnings.count && !command->logs_warnings; i++)
        print_warning("%s", arguments->warnings.items[i]);
    log_configure(LOG_TEXT, -1); /* only warnings, unless the command turns out to write a log */
    status_line_start();
    return command->run(options, arguments);
}

static bool asks_for_version(int argc, char **argv)
{
    for (int i = 0; i < argc && strcmp(argv[i], "--") != 0; i++) {
        if (strcmp(argv[i], "--version") == 0 || strcmp(argv[i], "--version=true") == 0 ||
            strcmp(argv[i], "--version=raw") == 0)
            return true;
    }
    return false;
}

static enum exit_status run_command(const struct command *command, int argc, char **argv)
{
    AUTO(arguments) arguments = {0};
    void *options = xcalloc(1, command->options_size + 1);
    struct error err;
    enum exit_status status = flags_parse(command->groups, options, argc, argv, &arguments, &err)
                                  ? run_parsed(command, options, &arguments)
                                  : report_error("%s", err.text);

    free(options);
    return status;
}

static bool are_all_flags(const struct command *command, int argc, char **argv)
{
    AUTO(arguments) arguments = {0};
    void *options = xcalloc(1, command->options_size + 1);
    bool parsed = flags_parse(command->groups, options, argc, argv, &arguments, &(struct error){0});

    free(options);
    return parsed && arguments.positional.count == 0;
}

/* As in kubectl, a command's flags may come before it: berth -n shop explain web-0. Returns its place, or -1.
 */
static int place_of_command(int argc, char **argv)
{
    int first = -1;

    for (int i = 0; i < argc; i++) {
        const struct command *command = find_command(argv[i]);
        if (command && are_all_flags(command, i, argv))
            return i;
        first = command && first < 0 ? i : first;
    }
    return first;
}

static enum exit_status dispatch(const char *invoked_as, int argc, char **argv)
{
    if (asks_for_version(argc, argv))
        return run_version(NULL, NULL);
    if (strcmp(invoked_as, "kube-scheduler") == 0 && find_command("schedule"))
        return run_command(find_command("schedule"), argc, argv);
    if (argc == 0) {
        print_help(NULL, stderr);
        return EXIT_NO_ANSWER;
    }
    if (argv[0][0] != '-' && !find_command(argv[0]))
        return report_unknown_command(argv[0]);

    int place = place_of_command(argc, argv);
    if (place < 0 && (strcmp(argv[0], "--help") == 0 || strcmp(argv[0], "-h") == 0))
        return run_command(&help_topic_command, argc - 1, argv + 1);
    if (place < 0)
        return report_error("no command was given; see \"%s help\"", program_name());
    const struct command *command = find_command(argv[place]);
    memmove((void *)(argv + 1), (void *)argv, (size_t)place * sizeof *argv);
    return run_command(command, argc - 1, argv + 1);
}

/* Otherwise a socket could take a closed stream's number and be sent results or logs. Using one still fails.
 */
static void occupy_standard_streams(void)
{
    for (int fd = STDIN_FILENO; fd <= STDERR_FILENO; fd++) {
        if (fcntl(fd, F_GETFD) < 0 && open("/dev/null", fd == STDIN_FILENO ? O_WRONLY : O_RDONLY) < 0)
            return;
    }
}

int main(int argc, char **argv)
{
    occupy_standard_streams();
    if (argc < 1)
        return EXIT_NO_ANSWER;
    enum exit_status status = dispatch(basename(argv[0]), argc - 1, argv + 1);

    if (fflush(stdout) != 0)
        status = report_error("cannot write to standard output: %s", strerror(errno));
    else if (ferror(stdout))
        status = report_error("cannot write to standard output");
    return (int)status;
}
