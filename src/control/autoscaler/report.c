#include "control/autoscaler/report.h"

#include "base/clock.h"
#include "base/log.h"
#include "io/metrics.h"
#include "wording/scale.h"

#define METRIC(variable, metric_type, suffix, text, ...)                                                     \
    static struct metric variable = {.name = "cluster_autoscaler_" suffix,                                   \
                                     .help = (text),                                                         \
                                     .type = METRIC_##metric_type,                                           \
                                     .labels = {__VA_ARGS__}}

METRIC(safe, GAUGE, "cluster_safe_to_autoscale", "0 while too many nodes are unready.", NULL);
METRIC(nodes, GAUGE, "nodes_count", "Nodes and machines, by state.", "state");
METRIC(groups, GAUGE, "node_groups_count", "Node groups.", "node_group_type");
METRIC(max_nodes, GAUGE, "max_nodes_count", "The limit on nodes; 0 for none.", NULL);
METRIC(pending, GAUGE, "unschedulable_pods_count", "Pods that a scheduler has found no node for.", "type");
METRIC(unneeded, GAUGE, "unneeded_nodes_count", "Nodes that could be removed together.", NULL);
METRIC(unremovable, GAUGE, "unremovable_nodes_count", "Nodes that stay, by reason.", "reason");
METRIC(cooldown, GAUGE, "scale_down_in_cooldown", "1 during a pause in removals.", NULL);
METRIC(activity, GAUGE, "last_activity", "When each part last ran, in Unix seconds.", "activity");
METRIC(added, COUNTER, "scaled_up_nodes_total", "Nodes added.", NULL);
METRIC(removed, COUNTER, "scaled_down_nodes_total", "Nodes removed, by reason.", "reason");
METRIC(unregistered, COUNTER, "old_unregistered_nodes_removed_count",
       "Machines removed that never registered.", NULL);
METRIC(evicted, COUNTER, "evicted_pods_total", "Pods evicted.", "eviction_result");
METRIC(failed_ups, COUNTER, "failed_scale_ups_total", "Scale-ups that failed, by reason.", "reason");
METRIC(skipped, COUNTER, "skipped_scale_events_count", "Decisions held back by a cluster-wide limit.",
       "direction", "reason");
METRIC(errors, COUNTER, "errors_total", "Writes and removals that failed.", "type");
METRIC(group_min, GAUGE, "node_group_min_count", "A group's minimum size.", "node_group");
METRIC(group_max, GAUGE, "node_group_max_count", "A group's maximum size.", "node_group");
METRIC(group_target, GAUGE, "node_group_target_count", "A group's replicas.", "node_group");
METRIC(group_health, GAUGE, "node_group_healthiness", "0 while too many of a group's nodes are unready.",
       "node_group");

#define OWN_METRIC(variable, metric_type, suffix, text, ...)                                                 \
    static struct metric variable = {.name = "berth_autoscaler_" suffix,                                     \
                                     .help = (text),                                                         \
                                     .type = METRIC_##metric_type,                                           \
                                     .labels = {__VA_ARGS__}}

OWN_METRIC(cost, GAUGE, "hourly_cost", "What the groups' machines cost, of those that have a price.", NULL);
OWN_METRIC(group_cost, GAUGE, "node_group_hourly_cost", "What a group's machines cost.", "node_group");
OWN_METRIC(unpriced, GAUGE, "unpriced_nodes", "Nodes that the cost leaves out.", NULL);
OWN_METRIC(possible, GAUGE, "planned_hourly_saving",
           "What the last decision's removals and swaps would save.", NULL);
OWN_METRIC(swaps, COUNTER, "swaps_total", "Swaps that have ended, by outcome.", "outcome");
OWN_METRIC(saved, COUNTER, "swap_hourly_savings_total", "The sum of what each swap took off the hourly cost.",
           NULL);
OWN_METRIC(quiet, GAUGE, "quiet_hours", "1 while no running pod may be moved.", NULL);

