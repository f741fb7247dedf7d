#include "cli/flags.h"

#include "base/buffer.h"
#include "base/clock.h"
#include "base/nearest.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>

struct parser {
    const struct flag_group *groups;
    void *options;
    char *const *next, *const *end;
    struct arguments *arguments;
    struct error *err;
};

bool flag_takes_value(const struct flag *flag)
{
    return flag->type != FLAG_TYPE_BOOL && !flag->when_bare;
}

bool flag_parse_bool(const char *text, bool *truth)
{
    static const char *const spellings[] = {"0",     "1",    "f",     "t",    "F",     "T",
                                            "false", "true", "FALSE", "TRUE", "False", "True"};

    for (size_t i = 0; i < COUNT_OF(spellings); i++) {
        if (strcmp(text, spellings[i]) == 0) {
            *truth = i % 2;
            return true;
        }
    }
    return false;
}

static bool parse_integer(const struct flag *flag, const char *text, int64_t *number, struct error *err)
{
    char *end;

    errno = 0;
    *number = strtoll(text, &end, 0);
    if (end == text || *end || isspace((unsigned char)*text))
        return error_set(err, "expected a whole number");
    return (errno == 0 && *number >= flag->least && *number <= flag->most) ||
           error_set(err, "expected a number from %" PRId64 " to %" PRId64, flag->least, flag->most);
}

static bool parse_real(const char *text, double *number, struct error *err)
{
    char *end;

    *number = strtod(text, &end);
    return (end != text && !*end && isfinite(*number)) || error_set(err, "expected a number");
}

static bool parse_duration(const struct flag *flag, const char *text, int64_t *ms, struct error *err)
{
    if (!duration_parse(text, ms))
        return error_set(err, "expected a duration such as 30s, 5m or 1h30m");
    return *ms >= flag->least || error_set(err, "expected at least %s", duration_text(flag->least).text);
}

static bool parse_choice(const struct flag *flag, const char *text, int *choice, struct error *err)
{
    AUTO(buffer) known = {0};

    for (int i = 0; flag->choices[i]; i++) {
        if (strcmp(flag->choices[i], text) == 0) {
            *choice = i;
            return true;
        }
        buffer_separate(&known, flag->choices[i + 1] ? ", " : " or ");
        buffer_add(&known, flag->choices[i]);
    }
    return error_set(err, "expected %s", buffer_text(&known));
}

/* Double quotes protect commas. Empty items are dropped. */
static bool parse_list(const char *text, struct pointers *values, struct error *err)
{
    AUTO(buffer) item = {0};
    bool quoted = false;

    for (const char *at = text;; at++) {
        if (*at == '"') {
            quoted = !quoted;
        } else if (*at && (quoted || *at != ',')) {
            buffer_add_char(&item, *at);
        } else if (item.length > 0) {
            pointers_add(values, atom_from(item.data));
            buffer_set_length(&item, 0);
        }
        if (!*at)
            return !quoted || error_set(err, "a quote is not closed");
    }
}

static bool parse_value(struct given_flag *given, const char *text, struct error *err)
{
    const struct flag *flag = given->flag;
    max_align_t dropped;
    void *field = flag->ignored ? &dropped : given->field;

    switch (flag->type) {
    case FLAG_TYPE_BOOL:
        return flag_parse_bool(text, field) || error_set(err, "expected true or false");
    case FLAG_TYPE_STRING:
        memcpy(field, (const void *)&text, sizeof text);
        return true;
    case FLAG_TYPE_INTEGER:
        return parse_integer(flag, text, field, err);
    case FLAG_TYPE_REAL:
        return parse_real(text, field, err);
    case FLAG_TYPE_DURATION:
        return parse_duration(flag, text, field, err);
    case FLAG_TYPE_CHOICE:
        return parse_choice(flag, text, field, err);
    case FLAG_TYPE_LIST:
        return parse_list(text, &given->values, err);
    case FLAG_TYPE_REPEATED:
        pointers_add(&given->values, atom_from(text));
        return *text || error_set(err, "expected a value");
    }
    return false;
}

/* What was given replaces the default, rather than adding to it. */
static void store_list(struct arguments *arguments, struct given_flag *given)
{
    const struct flag *flag = given->flag;

    if (flag->ignored || (flag->type != FLAG_TYPE_LIST && flag->type != FLAG_TYPE_REPEATED))
        return;
    atom_list list = value_retain(pointers_to_list(&given->values));
    pointers_add(&arguments->retained, list);
    *(atom_list *)given->field = list;
}

static struct given_flag locate(const struct parser *parser, const struct flag_group *group,
                                const struct flag *flag)
{
    return (struct given_flag){.flag = flag, .field = (char *)parser->options + group->offset + flag->offset};
}

static void apply_fallbacks(struct parser *parser)
{
    FLAGS_EACH (flag, group, parser->groups) {
        if (!flag->fallback || flag->ignored)
            continue;
        struct given_flag fallback = locate(parser, group, flag);
        ASSERT(parse_value(&fallback, flag->fallback, parser->err));
        store_list(parser->arguments, &fallback);
    }
}

