/* Durations and timestamps, exact to the nanosecond. */
#include "cel/library/library.h"
#include "cel/library/tables.h"

#include <ctype.h>
#include <inttypes.h>
#include <string.h>
#include <time.h>

#define SECOND ((int64_t)NANOS_PER_UNIT)
#define FIRST_SECOND INT64_C(-62135596800) /* of the year 1 */
#define LAST_SECOND INT64_C(253402300799)  /* of 9999 */

static int64_t seconds_of(struct datum timestamp)
{
    return (int64_t)(timestamp.billionths / SECOND - (timestamp.billionths % SECOND < 0));
}

static int fraction_of(struct datum timestamp)
{
    return (int)(timestamp.billionths - (nanos)seconds_of(timestamp) * SECOND);
}

struct datum cel_time_from(struct cel_run *run, enum datum_kind kind, nanos billionths)
{
    struct datum time = {.kind = kind, .billionths = billionths};

    if (kind == DATUM_DURATION)
        return billionths < INT64_MIN || billionths > INT64_MAX ? datum_error(run, "integer overflow") : time;
    return seconds_of(time) < FIRST_SECOND || seconds_of(time) > LAST_SECOND
               ? datum_error(run, "timestamp overflow")
               : time;
}

static struct datum add(const struct cel_call *call)
{
    struct datum a = call->args[0], b = call->args[1];

    struct datum sum = cel_time_from(call->run, a.kind == b.kind ? DATUM_DURATION : DATUM_TIMESTAMP,
                                     a.billionths + call->variant * b.billionths);
    sum.scale = (a.kind == DATUM_TIMESTAMP ? a : b).scale;
    return sum;
}

/* Reads digits as a fraction of `unit`. */
static int64_t read_fraction(const char *digits, int64_t unit)
{
    nanos above = 0, below = 1;

    for (; isdigit((unsigned char)*digits) && below < INT64_MAX; digits++, below *= 10)
        above = above * 10 + (*digits - '0');
    return (int64_t)(above * unit / below);
}

/* Reads one number with its unit, such as "1.5h". */
static bool read_duration_part(const char **text, nanos *total)
{
    static const struct {
        const char *name;
        int64_t size;
    } units[] = {{"ns", 1},       {"us", 1000},  {"\u00b5s", 1000},  {"\u03bcs", 1000},
                 {"ms", 1000000}, {"s", SECOND}, {"m", 60 * SECOND}, {"h", 3600 * SECOND}};
    size_t whole_digits = strspn(*text, "0123456789");
    const char *fraction = *text + whole_digits + ((*text)[whole_digits] == '.');
    const char *unit = fraction + strspn(fraction, "0123456789");

    for (size_t i = 0; i < COUNT_OF(units) && (whole_digits > 0 || unit > fraction); i++) {
        if (text_starts_with(unit, units[i].name)) {
            *total +=
                (nanos)strtoull(*text, NULL, 10) * units[i].size + read_fraction(fraction, units[i].size);
            *text = unit + strlen(units[i].name);
            return *total <= (nanos)1 << 63;
        }
    }
    return false;
}

static struct datum inconvertible(struct cel_run *run, enum datum_kind kind)
{
    return datum_error(run, "type conversion error from 'string' to '%s'", datum_kind_name(kind));
}

static struct datum parse_duration(const struct cel_call *call)
{
    const char *text = call->args[0].text, *at = text + (*text == '-' || *text == '+');
    bool is_sound = *at && datum_is_plain_text(call->args[0]);
    nanos total = 0;

    if (!strcmp(at, "0"))
        at++;
    while (is_sound && *at)
        is_sound = read_duration_part(&at, &total);
    struct datum duration = cel_time_from(call->run, DATUM_DURATION, *text == '-' ? -total : total);
    return is_sound && duration.kind != DATUM_ERROR ? duration : inconvertible(call->run, DATUM_DURATION);
}

