/* Conversions between the basic types. */
#include "cel/library/library.h"
#include "cel/library/tables.h"
#include "cel/unicode.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <string.h>

enum { DOUBLE_DIGITS = 17, PRINTF_EFFORT = 64 };

static struct datum inconvertible(const struct cel_call *call, const char *type)
{
    return datum_error(call->run, "type conversion error from 'string' to '%s'", type);
}

static bool is_all_digits(struct datum text, size_t from)
{
    return text.length > from && from + strspn(text.text + from, "0123456789") == text.length;
}

static struct datum to_int(const struct cel_call *call)
{
    struct datum from = call->args[0];

    if (from.kind == DATUM_UINT && from.natural <= INT64_MAX)
        return datum_int(from.integer);
    if (from.kind == DATUM_DOUBLE && fabs(from.real) < 0x1p63)
        return datum_int((int64_t)from.real);
    if (from.kind != DATUM_STRING)
        return datum_error(call->run, "integer overflow");
    errno = 0;
    int64_t number = strtoll(from.text, NULL, 10);
    return !errno && is_all_digits(from, *from.text == '-' || *from.text == '+') ? datum_int(number)
                                                                                 : inconvertible(call, "int");
}

static struct datum to_uint(const struct cel_call *call)
{
    struct datum from = call->args[0];

    if (from.kind == DATUM_INT && from.integer >= 0)
        return datum_uint(from.natural);
    if (from.kind == DATUM_DOUBLE && from.real >= 0 && from.real < 0x1p64)
        return datum_uint((uint64_t)from.real);
    if (from.kind != DATUM_STRING)
        return datum_error(call->run, "unsigned integer overflow");
    errno = 0;
    uint64_t number = strtoull(from.text, NULL, 10);
    return !errno && is_all_digits(from, 0) ? datum_uint(number) : inconvertible(call, "uint");
}

static struct datum to_double(const struct cel_call *call)
{
    struct datum from = call->args[0];
    char *end;

    if (from.kind != DATUM_STRING)
        return datum_double(from.kind == DATUM_INT ? (double)from.integer : (double)from.natural);
    errno = 0;
    double number = strtod(from.text, &end);
    bool only_c_reads_it = isspace((unsigned char)*from.text) || (isnan(number) && from.length != 3) ||
                           (strpbrk(from.text, "xX") && !strpbrk(from.text, "pP"));
    if (from.length == 0 || end != from.text + from.length || only_c_reads_it || (errno && isinf(number)))
        return inconvertible(call, "double");
    return datum_double(number);
}

static struct datum to_bool(const struct cel_call *call)
{
    static const char *const spellings[] = {"0",     "1",    "f",     "t",    "F",     "T",
                                            "false", "true", "False", "True", "FALSE", "TRUE"};

    for (size_t i = 0; i < COUNT_OF(spellings); i++) {
        if (datum_is_plain_text(call->args[0]) && !strcmp(call->args[0].text, spellings[i]))
            return datum_bool(i % 2);
    }
    return inconvertible(call, "bool");
}

/* The fewest digits that read back the same, with an exponent from a million up, as Go's %g has it. */
static struct datum double_text(struct cel_run *run, double number)
{
    char text[32];
    int decimals = -1;

    if (!isfinite(number))
        return datum_string(isnan(number) ? "NaN" : number > 0 ? "+Inf" : "-Inf");
    do {
        cel_exert(run, PRINTF_EFFORT);
        snprintf(text, sizeof text, "%.*e", ++decimals, number);
    } while (decimals < DOUBLE_DIGITS - 1 && strtod(text, NULL) != number);

    int exponent = (int)strtol(strchr(text, 'e') + 1, NULL, 10);
    if (exponent < -4 || exponent >= 6)
        cel_draft(run, text, strlen(text));
    else
        cel_draft_format(run, "%.*f", MAX(0, decimals - exponent), number);
    return datum_from_draft(run, DATUM_STRING);
}

struct datum cel_to_string(struct cel_run *run, struct datum datum)
{
    switch (datum.kind) {
    case DATUM_STRING:
        return datum;
    case DATUM_BOOL:
        return datum_string(datum.truth ? "true" : "false");
    case DATUM_INT:
        cel_draft_format(run, "%" PRId64, datum.integer);
        return datum_from_draft(run, DATUM_STRING);
    case DATUM_UINT:
        cel_draft_format(run, "%" PRIu64, datum.natural);
        return datum_from_draft(run, DATUM_STRING);
    case DATUM_DOUBLE:
        return double_text(run, datum.real);
    case DATUM_DURATION:
    case DATUM_TIMESTAMP:
        return cel_time_text(run, datum);
    case DATUM_BYTES:
        datum.kind = DATUM_STRING;
        return utf8_valid_length(datum.text, datum.length) == datum.length
                   ? datum
                   : datum_error(run, "invalid UTF-8 in bytes, cannot convert to string");
    default:
        return datum_no_overload();
    }
}

static struct datum to_string(const struct cel_call *call)
{
    return cel_to_string(call->run, call->args[0]);
}

static struct datum to_bytes(const struct cel_call *call)
{
    return (struct datum){.kind = DATUM_BYTES, .length = call->args[0].length, .text = call->args[0].text};
}

static struct datum type_of(const struct cel_call *call)
{
    return (struct datum){.kind = DATUM_TYPE, .type = call->args[0].kind};
}

static struct datum unchanged(const struct cel_call *call)
{
    return call->args[0];
}

static const struct cel_overload overloads[] = {
    {"int", "int", "int", unchanged, 0, 0},
    {"int", "uint", "int", to_int, 0, CEL_CONVERTS},
    {"int", "double", "int", to_int, 0, CEL_CONVERTS},
    {"int", "string", "int", to_int, 0, CEL_CONVERTS},
    {"uint", "uint", "uint", unchanged, 0, 0},
    {"uint", "int", "uint", to_uint, 0, CEL_CONVERTS},
    {"uint", "double", "uint", to_uint, 0, CEL_CONVERTS},
    {"uint", "string", "uint", to_uint, 0, CEL_CONVERTS},
    {"double", "double", "double", unchanged, 0, 0},
    {"double", "int", "double", to_double, 0, 0},
    {"double", "uint", "double", to_double, 0, 0},
    {"double", "string", "double", to_double, 0, CEL_CONVERTS},
    {"bool", "bool", "bool", unchanged, 0, 0},
    {"bool", "string", "bool", to_bool, 0, CEL_CONVERTS},
    {"string", "string", "string", unchanged, 0, 0},
    {"string", "bool", "string", to_string, 0, 0},
    {"string", "int", "string", to_string, 0, 0},
    {"string", "uint", "string", to_string, 0, 0},
    {"string", "double", "string", to_string, 0, 0},
    {"string", "bytes", "string", to_string, 0, CEL_CONVERTS | CEL_SCANS},
    {"bytes", "bytes", "bytes", unchanged, 0, 0},
    {"bytes", "string", "bytes", to_bytes, 0, CEL_SCANS},
    {"duration", "duration", "duration", unchanged, 0, 0},
    {"timestamp", "timestamp", "timestamp", unchanged, 0, 0},
    {"type", "dyn", "type", type_of, 0, 0},
    {"dyn", "dyn", "dyn", unchanged, 0, 0},
    {0},
};

const struct cel_overload *const cel_conversions = overloads;
