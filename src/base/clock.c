#include "base/clock.h"

#include <inttypes.h>
#include <stdio.h>
#include <string.h>
#include <time.h>

static int64_t read_us(clockid_t clock)
{
    struct timespec now;

    clock_gettime(clock, &now);
    return now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

int64_t monotonic_us(void)
{
    return read_us(CLOCK_BOOTTIME);
}

int64_t monotonic_ms(void)
{
    return monotonic_us() / 1000;
}

int64_t unix_us(void)
{
    return read_us(CLOCK_REALTIME);
}

int64_t unix_s(void)
{
    return unix_us() / 1000000;
}

bool time_parse(const char *rfc3339, int64_t *seconds)
{
    struct tm date = {0};
    const char *at = strptime(rfc3339, "%Y-%m-%d", &date);

    /* YAML libraries rewrite a timestamp with a space for its T. */
    if (!at || (*at != 'T' && *at != 't' && *at != ' ') || !(at = strptime(at + 1, "%H:%M:%S", &date)))
        return false;
    if (*at == '.')
        at += 1 + strspn(at + 1, "0123456789");
    if (!(at = strptime(at, "%z", &date)) || *at)
        return false;
    long offset_s = date.tm_gmtoff;
    *seconds = timegm(&date) - offset_s;
    return true;
}

static struct short_text date_text(int64_t seconds, const char *suffix)
{
    struct short_text result = {0};
    struct tm date = {0};
    time_t time = seconds;

    gmtime_r(&time, &date);
    size_t length = strftime(result.text, sizeof result.text, "%Y-%m-%dT%H:%M:%S", &date);
    snprintf(result.text + length, sizeof result.text - length, "%s", suffix);
    return result;
}

struct short_text time_text(int64_t seconds)
{
    return date_text(seconds, "Z");
}

struct short_text micro_time_text(int64_t microseconds)
{
    char fraction[16];

    snprintf(fraction, sizeof fraction, ".%06dZ", (int)(microseconds % 1000000));
    return date_text(microseconds / 1000000, fraction);
}

/* Reads one number with its unit, such as "1.5h". */
static bool read_duration_part(const char **text, double *ms)
{
    static const struct {
        const char *name;
        double ms;
    } units[] = {{"ns", 1e-6}, {"us", 1e-3}, {"µs", 1e-3}, {"ms", 1}, {"s", 1e3}, {"m", 6e4}, {"h", 36e5}};
    size_t length = strspn(*text, "0123456789.");
    char *end;
    double number = strtod(*text, &end);

    if (length == 0 || end != *text + length)
        return false;
    for (size_t i = 0; i < COUNT_OF(units); i++) {
        if (strncmp(end, units[i].name, strlen(units[i].name)) == 0) {
            *text = end + strlen(units[i].name);
            *ms += number * units[i].ms;
            return true;
        }
    }
    return false;
}

bool duration_parse(const char *text, int64_t *ms)
{
    const double longest_ms = 9.2e12; /* what Go's nanoseconds can hold */
    bool negative = *text == '-';
    double total = 0;

    text += negative || *text == '+';
    if (strcmp(text, "0") != 0) {
        do {
            if (!read_duration_part(&text, &total) || total > longest_ms)
                return false;
        } while (*text);
    }
    *ms = (int64_t)(total + 0.5) * (negative ? -1 : 1);
    return true;
}

struct short_text duration_text(int64_t ms)
{
    struct short_text result;
    const char *sign = ms < 0 ? "-" : "";
    uint64_t size = ms < 0 ? -(uint64_t)ms : (uint64_t)ms;
    uint64_t hours = size / 3600000, minutes = size / 60000 % 60;
    double seconds = (double)(size % 60000) / 1000;

    if (hours > 0)
        snprintf(result.text, sizeof result.text, "%s%" PRIu64 "h%" PRIu64 "m%gs", sign, hours, minutes,
                 seconds);
    else if (minutes > 0)
        snprintf(result.text, sizeof result.text, "%s%" PRIu64 "m%gs", sign, minutes, seconds);
    else if (size >= 1000 || size == 0)
        snprintf(result.text, sizeof result.text, "%s%gs", sign, seconds);
    else
        snprintf(result.text, sizeof result.text, "%" PRId64 "ms", ms);
    return result;
}

struct short_text number_text(int64_t number)
{
    struct short_text result;

    snprintf(result.text, sizeof result.text, "%" PRId64, number);
    return result;
}
