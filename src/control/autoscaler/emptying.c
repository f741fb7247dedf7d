#include "control/autoscaler/emptying.h"

#include "base/clock.h"
#include "base/log.h"
#include "control/autoscaler/report.h"

enum { TERMINATION_SLACK_S = 30, STEPS_AT_ONCE = 16 };

static enum fate judge(void *context, const struct pod *pod, struct blocker *blocker)
{
    const struct emptying *emptying = context;
    bool judged = kept_map_has(&emptying->judged, pod->meta->uid);

    if (pod->meta->deletion_s)
        return judged ? FATE_LEAVING : FATE_SKIPPED;
    if (scale_holds_gang_together(emptying->scaling->runtime->cluster, pod)) {
        blocker->reason = BLOCKER_ARRIVED; /* or else its gang has, since the node was judged */
        return FATE_BLOCKS;
    }
    if (!scale_must_move(&emptying->scaling->options->scale, pod))
        return FATE_SKIPPED;
    if (judged)
        return pod->meta->controller ? FATE_MOVES : FATE_DELETED;
    blocker->reason = BLOCKER_ARRIVED;
    return FATE_BLOCKS;
}

static void prepare(void *context, struct cluster *cluster)
{
    const struct emptying *emptying = context;
    AUTO(map) squatted = {0};
    atom name = emptying->node->meta->name;
    const struct hold_list *planned = kept_map_get(&emptying->scaling->history.swap, name, NULL);
    const struct node *node = cluster_get(cluster, KIND_NODE, NULL, name);

    scale_drop_expendable(cluster, &emptying->scaling->options->scale, &squatted);
    if (planned && node) /* the last decision has packed them with the pods of the swap's other nodes */
        cluster_put(cluster, node_with_holds(node, planned));
}

static bool leaves_last(void *context, const struct pod *pod)
{
    const struct emptying *emptying = context;
    const struct autoscaler_options *options = emptying->scaling->options;
    atom wish =
        labels_get(pod->meta->annotations, ATOM("cluster-autoscaler.kubernetes.io/enable-ds-eviction"));

    if (pod_is_mirror(pod) || pod->meta->deletion_s)
        return false;
    if (!scale_is_resident(pod))
        return !scale_must_move(&options->scale, pod);
    if (wish)
        return wish == ATOM("true");
    return emptying->occupied ? options->evict_daemons_if_occupied : options->evict_daemons_if_empty;
}

static void hear(void *context, const struct news *news)
{
    const struct emptying *emptying = context;

    if (news->kind == NEWS_EVICTION_ACCEPTED) {
        report_event(emptying->scaling, news->object, false, "ScaleDown", "deleting pod for node scale down");
        report_evicted();
    } else if (news->kind == NEWS_EVICTION_REFUSED) {
        log_verbose(1, "Cannot evict a pod yet", "pod", object_name(news->object), "err", news->text);
    } else if (news->kind == NEWS_WARNING) {
        log_warning("Emptying a node comes with a warning", "node", emptying->node->meta->name, "warning",
                    news->text);
    }
}

static bool is_overdue(const struct scaling *scaling, const struct pod *pod)
{
    return pod->meta->deletion_s &&
           loop_unix_s(scaling->runtime->loop) > pod->meta->deletion_s + TERMINATION_SLACK_S;
}

void emptying_begin(struct emptying *emptying, const struct scaling *scaling, const struct node *node,
                    bool occupied)
{
    const struct autoscaler_options *options = scaling->options;

    *emptying = (struct emptying){.scaling = scaling,
                                  .node = value_retain(node),
                                  .occupied = occupied,
                                  .policy = {.holder = HOLDER_SCALE_DOWN,
                                             .plan = {.config = options->scale.config,
                                                      .seed = options->seed,
                                                      .no_preemption = true,
                                                      .surge = options->scale.surge,
                                                      .may_fail_evictable_jobs = true,
                                                      .judge = judge,
                                                      .context = emptying},
                                             .grace_s = options->max_grace_s,
                                             .grace_is_limit = true,
                                             .holds_are_kept = scaling_holds_are_kept(scaling),
                                             .prepare = prepare,
                                             .leaves_last = leaves_last}};
    VEC_EACH (item, cluster_host(scaling->runtime->cluster, node->meta->name)->pods) {
        const struct pod *pod = *item;

        if (pod->meta->deletion_s ? !scale_is_resident(pod) && !is_overdue(scaling, pod)
                                  : occupied && scale_must_move(&options->scale, pod))
            kept_map_add(&emptying->judged, pod->meta->uid);
    }
    emptying->evacuation =
        evacuation_new(scaling->runtime, &emptying->policy, list_with(NULL, node->meta->name),
                       (struct observer){hear, emptying});
}

void emptying_free(struct emptying *emptying)
{
    evacuation_free(emptying->evacuation);
    kept_map_free(&emptying->judged);
    value_release(emptying->node);
    *emptying = (struct emptying){0};
}

static bool has_waited_enough(const struct scaling *scaling, struct delay delay)
{
    const struct autoscaler_options *options = scaling->options;
    int64_t waited_ms = scaling_now_ms(scaling) - delay.since_ms;

    if (delay.kind == DELAY_DEPARTURE)
        return is_overdue(scaling, delay.pod) ||
               waited_ms > (options->max_grace_s + TERMINATION_SLACK_S) * SECOND_MS;
    return waited_ms > (delay.kind == DELAY_PERMISSION ? options->eviction_ms : options->replacement_ms);
}

enum progress emptying_step(struct emptying *emptying, struct error *err)
{
    enum progress progress = PROGRESS_MADE;

    for (int i = 0; i < STEPS_AT_ONCE && progress == PROGRESS_MADE; i++)
        progress = evacuation_step(emptying->evacuation, true, err);

    struct delay delay = evacuation_delay(emptying->evacuation);
    if (progress != PROGRESS_WAITING || !has_waited_enough(emptying->scaling, delay))
        return progress;
    error_set_code(err, ERROR_TIMED_OUT, "timed out while waiting for %s", atom_text(atom_from(err->text)));
    if (delay.pod) {
        report_event(emptying->scaling, delay.pod, true, "ScaleDownFailed",
                     "failed to delete pod for ScaleDown");
        error_wrap(err, "pod %s was not evicted", object_name(delay.pod));
    }
    return PROGRESS_FAILED;
}
