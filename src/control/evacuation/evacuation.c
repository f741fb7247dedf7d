#include "control/evacuation/evacuation.h"

#include "base/clock.h"
#include "control/evacuation/departures.h"
#include "control/evacuation/wave.h"
#include "engine/owners.h"
#include "kube/resource.h"

enum { CACHE_LAG_PAUSE_MS = 1000, HOLDS_REVIEW_MS = 10 * 1000 };

enum phase_of_evacuation {
    MARKING,
    RESUMING_SURGES,
    MOVING,
    PARTING,
    CONFIRMING,
    ENDING_SURGES,
    UNMARKING,
    OVER,
    SETTLING,
};

struct evacuation {
    struct scope scope;
    struct shortfalls shortfalls;
    struct wave_planner planner;
    struct notices notices;
    struct eviction_wave wave;
    struct surger surger;
    struct errand errand;

    enum phase_of_evacuation phase;
    const void *const *agenda; /* the retained list of what the phase works through */
    size_t next;
    bool was_cordoned;         /* the node that is being marked */
    bool released, uncordoned; /* the node that is being unmarked */
    size_t uncordoned_count;
    bool stopped, interrupted;
    int64_t holds_due_ms;
    atom unseen; /* retained: the wait for a pod that the server has listed, until `unseen_until_ms` */
    int64_t unseen_until_ms;
};

static enum progress enter(struct evacuation *evacuation, enum phase_of_evacuation phase, const void *agenda)
{
    errand_free(&evacuation->errand);
    VALUE_ASSIGN(evacuation->agenda, agenda);
    evacuation->phase = phase;
    evacuation->next = 0;
    return PROGRESS_MADE;
}

/* The next item of the agenda, or NULL. */
static const void *item_in_hand(const struct evacuation *evacuation)
{
    return evacuation->next < list_count(evacuation->agenda) ? evacuation->agenda[evacuation->next] : NULL;
}

static enum progress tick_off(struct evacuation *evacuation, enum progress progress)
{
    evacuation->next += progress == PROGRESS_DONE;
    return progress == PROGRESS_DONE ? PROGRESS_MADE : progress;
}

struct evacuation *evacuation_new(struct runtime *runtime, const struct evacuation_policy *policy,
                                  atom_list nodes, struct observer observer)
{
    struct evacuation *evacuation = NEW(evacuation);
    struct scope *scope = &evacuation->scope;
    const struct errand errand = {.runtime = runtime};

    *scope = (struct scope){.runtime = runtime,
                            .policy = policy,
                            .observer = observer,
                            .id = value_retain(atom_format(
                                "%012llx", (long long)loop_jitter(runtime->loop, 0, (INT64_C(1) << 48) - 1))),
                            .nodes = value_retain(nodes)};
    evacuation->errand = errand;
    evacuation->surger = (struct surger){.errand = errand, .observer = observer};
    evacuation->notices = (struct notices){.scope = scope, .shortfalls = &evacuation->shortfalls};
    evacuation->wave = (struct eviction_wave){.scope = scope,
                                              .shortfalls = &evacuation->shortfalls,
                                              .planner = &evacuation->planner,
                                              .notices = &evacuation->notices,
                                              .surger = &evacuation->surger,
                                              .errand = errand};
    scope_advance(scope);
    enter(evacuation, MARKING, holder_is_maintainer(policy->holder) ? nodes : NULL);
    return evacuation;
}

void evacuation_free(struct evacuation *evacuation)
{
    if (!evacuation)
        return;
    enter(evacuation, OVER, NULL);
    wave_free(&evacuation->wave);
    surger_free(&evacuation->surger);
    notices_free(&evacuation->notices);
    wave_planner_free(&evacuation->planner);
    shortfalls_free(&evacuation->shortfalls);
    scope_free(&evacuation->scope);
    value_release(evacuation->unseen);
    free(evacuation);
}

void evacuation_observe(struct evacuation *evacuation, const void *before, const void *after)
{
    const struct pod *was = before, *is = after;

    if (!was || !is || was->meta->kind != KIND_POD)
        return;
    wave_planner_observe(&evacuation->planner, was, is);
    if (evacuation->phase == MOVING && is->preempted && !was->preempted && !was->meta->deletion_s)
        shortfalls_note_victim(&evacuation->shortfalls, &evacuation->scope, is);
}

static enum progress mark_begun(void *context, struct marking *marking, struct error *err)
{
    struct evacuation *evacuation = context;
    const struct drain_record *earlier = marking->cordoned ? marking->marks.drain : NULL;
    const struct scope *scope = &evacuation->scope;
    enum progress progress = marking_may_take(marking, err);
    atom cordoned_by = earlier ? earlier->cordoned_by : NULL;

