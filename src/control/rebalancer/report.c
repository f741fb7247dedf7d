#include "control/rebalancer/report.h"

#include "base/log.h"
#include "io/metrics.h"
#include "plan/rebalance/rebalance.h"

static struct metric moves = {.name = "berth_rebalance_moves_total",
                              .help = "Pods evicted so that their replacements land better, by reason.",
                              .type = METRIC_COUNTER,
                              .labels = {"reason"}};
static struct metric unmended = {.name = "berth_rebalance_unmended",
                                 .help = "Workloads whose problem the last run could not mend, by reason.",
                                 .type = METRIC_GAUGE,
                                 .labels = {"reason"}};
static struct metric failures = {.name = "berth_rebalance_failed_waves_total",
                                 .help = "Waves that were given up, as when a replacement did not get Ready.",
                                 .type = METRIC_COUNTER};
static struct metric last_run = {.name = "berth_rebalance_last_run_timestamp_seconds",
                                 .help = "When the last run ended.",
                                 .type = METRIC_GAUGE};

static struct series *by_reason(struct metric *metric, enum rebalance_goal goal)
{
    return metric_series(metric, LABELS(goal_reason(goal)));
}

void rebalance_report_start(void)
{
    for (enum rebalance_goal goal = 0; goal < GOAL_COUNT; goal++) {
        by_reason(&moves, goal);
        by_reason(&unmended, goal);
    }
    metric_series(&failures, NULL);
    metric_series(&last_run, NULL);
}

static void report_move(struct runtime *runtime, const struct rebalance_move *move)
{
    series_add(by_reason(&moves, move->goal), 1);
    recorder_add(
        runtime->recorder,
        &(struct event_report){.regarding = reference_to(move->pod),
                               .unique = true,
                               .controller = "berth-rebalancer",
                               .reason = "Rebalanced",
                               .action = "Evicting",
                               .note = atom_format("Moving from %s to %s (%s): %s", move->pod->node_name,
                                                   move->replacement->node_name, goal_reason(move->goal),
                                                   atom_text(move->detail))});
}

static void report_end(const struct runtime *runtime, const struct rebalance *last)
{
    for (enum rebalance_goal goal = 0; goal < GOAL_COUNT; goal++)
        series_set(by_reason(&unmended, goal), 0);
    VEC_EACH (left, last->unmended)
        series_add(by_reason(&unmended, left->goal), 1);
    series_set(metric_series(&last_run, NULL), (double)loop_unix_s(runtime->loop));
}

void rebalance_report(struct runtime *runtime, const struct news *news)
{
    if (news->kind == NEWS_MOVING)
        report_move(runtime, news->object);
    else if (news->kind == NEWS_REBALANCED)
        report_end(runtime, news->object);
    else if (news->kind == NEWS_PROBLEM)
        series_add(metric_series(&failures, NULL), 1);
}

static void log_end(const struct rebalance *last, int64_t moved)
{
    log_verbose(moved > 0 ? 0 : 2, "Rebalanced", "moved", number_text(moved).text, "unmended",
                number_text((int64_t)last->unmended.count).text);
    VEC_EACH (left, last->unmended)
        log_verbose(moved > 0 ? 0 : 2, "Not mended", "object", left->object, "reason",
                    goal_reason(left->goal), "detail", left->detail);
}

static void log_news(void *context, const struct news *news)
{
    const struct rebalance_move *move = news->object;

    (void)context;
    if (news->kind == NEWS_MOVING)
        log_info("Moving a pod", "pod", object_name(move->pod), "from", move->pod->node_name, "to",
                 move->replacement->node_name, "reason", goal_reason(move->goal), "detail", move->detail);
    else if (news->kind == NEWS_REBALANCED)
        log_end(news->object, news->number);
    else if (news->kind == NEWS_PROBLEM)
        log_error("A wave was given up", "err", news->text);
    else if (news->kind == NEWS_WARNING)
        log_warning("Take note", "warning", news->text);
    else if (news->kind == NEWS_EVICTION_REFUSED)
        log_info("An eviction was refused", "pod", object_name(news->object), "err", news->text);
    else if (news->kind == NEWS_WAITING)
        log_verbose(2, "Waiting", "for", news->text);
}

struct observer rebalance_log_observer(void)
{
    return (struct observer){log_news, NULL};
}
