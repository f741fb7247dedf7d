#include "io/stalls.h"

#include "base/clock.h"
#include "base/log.h"
#include "io/metrics.h"

enum { LONGEST_STALL_MS = 100 };

static const double stall_bounds[] = {0.001, 0.005, 0.025, 0.05, 0.1, 0.25, 1, 5};
static const double turn_bounds[] = {0.05, 0.1, 0.25, 0.5, 1, 2.5, 5, 15, 60};
static struct metric stalls = {.name = "berth_loop_stall_seconds",
                               .help = "Stretches in which the lease, watches and requests were not served.",
                               .type = METRIC_HISTOGRAM,
                               .bucket_count = COUNT_OF(stall_bounds),
                               .bounds = stall_bounds};
static struct metric long_turns = {.name = "berth_loop_long_turn_seconds",
                                   .help = "Work that kept other decisions waiting, though not the lease.",
                                   .type = METRIC_HISTOGRAM,
                                   .labels = {"work"},
                                   .bucket_count = COUNT_OF(turn_bounds),
                                   .bounds = turn_bounds};

static const char *name_of(const char *work)
{
    return work ? work : "other";
}

void stall_measure(int64_t took_us, const char *work)
{
    static struct series *series;

    series = series ? series : metric_series(&stalls, NULL);
    series_observe(series, (double)took_us / 1e6);
    if (took_us / 1000 >= LONGEST_STALL_MS)
        log_verbose(2, "The event loop stalled", "work", name_of(work), "duration",
                    duration_text(took_us / 1000).text);
}

void long_turn_measure(int64_t took_us, const char *work)
{
    series_observe(metric_series(&long_turns, LABELS(name_of(work))), (double)took_us / 1e6);
}

void long_turn_give_up(const char *work)
{
    log_warning("Work has gone on for a minute, so any lease is left to expire", "work", name_of(work));
}