static struct given_flag *note_given(struct parser *parser, const struct flag_group *group,
                                     const struct flag *flag)
{
    struct arguments *arguments = parser->arguments;

    VEC_EACH (given, arguments->given) {
        if (given->flag == flag)
            return given;
    }
    if (flag->ignored)
        VEC_PUSH(arguments->warnings, xformat("--%s is ignored: %s", flag->name, flag->ignored));
    VEC_PUSH(arguments->given, locate(parser, group, flag));
    return &arguments->given.items[arguments->given.count - 1];
}

/* `value` is NULL if none was attached. */
static bool set_flag(struct parser *parser, const struct flag_group *group, const struct flag *flag,
                     const char *value)
{
    if (!value && !flag_takes_value(flag))
        value = flag->when_bare ? flag->when_bare : "true";
    else if (!value && parser->next == parser->end)
        return error_set(parser->err, "--%s needs a value", flag->name);
    else if (!value)
        value = *parser->next++;
    return parse_value(note_given(parser, group, flag), value, parser->err) ||
           error_wrap(parser->err, "--%s=%.100s", flag->name, value);
}

static bool fail_unknown(struct parser *parser, const char *dashes, const char *name, size_t length)
{
    struct nearest nearest = {.typed = atom_text(atom_from_bytes(name, length))};

    FLAGS_EACH (flag, group, parser->groups)
        nearest_offer(&nearest, flag->name);
    nearest_offer(&nearest, "help");
    if (nearest.best)
        return error_set(parser->err, "unknown flag %s%.100s; did you mean --%s?", dashes, nearest.typed,
                         nearest.best);
    return error_set(parser->err, "unknown flag %s%.100s; see --help", dashes, nearest.typed);
}

static bool is_named(const char *name, const char *typed, size_t length)
{
    for (size_t i = 0; i < length; i++) {
        if (name[i] != typed[i] && !(name[i] == '-' && typed[i] == '_'))
            return false;
    }
    return !name[length];
}

static bool parse_long(struct parser *parser, const char *text)
{
    size_t length = strcspn(text, "=");

    FLAGS_EACH (flag, group, parser->groups) {
        if (is_named(flag->name, text, length))
            return set_flag(parser, group, flag, text[length] ? text + length + 1 : NULL);
    }
    parser->arguments->wants_help = is_named("help", text, length);
    return parser->arguments->wants_help || fail_unknown(parser, "--", text, length);
}

static const struct flag *find_letter(const struct parser *parser, char letter,
                                      const struct flag_group **found_in)
{
    FLAGS_EACH (flag, group, parser->groups) {
        *found_in = group;
        if (flag->letter == letter)
            return flag;
    }
    return NULL;
}

/* pflag would read -namespace as -n amespace, which nobody means. */
static bool is_long_name(const struct parser *parser, const char *text, size_t length)
{
    FLAGS_EACH (flag, group, parser->groups) {
        if (length > 1 && is_named(flag->name, text, length))
            return true;
    }
    return false;
}

/* Letters run together until one takes a value: -An shop, -nshop, -n=shop. */
static bool parse_letters(struct parser *parser, const char *text)
{
    size_t length = strcspn(text, "=");

    if (is_long_name(parser, text, length))
        return fail_unknown(parser, "-", text, length);
    for (const char *at = text; *at; at++) {
        const struct flag_group *group = NULL;
        const struct flag *flag = find_letter(parser, *at, &group);
        if (!flag) {
            parser->arguments->wants_help = *at == 'h';
            return *at == 'h' || fail_unknown(parser, "-", text, length);
        }
        if (at[1] == '=')
            return set_flag(parser, group, flag, at + 2);
        if (flag_takes_value(flag))
            return set_flag(parser, group, flag, at[1] ? at + 1 : NULL);
        if (!set_flag(parser, group, flag, NULL))
            return false;
    }
    return true;
}

bool flags_parse(const struct flag_group *groups, void *options, int argc, char *const *argv,
                 struct arguments *arguments, struct error *err)
{
    struct parser parser = {groups, options, argv, argv + argc, arguments, err};
    bool flags_ended = false;

    apply_fallbacks(&parser);
    while (parser.next < parser.end && !arguments->wants_help) {
        const char *text = *parser.next++;
        if (flags_ended || text[0] != '-' || !text[1])
            VEC_PUSH(arguments->positional, text);
        else if (strcmp(text, "--") == 0)
            flags_ended = true;
        else if (text[1] == '-' ? !parse_long(&parser, text + 2) : !parse_letters(&parser, text + 1))
            return false;
    }
    VEC_EACH (given, arguments->given)
        store_list(arguments, given);
    return true;
}

bool flag_given(const struct arguments *arguments, const char *name)
{
    VEC_EACH (given, arguments->given) {
        if (strcmp(given->flag->name, name) == 0)
            return true;
    }
    return false;
}

void arguments_free(struct arguments *arguments)
{
    VEC_EACH (warning, arguments->warnings)
        free(*warning);
    VEC_EACH (given, arguments->given)
        pointers_free(&given->values);
    VEC_EACH (list, arguments->retained)
        value_release(*list);
    VEC_FREE(arguments->positional);
    VEC_FREE(arguments->warnings);
    VEC_FREE(arguments->given);
    pointers_free(&arguments->retained);
}