    if (progress != PROGRESS_DONE)
        return progress;
    evacuation->was_cordoned = marking->cordoned;
    if (scope->policy->holder == HOLDER_DRAIN)
        cordoned_by =
            scope->policy->on_trial && (!marking->cordoned || cordoned_by == scope->id) ? scope->id : NULL;
    if (evacuation->scope.policy->holder == HOLDER_DRAIN)
        marking_take_for_drain(marking);
    else if (notices_check_node(&evacuation->scope, marking->node, err) == PROGRESS_FAILED)
        return PROGRESS_FAILED;
    EACH (awaited, earlier ? earlier->awaits : NULL)
        shortfalls_restore(&evacuation->shortfalls, awaited, marking->node->meta->name);
    marking->marks.drain = drain_record_intern(
        &(struct drain_record){.awaits = earlier ? earlier->awaits : NULL, .cordoned_by = cordoned_by});
    marking->taints[MARK_DRAINING] = true;
    return PROGRESS_DONE;
}

static void warn_of_what_is_left(struct scope *scope, const struct host *host)
{
    const struct selector *chosen = scope->policy->plan.pod_selector;
    AUTO(buffer) daemons = {0};
    AUTO(buffer) unmanaged = {0};

    VEC_EACH (item, host->pods) {
        const struct pod *pod = *item;
        enum fate fate = scope_judge(scope, pod, &(struct blocker){0});
        struct buffer *list = fate == FATE_DELETED ? &unmanaged : &daemons;

        if ((fate == FATE_DELETED || (fate == FATE_SKIPPED && pod_is_daemon(pod))) &&
            (!chosen || selector_matches(chosen, pod->meta->labels))) {
            buffer_separate(list, ", ");
            buffer_add(list, object_name(pod));
        }
    }
    if (daemons.length && scope->policy->holder == HOLDER_ROLL) /* the same words for every wave */
        scope_warn(scope,
                   ATOM("ignoring DaemonSet-managed Pods, which stay on each node through its update"));
    else if (daemons.length)
        scope_warn(scope, atom_format("ignoring DaemonSet-managed Pods: %s", daemons.data));
    if (unmanaged.length)
        scope_warn(scope, atom_format("deleting Pods that declare no controller: %s", unmanaged.data));
}

static LIST(workload) find_surges(const struct scope *scope)
{
    struct pointers found = {0};

    MAP_EACH (entry, scope->runtime->cluster->objects[KIND_DEPLOYMENT]) {
        if (scope_has_surge(scope, entry->value))
            pointers_add(&found, entry->value);
    }
    return pointers_to_list(&found);
}

static enum progress mark(struct evacuation *evacuation, struct error *err)
{
    struct scope *scope = &evacuation->scope;
    atom name = item_in_hand(evacuation);

    if (!name)
        return enter(evacuation, RESUMING_SURGES, find_surges(scope));
    enum progress progress = node_mark(&evacuation->errand, name, mark_begun, evacuation, err);
    const struct host *host = cluster_host(scope->runtime->cluster, name);
    if (progress == PROGRESS_FAILED)
        error_wrap(err, "cannot cordon node %s", name);
    if (progress == PROGRESS_DONE && host && scope->policy->holder == HOLDER_DRAIN)
        observer_tell(&scope->observer,
                      (struct news){NEWS_CORDONED, name, .unchanged = evacuation->was_cordoned});
    if (progress == PROGRESS_DONE && host)
        warn_of_what_is_left(scope, host);
    return tick_off(evacuation, progress);
}

/* Makes one change to each Deployment of the agenda. DONE when there are no more. */
static enum progress change_surges(struct evacuation *evacuation, enum surge_change change, struct error *err)
{
    const struct workload *deployment = item_in_hand(evacuation);

    if (!deployment)
        return PROGRESS_DONE;
    if (!evacuation->surger.change)
        surger_start(&evacuation->surger, change, deployment, surge_of(deployment).node_uid);
    return tick_off(evacuation, surger_step(&evacuation->surger, err));
}

/* Whoever uncordons a node in the middle of its drain wants it back. One that is deleted needs no more. */
static enum progress check_nodes(struct scope *scope, bool must_be_ours, struct error *err)
{
    AUTO(pointers) present = {0};

