#include "plan/drain/waves.h"

#include "engine/owners.h"
#include "engine/pod_devices.h"
#include "plan/drain/budgets.h"
#include "plan/drain/devices.h"
#include "plan/drain/disks.h"
#include "plan/drain/gangs.h"
#include "plan/drain/record.h"
#include "plan/drain/wave_queue.h"
#include "plan/forfeit.h"
#include "plan/relocate.h"

/* What one wave may take. */
struct wave_rules {
    bool critical_too;
    bool stranding; /* it takes the pods that have no room, and leaves them pending */
};

/* What the wave has taken so far. */
struct wave {
    struct pointers members;
    struct map spent;        /* by budget */
    struct map states;       /* by budget */
    struct map ready;        /* by workload */
    struct map ordered;      /* the StatefulSets that make one pod at a time */
    struct multimap sharers; /* members: by gang, and by namespace and mount or ResourceClaim's name */
    struct arena arena;
};

static void wave_free(struct wave *wave)
{
    pointers_free(&wave->members);
    map_free(&wave->spent);
    map_free(&wave->states);
    map_free(&wave->ready);
    map_free(&wave->ordered);
    multimap_free(&wave->sharers);
    arena_free(&wave->arena);
}

/* Adds what it may have in common with other pods of its namespace. */
static void list_shared(const struct evictee *evictee, struct pointers *shared)
{
    EACH (mount, evictee->pod->shape->mounts)
        pointers_add(shared, mount);
    EACH (entry, evictee->pod->shape->device_claims) {
        if (entry->claim_name)
            pointers_add(shared, entry->claim_name);
    }
}

static void enrol(struct wave *wave, const struct evictee *evictee)
{
    const struct gang_key *gang = pod_gang(evictee->pod);
    AUTO(pointers) shared = {0};

    pointers_add(&wave->members, evictee);
    if (gang)
        multimap_put(&wave->sharers, gang, NULL, evictee);
    if (evictee->shares_disk || evictee->names_claim)
        list_shared(evictee, &shared);
    VEC_EACH (thing, shared)
        multimap_put(&wave->sharers, evictee->pod->meta->namespace, *thing, evictee);
}

static struct budget_state state_in_wave(struct drain *drain, struct wave *wave, const struct budget *budget)
{
    void **slot = map_slot(&wave->states, budget, NULL);

    if (!*slot) {
        struct budget_state *state = arena_alloc(&wave->arena, sizeof *state);
        *state = drain_measure(drain, budget);
        *slot = state;
    }
    return *(struct budget_state *)*slot;
}

/* What one pod's turn shows of the others in its lane. */
enum prospects { MAY_GO_NOW, NOT_IN_THIS_WAVE, NOT_UNTIL_BUDGET_GAINS };

/* Takes the pod into the wave, if its budget allows and its workload keeps a Ready replica where it can. */
static enum prospects admit(struct drain *drain, struct wave *wave, struct evictee *evictee,
                            struct wave_rules rules)
{
    const struct pod *pod = evictee->pod;
    const struct budget *budget = evictee->budget;
    bool serves = pod->ready && evictee->workload && controller_kind(pod->meta) != KIND_JOB;
    intptr_t siblings_taken = serves ? map_count_of(&wave->ready, evictee->workload, NULL) : 0;
    bool may_surge = !rules.stranding && siblings_taken == 0 && evictee_can_surge(drain, evictee);
    int64_t ordinal;
    const struct workload *ordered = evictee->replaced ? ordered_set_of(drain->cluster, pod, &ordinal) : NULL;

