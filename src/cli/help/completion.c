#include "cli/help/help.h"

#define COMMANDS_EACH(command, commands)                                                                     \
    for (const struct command *const *(command) = (commands); *(command); (command)++)

static bool names_a_path(const struct flag *flag)
{
    const char *name = atom_text(flag->value_name);

    return strcmp(name, "FILE") == 0 || strcmp(name, "PATH") == 0 || strcmp(name, "DIR") == 0;
}

static void add_choices(struct buffer *out, const struct flag *flag)
{
    for (const char *const *choice = flag->choices; *choice; choice++)
        buffer_format(out, "%s%s", choice == flag->choices ? "" : " ", *choice);
}

/* The first sentence, for use inside single quotes in any of the shells. */
static void add_hint(struct buffer *out, const char *text)
{
    for (const char *at = text; *at && !(at[0] == '.' && (at[1] == ' ' || !at[1])); at++) {
        if (*at == '\'')
            buffer_add(out, "'\"'\"'");
        else if (!strchr("[]\\\n", *at))
            buffer_add_char(out, *at);
    }
}

static void add_bash_cases(struct buffer *out, const struct command *command)
{
    FLAGS_EACH (flag, group, command->groups) {
        if (!flag->help || !flag_takes_value(flag))
            continue;
        buffer_format(out, "    %s,--%s", command->name, flag->name);
        if (flag->letter)
            buffer_format(out, " | %s,-%c", command->name, flag->letter);
        buffer_add(out, names_a_path(flag) ? ") compopt -o default" : ") words='");
        if (flag->choices)
            add_choices(out, flag);
        buffer_add(out, names_a_path(flag) ? " ;;\n" : "' ;;\n");
    }
    buffer_format(out, "    %s,*) [[ $word == -* ]] && words='--help", command->name);
    FLAGS_EACH (flag, group, command->groups) {
        if (flag->help)
            buffer_format(out, " --%s", flag->name);
    }
    buffer_add(out, "' ;;\n");
}

static void write_bash(const struct command *const *commands, struct buffer *out)
{
    buffer_add(out,
               "_berth() {\n"
               "    local word=${COMP_WORDS[COMP_CWORD]} before=${COMP_WORDS[COMP_CWORD-1]} command= words=\n"
               "    ((COMP_CWORD > 1)) && command=${COMP_WORDS[1]}\n"
               "    [[ $before == = ]] && before=${COMP_WORDS[COMP_CWORD-2]}\n"
               "    [[ $word == = ]] && word=\n"
               "    case $command,$before in\n"
               "    ,* | help,help) words='");
    COMMANDS_EACH (command, commands)
        buffer_format(out, " %s", (*command)->name);
    buffer_add(out, "' ;;\n    completion,completion) words='bash zsh fish' ;;\n");
    COMMANDS_EACH (command, commands)
        add_bash_cases(out, *command);
    buffer_add(out, "    esac\n"
                    "    COMPREPLY=($(compgen -W \"$words\" -- \"$word\"))\n"
                    "}\n"
                    "complete -F _berth berth\n");
}

static void add_zsh_flag(struct buffer *out, const struct flag *flag)
{
    bool takes_value = flag_takes_value(flag);

    buffer_add(out, " \\\n        '*'");
    if (flag->letter)
        buffer_format(out, "{-%c%s,", flag->letter, takes_value ? "+" : "");
    buffer_format(out, "--%s%s%s'[", flag->name, takes_value ? "=" : "", flag->letter ? "}" : "");
    add_hint(out, flag->help);
    buffer_format(out, "]%s%s", takes_value ? ":value:" : "",
                  takes_value && names_a_path(flag) ? "_files" : "");
    if (takes_value && flag->choices) {
        buffer_add(out, "(");
        add_choices(out, flag);
        buffer_add(out, ")");
    }
    buffer_add(out, "'");
}

static void write_zsh(const struct command *const *commands, struct buffer *out)
{
    buffer_add(out, "#compdef berth\n_berth() {\n    local -a names=(\n");
    COMMANDS_EACH (command, commands) {
        buffer_format(out, "        '%s:", (*command)->name);
        add_hint(out, (*command)->summary);
        buffer_add(out, "'\n");
    }
    buffer_add(out, "    )\n"
                    "    if ((CURRENT == 2)) || [[ $words[2] == help ]]; then\n"
                    "        _describe command names\n"
                    "        return\n"
                    "    fi\n"
                    "    shift words\n"
                    "    ((CURRENT--))\n"
                    "    case $words[1] in\n"
                    "    completion) _arguments '1:shell:(bash zsh fish)' ;;\n");
    COMMANDS_EACH (command, commands) {
        if (!(*command)->groups)
            continue;
        buffer_format(out, "    %s) _arguments '--help[Show help]' '*: :'", (*command)->name);
        FLAGS_EACH (flag, group, (*command)->groups) {
            if (flag->help)
                add_zsh_flag(out, flag);
        }
        buffer_add(out, " ;;\n");
    }
    buffer_add(out, "    esac\n}\n"
                    "if [[ $funcstack[1] == _berth ]]; then _berth; else compdef _berth berth; fi\n");
}

static void add_fish_flag(struct buffer *out, const struct command *command, const struct flag *flag)
{
    buffer_format(out, "complete -c berth -n '__fish_seen_subcommand_from %s' -l %s", command->name,
                  flag->name);
    if (flag->letter)
        buffer_format(out, " -s %c", flag->letter);
    if (flag_takes_value(flag))
        buffer_add(out, names_a_path(flag) ? " -r -F" : " -x");
    if (flag->choices) {
        buffer_add(out, " -a '");
        add_choices(out, flag);
        buffer_add(out, "'");
    }
    buffer_add(out, " -d '");
    add_hint(out, flag->help);
    buffer_add(out, "'\n");
}

static void write_fish(const struct command *const *commands, struct buffer *out)
{
    buffer_add(out, "complete -c berth -f\n"
                    "complete -c berth -l help -s h -d 'Show help'\n"
                    "complete -c berth -n '__fish_seen_subcommand_from completion' -a 'bash zsh fish'\n");
    COMMANDS_EACH (command, commands) {
        buffer_format(
            out,
            "complete -c berth -n '__fish_use_subcommand; or __fish_seen_subcommand_from help' -a %s -d '",
            (*command)->name);
        add_hint(out, (*command)->summary);
        buffer_add(out, "'\n");
        FLAGS_EACH (flag, group, (*command)->groups) {
            if (flag->help)
                add_fish_flag(out, *command, flag);
        }
    }
}

bool help_completion(const char *shell, const struct command *const *commands, struct buffer *out)
{
    if (strcmp(shell, "bash") == 0)
        write_bash(commands, out);
    else if (strcmp(shell, "zsh") == 0)
        write_zsh(commands, out);
    else if (strcmp(shell, "fish") == 0)
        write_fish(commands, out);
    else
        return false;
    return true;
}
