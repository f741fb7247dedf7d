#include "control/scheduler/measures.h"

#include "base/work.h"
#include "io/metrics.h"

#define DOUBLING(first, count) .type = METRIC_HISTOGRAM, .first_bound = (first), .bucket_count = (count)

static struct metric attempts_total = {.name = "scheduler_schedule_attempts_total",
                                       .help = "Attempts to schedule pods, by result.",
                                       .type = METRIC_COUNTER,
                                       .labels = {"profile", "result"}};
static struct metric attempt_seconds = {.name = "scheduler_scheduling_attempt_duration_seconds",
                                        .help = "How long an attempt took, with its bind.",
                                        DOUBLING(0.001, 15),
                                        .labels = {"profile", "result"}};
static struct metric algorithm_seconds = {.name = "scheduler_scheduling_algorithm_duration_seconds",
                                          .help = "How long it took to choose a node.",
                                          DOUBLING(0.001, 15)};
static struct metric phase_seconds = {.name = "scheduler_framework_extension_point_duration_seconds",
                                      .help = "How long each phase of an attempt took.",
                                      DOUBLING(0.0001, 12),
                                      .labels = {"extension_point", "profile", "status"}};
static struct metric pending_pods = {.name = "scheduler_pending_pods",
                                     .help = "Pods that wait to be scheduled, by queue.",
                                     .type = METRIC_GAUGE,
                                     .labels = {"queue"}};
static struct metric incoming_total = {.name = "scheduler_queue_incoming_pods_total",
                                       .help = "Pods that entered each queue, by cause.",
                                       .type = METRIC_COUNTER,
                                       .labels = {"event", "queue"}};
static struct metric attempts_per_pod = {.name = "scheduler_pod_scheduling_attempts",
                                         .help = "How many attempts a bound pod needed.",
                                         DOUBLING(1, 5)};
static struct metric pod_seconds = {.name = "scheduler_pod_scheduling_sli_duration_seconds",
                                    .help = "From when a pod could first be scheduled until it was bound.",
                                    DOUBLING(0.01, 20),
                                    .labels = {"attempts"}};
static struct metric preemptions_total = {.name = "scheduler_preemption_attempts_total",
                                          .help = "Attempts to make room by preemption.",
                                          .type = METRIC_COUNTER};
static struct metric victims_per_preemption = {.name = "scheduler_preemption_victims",
                                               .help = "How many victims each preemption chose.",
                                               DOUBLING(1, 7)};

static const char *const queue_names[] = {[QUEUE_ACTIVE] = "active",
                                          [QUEUE_BACKOFF] = "backoff",
                                          [QUEUE_PARKED] = "unschedulable",
                                          [QUEUE_GATED] = "gated"};

static double seconds_of(int64_t took_us)
{
    return (double)took_us / 1e6;
}

void measures_init(const struct config *config)
{
    static const char *const results[] = {"scheduled", "unschedulable", "error"};

    VEC_EACH (profile, config->profiles) {
        for (size_t i = 0; i < COUNT_OF(results); i++)
            metric_series(&attempts_total, LABELS(profile->scheduler_name, results[i]));
    }
    metric_series(&algorithm_seconds, NULL);
    metric_series(&attempts_per_pod, NULL);
    metric_series(&preemptions_total, NULL);
    metric_series(&victims_per_preemption, NULL);
}

void measure_attempt(const struct profile *profile, const char *result, int64_t took_us)
{
    series_add(metric_series(&attempts_total, LABELS(profile->scheduler_name, result)), 1);
    series_observe(metric_series(&attempt_seconds, LABELS(profile->scheduler_name, result)),
                   seconds_of(took_us));
}

void measure_algorithm(int64_t took_us)
{
    series_observe(metric_series(&algorithm_seconds, NULL), seconds_of(took_us));
}

void measure_phase(const struct profile *profile, const char *extension_point, const char *status,
                   int64_t took_us)
{
    series_observe(metric_series(&phase_seconds, LABELS(extension_point, profile->scheduler_name, status)),
                   seconds_of(took_us));
}

void measure_preemption(const struct profile *profile, const struct preemption *preemption, int64_t took_us)
{
    if (preemption->result == PREEMPTION_DISABLED)
        return;
    series_add(metric_series(&preemptions_total, NULL), 1);
    measure_phase(profile, "PostFilter",
                  preemption->result == PREEMPTION_POSSIBLE ? "Success" : "Unschedulable", took_us);
}

void measure_victims(size_t count)
{
    series_observe(metric_series(&victims_per_preemption, NULL), (double)count);
}

void measure_bound_pod(int attempts, int64_t took_us)
{
    enum { MOST_LABELLED = 15 };
    struct short_text label = attempts < MOST_LABELLED ? number_text(attempts) : (struct short_text){"15+"};

    series_observe(metric_series(&attempts_per_pod, NULL), attempts);
    series_observe(metric_series(&pod_seconds, LABELS(label.text)), seconds_of(took_us));
}

void measure_queue_move(enum queue_state state, const char *cause)
{
    ASSERT(state < COUNT_OF(queue_names));
    series_add(metric_series(&incoming_total, LABELS(cause, queue_names[state])), 1);
}

void measure_queue(const struct queue *queue)
{
    for (enum queue_state state = 0; state < COUNT_OF(queue_names); state++) {
        size_t count = queue->counts[state] + (state == QUEUE_ACTIVE ? queue->counts[QUEUE_DEFERRED] : 0) +
                       (state == QUEUE_PARKED ? queue->counts[QUEUE_FOLLOWING] : 0);
        series_set(metric_series(&pending_pods, LABELS(queue_names[state])), (double)count);
    }
}

static void write_pod_resources(const struct pod *pod, const char *name, bool limits, struct buffer *out)
{
    struct short_text priority = number_text(pod->shape->priority);

    work_tick();
    EACH (request, pod->shape->requests) {
        bool is_cpu = request->resource == RESOURCE_CPU;
        const char *unit = resource_is_in_bytes(request->resource) ? "bytes" : "";
        const char *labels[] = {"namespace", pod->meta->namespace,
                                "node",      atom_text(pod->node_name),
                                "pod",       pod->meta->name,
                                "priority",  priority.text,
                                "resource",  atom_text(request->resource),
                                "scheduler", pod->shape->scheduler_name,
                                "unit",      is_cpu ? "cores" : unit,
                                NULL};
        int64_t amount = limits ? request->limit : request->amount;
        if (amount > 0)
            metrics_write_sample(out, name, labels, (double)amount / (is_cpu ? 1000 : 1));
    }
}

void measure_pod_resources(const struct cluster *cluster, struct buffer *out)
{
    static const struct {
        const char *name, *help;
        bool limits;
    } families[] = {
        {"kube_pod_resource_limit", "The most of a resource that a pod may use.", true},
        {"kube_pod_resource_request", "What a pod asks of a resource, as the scheduler counts it.", false}};

    for (size_t i = 0; i < COUNT_OF(families); i++) {
        metrics_write_header(out, families[i].name, families[i].help, METRIC_GAUGE);
        MAP_EACH (entry, cluster->objects[KIND_POD])
            write_pod_resources(entry->value, families[i].name, families[i].limits, out);
    }
}
