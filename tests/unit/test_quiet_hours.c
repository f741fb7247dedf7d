#include "model/quiet_hours.h"
#include "support/unit.h"

#include <string.h>
#include <time.h>

enum day { SUN, MON, TUE, WED, THU, FRI, SAT };

/* In UTC, in the week of Sunday 4 January 2026. */
static int64_t at(enum day day, int64_t hour, int64_t minute)
{
    return 1767484800 + ((int64_t)day * 24 + hour) * 3600 + minute * 60;
}

static bool is_quiet(const char *text, const char *zone, int64_t unix_s)
{
    struct quiet_hours hours = {0};
    struct error err;

    setenv("TZ", zone, 1);
    tzset();
    if (!quiet_hours_add(&hours, text, &err))
        fail_msg("%s: %s", text, err.text);
    return quiet_hours_include(&hours, unix_s);
}

TEST(a_range_has_its_start_and_not_its_end)
{
    const struct {
        const char *text;
        int64_t unix_s;
        bool quiet;
    } cases[] = {
        {"Mon-Fri 09:00-17:00", at(MON, 8, 59), false},
        {"Mon-Fri 09:00-17:00", at(MON, 9, 0), true},
        {"Mon-Fri 09:00-17:00", at(FRI, 16, 59), true},
        {"Mon-Fri 09:00-17:00", at(FRI, 17, 0), false},
        {"Mon-Fri 09:00-17:00", at(SAT, 12, 0), false},
        {" saturday , SUN ", at(SUN, 23, 59), true},
        {"Sat,Sun", at(MON, 0, 0), false},
        {"Fri-Mon", at(SUN, 12, 0), true},
        {"Fri-Mon", at(TUE, 12, 0), false},
        {"22:00-6:00", at(WED, 5, 59), true},
        {"22:00-6:00", at(WED, 6, 0), false},
        {"Sat 22:00-06:00", at(SUN, 5, 0), true},
        {"Sat 22:00-06:00", at(SAT, 5, 0), false},
        {"00:00-24:00", at(THU, 23, 59), true},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        if (is_quiet(cases[i].text, "UTC0", cases[i].unix_s) != cases[i].quiet)
            fail_msg("row %zu, %s: want quiet=%d", i, cases[i].text, cases[i].quiet);
    }
}

TEST(hours_are_local_and_follow_summer_time)
{
    const char *berlin = "CET-1CEST,M3.5.0,M10.5.0/3";
    const int64_t until_july_s = INT64_C(26) * 7 * 24 * 3600;

    assert_false(is_quiet("09:00-10:00", berlin, at(MON, 7, 0)));
    assert_true(is_quiet("09:00-10:00", berlin, at(MON, 8, 0)));
    assert_true(is_quiet("09:00-10:00", berlin, at(MON, 7, 0) + until_july_s));
}

TEST(what_cannot_be_read_says_why_and_changes_nothing)
{
    static const char *const cases[][2] = {
        {"", "expected a day"},
        {"Mo", "expected a day"},
        {"Mon-", "expected a day"},
        {"Mon 9-17", "expected a time"},
        {"09:60-10:00", "expected a time"},
        {"09:00-24:01", "expected a time"},
        {"09:00", "expected a range"},
        {"09:00-09:00", "range is empty"},
        {"09:00-17:00 CET", "left over"},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct quiet_hours hours = {0}, none = {0};
        struct error err = {0};

        if (quiet_hours_add(&hours, cases[i][0], &err) || !strstr(err.text, cases[i][1]))
            fail_msg("\"%s\": got \"%s\"", cases[i][0], err.text);
        assert_memory_equal(&hours, &none, sizeof none);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_range_has_its_start_and_not_its_end),
        cmocka_unit_test(hours_are_local_and_follow_summer_time),
        cmocka_unit_test(what_cannot_be_read_says_why_and_changes_nothing),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