/* In `shape`, a 0 stands for any digit. */
static bool starts_like(const char *text, const char *shape)
{
    while (*shape && (*shape == '0' ? isdigit((unsigned char)*text) : *text == *shape)) {
        text++;
        shape++;
    }
    return !*shape;
}

static int number_at(const char *text)
{
    return (int)strtol(text, NULL, 10);
}

/* "+05:30", or without the sign. */
static bool read_offset(const char *text, int *seconds)
{
    int sign = *text == '-' ? -1 : 1;

    text += *text == '-' || *text == '+';
    if (!starts_like(text, "00:00") || text[5])
        return false;
    *seconds = sign * 60 * (60 * number_at(text) + number_at(text + 3));
    return number_at(text) < 24 && number_at(text + 3) < 60;
}

static struct datum parse_timestamp(const struct cel_call *call)
{
    static const char shape[] = "0000-00-00T00:00:00";
    const char *text = call->args[0].text;
    int offset_s = 0;

    if (!starts_like(text, shape) || !datum_is_plain_text(call->args[0]))
        return inconvertible(call->run, DATUM_TIMESTAMP);
    const char *fraction = text + strlen(shape);
    fraction += starts_like(fraction, ".0");
    const char *zone = fraction + (fraction[-1] == '.' ? strspn(fraction, "0123456789") : 0);
    const struct tm written = {.tm_year = number_at(text) - 1900,
                               .tm_mon = number_at(text + 5) - 1,
                               .tm_mday = number_at(text + 8),
                               .tm_hour = number_at(text + 11),
                               .tm_min = number_at(text + 14),
                               .tm_sec = number_at(text + 17)};
    struct tm normal = written;
    time_t seconds = timegm(&normal);

    if (normal.tm_mon != written.tm_mon || normal.tm_hour != written.tm_hour ||
        normal.tm_min != written.tm_min ||
        (strcmp(zone, "Z") && (isdigit((unsigned char)*zone) || !read_offset(zone, &offset_s))))
        return inconvertible(call->run, DATUM_TIMESTAMP);
    struct datum timestamp = cel_time_from(
        call->run, DATUM_TIMESTAMP, (nanos)(seconds - offset_s) * SECOND + read_fraction(fraction, SECOND));
    timestamp.scale = (int16_t)(offset_s / 60);
    return timestamp;
}

static struct datum from_unix(const struct cel_call *call)
{
    return cel_time_from(call->run, DATUM_TIMESTAMP, (nanos)call->args[0].integer * SECOND);
}

static struct datum to_int(const struct cel_call *call)
{
    struct datum time = call->args[0];

    return datum_int(time.kind == DATUM_DURATION ? (int64_t)time.billionths : seconds_of(time));
}

static struct tm date_of(time_t seconds)
{
    struct tm date = {0};

    gmtime_r(&seconds, &date);
    return date;
}

struct datum cel_time_text(struct cel_run *run, struct datum time)
{
    if (time.kind == DATUM_DURATION) {
        cel_draft(run, "-", time.billionths < 0);
        time.billionths = MAX(time.billionths, -time.billionths);
        cel_draft_format(run, "%" PRId64, seconds_of(time));
    } else {
        struct tm date = date_of(seconds_of(time) + 60 * time.scale);
        cel_draft_format(run, "%04d-%02d-%02dT%02d:%02d:%02d", date.tm_year + 1900, date.tm_mon + 1,
                         date.tm_mday, date.tm_hour, date.tm_min, date.tm_sec);
    }
    int fraction = fraction_of(time), digits = 9;
    for (; fraction > 0 && fraction % 10 == 0; fraction /= 10)
        digits--;
    if (fraction > 0)
        cel_draft_format(run, ".%0*d", digits, fraction);
    if (time.kind == DATUM_DURATION || time.scale == 0)
        cel_draft(run, time.kind == DATUM_DURATION ? "s" : "Z", 1);
    else
        cel_draft_format(run, "%c%02d:%02d", time.scale < 0 ? '-' : '+', abs(time.scale) / 60,
                         abs(time.scale) % 60);
    return datum_from_draft(run, DATUM_STRING);
}