    EACH (name, scope->nodes) {
        const struct node *node = cluster_get(scope->runtime->cluster, KIND_NODE, NULL, name);

        if (node && must_be_ours && notices_check_node(scope, node, err) == PROGRESS_FAILED) {
            scope_blame(scope, DELAY_SERVER, NULL, name);
            return PROGRESS_FAILED;
        }
        if (node)
            pointers_add(&present, name);
        else if (must_be_ours)
            scope_warn(scope, atom_format("node %s has been deleted", name));
    }
    VALUE_ASSIGN(scope->nodes, list_from(present.items, present.count));
    return PROGRESS_DONE;
}

static LIST(pod) find_last_to_leave(const struct scope *scope)
{
    const struct evacuation_policy *policy = scope->policy;
    struct pointers found = {0};

    EACH (name, policy->leaves_last ? scope->nodes : NULL) {
        VEC_EACH (pod, cluster_host(scope->runtime->cluster, name)->pods) {
            if (policy->leaves_last(policy->plan.context, *pod))
                pointers_add(&found, *pod);
        }
    }
    return pointers_to_list(&found);
}

static enum progress finish_moving(struct evacuation *evacuation, const struct pod *returned,
                                   struct error *err)
{
    struct scope *scope = &evacuation->scope;

    if (departures_await(scope, err) == PROGRESS_WAITING)
        return PROGRESS_WAITING;
    if (returned) {
        scope_blame(scope, DELAY_REPLACEMENT, NULL, returned->node_name);
        return progress_fail(
            err,
            "pod %s of %s has come back to %s (ReturnsToNode), and evicting it would only bring "
            "another; narrow its tolerations, or make other nodes suit it better",
            object_name(returned), workload_title(scope->runtime->cluster, returned), returned->node_name);
    }
    if (scope_now_ms(scope) < evacuation->unseen_until_ms)
        return progress_wait(err, "%s", evacuation->unseen);
    return enter(evacuation, PARTING, find_last_to_leave(scope));
}

static enum progress begin_wave(struct evacuation *evacuation, bool may_evict, struct error *err)
{
    AUTO(next_wave) next = {0};
    enum progress planned = next_wave_plan(&evacuation->planner, &evacuation->scope, &next, err);

    if (planned == PROGRESS_FAILED)
        return planned;
    if (!next.keeps_holds)
        notices_set_holds(&evacuation->notices, &next.holds);
    evacuation->holds_due_ms = 0;

    const struct workload *spare = planned == PROGRESS_DONE || next.relieved.count > 0
                                       ? scope_spare_surge(&evacuation->scope, &next.relieved)
                                       : NULL;
    if (spare) {
        surger_start(&evacuation->surger, SURGE_END, spare, NULL);
        return PROGRESS_MADE;
    }
    enum progress begun = wave_begin(&evacuation->wave, &next, may_evict, err);
    if (begun != PROGRESS_DONE)
        return begun;
    return planned == PROGRESS_WAITING ? planned : finish_moving(evacuation, next.returned, err);
}

/* While replacements start. One that went elsewhere has left its hold unused, and may have taken another's
 * room. Returns whether it has planned. */
static bool review_holds(struct evacuation *evacuation)
{
    int64_t now_ms = scope_now_ms(&evacuation->scope);
    AUTO(map) holds = {0};

    if (evacuation->shortfalls.keeps_a_pod_out) /* a pod that has been evicted comes before the later waves */
        notices_set_holds(&evacuation->notices, &holds);
    if (!evacuation->shortfalls.all_placed || now_ms < evacuation->holds_due_ms ||
        evacuation->scope.policy->choose)
        return false;
    evacuation->holds_due_ms = now_ms + HOLDS_REVIEW_MS;
    if (next_wave_replan_holds(&evacuation->planner, &evacuation->scope, &holds))
        notices_set_holds(&evacuation->notices, &holds);
    return true;
}

/* A request of its own is no reason to stop waiting, or to say something else. */
static enum progress with_notices(enum progress progress, enum progress noticed)
{
    return progress == PROGRESS_WAITING && noticed == PROGRESS_MADE ? noticed : progress;
}

static enum progress move(struct evacuation *evacuation, bool may_evict, struct error *err)
{
    struct scope *scope = &evacuation->scope;

    departures_report(scope);
    if (check_nodes(scope, true, err) == PROGRESS_FAILED)
        return PROGRESS_FAILED;
    enum progress noticed = notices_step(&evacuation->notices, err), progress;
    if (noticed == PROGRESS_FAILED)
        return noticed;
    if (wave_is_under_way(&evacuation->wave))
        return wave_step(&evacuation->wave, noticed, may_evict, err);
    if (evacuation->surger.change) {
        progress = surger_step(&evacuation->surger, err);
        return progress == PROGRESS_DONE ? PROGRESS_MADE : progress;
    }
    progress = shortfalls_review(&evacuation->shortfalls, scope, err);
    if (progress == PROGRESS_WAITING && review_holds(evacuation))
        return PROGRESS_MADE;
    return with_notices(progress == PROGRESS_DONE ? begin_wave(evacuation, may_evict, err) : progress,
                        noticed);
}

