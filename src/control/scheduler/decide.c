#include "control/scheduler/decide.h"

#include "base/work.h"
#include "control/scheduler/blind_spots.h"
#include "control/scheduler/measures.h"
#include "engine/plugins/plugins.h"
#include "engine/pod_devices.h"

enum {
    CLAIM_PATIENCE_MS = 3000
}; /* for the claim controller, before a pod is told that it waits for a claim */

static struct cluster *cluster_of(const struct decider *decider)
{
    return decider->pending->runtime->cluster;
}

static bool victims_go_at_once(const struct candidate *candidate)
{
    EACH (victim, candidate->victims) {
        if (victim->shape->grace_s > 0 || victim->meta->deletion_s)
            return false;
    }
    return true;
}

static void preempt(void *context, const struct cycle *cycle, struct queued *entry,
                    LIST(candidate) candidates, struct setback setback)
{
    struct decider *decider = context;

    if (!candidates) {
        setback.message = atom_format("%s %s%spreemption: no candidate node for preemption", setback.message,
                                      atom_text(setback.on_devices), setback.on_devices ? ", " : "");
        cycle_park(cycle, entry, setback);
        return;
    }
    const struct candidate *chosen = preemption_choose(candidates);
    measure_victims(list_count(chosen->victims));
    pending_displace_nominees(decider->pending, entry->pod,
                              cluster_host(cluster_of(decider), chosen->node_name));
    pending_nominate(decider->pending, entry->pod, chosen->node_name);
    setback.awaited = victims_remove(&decider->victims, cycle, entry->pod, chosen);
    if (!setback.awaited) {
        queue_activate(&decider->pending->queue, entry);
        return;
    }
    cycle_park(cycle, entry, setback);
    if (victims_go_at_once(chosen)) /* the bind would only wait for the nomination, and then undo it */
        reports_postpone(decider->pending->reports, entry->pod);
}

static void decide_without_node(struct decider *decider, const struct cycle *cycle, struct queued *entry,
                                const struct attempt *attempt)
{
    AUTO(work) work = work_begin("looking for victims");
    AUTO(preemption) preemption = {.result = PREEMPTION_DISABLED};
    AUTO(buffer) message = {0};
    AUTO(buffer) obstacle = {0};
    bool doomed = pending_is_doomed(decider->pending, entry->pod);

    if (attempt->error) {
        cycle_fail(cycle, entry, attempt->error);
        return;
    }
    if (attempt->stale_claim && profile_runs(cycle->profile, POINT_POST_FILTER, PLUGIN_DYNAMIC_RESOURCES))
        claim_writes_give_back(&decider->bindings.claims, attempt->stale_claim, entry->pod, true);

    /* A doomed pod's bind would be refused, so no pod should die for it. */
    if (!doomed && can_choose_victims(cluster_of(decider))) {
        int64_t start_us = cycle_now_us(cycle), now_s = loop_unix_s(decider->pending->runtime->loop);
        preemption = preemption_plan(
            attempt, (struct preemption_options){.now_s = now_s, .gave_up_once = entry->gave_up_on_victim},
            &decider->random);
        measure_preemption(cycle->profile, &preemption, cycle_now_us(cycle) - start_us);
    }
    preemption_describe_failure(&preemption, attempt, &message);

    struct setback setback = {.message = atom_from(message.data),
                              .rejectors = attempt->rejectors,
                              .on_devices = dynamic_resources_last_word(attempt)};
    if (preemption.barred_by_budget)
        setback.rejectors |= PLUGIN_BIT(PLUGIN_DEFAULT_PREEMPTION);
    if (preemption.result == PREEMPTION_POSSIBLE) {
        entry->gave_up_on_victim |= preemption.awaited != NULL;
        if (!extender_round_on_victims(&decider->rounds, cycle, entry, preemption.candidates, setback))
            preempt(decider, cycle, entry, preemption.candidates, setback);
        return;
    }
    attempt_describe_obstacle(attempt, &obstacle);
    setback.obstacle = obstacle.data;
    setback.awaited = preemption.awaited;
    if (preemption.result == PREEMPTION_USELESS || doomed)
        pending_nominate(decider->pending, entry->pod, NULL);
    cycle_park(cycle, entry, setback);
}

static void decide_on_node(struct decider *decider, const struct cycle *cycle, struct queued *entry,
                           struct attempt *attempt)
{
    int64_t start_us = cycle_now_us(cycle);
    const struct host *host = attempt_choose(attempt, &decider->random);
    int64_t end_us = cycle_now_us(cycle);

    measure_phase(cycle->profile, "Score", "Success", end_us - start_us);
    measure_algorithm(end_us - cycle->started_us);
    bindings_start(&decider->bindings, cycle, entry, host);
}

