/* Regular expressions. */
#include "cel/library/library.h"
#include "cel/library/tables.h"
#include "cel/unicode.h"

enum { COMPILE_EFFORT = 2048, INSTRUCTION_EFFORT = 256, REFUSAL_EFFORT = 24 << 20 };

/* Go has (?<name>), which older RE2 lacks, and no \C. */
struct pattern *cel_pattern_new(struct datum text, struct error *err)
{
    AUTO(buffer) rewritten = {0};
    bool is_escaped = false, is_in_class = false, is_quoted = false;

    for (const char *at = text.text; at < text.text + text.length; at++) {
        bool is_syntax = !is_escaped && !is_quoted;
        if (is_escaped && !is_quoted && *at == 'C') {
            error_set(err, "error parsing regexp: invalid escape sequence: `\\C`");
            return NULL;
        }
        if (is_syntax && !is_in_class && text_starts_with(at, "(?<")) {
            buffer_add(&rewritten, "(?P");
            at += 2;
        }
        buffer_append(&rewritten, *at ? at : "\\x00", *at ? 1 : 4);
        if (is_syntax && (*at == '[' || *at == ']'))
            is_in_class = *at == '[';
        if (is_escaped && (*at == 'Q' || *at == 'E'))
            is_quoted = *at == 'Q';
        is_escaped = *at == '\\' && (!is_escaped || is_quoted);
    }
    return pattern_new(buffer_text(&rewritten), err);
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

struct datum cel_matches(struct cel_run *run, struct datum text, struct datum pattern)
{
    return apply(&(struct cel_call){run, (const struct datum[]){text, pattern}, 2, MATCHES, NULL});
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
