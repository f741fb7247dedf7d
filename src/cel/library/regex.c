/* Regular expressions. */
#include "cel/library/library.h"
#include "cel/library/tables.h"
#include "cel/unicode.h"

enum { COMPILE_EFFORT = 2048, INSTRUCTION_EFFORT = 64, REFUSAL_EFFORT = 8 << 20 };

struct pattern *cel_pattern_new(struct datum text, struct error *err)
{
    AUTO(buffer) escaped = {0};

    for (size_t i = 0; i < text.length; i++) {
        if (text.text[i])
            buffer_add_char(&escaped, text.text[i]);
        else
            buffer_add(&escaped, "\\x00");
    }
    return pattern_new(buffer_text(&escaped), err);
}

static const struct pattern *pattern_of(const struct cel_call *call, struct error *err)
{
    struct cel_run *run = call->run;

    cel_charge(run, cel_scan_cost(call->args[0].length + 1) * (call->args[1].length / 4));
    if (call->pattern)
        return call->pattern;
    cel_exert(run, COMPILE_EFFORT + (uint64_t)call->args[1].length * COMPILE_EFFORT / 4);
    pattern_free(run->pattern);
    run->pattern = cel_pattern_new(call->args[1], err);
    cel_exert(run, run->pattern ? INSTRUCTION_EFFORT * pattern_size(run->pattern) : REFUSAL_EFFORT);
    return run->pattern;
}

static bool search(struct cel_run *run, const struct pattern *pattern, struct datum text, size_t from,
                   size_t *start, size_t *end)
{
    cel_exert(run, (1 + text.length - from) * pattern_size(pattern) / 2);
    return pattern_find(pattern, text.text, text.length, from, start, end);
}

static struct datum find_all(const struct cel_call *call, const struct pattern *pattern)
{
    struct datum text = call->args[0];
    uint64_t limit = call->count == 3 ? call->args[2].natural : UINT64_MAX; /* a negative limit is none */
    struct datum_builder found = {0};
    size_t from = 0, last_end = SIZE_MAX, start, end;

    while (found.count < limit && from <= text.length &&
           search(call->run, pattern, text, from, &start, &end)) {
        if (end != last_end) /* an empty match right after another does not count */
            datum_append(call->run, &found,
                         datum_copy(call->run, DATUM_STRING, text.text + start, end - start));
        from = end > start ? end : end + utf8_width(text.text + end);
        last_end = end;
    }
    return datum_built(&found, DATUM_LIST);
}

enum { MATCHES, FIND, FIND_ALL };

static struct datum apply(const struct cel_call *call)
{
    struct error cause;
    const struct pattern *pattern = pattern_of(call, &cause);
    size_t start = 0, end = 0;

    if (!pattern)
        return datum_error(call->run, "%s", cause.text);
    if (call->variant == FIND_ALL)
        return find_all(call, pattern);
    bool is_found = search(call->run, pattern, call->args[0], 0, &start, &end);
    return call->variant == MATCHES
               ? datum_bool(is_found)
               : datum_copy(call->run, DATUM_STRING, call->args[0].text + start, end - start);
}

static const struct cel_overload overloads[] = {
    {"matches", "string,string", "bool", apply, MATCHES, CEL_TAKES_PATTERN | CEL_TERSE},
    {".matches", "string,string", "bool", apply, MATCHES, CEL_TAKES_PATTERN | CEL_TERSE},
    {".find", "string,string", "string", apply, FIND, CEL_TAKES_PATTERN | CEL_TERSE},
    {".findAll", "string,string", "list(string)", apply, FIND_ALL, CEL_TAKES_PATTERN | CEL_TERSE},
    {".findAll", "string,string,int", "list(string)", apply, FIND_ALL, CEL_TAKES_PATTERN | CEL_TERSE},
    {0},
};

const struct cel_overload *const cel_regex = overloads;
