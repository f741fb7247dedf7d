#include "cli/hint.h"

#include "base/buffer.h"
#include "cli/kubectl_flags.h"

#include <errno.h>

#define PLAIN_IN_A_SHELL "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.,:/=@+"

const char *program_name(void)
{
    return strcmp(program_invocation_short_name, "kubectl-berth") == 0 ? "kubectl berth" : "berth";
}

static void add_word(struct buffer *line, const char *word)
{
    const char *quote = *word && !word[strspn(word, PLAIN_IN_A_SHELL)] ? "" : "'";

    buffer_format(line, " %s", quote);
    for (const char *at = word; *at; at++) {
        if (*at == '\'')
            buffer_add(line, "'\\'");
        buffer_add_char(line, *at);
    }
    buffer_add(line, quote);
}

static bool chooses_cluster_or_nodes(const struct flag *flag)
{
    static const char *const names[] = {"kubeconfig", "context", "selector"};

    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (strcmp(flag->name, names[i]) == 0)
            return true;
    }
    for (const struct flag *each = kubectl_flags; each->name; each++) {
        if (each == flag)
            return !flag->ignored;
    }
    return false;
}

/* A secret is not printed. The shell asks for it, so that the command cannot run as somebody else. */
static void add_flag(struct buffer *line, const struct given_flag *given)
{
    const char *name = given->flag->name;

    if (strcmp(name, "token") == 0 || strcmp(name, "password") == 0) {
        buffer_format(line, " --%s \"${%s:?}\"", name, *name == 't' ? "TOKEN" : "PASSWORD");
    } else if (given->flag->type == FLAG_TYPE_BOOL) {
        buffer_format(line, " --%s%s", name, *(const bool *)given->field ? "" : "=false");
    } else if (given->flag->type == FLAG_TYPE_REPEATED) {
        EACH (value, *(const atom_list *)given->field) {
            buffer_format(line, " --%s", name);
            add_word(line, value);
        }
    } else {
        buffer_format(line, " --%s", name);
        add_word(line, *(const char *const *)given->field);
    }
}

atom hint_for_same_nodes(const char *command, const struct arguments *arguments)
{
    AUTO(buffer) line = {0};

    buffer_format(&line, "%s %s", program_name(), command);
    VEC_EACH (operand, arguments->positional)
        add_word(&line, *operand);
    VEC_EACH (given, arguments->given) {
        if (chooses_cluster_or_nodes(given->flag))
            add_flag(&line, given);
    }
    return atom_from(line.data);
}
