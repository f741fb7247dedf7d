#include "model/selector_text.h"

#include <ctype.h>

static const char *skip_spaces(const char *at)
{
    return at + strspn(at, " \t\r\n");
}

static bool take(const char **at, const char *token)
{
    const char *start = skip_spaces(*at);

    if (strncmp(start, token, strlen(token)) != 0)
        return false;
    *at = start + strlen(token);
    return true;
}

/* A key or a value. NULL if there is none. */
static atom take_word(const char **at)
{
    const char *start = skip_spaces(*at), *end = start;

    while (*end && (isalnum((unsigned char)*end) || strchr("-_./", *end)))
        end++;
    *at = end;
    return atom_from_bytes(start, (size_t)(end - start));
}

static const struct requirement *take_set(const char **at, atom key, enum match match)
{
    AUTO(pointers) values = {0};

    if (!take(at, "("))
        return NULL;
    do
        pointers_add(&values, take_word(at));
    while (take(at, ","));
    if (!take(at, ")"))
        return NULL;
    return requirement_intern(
        &(struct requirement){.key = key, .match = match, .values = list_from(values.items, values.count)});
}

static const struct requirement *take_bound(const char **at, atom key, enum match match)
{
    atom number = take_word(at);

    return number && !number[strspn(number, "0123456789")] ? requirement_of(key, match, number) : NULL;
}

static const struct requirement *take_requirement(const char **at)
{
    bool negated = take(at, "!");
    atom key = take_word(at);

    if (!key)
        return NULL;
    if (negated)
        return requirement_intern(&(struct requirement){.key = key, .match = MATCH_DOES_NOT_EXIST});
    if (take(at, "==") || take(at, "="))
        return requirement_of(key, MATCH_IN, take_word(at));
    if (take(at, "!="))
        return requirement_of(key, MATCH_NOT_IN, take_word(at));
    if (take(at, ">"))
        return take_bound(at, key, MATCH_GT);
    if (take(at, "<"))
        return take_bound(at, key, MATCH_LT);
    if (take(at, "in"))
        return take_set(at, key, MATCH_IN);
    if (take(at, "notin"))
        return take_set(at, key, MATCH_NOT_IN);
    return requirement_intern(&(struct requirement){.key = key, .match = MATCH_EXISTS});
}

const struct selector *selector_parse(const char *text, struct error *err)
{
    AUTO(pointers) requirements = {0};
    const char *at = text;

    while (*skip_spaces(at)) {
        const struct requirement *requirement =
            requirements.count == 0 || take(&at, ",") ? take_requirement(&at) : NULL;
        if (!requirement) {
            error_set(err, "\"%.200s\" is not a label selector: it goes wrong at character %zu", text,
                      (size_t)(skip_spaces(at) - text) + 1);
            return NULL;
        }
        pointers_add(&requirements, requirement);
    }
    return selector_intern(&(struct selector){list_from(requirements.items, requirements.count)});
}
