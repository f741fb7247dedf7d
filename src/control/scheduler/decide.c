/* What becomes of a pod that has left the queue. */
#include "base/log.h"
#include "control/scheduler/extenders.h"
#include "control/scheduler/measures.h"
#include "control/scheduler/reports.h"
#include "control/scheduler/state.h"

static const void *keep_nomination(const void *reported, const void *assumed)
{
    const struct pod *pod = reported;
    atom wanted = ((const struct pod *)assumed)->nominated_node;

    return pod->node_name || pod->nominated_node == wanted ? NULL : pod_nominated(pod, wanted);
}

void nominate(struct scheduler *scheduler, const struct pod *pod, atom node_name)
{
    if (pod->nominated_node != node_name)
        mirror_assume(scheduler->mirror, pod_nominated(pod, node_name), keep_nomination);
}

/* `note` is for the event, and may say more than the pod's condition does. */
static void tell(const struct cycle *cycle, const struct pod *pod, atom reason, atom message,
                 const char *note)
{
    struct scheduler *scheduler = cycle->scheduler;

    if (reports_want(scheduler->reports, pod, refusal_intern(&(struct refusal){reason, message})))
        log_verbose(2, "Unable to schedule pod", "pod", object_name(pod), "err", note);
    recorder_add(scheduler->recorder, &(struct event_report){.regarding = reference_to(pod),
                                                             .warning = true,
                                                             .controller = cycle->profile->scheduler_name,
                                                             .reason = "FailedScheduling",
                                                             .action = "Scheduling",
                                                             .note = note});
}

