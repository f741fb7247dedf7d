/* format(), as in version 2 of the strings library. What cannot be written exactly as Kubernetes would ends
 * the evaluation. */
#include "cel/library/library.h"
#include "cel/library/tables.h"

#include <ctype.h>
#include <math.h>
#include <string.h>

enum { PRECISION_LIMIT = 15 };

static void draft_text(struct cel_run *run, const char *text)
{
    cel_draft(run, text, strlen(text));
}

/* These return false if the clause does not take that kind of argument. */
static bool draft_plain(struct cel_run *run, struct datum datum, bool is_item);

/* Converting uses the draft, so what is there is set aside. */
static bool draft_converted(struct cel_run *run, struct datum datum)
{
    struct datum before = datum_from_draft(run, DATUM_STRING), text = cel_to_string(run, datum);

    cel_draft(run, before.text, before.length);
    cel_draft(run, text.text, text.length);
    return text.kind == DATUM_STRING;
}

static void draft_quoted(struct cel_run *run, struct datum text)
{
    draft_text(run, text.kind == DATUM_BYTES ? "b\"" : "\"");
    for (size_t i = 0; i < text.length; i++) {
        if (!isprint((unsigned char)text.text[i]))
            cel_stop(run, "format() supports only printable ASCII within a list");
        cel_draft(run, "\\", text.text[i] == '"' || text.text[i] == '\\');
        cel_draft(run, &text.text[i], 1);
    }
    draft_text(run, "\"");
}

static bool draft_list(struct cel_run *run, struct datum list)
{
    draft_text(run, "[");
    for (size_t i = 0; i < list.length; i++) {
        draft_text(run, i ? ", " : "");
        if (!draft_plain(run, list.items[i], true))
            return false;
    }
    draft_text(run, "]");
    return true;
}

static bool draft_plain(struct cel_run *run, struct datum datum, bool is_item)
{
    bool is_text = datum.kind == DATUM_STRING || datum.kind == DATUM_BYTES;

    if (datum.kind == DATUM_LIST)
        return draft_list(run, datum);
    if (datum.kind == DATUM_MAP)
        cel_stop(run, "format() of a map is not supported");
    if (is_item && (datum.kind == DATUM_DURATION || datum.kind == DATUM_TIMESTAMP ||
                    (datum.kind == DATUM_DOUBLE && !isfinite(datum.real))))
        cel_stop(run, "format() of a list of times or infinite numbers is not supported");
    if (datum.kind == DATUM_NULL || datum.kind == DATUM_TYPE)
        draft_text(run, datum.kind == DATUM_NULL ? "null" : datum_kind_name(datum.type));
    else if (is_item && is_text)
        draft_quoted(run, datum);
    else if (is_item && datum.kind == DATUM_DOUBLE)
        cel_draft_format(run, "%f", datum.real);
    else
        return draft_converted(run, datum);
    return true;
}

static bool draft_whole(struct cel_run *run, struct datum number, unsigned base, const char *digits)
{
    bool is_negative = number.kind == DATUM_INT && number.integer < 0;
    uint64_t size = is_negative ? -number.natural : number.natural;
    char text[64];
    size_t start = sizeof text;

    if (number.kind != DATUM_INT && number.kind != DATUM_UINT)
        return false;
    do {
        text[--start] = digits[size % base];
        size /= base;
    } while (size > 0);
    cel_draft(run, "-", is_negative);
    cel_draft(run, text + start, sizeof text - start);
    return true;
}

static bool draft_hex(struct cel_run *run, struct datum datum, const char *digits)
{
    if (datum.kind != DATUM_STRING && datum.kind != DATUM_BYTES)
        return draft_whole(run, datum, 16, digits);
    for (size_t i = 0; i < datum.length; i++) {
        unsigned char byte = (unsigned char)datum.text[i];
        cel_draft(run, (const char[]){digits[byte >> 4], digits[byte & 15]}, 2);
    }
    return true;
}

/* With commas between thousands. */
static bool draft_fixed(struct cel_run *run, struct datum number, unsigned long precision)
{
    if (number.kind != DATUM_DOUBLE && number.kind != DATUM_STRING)
        return false;
    if (number.kind == DATUM_STRING || !(fabs(number.real) < 1e15) || precision > PRECISION_LIMIT)
        cel_stop(run, "format() supports %f only for numbers below 1e15, to 15 places");
    cel_exert(run, 128);
    const char *digits = arena_format(&run->arena, "%.*f", (int)precision, fabs(number.real));
    cel_draft(run, "-", number.real < 0);
    for (size_t left = strcspn(digits, "."); left > 0; left--) {
        cel_draft(run, digits++, 1);
        cel_draft(run, ",", left > 1 && left % 3 == 1);
    }
    draft_text(run, digits);
    return true;
}

static bool draft_clause(struct cel_run *run, char letter, unsigned long precision, struct datum datum)
{
    static const char digits[] = "0123456789abcdef";

    switch (letter) {
    case 's':
        return draft_plain(run, datum, false);
    case 'd':
    case 'o':
        return draft_whole(run, datum, letter == 'd' ? 10 : 8, digits);
    case 'b':
        return draft_whole(run, datum.kind == DATUM_BOOL ? datum_int(datum.truth) : datum, 2, digits);
    case 'x':
    case 'X':
        return draft_hex(run, datum, letter == 'x' ? digits : "0123456789ABCDEF");
    case 'f':
        return draft_fixed(run, datum, precision);
    case 'e':
        cel_stop(run, "format() does not support %e");
    default:
        return false;
    }
}

static struct datum format(const struct cel_call *call)
{
    struct cel_run *run = call->run;
    struct datum text = call->args[0], list = call->args[1];
    size_t used = 0;

    for (const char *at = text.text; at < text.text + text.length; at++) {
        if (*at != '%' || *++at == '%') {
            cel_draft(run, at, 1);
            continue;
        }
        if (used == list.length)
            return datum_error(run, "index %zu out of range", used);
        unsigned long precision = 6;
        if (*at == '.' && isdigit((unsigned char)at[1])) {
            precision = strtoul(at + 1, NULL, 10);
            at += 1 + strspn(at + 1, "0123456789");
        }
        struct datum argument = list.items[used++];
        if (!draft_clause(run, *at, precision, argument))
            return datum_error(run, "error during formatting: %%%.1s cannot be used on %s", at,
                               datum_kind_name(argument.kind));
    }
    return datum_from_draft(run, DATUM_STRING);
}

static const struct cel_overload overloads[] = {
    {".format", "string,list", "string", format, 0, CEL_SCANS},
    {0},
};

const struct cel_overload *const cel_formatting = overloads;
