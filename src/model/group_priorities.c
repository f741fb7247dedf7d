#include "model/group_priorities.h"

#include <regex.h>

/* regcomp() unrolls counted repeats, so a short pattern can cost gigabytes. */
enum { PATTERN_LIMIT = 512, UNROLLED_LIMIT = 4096 };

static bool compile(const struct group_priority *priority, regex_t *regex)
{
    return regcomp(regex, atom_text(priority->pattern),
                   REG_EXTENDED | REG_NOSUB | (priority->ignores_case ? REG_ICASE : 0)) == 0;
}

static bool translate_escape(char letter, bool in_brackets, struct buffer *out)
{
    const char *class = letter == 'd' ? "0-9" : letter == 'w' ? "0-9A-Za-z_" : letter == 's' ? " " : NULL;

    if (class)
        buffer_format(out, in_brackets ? "%s" : "[%s]", class);
    else if (letter && strchr(".-/_", letter))
        buffer_format(out, in_brackets ? "[.%c.]" : "[%c]", letter);
    else if (letter && !in_brackets && strchr("\\*+?()[]{}|^$b", letter))
        buffer_format(out, "\\%c", letter);
    else
        return false;
    return true;
}

static bool translate(const char *pattern, struct buffer *out)
{
    bool in_brackets = false;
    double unrolled = 1;

    for (const char *at = pattern; *at; at++) {
        if (*at == '\\') {
            if (!translate_escape(*++at, in_brackets, out))
                return false;
            continue;
        }
        buffer_add_char(out, *at);
        if (!in_brackets && strncmp(at, "(?:", 3) == 0) {
            at += 2;
        } else if (!in_brackets && strncmp(at, "(?", 2) == 0) {
            return false;
        } else if (!in_brackets && *at == '{') {
            char *end;
            double least = strtod(at + 1, &end), most = *end == ',' ? strtod(end + 1, NULL) : 0;
            unrolled *= 1 + MAX(least, most);
        } else if (!in_brackets && *at == '+' && at > pattern && strchr("+*?})", at[-1])) {
            unrolled *= 2;
        }
        in_brackets = *at == '[' || (in_brackets && *at != ']');
    }
    return unrolled <= UNROLLED_LIMIT;
}

const struct group_priority *group_priority_of(const char *pattern, int64_t priority, struct error *err)
{
    struct group_priority result = {.priority = priority, .ignores_case = strncmp(pattern, "(?i)", 4) == 0};
    AUTO(buffer) posix = {0};
    regex_t regex;

    if (strlen(pattern) <= PATTERN_LIMIT && translate(pattern + (result.ignores_case ? 4 : 0), &posix)) {
        result.pattern = atom_from(buffer_text(&posix));
        if (compile(&result, &regex)) {
            regfree(&regex);
            return group_priority_intern(&result);
        }
    }
    error_set(err, "\"%.100s\" is not a regular expression that berth can use", pattern);
    return NULL;
}

int64_t group_priorities_rank(LIST(group_priority) priorities, const struct node_group *group)
{
    int64_t rank = NO_PRIORITY;

    EACH (priority, priorities) {
        regex_t regex;
        if (priority->priority <= rank || !compile(priority, &regex))
            continue;
        if (regexec(&regex, group->id, 0, NULL, 0) == 0 || regexec(&regex, group->name, 0, NULL, 0) == 0)
            rank = priority->priority;
        regfree(&regex);
    }
    return rank;
}
