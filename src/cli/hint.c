#include "cli/hint.h"

#include "base/buffer.h"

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

/* Each takes a string, and none a secret. */
static bool chooses_cluster_or_nodes(const struct flag *flag)
{
    static const char *const names[] = {"kubeconfig", "context", "selector"};

    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (strcmp(flag->name, names[i]) == 0)
            return true;
    }
    return false;
}

atom hint_for_same_nodes(const char *command, const struct arguments *arguments)
{
    AUTO(buffer) line = {0};

    buffer_format(&line, "%s %s", program_name(), command);
    VEC_EACH (operand, arguments->positional)
        add_word(&line, *operand);
    VEC_EACH (given, arguments->given) {
        if (chooses_cluster_or_nodes(given->flag)) {
            buffer_format(&line, " --%s", given->flag->name);
            add_word(&line, *(const char *const *)given->field);
        }
    }
    return atom_from(line.data);
}
