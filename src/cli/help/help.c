#include "cli/help/help.h"

enum { PAGE_COLUMNS = 100, FLAG_HELP_COLUMN = 34 };

static const char purpose[] =
    "berth decides where Kubernetes pods run. It schedules, drains and autoscales, and "
    "answers \"why?\" and \"what if?\" about a live cluster or a dump of one.";
static const char exit_statuses[] =
    "0 means yes (fits, safe, done), 1 means no or not known to be safe, and 2 "
    "means no answer (bad usage, bad input, no connection).";

/* Continues a line that has reached `indent`, and ends it. */
static void add_wrapped(struct buffer *out, const char *text, size_t indent)
{
    size_t column = indent;

    while (*text) {
        size_t length = strcspn(text, " \n");
        if (column > indent && column + 1 + length > PAGE_COLUMNS) {
            buffer_format(out, "\n%*s", (int)indent, "");
            column = indent;
        }
        buffer_format(out, "%s%.*s", column > indent ? " " : "", (int)length, text);
        column += (column > indent) + length;
        text += length;
        if (*text == '\n' && text[1]) {
            buffer_format(out, "\n%*s", (int)indent, "");
            column = indent;
        }
        text += *text != '\0';
    }
    buffer_add_char(out, '\n');
}

static void add_value_name(struct buffer *out, const struct flag *flag)
{
    static const char *const names[] = {
        [FLAG_TYPE_STRING] = "TEXT",       [FLAG_TYPE_INTEGER] = "N",    [FLAG_TYPE_REAL] = "N",
        [FLAG_TYPE_DURATION] = "DURATION", [FLAG_TYPE_LIST] = "A,B,...", [FLAG_TYPE_REPEATED] = "TEXT"};

    if (flag->value_name || !flag->choices) {
        buffer_add(out, flag->value_name ? flag->value_name : names[flag->type]);
        return;
    }
    for (const char *const *choice = flag->choices; *choice; choice++)
        buffer_format(out, "%s%s", choice == flag->choices ? "" : "|", *choice);
}

static void describe_flag(const struct flag *flag, struct buffer *form, struct buffer *meaning)
{
    if (flag->letter)
        buffer_format(form, "-%c, ", flag->letter);
    buffer_format(form, "--%s", flag->name);
    if (flag->type != FLAG_TYPE_BOOL) {
        buffer_add(form, flag->when_bare ? "[=" : " ");
        add_value_name(form, flag);
        buffer_add(form, flag->when_bare ? "]" : "");
    }
    buffer_add(meaning, flag->help);
    if (flag->type == FLAG_TYPE_REPEATED && !strcasestr(flag->help, "repeat"))
        buffer_add(meaning, " Repeatable.");
    if (flag->fallback && *flag->fallback)
        buffer_format(meaning, " (default %s)", flag->fallback);
}

static void add_flag(struct buffer *out, const struct flag *flag)
{
    AUTO(buffer) form = {0};
    AUTO(buffer) meaning = {0};

    buffer_add(&form, flag->letter ? "  " : "      ");
    describe_flag(flag, &form, &meaning);
    if (form.length + 2 > FLAG_HELP_COLUMN)
        buffer_format(out, "%s\n%*s", form.data, FLAG_HELP_COLUMN, "");
    else
        buffer_format(out, "%-*s", FLAG_HELP_COLUMN, form.data);
    add_wrapped(out, buffer_text(&meaning), FLAG_HELP_COLUMN);
}

/* False if the command has none. */
static bool list_ignored_flags(const struct command *command, struct buffer *names)
{
    FLAGS_EACH (flag, group, command->groups) {
        if (flag->ignored && !flag->help)
            buffer_format(names, "%s--%s", names->length > 0 ? ", " : "", flag->name);
    }
    return names->length > 0;
}

static void add_usage(struct buffer *out, const char *program, const struct command *command)
{
    buffer_format(out, "%s %s%s%s%s", program, command->name, command->operands ? " " : "",
                  atom_text(command->operands), command->groups ? " [flags]" : "");
}

static void add_examples(struct buffer *out, const char *program, const char *examples)
{
    for (const char *line = examples, *end; *line; line = end + (*end != '\0')) {
        end = strchrnul(line, '\n');
        bool is_berth = strncmp(line, "berth ", strlen("berth ")) == 0;
        const char *rest = is_berth ? line + strlen("berth") : line;
        buffer_format(out, "%s%s%.*s\n", end > line ? "  " : "", is_berth ? program : "", (int)(end - rest),
                      rest);
    }
}