/* The decision is made afresh, on the cluster as it has become. */
static void decide_with_advice(void *context, const struct cycle *cycle, struct queued *entry,
                               const struct advice *advice)
{
    struct decider *decider = context;
    AUTO(attempt) attempt = attempt_begin(cluster_of(decider), cycle->profile, entry->pod);

    attempt.now_s = loop_unix_s(decider->pending->runtime->loop);
    attempt_filter(&attempt);
    if (advice_apply(advice, &attempt))
        decide_on_node(decider, cycle, entry, &attempt);
    else if (advice->approved > 0) /* the nodes that they approved have filled up meanwhile */
        queue_activate(&decider->pending->queue, entry);
    else
        decide_without_node(decider, cycle, entry, &attempt);
}

/* Spares a preemptor whose room has come a search of the other nodes. */
static bool decide_on_nominated_node(struct decider *decider, const struct cycle *cycle, struct queued *entry)
{
    const struct host *host = cluster_host(cluster_of(decider), entry->pod->nominated_node);

    if (!host || host->node->cordoned || extenders_advise_on(decider->rounds.extenders, entry->pod))
        return false;
    AUTO(attempt) attempt = attempt_begin(cluster_of(decider), cycle->profile, entry->pod);
    attempt.now_s = loop_unix_s(decider->pending->runtime->loop);
    attempt_only(&attempt, host);
    if (!attempt_filter(&attempt))
        return false;
    decide_on_node(decider, cycle, entry, &attempt);
    return true;
}

/* Gives the pod back without a word, for what should soon be over. */
static bool waits_for_claims(struct decider *decider, struct queued *entry, int64_t now_ms)
{
    struct queue *queue = &decider->pending->queue;
    int64_t patience_end_ms = entry->added_ms + CLAIM_PATIENCE_MS;
    AUTO(pointers) claims = {0};

    if (now_ms < patience_end_ms && pod_find_claims(cluster_of(decider), entry->pod, &claims))
        queue_park(queue, entry, PLUGIN_BIT(PLUGIN_DYNAMIC_RESOURCES), patience_end_ms, now_ms);
    else if (claim_writes_are_fencing(&decider->bindings.claims) &&
             pod_uses_devices(cluster_of(decider), entry->pod))
        queue_back_off(queue, entry, now_ms);
    return entry->state != QUEUE_TAKEN;
}

void decide(struct decider *decider, struct queued *entry)
{
    struct pending *pending = decider->pending;
    struct cycle cycle = {pending, config_profile(pending->config, entry->pod->shape->scheduler_name),
                          loop_now_us(pending->runtime->loop)};

    if (decider->rounds.current && extenders_advise_on(decider->rounds.extenders, entry->pod)) {
        queue_defer(&pending->queue, entry);
        return;
    }
    if (waits_for_claims(decider, entry, cycle.started_us / 1000))
        return;
    entry->attempts++;
    if (gangs_decide(&decider->gangs, &cycle, entry))
        return;

    enum kind lacking = blind_spot(cluster_of(decider), cycle.profile, entry->pod);
    if (lacking != KIND_COUNT) {
        cycle_fail(&cycle, entry,
                   atom_format("where this pod fits depends on %s, which the scheduler cannot list",
                               kinds[lacking].plural));
        return;
    }
    if (decide_on_nominated_node(decider, &cycle, entry))
        return;

    AUTO(attempt) attempt = attempt_begin(cluster_of(decider), cycle.profile, entry->pod);
    attempt.now_s = loop_unix_s(pending->runtime->loop);
    bool fits = attempt_filter(&attempt);
    measure_phase(cycle.profile, "Filter", fits ? "Success" : "Unschedulable", cycle_elapsed_us(&cycle));
    if (!fits)
        decide_without_node(decider, &cycle, entry, &attempt);
    else if (!extender_round_on_nodes(&decider->rounds, &cycle, entry, &attempt))
        decide_on_node(decider, &cycle, entry, &attempt);
}

void decider_init(struct decider *decider, struct pending *pending, const struct extenders *extenders,
                  uint64_t seed, int64_t hold_room_after_ms)
{
    *decider = (struct decider){
        .pending = pending,
        .bindings = {.pending = pending, .extenders = extenders, .claims.runtime = pending->runtime},
        .victims = {.bindings = &decider->bindings},
        .rounds = {.extenders = extenders,
                   .advised_on_nodes = decide_with_advice,
                   .advised_on_victims = preempt,
                   .context = decider},
        .random = {seed}};
    gangs_init(&decider->gangs, &decider->victims, &decider->random, hold_room_after_ms);
}

void decider_free(struct decider *decider)
{
    decider_abandon(decider);
    gangs_free(&decider->gangs);
}

void decider_abandon(struct decider *decider)
{
    extender_round_abandon(&decider->rounds);
    bindings_abandon(&decider->bindings);
    victims_abandon(&decider->victims);
    gangs_abandon(&decider->gangs);
}
