#include "control/evacuation/next_wave.h"

#include "base/clock.h"
#include "base/work.h"
#include "control/evacuation/census.h"
#include "control/evacuation/departures.h"
#include "control/evacuation/pacing.h"
#include "control/surge.h"
#include "engine/holds.h"
#include "engine/owners.h"
#include "plan/hold_keeping.h"
#include "wording/blockers.h"

void wave_planner_free(struct wave_planner *planner)
{
    kept_map_free(&planner->seen);
    kept_map_free(&planner->disturbed);
    kept_map_free(&planner->doubted);
    kept_map_free(&planner->surged);
    value_release(planner->hold_keeper);
}

void wave_planner_observe(struct wave_planner *planner, const struct pod *before, const struct pod *after)
{
    if (!before->node_name && after->node_name && labels_get(after->meta->annotations, ANNOTATION_HOLD_KEPT))
        VALUE_ASSIGN(planner->hold_keeper, after->shape->scheduler_name);
}

void wave_planner_note_eviction(struct wave_planner *planner, const struct scope *scope,
                                const struct pod *pod)
{
    planner->has_acted = true;
    kept_map_add(&planner->disturbed, workload_key(scope->runtime->cluster, pod));
}

bool wave_planner_can_steer(const struct wave_planner *planner, const struct pod *pod)
{
    return pod->shape->scheduler_name == planner->hold_keeper;
}

void next_wave_free(struct next_wave *next)
{
    pointers_free(&next->evictions);
    pointers_free(&next->surges);
    pointers_free(&next->forfeited);
    pointers_free(&next->with_gang);
    map_free(&next->relieved);
    map_free(&next->holds);
    *next = (struct next_wave){0};
}

enum footing {
    FOOTING_OWN_HOLDS, /* replacements go where the last plan said, if they still fit */
    FOOTING_SCHEDULER, /* they go where a scheduler would put them by itself */
    FOOTING_NO_RIVALS, /* and nobody else has any room, or any node that it will give back */
};

struct trial {
    struct wave_planner *planner;
    struct scope *scope;
    struct next_wave *next;
    struct blocker worst;     /* it has no pod if nothing blocks */
    struct blocker condition; /* likewise: a budget that an operator has yet to lift */
    bool for_holds;           /* so every pod moves, whatever budgets and surges say for now */
    bool steerable;           /* every replacement's scheduler keeps holds */
};

/* A pod whose binding crossed with the cordon looks the same, but is evicted like any other. So a pod that
 * has no business on a cordoned node gets the benefit of the doubt, once for each workload. */
static bool has_come_back(struct wave_planner *planner, const struct cluster *cluster, const struct pod *pod)
{
    const struct awaited *workload = workload_key(cluster, pod);

    if (kept_map_has(&planner->seen, pod->meta->uid) || !kept_map_has(&planner->disturbed, workload))
        return false;
    return tolerates_cordon(pod->shape->tolerations) || !kept_map_add(&planner->doubted, workload);
}

static enum fate judge(void *context, const struct pod *pod, struct blocker *blocker)
{
    const struct trial *trial = context;
    const struct cluster *cluster = trial->scope->runtime->cluster;
    enum fate fate = scope_judge(trial->scope, pod, blocker);

    if (fate == FATE_LEAVING || kept_map_has(&trial->scope->departing, pod->meta->uid))
        return FATE_LEAVING;
    if (fate != FATE_MOVES)
        return fate;
    if (has_come_back(trial->planner, cluster, pod)) {
        trial->next->returned = pod;
        return FATE_SKIPPED;
    }
    kept_map_add(&trial->planner->seen, pod->meta->uid);

    const struct workload *workload = workload_of(cluster, pod);
    if (!pod->ready || !scope_has_surge(trial->scope, workload))
        return FATE_MOVES;
    if (map_get(&trial->next->relieved, workload, NULL))
        return trial->for_holds ? FATE_MOVES : FATE_SKIPPED; /* until this surge is over */
    map_put(&trial->next->relieved, workload, NULL, pod);
    return FATE_DELETED;
}

static bool can_steer(const struct trial *trial, const struct pod *pod)
{
    const struct evacuation_policy *policy = trial->scope->policy;

    return wave_planner_can_steer(trial->planner, pod) ||
           holds_steer(policy->holds_are_kept, policy->plan.config, pod);
}

static void take_in(struct trial *trial, const struct drain *plan)
{
    VEC_EACH (pod, plan->leaving)
        departures_add(trial->scope, *pod);
    VEC_EACH (move, plan->moves) {
        if (move->wave == 1 && !move->preemptor)
            pointers_add(move->surged ? &trial->next->surges : &trial->next->evictions, move->pod);
        if (move->wave == 1 && move->with_gang)
            pointers_add(&trial->next->with_gang, move->pod);
        if (move->why_lost)
            pointers_add(&trial->next->forfeited, move->pod);
        trial->steerable &= !move->replacement || can_steer(trial, move->replacement);
    }
    trial->condition = plan->conditions.count > 0 ? plan->conditions.items[0] : (struct blocker){0};
    /* Pods that are on their way to health may yet restore a budget. Nothing else gets better by waiting. */
    VEC_EACH (blocker, plan->blockers) {
        if (!trial->worst.pod || (trial->worst.may_clear && !blocker->may_clear))
            trial->worst = *blocker;
    }
}

