/* Functions of strings. Positions are in code points, and offsets in bytes. */
#include "cel/library/library.h"
#include "cel/library/tables.h"
#include "cel/unicode.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>

/* False if the position is beyond the end. */
static bool offset_of(struct datum text, int64_t position, size_t *offset)
{
    for (*offset = 0; position > 0 && *offset < text.length; position--)
        *offset += utf8_width(text.text + *offset);
    return position == 0;
}

static struct datum out_of_range(struct cel_run *run, int64_t position)
{
    return datum_error(run, "index out of range: %" PRId64, position);
}

static struct datum piece(struct cel_run *run, struct datum text, size_t start, size_t end)
{
    return datum_copy(run, DATUM_STRING, text.text + start, end - start);
}

static bool search(struct datum text, size_t from, struct datum wanted, size_t *offset)
{
    const char *found = memmem(text.text + from, text.length - from, wanted.text, wanted.length);

    *offset = found ? (size_t)(found - text.text) : text.length;
    return found;
}

static bool is_at(struct datum text, size_t offset, struct datum wanted)
{
    return offset <= text.length && wanted.length <= text.length - offset &&
           !memcmp(text.text + offset, wanted.text, wanted.length);
}

static struct datum size(const struct cel_call *call)
{
    struct datum sized = call->args[0];

    return datum_int(sized.kind == DATUM_STRING ? (int64_t)utf8_count(sized.text, sized.length)
                                                : sized.length);
}

static struct datum contains(const struct cel_call *call)
{
    size_t offset;

    return datum_bool(search(call->args[0], 0, call->args[1], &offset));
}

static struct datum starts_with(const struct cel_call *call)
{
    return datum_bool(is_at(call->args[0], 0, call->args[1]));
}

static struct datum ends_with(const struct cel_call *call)
{
    struct datum text = call->args[0], end = call->args[1];

    return datum_bool(end.length <= text.length && is_at(text, text.length - end.length, end));
}

static struct datum char_at(const struct cel_call *call)
{
    struct datum text = call->args[0];
    size_t offset;

    if (!offset_of(text, call->args[1].integer, &offset))
        return out_of_range(call->run, call->args[1].integer);
    return piece(call->run, text, offset, MIN(text.length, offset + utf8_width(text.text + offset)));
}

static struct datum index_of(const struct cel_call *call)
{
    struct datum text = call->args[0], wanted = call->args[1];
    bool backwards = call->variant;
    size_t offset = backwards ? text.length : 0;

    if (call->count == 3 && wanted.length == 0)
        return call->args[2];
    if (call->count == 3 && call->args[2].integer < 0)
        return out_of_range(call->run, call->args[2].integer);
    if (call->count == 3) {
        offset_of(text, call->args[2].integer, &offset);
        if (offset == text.length)
            return datum_int(-1);
    }
    if (!backwards && !search(text, offset, wanted, &offset))
        return datum_int(-1);
    for (; !is_at(text, offset, wanted); offset--) {
        cel_exert(call->run, 1 + wanted.length / 16);
        if (offset == 0)
            return datum_int(-1);
    }
    return datum_int((int64_t)utf8_count(text.text, offset));
}

static struct datum change_case(const struct cel_call *call)
{
    struct datum text = call->args[0];
    char *changed = cel_alloc(call->run, text.length + 1, 1);

    for (size_t i = 0; i <= text.length; i++)
        changed[i] = (char)(call->variant ? toupper((unsigned char)text.text[i])
                                          : tolower((unsigned char)text.text[i]));
    text.text = changed;
    return text;
}

static struct datum replace(const struct cel_call *call)
{
    struct datum text = call->args[0], old = call->args[1], with = call->args[2];
    uint64_t left = call->count == 4 ? call->args[3].natural : UINT64_MAX; /* a negative limit is none */
    size_t done = 0;

    for (size_t from = 0, found; left > 0 && from <= text.length && search(text, from, old, &found); left--) {
        cel_draft(call->run, text.text + done, found - done);
        cel_draft(call->run, with.text, with.length);
        done = found + old.length;
        from = old.length ? done : done + utf8_width(text.text + done);
    }
    cel_draft(call->run, text.text + done, text.length - done);
    return datum_from_draft(call->run, DATUM_STRING);
}

static struct datum split(const struct cel_call *call)
{
    struct datum text = call->args[0], separator = call->args[1];
    uint64_t limit = call->count == 3 ? call->args[2].natural : UINT64_MAX;
    struct datum_builder pieces = {0};
    bool has_more = limit > 0 && (text.length > 0 || separator.length > 0);

    for (size_t start = 0, end; has_more; start = end + separator.length) {
        end = start + utf8_width(text.text + start);
        has_more = pieces.count + 1 < limit &&
                   (separator.length ? search(text, start, separator, &end) : end < text.length);
        datum_append(call->run, &pieces, piece(call->run, text, start, has_more ? end : text.length));
    }
    return datum_built(&pieces, DATUM_LIST);
}