static enum progress part(struct evacuation *evacuation)
{
    const struct scope *scope = &evacuation->scope;
    const struct pod *pod = item_in_hand(evacuation);

    if (!pod)
        return enter(evacuation, CONFIRMING, scope->policy->choose ? NULL : scope->nodes);
    enum eviction_result result =
        evict(&evacuation->errand, pod, scope_eviction_options(scope), &(struct error){0});
    if (result == EVICTION_ACCEPTED)
        observer_tell(&scope->observer, (struct news){NEWS_EVICTION_ACCEPTED, .object = pod});
    return tick_off(evacuation, result == EVICTION_ASKED ? PROGRESS_BUSY : PROGRESS_DONE);
}

static enum progress begin_ending(struct evacuation *evacuation)
{
    LIST(workload) surges = find_surges(&evacuation->scope);

    if (evacuation->surger.deployment && !list_has(surges, evacuation->surger.deployment))
        surges = list_with(surges, evacuation->surger.deployment); /* the mirror may not show its surge yet */
    wave_end(&evacuation->wave);
    surger_free(&evacuation->surger);
    notices_free(&evacuation->notices);
    return enter(evacuation, ENDING_SURGES, surges);
}

/* A watch can lag by more than a drain takes, so the last word is the server's. */
static enum progress confirm(struct evacuation *evacuation, struct error *err)
{
    struct scope *scope = &evacuation->scope;
    atom name = item_in_hand(evacuation);
    struct doc *list = NULL;

    if (!name)
        return begin_ending(evacuation);
    atom path = path_with_query(api_path(api_resource_of(KIND_POD), NULL, NULL, NULL), "fieldSelector",
                                atom_format("spec.nodeName=%s", name));
    enum progress progress = errand_get(&evacuation->errand, path, &list, err);
    scope_blame(scope, DELAY_SERVER, NULL, name);
    DOC_EACH (item, doc_get(list, "items")) {
        const struct pod *pod = listed_pod(item);
        struct blocker blocker = {.pod = pod, .node = name};

        if (!pod)
            return progress_fail(err, "node %s has a pod that cannot be understood", name);
        enum fate fate = pod_is_finished(pod) ? FATE_SKIPPED : scope_judge(scope, pod, &blocker);
        if (fate == FATE_BLOCKS)
            return blocker_fail(&blocker, err);
        if (fate == FATE_SKIPPED || !departure_is_awaited(scope, pod))
            continue;
        VALUE_ASSIGN(evacuation->unseen, atom_format("the API server to report pod %s, which it lists on %s",
                                                     object_name(pod), name));
        evacuation->unseen_until_ms = scope_now_ms(scope) + CACHE_LAG_PAUSE_MS;
        return enter(evacuation, MOVING, NULL);
    }
    return tick_off(evacuation, progress);
}

static enum progress mark_ended(void *context, struct marking *marking, struct error *err)
{
    struct evacuation *evacuation = context;

    if (!evacuation->stopped && !evacuation->scope.policy->choose &&
        notices_check_node(&evacuation->scope, marking->node, err) == PROGRESS_FAILED)
        return PROGRESS_FAILED;
    notices_take_down(&evacuation->notices, marking);
    if (!holder_is_maintainer(evacuation->scope.policy->holder))
        return PROGRESS_DONE;
    if (evacuation->stopped && !evacuation->planner.has_acted)
        evacuation->released |= marking_release_from_drain(marking, evacuation->scope.id);
    evacuation->uncordoned = evacuation->released && !marking->cordoned;
    marking->taints[MARK_DRAINING] &= evacuation->interrupted || evacuation->released;
    if (!evacuation->stopped)
        marking->marks.drain = drain_record_intern(&(struct drain_record){
            .finished = true,
            .awaits = notices_stranded_on(&evacuation->notices, marking->node->meta->name)});
    return PROGRESS_DONE;
}

static enum progress unmark_node(struct evacuation *evacuation, atom name, struct error *err)
{
    enum progress progress = node_mark(&evacuation->errand, name, mark_ended, evacuation, err);