static bool is_away_for_now(const struct scope *scope, const struct node *node)
{
    const struct roll_record *roll = node->marks.roll;

    return roll_has_begun(roll) && roll->state != ROLL_DEGRADED && roll->cordoned &&
           !list_has(scope->nodes, node->meta->name);
}

static void imagine_rivals_done(const struct scope *scope)
{
    struct cluster *cluster = scope->runtime->cluster;
    AUTO(pointers) away = {0};

    holds_drop_plans(cluster);
    MAP_EACH (entry, cluster->objects[KIND_NODE]) {
        if (is_away_for_now(scope, entry->value))
            pointers_add(&away, entry->value);
    }
    VEC_EACH (node, away)
        cluster_put(cluster, node_returned(*node));
}

static void try_plan(struct trial *trial, enum footing footing)
{
    const struct scope *scope = trial->scope;
    struct cluster *cluster = scope->runtime->cluster;
    struct drain_options options = scope->policy->plan;
    AUTO(work) work = work_begin("planning the next wave");
    AUTO(drain) plan = drain_begin(cluster, &options);
    AUTO(whatif) whatif = whatif_begin(cluster);

    next_wave_free(trial->next);
    trial->worst = (struct blocker){0};
    trial->steerable = true;
    options.disable_eviction |= trial->for_holds;
    if (trial->planner->has_acted) /* a budget that is short of pods is then waited for like any other */
        options.lifting = MIN(options.lifting, LIFT_DELIBERATE);
    options.judge = judge;
    options.context = trial;
    options.now_s = scope_now_s(scope);
    drain_anticipate(cluster, scope->nodes, options.now_s);
    if (scope->policy->prepare)
        scope->policy->prepare(scope->policy->plan.context, cluster);
    if (footing == FOOTING_NO_RIVALS)
        imagine_rivals_done(scope);
    holds_seal(cluster, scope->nodes, footing == FOOTING_OWN_HOLDS);
    drain_empty(&plan, scope->nodes);
    whatif_free(&whatif);
    take_in(trial, &plan);
    drain_list_holds(&plan, &trial->next->holds);
}

static bool is_stopped(const struct trial *trial)
{
    return trial->worst.pod && !trial->worst.may_clear;
}

static void plan_on_best_footing(struct trial *trial)
{
    if (trial->planner->hold_keeper || trial->scope->policy->holds_are_kept)
        try_plan(trial, FOOTING_OWN_HOLDS);
    if (!trial->steerable || is_stopped(trial))
        try_plan(trial, FOOTING_SCHEDULER);
}

bool next_wave_replan_holds(struct wave_planner *planner, struct scope *scope, struct map *holds)
{
    AUTO(next_wave) next = {0};
    struct trial trial = {.planner = planner, .scope = scope, .next = &next, .for_holds = true};

    plan_on_best_footing(&trial);
    if (trial.worst.pod)
        return false;
    map_free(holds);
    *holds = next.holds;
    next.holds = (struct map){0};
    return true;
}

static bool has_rival(const struct scope *scope)
{
    MAP_EACH (entry, scope->runtime->cluster->objects[KIND_NODE]) {
        if (is_away_for_now(scope, entry->value) ||
            (((const struct node *)entry->value)->holds && !list_has(scope->nodes, entry->second)))
            return true;
    }
    return false;
}

/* Two plans that were made at once can count on the same room. Both let go of it, and the first to plan again
 * has it. The other stops once that room is really taken. A roll, too, has its nodes only for a while. */
static bool only_rivals_are_in_the_way(const struct trial *stopped)
{
    AUTO(next_wave) next = {0};
    struct trial trial = {.planner = stopped->planner, .scope = stopped->scope, .next = &next};

    if (stopped->worst.reason != BLOCKER_NO_ROOM || !has_rival(stopped->scope))
        return false;
    try_plan(&trial, FOOTING_NO_RIVALS);
    return !is_stopped(&trial);
}

static enum progress check_surges(const struct next_wave *next, struct error *err)
{
    MAP_EACH (entry, next->relieved) {
        const struct workload *deployment = entry->first;

        if (deployment->replicas < surge_of(deployment).to)
            return progress_fail(err, "something has scaled Deployment %s back to %d, so it cannot surge",
                                 object_name(deployment), deployment->replicas);
    }
    return PROGRESS_DONE;
}