    if ((!rules.critical_too && pod_is_critical(pod)) || (ordered && map_get(&wave->ordered, ordered, NULL)))
        return NOT_IN_THIS_WAVE;
    if (siblings_taken > 0 && workload_ready_pods(drain->cluster, pod) - siblings_taken <= 1)
        return MAY_GO_NOW;
    evictee->surged = may_surge && workload_ready_pods(drain->cluster, pod) == 1;
    if (budget) {
        struct budget_state state = state_in_wave(drain, wave, budget);
        intptr_t spent = map_count_of(&wave->spent, budget, NULL);
        if (!budget_lets_go_free(budget, state, pod)) {
            if (spent >= state.allowed && !(may_surge && spent < budget_with_surge(budget, state).allowed))
                return spent == 0 && siblings_taken == 0 ? NOT_UNTIL_BUDGET_GAINS : NOT_IN_THIS_WAVE;
            evictee->surged |= spent >= state.allowed;
            map_add(&wave->spent, budget, NULL, 1);
        }
    }
    if (serves)
        map_add(&wave->ready, evictee->workload, NULL, 1);
    if (ordered)
        map_put(&wave->ordered, ordered, NULL, ordered);
    enrol(wave, evictee);
    return MAY_GO_NOW;
}

/* Extra replicas come first, while every pod of the wave is still in its place. Returns whether all fit. */
static bool surge(struct drain *drain, const struct wave *wave)
{
    bool all_fit = true;

    VEC_EACH (member, wave->members) {
        struct evictee *evictee = (struct evictee *)*member;
        if (!evictee->surged)
            continue;
        AUTO(whatif) whatif = whatif_begin(drain->cluster);
        drain_replace(drain, evictee);
        evictee->gone = drain_place(drain, evictee);
        if (evictee->gone)
            whatif_keep(&whatif);
        evictee->cannot_surge = !evictee->gone;
        evictee->obstacle = (struct blocker){0};
        all_fit &= evictee->gone;
    }
    return all_fit;
}

static void leave_pending(struct drain *drain, struct evictee *evictee)
{
    drain_record(drain, (struct move){.pod = evictee->pod,
                                      .replacement = evictee->replacement,
                                      .why_pending = evictee->obstacle.detail,
                                      .why_lost = evictee->why_lost,
                                      .pinned = evictee->pinned,
                                      .wave = drain->wave_count + 1});
    if (evictee->replaced && pod_gang(evictee->replacement)) /* the gang's later replacements wait with it */
        relocate_await(drain->cluster, evictee->replacement);
    evictee->gone = true;
}

static void place_or_strand(struct drain *drain, struct evictee *evictee, struct wave_rules rules)
{
    if (evictee->replaced) {
        drain_replace(drain, evictee);
        evictee->gone = drain_place(drain, evictee);
        if (evictee->gone)
            return;
        if (evictee->obstacle.reason == BLOCKER_NO_REPLACEMENT)
            drain_give_up(drain, evictee, evictee->obstacle.detail);
    }
    if (evictee->returns) {
        evictee->replacement = pod_on_node(evictee->pod, NULL);
        evictee->obstacle.detail = ATOM("its operator makes it again once its node is uncordoned");
        evictee->pinned = true;
    } else if (!evictee->replaced) {
        evictee->replacement = NULL;
        evictee->obstacle = (struct blocker){0};
    }
    if (!evictee->replaced || (rules.stranding && evictee_could_wait(evictee)))
        leave_pending(drain, evictee);
}

/* Of one that has left the cluster. If it has to come back, it still has its devices. */
static void send_off(struct drain *drain, struct evictee *evictee, struct wave_rules rules)
{
    AUTO(whatif) whatif = whatif_begin(drain->cluster);

    place_or_strand(drain, evictee, rules);
    if (!evictee->replaced)
        pod_release_claims(drain->cluster, evictee->pod);
    if (evictee->gone)
        whatif_keep(&whatif);
}

static bool go_together(const struct cluster *cluster, const struct pod *pod, const struct evictee *other)
{
    return (other->shares_disk && have_disk_in_common(cluster, pod, other->pod, other->exempt_disks)) ||
           (other->names_claim && have_device_claim_in_common(pod, other->pod));
}