static struct metric durations = {.name = "cluster_autoscaler_function_duration_seconds",
                                  .help = "The time that a decision takes.",
                                  .type = METRIC_HISTOGRAM,
                                  .labels = {"function"},
                                  .bucket_count = 16,
                                  .first_bound = 0.001};

static void set(struct metric *metric, const char *label, double value)
{
    series_set(metric_series(metric, label ? LABELS(label) : NULL), value);
}

static void add(struct metric *metric, const char *label, double amount)
{
    series_add(metric_series(metric, label ? LABELS(label) : NULL), amount);
}

void report_event(const struct scaling *scaling, const void *object, bool warning, const char *reason,
                  const char *format, ...)
{
    const struct autoscaler_options *options = scaling->options;
    struct object_reference status = {.api_version = ATOM("v1"),
                                      .kind = ATOM("ConfigMap"),
                                      .namespace = atom_from(options->namespace),
                                      .name = atom_from(options->status_name)};
    AUTO(buffer) note = {0};
    va_list args;

    if (options->watch_only || (!object && !options->write_status))
        return;
    va_start(args, format);
    buffer_vformat(&note, format, args);
    va_end(args);
    status.uid = scaling->status_uid;
    recorder_add(scaling->runtime->recorder,
                 &(struct event_report){.regarding = object ? reference_to(object) : status,
                                        .warning = warning,
                                        .controller = "cluster-autoscaler",
                                        .reason = reason,
                                        .action = "Autoscaling",
                                        .note = note.data});
}

/* A counter that starts at its first event would hide that event from rate(). */
void report_start(void)
{
    add(&added, NULL, 0);
    add(&unregistered, NULL, 0);
    add(&evicted, "succeeded", 0);
    add(&removed, "underutilized", 0);
    add(&removed, "empty", 0);
    add(&removed, "unready", 0);
    add(&failed_ups, "cloudProviderError", 0);
    add(&failed_ups, "timeout", 0);
    add(&errors, "apiCallError", 0);
    add(&errors, "cloudProviderError", 0);
    add(&swaps, "done", 0);
    add(&swaps, "abandoned", 0);
    add(&saved, NULL, 0);
}

/* Without a price there is no series, since 0 would say that the machines are free. */
static void report_bill(const struct scaling *scaling, const struct scale_plan *plan)
{
    metric_clear(&cost);
    metric_clear(&possible);
    metric_clear(&group_cost);
    set(&unpriced, NULL, plan->bill.unpriced);
    if (!plan->bill.known)
        return;
    set(&cost, NULL, plan->bill.before);
    set(&possible, NULL, plan->bill.saving);
    VEC_EACH (group, plan->groups) {
        if (scaling->options->group_metrics && (group->price > 0 || group->cost > 0))
            set(&group_cost, group->group->id, group->cost);
    }
}

static void report_counts(const struct scaling *scaling, const struct scale_plan *plan)
{
    const struct node_counts *counts = &plan->counts;

    set(&safe, NULL, !plan->halted);
    set(&nodes, "ready", counts->ready);
    set(&nodes, "notStarted", counts->booting);
    set(&nodes, "unready", counts->unready);
    set(&nodes, "unregistered", counts->unregistered + counts->failed);
    set(&nodes, "longUnregistered", counts->long_unregistered);
    set(&groups, "autoscaled", (double)plan->groups.count);
    set(&max_nodes, NULL, (double)scaling->options->scale.max_nodes);
    set(&pending, "unschedulable", (double)plan->pending_count);
    set(&cooldown, NULL, scaling_is_cooling_down(scaling, NULL));
    set(&quiet, NULL, scaling_is_quiet(scaling));
    for (size_t i = 0; scaling->options->group_metrics && i < plan->groups.count; i++) {
        const struct node_group *group = plan->groups.items[i].group;
        set(&group_min, group->id, group->min_size);
        set(&group_max, group->id, group->max_size);
        set(&group_target, group->id, group->target);
        set(&group_health, group->id, plan->groups.items[i].healthy);
    }
}

