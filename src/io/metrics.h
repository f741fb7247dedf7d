/* metrics.h: the process's metrics, in Prometheus's text format.
 *
 *     static struct metric attempts = {.name = "scheduler_schedule_attempts_total", .help = "By result.",
 *                                      .type = METRIC_COUNTER, .labels = {"profile", "result"}};
 *     series_add(metric_series(&attempts, LABELS(profile, "scheduled")), 1);
 *
 * A metric is a static variable, and is exported once it has a series. A series lasts as long as the process,
 * so hot paths can keep it, and label values must come from a small set. */
#pragma once
#include "base/buffer.h"
#include "base/map.h"

#define METRIC_LABEL_LIMIT 4
#define LABELS(...) ((const char *const[METRIC_LABEL_LIMIT]){__VA_ARGS__})

enum metric_type { METRIC_COUNTER, METRIC_GAUGE, METRIC_HISTOGRAM };

struct metric {
    const char *name, *help;
    enum metric_type type;
    const char *labels[METRIC_LABEL_LIMIT];

    /* A histogram has `bucket_count` upper bounds: `bounds`, or else doubling from `first_bound`. */
    size_t bucket_count;
    double first_bound;
    const double *bounds;

    struct map series; /* private */
};

struct series;

/* `values` has one for each of the metric's labels, and is NULL if there are none. */
struct series *metric_series(struct metric *metric, const char *const *values);

void metric_clear(struct metric *metric); /* drops all its series, so none of them may be kept */

void series_add(struct series *series, double amount);    /* a counter or a gauge */
void series_set(struct series *series, double value);     /* a gauge */
void series_observe(struct series *series, double value); /* a histogram */
double series_value(const struct series *series);         /* of a histogram, its sum */

/* `collect` runs before each scrape, to set gauges. */
void metrics_add_collector(void (*collect)(void *context), void *context);
void metrics_remove_collector(void (*collect)(void *context), void *context);

void metrics_disable(const char *name); /* --disabled-metrics */
void metrics_write(struct buffer *out); /* everything, with the process_* metrics */

/* For series that are too many or too short-lived to keep. `labels` is name, value, ..., NULL. */
void metrics_write_header(struct buffer *out, const char *name, const char *help, enum metric_type type);
void metrics_write_sample(struct buffer *out, const char *name, const char *const *labels, double value);
