#include "model/quiet_hours.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>
#include <time.h>

enum { DAY_MINUTES = 24 * 60, EVERY_DAY = 0x7f };

static void skip_spaces(const char **at)
{
    *at += strspn(*at, " \t");
}

static bool take(const char **at, char c)
{
    skip_spaces(at);
    if (**at != c)
        return false;
    ++*at;
    skip_spaces(at);
    return true;
}

static bool read_day(const char **at, int *day, struct error *err)
{
    static const char *const names[] = {"Sunday",   "Monday", "Tuesday", "Wednesday",
                                        "Thursday", "Friday", "Saturday"};
    size_t length = 0;

    while (isalpha((unsigned char)(*at)[length]))
        length++;
    for (*day = 0; length >= 3 && *day < 7; ++*day) {
        if (strncasecmp(*at, names[*day], length) == 0) {
            *at += length;
            return true;
        }
    }
    return error_set(err, "expected a day such as Mon at \"%s\"", *at);
}

static bool read_days(const char **at, unsigned *days, struct error *err)
{
    do {
        int day = 0;
        if (!read_day(at, &day, err))
            return false;
        int last = day;
        if (take(at, '-') && !read_day(at, &last, err))
            return false;
        for (*days |= 1U << last; day != last; day = (day + 1) % 7)
            *days |= 1U << day;
    } while (take(at, ','));
    return true;
}

static bool read_time(const char **at, int *minute, struct error *err)
{
    const char *text = *at;
    size_t digits = strspn(text, "0123456789");

    if (digits >= 1 && digits <= 2 && text[digits] == ':' && strspn(text + digits + 1, "0123456789") == 2) {
        long minutes = strtol(text + digits + 1, NULL, 10);
        *minute = (int)(strtol(text, NULL, 10) * 60 + minutes);
        *at += digits + 3;
        if (minutes < 60 && *minute <= DAY_MINUTES)
            return true;
    }
    return error_set(err, "expected a time from 00:00 to 24:00 at \"%s\"", text);
}

static bool read_times(const char **at, int *start, int *end, struct error *err)
{
    if (!read_time(at, start, err))
        return false;
    if (!take(at, '-'))
        return error_set(err, "expected a range of times, such as 09:00-17:00");
    if (!read_time(at, end, err))
        return false;
    if (*start == DAY_MINUTES || *start == *end)
        return error_set(err, "the range is empty; a whole day is 00:00-24:00");
    *end += *end < *start ? DAY_MINUTES : 0;
    return true;
}

bool quiet_hours_add(struct quiet_hours *hours, const char *text, struct error *err)
{
    unsigned days = 0;
    int start = 0, end = DAY_MINUTES;

    skip_spaces(&text);
    if (isdigit((unsigned char)*text))
        days = EVERY_DAY;
    else if (!read_days(&text, &days, err))
        return false;
    if (*text && !read_times(&text, &start, &end, err))
        return false;
    skip_spaces(&text);
    if (*text)
        return error_set(err, "\"%s\" is left over", text);
    for (int day = 0; day < 7; day++) {
        for (int minute = start; (days >> day & 1) && minute < end; minute++) {
            int bit = (day * DAY_MINUTES + minute) % WEEK_MINUTES;
            hours->minutes[bit / 8] |= (uint8_t)(1U << bit % 8);
        }
    }
    return true;
}

bool quiet_hours_include(const struct quiet_hours *hours, int64_t unix_s)
{
    struct tm local = {0};

    localtime_r(&(time_t){unix_s}, &local);

    int bit = local.tm_wday * DAY_MINUTES + local.tm_hour * 60 + local.tm_min;
    return hours->minutes[bit / 8] >> bit % 8 & 1;
}