    if (progress == PROGRESS_DONE) {
        if (evacuation->uncordoned)
            observer_tell(&evacuation->scope.observer, (struct news){NEWS_UNCORDONED, .name = name});
        evacuation->uncordoned_count += evacuation->uncordoned;
        evacuation->released = evacuation->uncordoned = false;
    }
    return tick_off(evacuation, progress);
}

static enum progress unmark(struct evacuation *evacuation, struct error *err)
{
    struct scope *scope = &evacuation->scope;
    atom name = item_in_hand(evacuation);

    if (name)
        return unmark_node(evacuation, name, err);
    EACH (drained, evacuation->stopped || scope->policy->choose ? NULL : scope->nodes)
        observer_tell(&scope->observer, (struct news){NEWS_DRAINED, .name = drained});
    evacuation->notices.drained = true;
    return enter(evacuation, OVER, NULL);
}

static enum progress settle(struct evacuation *evacuation, struct error *err)
{
    check_nodes(&evacuation->scope, false, err);
    enum progress progress = shortfalls_review(&evacuation->shortfalls, &evacuation->scope, err);
    struct error why;

    if (progress == PROGRESS_DONE) {
        shortfalls_free(&evacuation->shortfalls);
        return notices_step(&evacuation->notices, err);
    }
    return with_notices(progress, notices_step(&evacuation->notices, &why));
}

enum progress evacuation_step(struct evacuation *evacuation, bool may_evict, struct error *err)
{
    enum progress progress;

    if (!evacuation->stopped)
        scope_blame(&evacuation->scope, DELAY_SERVER, NULL, NULL);
    switch (evacuation->phase) {
    case MARKING:
        return mark(evacuation, err);
    case RESUMING_SURGES: /* an earlier run may have left one half begun */
        progress = change_surges(evacuation, SURGE_BEGIN, err);
        return progress == PROGRESS_DONE ? enter(evacuation, MOVING, NULL) : progress;
    case MOVING:
        return move(evacuation, may_evict, err);
    case PARTING:
        return part(evacuation);
    case CONFIRMING:
        return confirm(evacuation, err);
    case ENDING_SURGES:
        progress = change_surges(evacuation, SURGE_END, err);
        return progress == PROGRESS_DONE ? enter(evacuation, UNMARKING, evacuation->scope.nodes) : progress;
    case UNMARKING:
        return unmark(evacuation, err);
    case SETTLING:
        return settle(evacuation, err);
    case OVER:
        break;
    }
    return PROGRESS_DONE;
}

struct delay evacuation_delay(const struct evacuation *evacuation)
{
    return evacuation->scope.delay;
}

int64_t evacuation_stop(struct evacuation *evacuation, bool interrupted)
{
    if (evacuation->phase == MARKING) /* the later nodes have no marks of its own, and may have another's */
        VALUE_ASSIGN(
            evacuation->scope.nodes,
            list_from(evacuation->agenda, MIN(evacuation->next + 1, list_count(evacuation->agenda))));
    evacuation->stopped = true;
    evacuation->interrupted = interrupted;
    begin_ending(evacuation);
    return 5 * SECOND_MS + (int64_t)list_count(evacuation->scope.nodes) * SECOND_MS / 10;
}

bool evacuation_is_undone(const struct evacuation *evacuation)
{
    return evacuation->uncordoned_count > 0 &&
           evacuation->uncordoned_count == list_count(evacuation->scope.nodes);
}

void evacuation_stand_by(struct evacuation *evacuation)
{
    struct error ignored; /* the turns lapse, and others fall back on what they can see of the pods */

    check_nodes(&evacuation->scope, false, &ignored);
    if (notices_step(&evacuation->notices, &ignored) == PROGRESS_MADE)
        runtime_wake(evacuation->scope.runtime);
}

void evacuation_settle(struct evacuation *evacuation)
{
    shortfalls_insist(&evacuation->shortfalls);
    enter(evacuation, SETTLING, NULL);
}

static bool is_anothers_doing(const struct runtime *runtime, const struct blocker *blocker)
{
    const struct host *host = cluster_host(runtime->cluster, blocker->node);

    if (blocker->pod)
        return blocker->may_clear &&
               pacing_is_disturbed(runtime->cluster, blocker->pod, loop_unix_s(runtime->loop));
    return host && host->node->marks.scale_down; /* the node is about to be given back, or to go */
}

size_t evacuation_keep_blockers(const struct runtime *runtime, struct blocker *blockers, size_t count)
{
    size_t kept = 0;

    for (size_t i = 0; i < count; i++) {
        if (!is_anothers_doing(runtime, &blockers[i]))
            blockers[kept++] = blockers[i];
    }
    return kept;
}
