#include "io/metrics.h"

#include "base/clock.h"
#include "base/kept_map.h"
#include "base/value.h"

#include <dirent.h>
#include <math.h>
#include <stdio.h>
#include <sys/resource.h>
#include <time.h>
#include <unistd.h>

struct series {
    const struct metric *metric;
    atom_list label_values;
    double value;
    uint64_t observed[]; /* in each bucket alone, and then above them all */
};

struct collector {
    void (*collect)(void *context);
    void *context;
};

static struct {
    VEC(struct metric *) metrics;
    VEC(struct collector) collectors;
    struct kept_map disabled;
    double started_s;
} registry;

__attribute__((constructor)) static void note_start_time(void)
{
    registry.started_s = (double)unix_us() / 1e6;
}

struct series *metric_series(struct metric *metric, const char *const *values)
{
    atom atoms[METRIC_LABEL_LIMIT];
    size_t count = 0;

    for (; count < METRIC_LABEL_LIMIT && metric->labels[count]; count++)
        atoms[count] = atom_from(values[count]);

    atom_list key = list_from(atoms, count);
    struct series *series = map_get(&metric->series, key, NULL);
    if (series)
        return series;
    if (metric->series.count == 0)
        VEC_PUSH(registry.metrics, metric);
    series = xcalloc(1, sizeof *series + (metric->bucket_count + 1) * sizeof *series->observed);
    series->metric = metric;
    series->label_values = value_retain(key);
    map_put(&metric->series, key, NULL, series);
    return series;
}

void metric_clear(struct metric *metric)
{
    MAP_EACH (entry, metric->series) {
        value_release(((struct series *)entry->value)->label_values);
        free(entry->value);
    }
    map_free(&metric->series);
    for (size_t i = registry.metrics.count; i-- > 0;) {
        if (registry.metrics.items[i] == metric)
            VEC_SWAP_OUT(registry.metrics, i);
    }
}

static double bound_of(const struct metric *metric, size_t bucket)
{
    if (bucket == metric->bucket_count)
        return INFINITY;
    return metric->bounds ? metric->bounds[bucket] : metric->first_bound * (double)(UINT64_C(1) << bucket);
}

void series_add(struct series *series, double amount)
{
    series->value += amount;
}

void series_set(struct series *series, double value)
{
    series->value = value;
}

void series_observe(struct series *series, double value)
{
    size_t bucket = 0;

    while (value > bound_of(series->metric, bucket))
        bucket++;
    series->observed[bucket]++;
    series->value += value;
}

double series_value(const struct series *series)
{
    return series->value;
}

void metrics_add_collector(void (*collect)(void *context), void *context)
{
    VEC_PUSH(registry.collectors, (struct collector){collect, context});
}

void metrics_remove_collector(void (*collect)(void *context), void *context)
{
    for (size_t i = registry.collectors.count; i-- > 0;) {
        if (registry.collectors.items[i].collect == collect &&
            registry.collectors.items[i].context == context)
            VEC_SWAP_OUT(registry.collectors, i);
    }
}

void metrics_disable(const char *name)
{
    kept_map_add(&registry.disabled, atom_from(name));
}

static bool is_disabled(const char *name)
{
    return registry.disabled.map.count > 0 && kept_map_has(&registry.disabled, atom_from(name));
}

/* The shorter of the two forms that reads back exactly, as Go writes them: `le` is matched as text. */
static struct short_text real_text(double value)
{
    struct short_text out;

    if (!isfinite(value)) {
        (void)snprintf(out.text, sizeof out.text, "%s", isnan(value) ? "NaN" : value > 0 ? "+Inf" : "-Inf");
        return out;
    }
    for (int digits = 15; digits <= 17; digits++) {
        (void)snprintf(out.text, sizeof out.text, "%.*g", digits, value);
        if (strtod(out.text, NULL) == value)
            break;
    }
    return out;
}

static void add_escaped(struct buffer *out, const char *text, const char *special)
{
    for (; *text; text++) {
        if (strchr(special, *text))
            buffer_add_char(out, '\\');
        buffer_append(out, *text == '\n' ? "n" : text, 1);
    }
}

static void add_sample(struct buffer *out, const char *name, const char *suffix, const char *const *labels,
                       double value)
{
    size_t i = 0;

    buffer_add(out, name);
    buffer_add(out, suffix);
    for (; labels && labels[i]; i += 2) {
        buffer_format(out, "%c%s=\"", i == 0 ? '{' : ',', labels[i]);
        add_escaped(out, atom_text(labels[i + 1]), "\\\"\n");
        buffer_add_char(out, '"');
    }
    buffer_format(out, "%s %s\n", i > 0 ? "}" : "", real_text(value).text);
}

