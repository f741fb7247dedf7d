#include "support/unit.h"

#include "io/metrics.h"

#include <string.h>

TEST(a_histogram_is_cumulative_and_its_bounds_are_inclusive)
{
    static struct metric waits = {.name = "waits",
                                  .help = "Waits.",
                                  .type = METRIC_HISTOGRAM,
                                  .labels = {"queue"},
                                  .bucket_count = 2,
                                  .first_bound = 0.001};
    AUTO(buffer) text = {0};

    series_observe(metric_series(&waits, LABELS("a")), 0.002);
    series_observe(metric_series(&waits, LABELS("a")), 1);
    metrics_write(&text);
    assert_contains(text.data, "# HELP waits Waits.\n# TYPE waits histogram\n"
                               "waits_bucket{queue=\"a\",le=\"0.001\"} 0\n"
                               "waits_bucket{queue=\"a\",le=\"0.002\"} 1\n"
                               "waits_bucket{queue=\"a\",le=\"+Inf\"} 2\n"
                               "waits_sum{queue=\"a\"} 1.002\n"
                               "waits_count{queue=\"a\"} 2\n");
}

TEST(label_values_stay_text)
{
    static struct metric seen = {.name = "seen_total", .help = "Seen.", .labels = {"a", "b"}};
    AUTO(buffer) text = {0};

    series_add(metric_series(&seen, LABELS("\"\\\n", "")), 12345678);
    metrics_write(&text);
    assert_contains(text.data, "seen_total{a=\"\\\"\\\\\\n\",b=\"\"} 12345678\n");
}

static void count_scrape(void *context)
{
    series_add(context, 1);
}

TEST(collectors_run_at_each_scrape_and_disabled_metrics_are_left_out)
{
    static struct metric scrapes = {.name = "scrapes", .help = "Scrapes.", .type = METRIC_GAUGE};
    struct series *series = metric_series(&scrapes, NULL);
    AUTO(buffer) before = {0};
    AUTO(buffer) after = {0};

    metrics_add_collector(count_scrape, series);
    metrics_write(&before);
    assert_contains(before.data, "\nscrapes 1\n");
    assert_contains(before.data, "\nprocess_open_fds ");
    metrics_remove_collector(count_scrape, series);
    metrics_disable("scrapes");
    metrics_disable("process_open_fds");
    metrics_write(&after);
    assert_null(strstr(after.data, "scrapes"));
    assert_null(strstr(after.data, "process_open_fds"));
    assert_true(series_value(series) == 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_histogram_is_cumulative_and_its_bounds_are_inclusive),
        cmocka_unit_test(label_values_stay_text),
        cmocka_unit_test(collectors_run_at_each_scrape_and_disabled_metrics_are_left_out),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