void help_command(const char *program, const struct command *command, struct buffer *out)
{
    AUTO(buffer) ignored = {0};
    const char *title = "";

    buffer_format(out, "%s.\n\nUsage: ", command->summary);
    add_usage(out, program, command);
    buffer_add(out, "\n");
    if (command->description) {
        buffer_add(out, "\n");
        add_wrapped(out, command->description, 0);
    }
    if (command->examples) {
        buffer_add(out, "\nExamples:\n");
        add_examples(out, program, command->examples);
    }
    FLAGS_EACH (flag, group, command->groups) {
        if (!flag->help)
            continue;
        if (strcmp(title, group->title) != 0)
            buffer_format(out, "\n%s:\n", group->title);
        title = group->title;
        add_flag(out, flag);
    }
    if (list_ignored_flags(command, &ignored)) {
        buffer_add(out, "\nAccepted with a warning, and ignored:\n  ");
        add_wrapped(out, ignored.data, 2);
    }
}

void help_overview(const char *program, const struct command *const *commands, struct buffer *out)
{
    add_wrapped(out, purpose, 0);
    buffer_format(out, "\nUsage: %s COMMAND [flags]\n\nCommands:\n", program);
    for (; *commands; commands++)
        buffer_format(out, "  %-12s%s\n", (*commands)->name, (*commands)->summary);
    buffer_add(out, "\nExit status:\n  ");
    add_wrapped(out, exit_statuses, 2);
    buffer_format(out, "\nRun \"%s COMMAND --help\" for a command's flags and examples.\n", program);
}

/* Adds a request, if there is one, and then text on lines of its own. */
static void add_roff(struct buffer *out, const char *request, const char *text)
{
    buffer_add(out, request);
    for (const char *at = text; *at; at++) {
        if ((at == text || at[-1] == '\n') && (*at == '.' || *at == '\''))
            buffer_add(out, "\\&");
        if (*at == '-' || *at == '\\' || *at == '\'')
            buffer_add(out, *at == '-' ? "\\-" : *at == '\\' ? "\\e" : "\\(aq");
        else
            buffer_add_char(out, *at);
    }
    if (out->data[out->length - 1] != '\n')
        buffer_add_char(out, '\n');
}

static void add_manual_section(struct buffer *out, const struct command *command)
{
    AUTO(buffer) usage = {0};
    AUTO(buffer) ignored = {0};

    add_usage(&usage, "berth", command);
    add_roff(out, ".SS ", usage.data);
    add_roff(out, "", atom_format("%s.", command->summary));
    if (command->description)
        add_roff(out, ".PP\n", command->description);
    if (command->examples) {
        add_roff(out, ".PP\n.RS\n.EX\n", command->examples);
        buffer_add(out, ".EE\n.RE\n");
    }
    FLAGS_EACH (flag, group, command->groups) {
        AUTO(buffer) form = {0};
        AUTO(buffer) meaning = {0};
        if (!flag->help)
            continue;
        describe_flag(flag, &form, &meaning);
        add_roff(out, ".TP\n.B ", form.data);
        add_roff(out, "", buffer_text(&meaning));
    }
    if (list_ignored_flags(command, &ignored))
        add_roff(out, ".PP\nAccepted with a warning, and ignored:\n", ignored.data);
}

void help_manual(const struct command *const *commands, struct buffer *out)
{
    buffer_add(out, ".TH BERTH 1 \"\" \"berth " BERTH_VERSION "\" \"User Commands\"\n.nh\n.ad l\n"
                    ".SH NAME\nberth \\- decide where Kubernetes pods run\n"
                    ".SH SYNOPSIS\n.B berth\n.I COMMAND\n[flags]\n");
    add_roff(out, ".SH DESCRIPTION\n", purpose);
    add_roff(out, ".PP\n",
             "Installed as kubectl-berth, it is a kubectl plugin. Installed as kube-scheduler, it is berth "
             "schedule.");
    buffer_add(out, ".SH COMMANDS\n");
    for (; *commands; commands++)
        add_manual_section(out, *commands);
    add_roff(out, ".SH \"EXIT STATUS\"\n", exit_statuses);
}