static void report_verdicts(const struct scale_plan *plan)
{
    size_t counts[KEEP_COUNT] = {0};

    VEC_EACH (verdict, plan->verdicts)
        counts[verdict->kept] += !verdict->leaving;
    set(&unneeded, NULL, (double)counts[KEEP_NONE]);
    for (enum keep_reason reason = KEEP_NONE + 1; reason < KEEP_COUNT; reason++)
        set(&unremovable, keep_reason_names[reason], (double)counts[reason]);
}

static void count_skipped(const char *direction, atom resource)
{
    const char *reason = resource == RESOURCE_CPU      ? "CpuResourceLimit"
                         : resource == RESOURCE_MEMORY ? "MemoryResourceLimit"
                                                       : "GpuResourceLimit";

    if (resource)
        series_add(metric_series(&skipped, LABELS(direction, reason)), 1);
}

/* The same words about thousands of pods are logged once. */
static void report_unhelped(const struct scaling *scaling, const struct scale_plan *plan)
{
    AUTO(map) logged = {0};
    AUTO(map) worded = {0};
    AUTO(map) told = {0};

    VEC_EACH (need, plan->needs) {
        if (need->group)
            continue;
        atom message = scale_need_message(plan, need, &worded);
        if (logged.count < 100 && map_add(&logged, message, NULL, 1) == 1)
            log_info("No group can help a pod", "pod", object_name(need->pod), "reason", message);
        if (need->subject && map_add(&told, need->subject, NULL, 1) == 1)
            report_event(scaling, need->subject, false, "NotTriggerScaleUp",
                         "pod didn't trigger scale-up: %s", message);
    }
}

void report_plan(const struct scaling *scaling, const struct scale_plan *plan, int64_t took_us)
{
    static const char *const activities[] = {"main", "autoscaling", "scaleUp", "scaleDown"};

    for (size_t i = 0; i < (plan->halted ? 1 : COUNT_OF(activities)); i++)
        set(&activity, activities[i], (double)loop_unix_s(scaling->runtime->loop));
    series_observe(metric_series(&durations, LABELS("main")), (double)took_us / 1e6);
    report_counts(scaling, plan);
    report_bill(scaling, plan);
    report_verdicts(plan);
    report_unhelped(scaling, plan);
    count_skipped("up", plan->ceiling_resource);
    count_skipped("down", plan->floor_resource);
    VEC_EACH (warning, plan->warnings)
        log_warning("The decision comes with a warning", "warning", *warning);
    if (plan->halted)
        report_event(scaling, NULL, true, "ClusterUnhealthy", "Cluster is unhealthy: %s", plan->halted);
    if (plan->at_max_nodes)
        report_event(scaling, NULL, true, "MaxNodesTotalReached", "Max total nodes in cluster reached: %s",
                     number_text(scaling->options->scale.max_nodes).text);
}

void report_scaled_up(int32_t count)
{
    add(&added, NULL, count);
}

void report_scaled_down(const char *reason)
{
    add(reason ? &removed : &unregistered, reason, 1);
}

void report_swap(const char *outcome, double saving)
{
    add(&swaps, outcome, 1);
    if (strcmp(outcome, "done") == 0 && saving > 0)
        add(&saved, NULL, saving);
}

void report_evicted(void)
{
    add(&evicted, "succeeded", 1);
}

void report_failed_scale_up(const char *reason)
{
    add(&failed_ups, reason, 1);
}

void report_failure(const char *type)
{
    add(&errors, type, 1);
}

void report_unreadable(const char *kind, const struct doc *doc)
{
    const struct doc *metadata = doc_get(doc, "metadata");

    log_warning("Ignoring an object that cannot be read", "kind", kind, "namespace",
                atom_text(doc_get_text(metadata, "namespace")), "name",
                atom_text(doc_get_text(metadata, "name")), "err", doc->document->error.text);
}
