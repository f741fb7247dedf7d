#include "control/scheduler/pending.h"

#include "base/log.h"
#include "control/scheduler/measures.h"

/* A pod has an entry for as long as the server shows it as pending, so also while it is assumed to be bound.
 */
void pending_follow(struct pending *pending, const struct pod *before, const struct pod *after)
{
    const struct pod *reported = after ? mirror_reported(pending->runtime->mirror, after) : NULL;
    const struct profile *profile = NULL;

    if (reported && !reported->node_name && !after->meta->deletion_s && !pod_is_finished(after))
        profile = config_profile(pending->config, after->shape->scheduler_name);
    if (!profile) {
        queue_remove(&pending->queue, after ? after : before);
        reports_forget(pending->reports, after ? after : before);
    } else if (!after->node_name) {
        bool gated = after->shape->gates && profile_runs(profile, POINT_PRE_ENQUEUE, PLUGIN_SCHEDULING_GATES);
        queue_put(&pending->queue, after, gated, loop_now_ms(pending->runtime->loop));
    }
}

static const void *keep_nomination(const void *reported, const void *assumed)
{
    const struct pod *pod = reported;
    atom wanted = ((const struct pod *)assumed)->nominated_node;

    return pod->node_name || pod->nominated_node == wanted ? NULL : pod_nominated(pod, wanted);
}

void pending_nominate(struct pending *pending, const struct pod *pod, atom node_name)
{
    if (pod->nominated_node != node_name)
        mirror_assume(pending->runtime->mirror, pod_nominated(pod, node_name), keep_nomination);
}

void pending_displace_nominees(struct pending *pending, const struct pod *pod, const struct host *host)
{
    AUTO(pointers) displaced = {0};

    VEC_EACH (nominee, host->nominees) {
        if (((const struct pod *)*nominee)->shape->priority < pod->shape->priority)
            pointers_add(&displaced, *nominee);
    }
    VEC_EACH (nominee, displaced) {
        struct queued *entry = queue_find(&pending->queue, *nominee);
        if (!entry) /* another scheduler's */
            continue;
        pending_nominate(pending, entry->pod, NULL);
        reports_want(pending->reports, entry->pod, NULL);
        queue_unpark(&pending->queue, entry, "UnschedulablePodUpdate");
    }
}

bool pending_is_doomed(const struct pending *pending, const struct pod *pod)
{
    const void *namespace =
        cluster_get(pending->runtime->cluster, KIND_NAMESPACE, NULL, pod->meta->namespace);

    return namespace && meta_of(namespace)->deletion_s;
}

int64_t cycle_now_us(const struct cycle *cycle)
{
    return loop_now_us(cycle->pending->runtime->loop);
}

int64_t cycle_elapsed_us(const struct cycle *cycle)
{
    return cycle_now_us(cycle) - cycle->started_us;
}

/* `note` is for the event, and may say more than the pod's condition does. Without one, only news is an
 * event. */
static void tell(const struct cycle *cycle, const struct pod *pod, atom reason, atom message,
                 const char *note)
{
    struct pending *pending = cycle->pending;

    if (reports_want(pending->reports, pod, refusal_intern(&(struct refusal){reason, message})))
        log_verbose(2, "Unable to schedule pod", "pod", object_name(pod), "err", note ? note : message);
    else if (!note)
        return;
    recorder_add(pending->runtime->recorder,
                 &(struct event_report){.regarding = reference_to(pod),
                                        .warning = true,
                                        .controller = cycle->profile->scheduler_name,
                                        .reason = "FailedScheduling",
                                        .action = "Scheduling",
                                        .note = note ? note : message});
}

void cycle_follow(const struct cycle *cycle, struct queued *entry, atom message)
{
    tell(cycle, entry->pod, ATOM("Unschedulable"), message, NULL);
    queue_follow(&cycle->pending->queue, entry);
}

void cycle_fail(const struct cycle *cycle, struct queued *entry, const char *message)
{
    log_error("Error scheduling pod; retrying", "pod", object_name(entry->pod), "err", message);
    measure_attempt(cycle->profile, "error", cycle_elapsed_us(cycle));
    tell(cycle, entry->pod, ATOM("SchedulerError"), atom_from(message), message);
    queue_back_off(&cycle->pending->queue, entry, cycle_now_us(cycle) / 1000);
}

/* A pod that waits for a victim wakes to say so, ever less often, and when the victim counts as stuck. */
static int64_t time_to_next_word_ms(const struct pod *victim, int64_t now_s)
{
    int64_t waited_s = now_s - (victim->meta->deletion_s - victim->meta->deletion_grace_s);
    int64_t wait_s = MAX(5, MIN(waited_s, 3600));

    if (!victim_is_stuck(victim, now_s))
        wait_s = MIN(wait_s, victim->meta->deletion_s + VICTIM_PATIENCE_S - now_s);
    return wait_s * SECOND_MS;
}

void cycle_park(const struct cycle *cycle, struct queued *entry, struct setback setback)
{
    const struct loop *loop = cycle->pending->runtime->loop;
    int64_t now_ms = loop_now_ms(loop), now_s = loop_unix_s(loop);
    int64_t wake_ms = setback.wake_ms ? setback.wake_ms : INT64_MAX;
    uint64_t turn = entry->turn;
    AUTO(buffer) note = {0};

    if (setback.awaited) { /* first, since a long note is cut */
        wake_ms = now_ms + time_to_next_word_ms(setback.awaited, now_s);
        buffer_add(&note, "Preemption is ");
        victim_describe(setback.awaited, now_s, &note);
        buffer_add(&note, ". ");
    }
    if (setback.obstacle)
        buffer_format(&note, "%s. ", setback.obstacle);
    buffer_add(&note, atom_text(setback.message));
    measure_attempt(cycle->profile, "unschedulable", cycle_elapsed_us(cycle));
    tell(cycle, entry->pod, ATOM("Unschedulable"), setback.message, note.data);
    /* With no nodes nothing has rejected it, and every plugin waits for a new node. */
    queue_park(&cycle->pending->queue, entry,
               setback.rejectors ? setback.rejectors : PLUGIN_BIT(PLUGIN_NODE_NAME), wake_ms, now_ms);
    if (setback.awaited) /* it keeps its place, so that the room made for it does not stand empty */
        entry->turn = turn;
}