/* A pod of a gang does only once the gang has had its turn, and has not been placed whole. */
static bool may_go_alone(const struct evictee *evictee, const struct map *dealt_with)
{
    const struct gang_key *gang = pod_gang(evictee->pod);

    return !map_get(dealt_with, evictee, NULL) && (!gang || map_get(dealt_with, gang, NULL));
}

static int compare_turns(const void *a, const void *b)
{
    return COMPARE(*(const struct evictee *const *)a, *(const struct evictee *const *)b);
}

/* Adds the members that the first of `company` shares disks or devices with, and theirs in turn. All of them
 * are then `dealt_with`. */
static void find_company(const struct drain *drain, const struct wave *wave, struct map *dealt_with,
                         struct pointers *company)
{
    map_put(dealt_with, company->items[0], NULL, company->items[0]);
    for (size_t i = 0; i < company->count; i++) {
        const struct evictee *evictee = company->items[i];
        AUTO(pointers) shared = {0};
        size_t known = company->count;

        list_shared(evictee, &shared);
        VEC_EACH (thing, shared) {
            MAP_EACH (entry, *multimap_get(&wave->sharers, evictee->pod->meta->namespace, *thing)) {
                const struct evictee *other = entry->value;
                if (other->gone || !may_go_alone(other, dealt_with) ||
                    !go_together(drain->cluster, evictee->pod, other))
                    continue;
                pointers_add(company, other);
                map_put(dealt_with, other, NULL, other);
            }
        }
        qsort(company->items + known, company->count - known, sizeof *company->items, compare_turns);
    }
}

/* If they cannot all go to one node, each is tried while the others still have the disk, to learn its
 * obstacle. */
static void send_off_together(struct drain *drain, const struct pointers *company, struct wave_rules rules)
{
    bool placed = drain_place_together(drain, company);

    VEC_EACH (member, *company) {
        struct evictee *evictee = (struct evictee *)*member;
        evictee->gone = placed;
        if (!placed)
            cluster_put(drain->cluster, evictee->pod);
    }
    for (size_t i = 0; !placed && i < company->count; i++) {
        struct evictee *evictee = (struct evictee *)company->items[i];
        cluster_remove(drain->cluster, evictee->pod);
        send_off(drain, evictee, rules);
        if (!evictee->gone)
            cluster_put(drain->cluster, evictee->pod);
    }
}

/* Adds the wave's pods of this gang to `dealt_with`, unless they are to go one at a time. */
static void send_off_gang(struct drain *drain, const struct wave *wave, const struct gang_key *gang,
                          struct wave_rules rules, struct map *dealt_with)
{
    AUTO(pointers) members = {0};

    MAP_EACH (entry, *multimap_get(&wave->sharers, gang, NULL)) {
        const struct evictee *evictee = entry->value;
        if (evictee->replaced && !evictee->gone)
            pointers_add(&members, evictee);
    }
    if (!drain_place_gang(drain, &members, rules.stranding))
        return;

    bool all_may_go = rules.stranding;
    VEC_EACH (member, members) {
        const struct evictee *evictee = *member;
        all_may_go &= evictee->gone || !evictee->replaced || evictee_could_wait(evictee);
    }
    VEC_EACH (member, members) {
        struct evictee *evictee = (struct evictee *)*member;
        if (!evictee->replaced)
            send_off(drain, evictee, rules);
        else if (!evictee->gone && all_may_go)
            leave_pending(drain, evictee);
        map_put(dealt_with, evictee, NULL, evictee);
    }
}