static struct datum to_string(const struct cel_call *call)
{
    return cel_time_text(call->run, call->args[0]);
}

/* The variant is the unit, in milliseconds. */
static struct datum duration_in(const struct cel_call *call)
{
    return datum_int((int64_t)(call->args[0].billionths / 1000000 / call->variant));
}

enum { YEAR, MONTH, DAY_OF_YEAR, DAY_OF_MONTH, DATE, DAY_OF_WEEK, HOURS, MINUTES, SECONDS, MILLISECONDS };

static struct datum timestamp_part(const struct cel_call *call)
{
    const char *zone = call->count == 2 ? call->args[1].text : "";
    int offset_s = 0;

    if (*zone && strcmp(zone, "UTC") &&
        !read_offset(zone, &offset_s)) /* names would have to be read from files */
        cel_stop(call->run, "only UTC and offsets such as +05:30 are supported as time zones");
    struct tm date = date_of(seconds_of(call->args[0]) + offset_s);
    const int parts[] = {[YEAR] = date.tm_year + 1900, [MONTH] = date.tm_mon,
                         [DAY_OF_YEAR] = date.tm_yday, [DAY_OF_MONTH] = date.tm_mday - 1,
                         [DATE] = date.tm_mday,        [DAY_OF_WEEK] = date.tm_wday,
                         [HOURS] = date.tm_hour,       [MINUTES] = date.tm_min,
                         [SECONDS] = date.tm_sec,      [MILLISECONDS] = fraction_of(call->args[0]) / 1000000};
    return datum_int(parts[call->variant]);
}

/* clang-format off */
#define PART(name, part) \
    {name, "timestamp", "int", timestamp_part, part, 0}, {name, "timestamp,string", "int", timestamp_part, part, 0}
/* clang-format on */

static const struct cel_overload overloads[] = {
    {"duration", "string", "duration", parse_duration, 0, CEL_CONVERTS},
    {"timestamp", "string", "timestamp", parse_timestamp, 0, CEL_CONVERTS},
    {"timestamp", "int", "timestamp", from_unix, 0, CEL_CONVERTS},
    {"int", "duration", "int", to_int, 0, 0},
    {"int", "timestamp", "int", to_int, 0, 0},
    {"string", "duration", "string", to_string, 0, 0},
    {"string", "timestamp", "string", to_string, 0, 0},
    {"_+_", "duration,duration", "duration", add, 1, CEL_OPERATOR},
    {"_+_", "duration,timestamp", "timestamp", add, 1, CEL_OPERATOR},
    {"_+_", "timestamp,duration", "timestamp", add, 1, CEL_OPERATOR},
    {"_-_", "duration,duration", "duration", add, -1, CEL_OPERATOR},
    {"_-_", "timestamp,duration", "timestamp", add, -1, CEL_OPERATOR},
    {"_-_", "timestamp,timestamp", "duration", add, -1, CEL_OPERATOR},
    {".getHours", "duration", "int", duration_in, 3600000, 0},
    {".getMinutes", "duration", "int", duration_in, 60000, 0},
    {".getSeconds", "duration", "int", duration_in, 1000, 0},
    {".getMilliseconds", "duration", "int", duration_in, 1, 0},
    PART(".getFullYear", YEAR),
    PART(".getMonth", MONTH),
    PART(".getDayOfYear", DAY_OF_YEAR),
    PART(".getDayOfMonth", DAY_OF_MONTH),
    PART(".getDate", DATE),
    PART(".getDayOfWeek", DAY_OF_WEEK),
    PART(".getHours", HOURS),
    PART(".getMinutes", MINUTES),
    PART(".getSeconds", SECONDS),
    PART(".getMilliseconds", MILLISECONDS),
    {0},
};

const struct cel_overload *const cel_times = overloads;