static struct datum substring(const struct cel_call *call)
{
    const struct datum *args = call->args;
    size_t start, end = args[0].length;

    if (call->count == 3 && args[1].integer > args[2].integer)
        return datum_error(call->run, "invalid substring range. start: %" PRId64 ", end: %" PRId64,
                           args[1].integer, args[2].integer);
    if (!offset_of(args[0], args[1].integer, &start))
        return out_of_range(call->run, args[1].integer);
    if (call->count == 3 && !offset_of(args[0], args[2].integer, &end))
        return out_of_range(call->run, args[2].integer);
    return piece(call->run, args[0], start, end);
}

static bool starts_with_space(const char *text)
{
    uint32_t c;

    return utf8_decode(text, &c) && ((c >= '\t' && c <= '\r') || c == ' ' || c == 0x85 || c == 0xa0 ||
                                     c == 0x1680 || (c >= 0x2000 && c <= 0x200a) || c == 0x2028 ||
                                     c == 0x2029 || c == 0x202f || c == 0x205f || c == 0x3000);
}

static struct datum trim(const struct cel_call *call)
{
    struct datum text = call->args[0];
    size_t start = 0;

    while (starts_with_space(text.text + start))
        start += utf8_width(text.text + start);
    size_t end = start;
    for (size_t at = start; at < text.length; at += utf8_width(text.text + at)) {
        if (!starts_with_space(text.text + at))
            end = at + utf8_width(text.text + at);
    }
    return piece(call->run, text, start, end);
}

static struct datum join(const struct cel_call *call)
{
    struct datum list = call->args[0];

    for (size_t i = 0; i < list.length; i++) {
        if (list.items[i].kind != DATUM_STRING)
            return datum_error(call->run, "join: invalid input: %s", datum_kind_name(list.items[i].kind));
        if (i > 0 && call->count == 2)
            cel_draft(call->run, call->args[1].text, call->args[1].length);
        cel_draft(call->run, list.items[i].text, list.items[i].length);
    }
    cel_charge(call->run, call->run->draft.length / 5);
    return datum_from_draft(call->run, DATUM_STRING);
}

static struct datum quote(const struct cel_call *call)
{
    static const char special[] = "\a\b\f\n\r\t\v\\\"", letters[] = "abfnrtv\\\"";
    struct datum text = call->args[0];

    cel_draft(call->run, "\"", 1);
    for (size_t i = 0; i < text.length; i++) {
        const char *found = memchr(special, text.text[i], sizeof special - 1);
        if (found)
            cel_draft(call->run, "\\", 1);
        cel_draft(call->run, found ? &letters[found - special] : &text.text[i], 1);
    }
    cel_draft(call->run, "\"", 1);
    return datum_from_draft(call->run, DATUM_STRING);
}

static const struct cel_overload overloads[] = {
    {"size", "string", "int", size, 0, CEL_OPERATOR},
    {"size", "bytes", "int", size, 0, CEL_OPERATOR},
    {".size", "string", "int", size, 0, CEL_OPERATOR},
    {".size", "bytes", "int", size, 0, CEL_OPERATOR},
    {".contains", "string,string", "bool", contains, 0, CEL_SCANS | CEL_TERSE},
    {".startsWith", "string,string", "bool", starts_with, 0, CEL_TERSE},
    {".endsWith", "string,string", "bool", ends_with, 0, CEL_TERSE},
    {".charAt", "string,int", "string", char_at, 0, 0},
    {".indexOf", "string,string", "int", index_of, false, CEL_SCANS},
    {".indexOf", "string,string,int", "int", index_of, false, CEL_SCANS},
    {".lastIndexOf", "string,string", "int", index_of, true, CEL_SCANS},
    {".lastIndexOf", "string,string,int", "int", index_of, true, CEL_SCANS},
    {".lowerAscii", "string", "string", change_case, false, CEL_SCANS},
    {".upperAscii", "string", "string", change_case, true, CEL_SCANS},
    {".replace", "string,string,string", "string", replace, 0, CEL_SCANS},
    {".replace", "string,string,string,int", "string", replace, 0, CEL_SCANS},
    {".split", "string,string", "list(string)", split, 0, CEL_SCANS},
    {".split", "string,string,int", "list(string)", split, 0, CEL_SCANS},
    {".substring", "string,int", "string", substring, 0, CEL_SCANS},
    {".substring", "string,int,int", "string", substring, 0, CEL_SCANS},
    {".trim", "string", "string", trim, 0, CEL_SCANS},
    {".join", "list(string)", "string", join, 0, 0},
    {".join", "list(string),string", "string", join, 0, 0},
    {"strings.quote", "string", "string", quote, 0, CEL_SCANS},
    {0},
};

const struct cel_overload *const cel_strings = overloads;