/* Returns whether any pod left. One that finds no room is put back. */
static bool run_wave(struct drain *drain, const struct wave *wave, struct wave_rules rules)
{
    size_t first_move = drain->moves.count;
    bool all_surged = surge(drain, wave), any_left = false;
    AUTO(map) dealt_with = {0}; /* evictees and gangs */

    VEC_EACH (member, wave->members) {
        const struct evictee *evictee = *member;
        if (!evictee->gone && all_surged)
            cluster_remove(drain->cluster, evictee->pod);
    }
    VEC_EACH (member, wave->members) {
        struct evictee *evictee = (struct evictee *)*member;
        const struct gang_key *gang = evictee->replaced && !evictee->gone ? pod_gang(evictee->pod) : NULL;
        if (all_surged && gang && map_add(&dealt_with, gang, NULL, 1) == 1)
            send_off_gang(drain, wave, gang, rules, &dealt_with);
        if (evictee->gone || !all_surged || map_get(&dealt_with, evictee, NULL))
            continue;
        if (!evictee->shares_disk && !evictee->names_claim) {
            send_off(drain, evictee, rules);
            continue;
        }
        AUTO(pointers) company = {0};
        pointers_add(&company, evictee);
        find_company(drain, wave, &dealt_with, &company);
        send_off_together(drain, &company, rules);
    }
    VEC_EACH (member, wave->members) {
        const struct evictee *evictee = *member;
        if (evictee->gone)
            devices_give_back(drain->cluster, evictee->pod);
        else
            cluster_put(drain->cluster, evictee->pod);
        any_left |= evictee->gone;
    }
    drain->wave_count += any_left;
    drain_note_stoppages(drain, first_move);
    return any_left;
}

/* Runs waves for as long as there are pods that the rules let go. Returns whether any left. */
static bool run_waves(struct drain *drain, struct evictees *evictees, struct wave_rules rules)
{
    AUTO(wave_queue) queue = wave_queue_begin(drain, evictees, rules.stranding);
    bool any_left = false;

    for (;;) {
        AUTO(wave) wave = {0};
        wave_queue_rewind(&queue);
        for (struct evictee *evictee; (evictee = wave_queue_next(&queue));) {
            enum prospects prospects = admit(drain, &wave, evictee, rules);
            if (prospects == NOT_IN_THIS_WAVE)
                wave_queue_shut_lane(&queue);
            else if (prospects == NOT_UNTIL_BUDGET_GAINS)
                wave_queue_park_lane(&queue);
        }
        if (wave.members.count == 0)
            return any_left;
        any_left |= run_wave(drain, &wave, rules);
    }
}

/* A pod may lack room only until another has moved, as when it must sit beside that one. Pods that stay
 * without room go last, since they use up their budget for good. */
static void run_tier(struct drain *drain, struct evictees *evictees, bool critical_too)
{
    do {
        while (run_waves(drain, evictees, (struct wave_rules){.critical_too = critical_too})) {
            VEC_EACH (evictee, *evictees)
                evictee->obstacle = (struct blocker){0};
        }
    } while (
        drain->options->allow_pending &&
        run_waves(drain, evictees, (struct wave_rules){.critical_too = critical_too, .stranding = true}));
}

/* The scheduler takes important pods first. Among equals, large ones are the harder to fit. */
static int compare_evictees(const void *a, const void *b)
{
    const struct pod *first = ((const struct evictee *)a)->pod, *second = ((const struct evictee *)b)->pod;
    int order = COMPARE(second->shape->priority, first->shape->priority);

    if (!order)
        order = COMPARE(shape_amount(second->shape, ATOM("cpu")), shape_amount(first->shape, ATOM("cpu")));
    if (!order)
        order =
            COMPARE(shape_amount(second->shape, ATOM("memory")), shape_amount(first->shape, ATOM("memory")));
    return order ? order : objects_compare(&first, &second);
}

void drain_run_waves(struct drain *drain, struct evictees *evictees)
{
    VEC_SORT(*evictees, compare_evictees);
    /* What a budget expects must be counted before any of its pods has left. */
    VEC_EACH (evictee, *evictees) {
        if (evictee->budget)
            drain_measure(drain, evictee->budget);
    }
    do {
        run_tier(drain, evictees, false);
        run_tier(drain, evictees, true);
    } while (drain_suppose_lifts(drain, evictees));
    drain_conclude(drain, evictees);
}