enum progress blocker_fail(const struct blocker *blocker, struct error *err)
{
    if (blocker->reason == BLOCKER_ARRIVED)
        return progress_fail(err, "pod %s has arrived on it", object_name(blocker->pod));
    return progress_fail(err, "pod %s %s (%s): %s; %s", object_name(blocker->pod),
                         blocker->reason == BLOCKER_NO_ROOM ? "has lost its room" : "cannot go",
                         blocker_names[blocker->reason], blocker->detail, blocker_remedy(blocker));
}

static enum progress await_operator(const struct trial *trial, struct error *err)
{
    struct scope *scope = trial->scope;
    const struct blocker *condition = &trial->condition;
    int64_t *due_ms = &trial->planner->operator_due_ms, timeout_ms = scope->policy->operator_timeout_ms;

    next_wave_free(trial->next);
    scope_blame(scope, DELAY_PERMISSION, condition->pod, condition->node);
    if (!*due_ms || (condition->may_clear &&
                     pacing_is_disturbed(scope->runtime->cluster, condition->pod, scope_now_s(scope))))
        *due_ms = scope_now_ms(scope) + timeout_ms;
    if (scope_now_ms(scope) < *due_ms)
        return progress_wait(err, "%s", condition->detail);
    return progress_fail(err, "waited %s (--operator-timeout) for %s", duration_text(timeout_ms).text,
                         condition->detail);
}

/* A pod whose extra replica has come goes before anything else is chosen, which would count it twice. */
static bool relieve_surged(const struct wave_planner *planner, const struct scope *scope,
                           struct next_wave *next)
{
    MAP_EACH (entry, planner->surged.map) {
        const struct pod *pod = mirror_reported(scope->runtime->mirror, entry->value);
        const struct workload *workload = pod ? workload_of(scope->runtime->cluster, pod) : NULL;

        if (!pod || !pod->ready || pod->meta->deletion_s || kept_map_has(&scope->departing, pod->meta->uid) ||
            !scope_has_surge(scope, workload) || map_get(&next->relieved, workload, NULL))
            continue;
        map_put(&next->relieved, workload, NULL, pod);
        pointers_add(&next->evictions, pod);
    }
    return next->relieved.count > 0;
}

static enum progress ask_policy(const struct wave_planner *planner, struct scope *scope,
                                struct next_wave *next, struct error *err)
{
    struct chosen_wave chosen = {0};

    next->keeps_holds = relieve_surged(planner, scope, next);
    if (next->keeps_holds)
        return check_surges(next, err);

    enum progress progress = scope->policy->choose(scope->policy->plan.context, &chosen, err);
    *next = (struct next_wave){.evictions = chosen.evictions, .surges = chosen.surges, .holds = chosen.holds};
    return progress;
}

enum progress next_wave_plan(struct wave_planner *planner, struct scope *scope, struct next_wave *next,
                             struct error *err)
{
    struct trial trial = {.planner = planner, .scope = scope, .next = next};
    const struct blocker *worst = &trial.worst;

    if (scope->policy->choose)
        return ask_policy(planner, scope, next, err);
    plan_on_best_footing(&trial);
    if (worst->pod)
        scope_blame(scope, DELAY_PERMISSION, worst->pod, worst->node);
    if (is_stopped(&trial) && only_rivals_are_in_the_way(&trial)) {
        next_wave_free(next);
        scope_blame(scope, DELAY_REPLACEMENT, NULL, worst->node);
        return progress_wait(err, "room for pod %s, which another drain, roll or scale-down has: %s",
                             object_name(worst->pod), worst->detail);
    }
    if (is_stopped(&trial))
        return blocker_fail(worst, err);
    if (trial.condition.pod)
        return await_operator(&trial, err);
    planner->operator_due_ms = 0;
    if (check_surges(next, err) == PROGRESS_FAILED)
        return PROGRESS_FAILED;
    if (worst->pod) /* the pods that have to wait will need room too */
        next_wave_replan_holds(planner, scope, &next->holds);
    return worst->pod
               ? progress_wait(err, "permission to evict pod %s: %s", object_name(worst->pod), worst->detail)
               : PROGRESS_DONE;
}

LIST(hold) rival_holds(const struct scope *scope, const struct map *holds)
{
    AUTO(map) destinations = {0};
    AUTO(pointers) sources = {0};
    struct pointers rivals = {0};

    MAP_EACH (entry, *holds) {
        EACH (hold, (LIST(hold))entry->value)
            map_put(&destinations, hold->node_name, NULL, hold);
    }
    MAP_EACH (entry, scope->runtime->cluster->objects[KIND_NODE]) {
        if (((const struct node *)entry->value)->holds && !list_has(scope->nodes, entry->second))
            pointers_add(&sources, entry->value);
    }
    VEC_SORT(sources, objects_compare);
    VEC_EACH (source, sources) {
        EACH (hold, ((const struct node *)*source)->holds->holds) {
            if (map_get(&destinations, hold->node_name, NULL))
                pointers_add(&rivals, hold);
        }
    }
    return pointers_to_list(&rivals);
}