void decide_error(const struct cycle *cycle, struct queued *entry, const char *message)
{
    log_error("Error scheduling pod; retrying", "pod", object_name(entry->pod), "err", message);
    measure_attempt(cycle->profile, "error", cycle->started_us);
    tell(cycle, entry->pod, ATOM("SchedulerError"), atom_from(message), message);
    queue_back_off(&cycle->scheduler->queue, entry, monotonic_ms());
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

static void give_back(const struct cycle *cycle, struct queued *entry, atom message, unsigned rejectors,
                      const struct pod *awaited, const char *hold)
{
    int64_t now_ms = monotonic_ms(), now_s = unix_s();
    AUTO(buffer) note = {0};

    if (awaited) { /* first, since a long note is cut */
        buffer_add(&note, "Preemption is ");
        victim_describe(awaited, now_s, &note);
        buffer_add(&note, ". ");
    }
    if (hold)
        buffer_format(&note, "%s. ", hold);
    buffer_add(&note, atom_text(message));
    measure_attempt(cycle->profile, "unschedulable", cycle->started_us);
    tell(cycle, entry->pod, ATOM("Unschedulable"), message, note.data);
    /* With no nodes nothing has rejected it, and every plugin waits for a new node. */
    queue_park(&cycle->scheduler->queue, entry, rejectors ? rejectors : PLUGIN_BIT(PLUGIN_NODE_NAME),
               awaited ? now_ms + time_to_next_word_ms(awaited, now_s) : INT64_MAX, now_ms);
}

/* Less important pods that waited for this node must look again. */
static void displace_nominees(struct scheduler *scheduler, const struct pod *pod, const struct host *host)
{
    AUTO(pointers) displaced = {0};

    VEC_EACH (nominee, host->nominees) {
        if (((const struct pod *)*nominee)->shape->priority < pod->shape->priority)
            pointers_add(&displaced, *nominee);
    }
    VEC_EACH (nominee, displaced) {
        struct queued *entry = queue_find(&scheduler->queue, *nominee);
        if (!entry) /* another scheduler's */
            continue;
        nominate(scheduler, entry->pod, NULL);
        reports_want(scheduler->reports, entry->pod, NULL);
        queue_unpark(&scheduler->queue, entry, "UnschedulablePodUpdate");
    }
}

void decide_on_victims(const struct cycle *cycle, struct queued *entry, LIST(candidate) candidates,
                       atom message, unsigned rejectors)
{
    struct scheduler *scheduler = cycle->scheduler;

    if (!candidates) {
        give_back(cycle, entry, atom_format("%s preemption: no candidate node for preemption", message),
                  rejectors, NULL, NULL);
        return;
    }
    const struct candidate *chosen = preemption_choose(candidates);
    const struct meta *first = chosen->victims[0]->meta;
    measure_victims(list_count(chosen->victims));
    displace_nominees(scheduler, entry->pod, cluster_host(scheduler->cluster, chosen->node_name));
    nominate(scheduler, entry->pod, chosen->node_name);
    victims_evict(cycle, entry->pod, chosen);
    give_back(cycle, entry, message, rejectors,
              cluster_get(scheduler->cluster, KIND_POD, first->namespace, first->name), NULL);
}

static bool is_doomed(const struct cluster *cluster, const struct pod *pod)
{
    const struct object *namespace = cluster_get(cluster, KIND_NAMESPACE, NULL, pod->meta->namespace);

    return namespace && namespace->meta->deletion_s;
}

void decide_without_node(const struct cycle *cycle, struct queued *entry, const struct attempt *attempt)
{
    struct scheduler *scheduler = cycle->scheduler;
    AUTO(preemption) preemption = {.result = PREEMPTION_DISABLED};
    AUTO(buffer) text = {0};
    AUTO(buffer) hold = {0};
    int64_t start_us = monotonic_us();

    if (!is_doomed(scheduler->cluster,
                   entry->pod)) { /* its bind would be refused, so no pod should die for it */
        preemption = preemption_plan(attempt, (struct preemption_options){unix_s(), entry->gave_up_on_victim},
                                     &scheduler->random);
        measure_preemption(cycle->profile, &preemption, start_us);
    }
    preemption_describe_failure(&preemption, attempt, &text);

    atom message = atom_from(text.data);
    unsigned rejectors =
        attempt->rejectors | (preemption.held_by_budget ? PLUGIN_BIT(PLUGIN_DEFAULT_PREEMPTION) : 0);
    if (preemption.result == PREEMPTION_POSSIBLE) {
        entry->gave_up_on_victim |= preemption.awaited != NULL;
        if (!consult_about_victims(cycle, entry, preemption.candidates, message, rejectors))
            decide_on_victims(cycle, entry, preemption.candidates, message, rejectors);
        return;
    }
    attempt_describe_hold(attempt, &hold);
    if (preemption.result == PREEMPTION_USELESS || is_doomed(scheduler->cluster, entry->pod))
        nominate(scheduler, entry->pod, NULL);
    give_back(cycle, entry, message, rejectors, preemption.awaited, hold.data);
}

void decide_on_node(const struct cycle *cycle, struct queued *entry, struct attempt *attempt)
{
    int64_t start_us = monotonic_us();
    const struct host *host = attempt_choose(attempt, &cycle->scheduler->random);

    measure_phase(cycle->profile, "Score", "Success", start_us);
    measure_algorithm(cycle->started_us);
    binding_start(cycle, entry, host);
}

/* Spares a preemptor whose room has come a search of the other nodes. */
static bool decide_on_nominated_node(const struct cycle *cycle, struct queued *entry)
{
    const struct scheduler *scheduler = cycle->scheduler;
    const struct host *host = cluster_host(scheduler->cluster, entry->pod->nominated_node);

    if (!host || host->node->cordoned || extenders_advise_on(scheduler->extenders, entry->pod))
        return false;
    AUTO(attempt) attempt = attempt_begin(scheduler->cluster, cycle->profile, entry->pod);
    attempt_only(&attempt, host);
    if (!attempt_filter(&attempt))
        return false;
    decide_on_node(cycle, entry, &attempt);
    return true;
}

void decide(struct scheduler *scheduler, struct queued *entry)
{
    struct cycle cycle = {scheduler, config_profile(scheduler->config, entry->pod->shape->scheduler_name),
                          monotonic_us()};

    if (scheduler->consultation && extenders_advise_on(scheduler->extenders, entry->pod)) {
        queue_defer(&scheduler->queue, entry);
        return;
    }
    entry->attempts++;
    if (decide_on_nominated_node(&cycle, entry))
        return;

    AUTO(attempt) attempt = attempt_begin(scheduler->cluster, cycle.profile, entry->pod);
    bool fits = attempt_filter(&attempt);
    measure_phase(cycle.profile, "Filter", fits ? "Success" : "Unschedulable", cycle.started_us);
    if (!fits)
        decide_without_node(&cycle, entry, &attempt);
    else if (!consult_about_nodes(&cycle, entry, &attempt))
        decide_on_node(&cycle, entry, &attempt);
}