void metrics_write_header(struct buffer *out, const char *name, const char *help, enum metric_type type)
{
    static const char *const type_names[] = {
        [METRIC_COUNTER] = "counter", [METRIC_GAUGE] = "gauge", [METRIC_HISTOGRAM] = "histogram"};

    if (is_disabled(name))
        return;
    buffer_format(out, "# HELP %s ", name);
    add_escaped(out, help, "\\\n");
    buffer_format(out, "\n# TYPE %s %s\n", name, type_names[type]);
}

void metrics_write_sample(struct buffer *out, const char *name, const char *const *labels, double value)
{
    if (!is_disabled(name))
        add_sample(out, name, "", labels, value);
}

static void write_series(struct buffer *out, const struct series *series)
{
    const struct metric *metric = series->metric;
    const char *labels[2 * METRIC_LABEL_LIMIT + 3] = {0};
    size_t count = list_count(series->label_values);
    uint64_t total = 0;

    for (size_t i = 0; i < count; i++) {
        labels[2 * i] = metric->labels[i];
        labels[2 * i + 1] = series->label_values[i];
    }
    if (metric->type != METRIC_HISTOGRAM) {
        add_sample(out, metric->name, "", labels, series->value);
        return;
    }
    for (size_t bucket = 0; bucket <= metric->bucket_count; bucket++) {
        struct short_text bound = real_text(bound_of(metric, bucket));
        labels[2 * count] = "le";
        labels[2 * count + 1] = bound.text;
        total += series->observed[bucket];
        add_sample(out, metric->name, "_bucket", labels, (double)total);
    }
    labels[2 * count] = NULL;
    add_sample(out, metric->name, "_sum", labels, series->value);
    add_sample(out, metric->name, "_count", labels, (double)total);
}

static void write_single(struct buffer *out, const char *name, enum metric_type type, double value,
                         const char *help)
{
    metrics_write_header(out, name, help, type);
    metrics_write_sample(out, name, NULL, value);
}

static void write_memory(struct buffer *out)
{
    FILE *file = fopen("/proc/self/statm", "re");
    double page_bytes = (double)sysconf(_SC_PAGESIZE);
    char line[128], *rest;

    if (!file)
        return;
    if (fgets(line, sizeof line, file)) {
        write_single(out, "process_virtual_memory_bytes", METRIC_GAUGE, strtod(line, &rest) * page_bytes,
                     "Address space in use, in bytes.");
        write_single(out, "process_resident_memory_bytes", METRIC_GAUGE, strtod(rest, NULL) * page_bytes,
                     "Resident memory, in bytes.");
    }
    (void)fclose(file);
}

static void write_descriptors(struct buffer *out)
{
    DIR *folder = opendir("/proc/self/fd");
    struct rlimit limit;
    double count = -1; /* reading the folder takes one */

    if (getrlimit(RLIMIT_NOFILE, &limit) == 0)
        write_single(out, "process_max_fds", METRIC_GAUGE, (double)limit.rlim_cur, "Limit on open files.");
    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));)
        count += entry->d_name[0] != '.';
    closedir(folder);
    write_single(out, "process_open_fds", METRIC_GAUGE, count, "Open files.");
}

static void write_process(struct buffer *out)
{
    struct timespec used;

    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
    write_single(out, "process_cpu_seconds_total", METRIC_COUNTER,
                 (double)used.tv_sec + (double)used.tv_nsec / 1e9, "User and system CPU time, in seconds.");
    write_single(out, "process_start_time_seconds", METRIC_GAUGE, registry.started_s,
                 "When the process started, in Unix seconds.");
    write_memory(out);
    write_descriptors(out);
}

static int compare_names(const void *a, const void *b)
{
    return strcmp((*(struct metric *const *)a)->name, (*(struct metric *const *)b)->name);
}

void metrics_write(struct buffer *out)
{
    VEC_EACH (collector, registry.collectors)
        collector->collect(collector->context);
    VEC_SORT(registry.metrics, compare_names);
    VEC_EACH (each, registry.metrics) {
        const struct metric *metric = *each;
        if (is_disabled(metric->name))
            continue;
        metrics_write_header(out, metric->name, metric->help, metric->type);
        MAP_EACH (entry, metric->series)
            write_series(out, entry->value);
    }
    write_process(out);
}
