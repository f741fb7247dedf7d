#include "plan/drain/drain.h"

#include "engine/budget.h"
#include "engine/owners.h"
#include "engine/pod_devices.h"
#include "plan/drain/devices.h"
#include "plan/drain/disks.h"
#include "plan/drain/record.h"
#include "plan/drain/waves.h"
#include "plan/forfeit.h"
#include "plan/relocate.h"

/* A few seconds of searching for victims. */
enum { PREEMPTION_NODES = 1500000 };

struct drain_memory drain_memory_begin(void)
{
    return (struct drain_memory){.effort.nodes_left = PREEMPTION_NODES};
}

void drain_memory_free(struct drain_memory *memory)
{
    map_free(&memory->standards);
}

struct drain drain_begin(struct cluster *cluster, const struct drain_options *options)
{
    return (struct drain){
        .cluster = cluster, .options = options, .random = {options->seed}, .memory = drain_memory_begin()};
}

void drain_free(struct drain *drain)
{
    VEC_FREE(drain->moves);
    VEC_FREE(drain->blockers);
    VEC_FREE(drain->conditions);
    VEC_FREE(drain->stoppages);
    VEC_FREE(drain->revisions);
    pointers_free(&drain->skipped);
    pointers_free(&drain->leaving);
    map_free(&drain->warnings);
    map_free(&drain->unknown);
    map_free(&drain->emptied);
    map_free(&drain->origins);
    drain_memory_free(&drain->memory);
    free(drain->closed.words);
}

/* The drain made it, so only its original is evicted. */
static bool is_paid_for(const struct drain *drain, const struct pod *pod)
{
    return map_get(&drain->origins, pod->meta->namespace, pod->meta->name);
}

/* The Eviction API refuses a pod that has more than one. */
static bool find_budget(const struct drain *drain, struct evictee *evictee, struct blocker *blocker)
{
    AUTO(pointers) budgets = {0};
    AUTO(buffer) names = {0};

    if (drain->options->disable_eviction || pod_bypasses_budgets(evictee->pod) ||
        is_paid_for(drain, evictee->pod))
        return true;
    cluster_find_selecting(&drain->cluster->budgets, evictee->pod, &budgets);
    if (budgets.count <= 1) {
        evictee->budget = budgets.count ? budgets.items[0] : NULL;
        return true;
    }
    VEC_SORT(budgets, objects_compare);
    VEC_EACH (budget, budgets) {
        buffer_separate(&names, ", ");
        buffer_add(&names, object_name(*budget));
    }
    blocker->reason = BLOCKER_OVERLAPPING_BUDGETS;
    blocker->detail = atom_format("the API server evicts no pod that several budgets select: %s", names.data);
    blocker->remedy = REMEDY_NARROW_SELECTORS;
    return false;
}

static bool is_chosen(const struct drain *drain, const struct pod *pod)
{
    return !drain->options->pod_selector || selector_matches(drain->options->pod_selector, pod->meta->labels);
}

static bool check_replacement(struct drain *drain, struct exodus *exodus, struct evictee *evictee,
                              struct blocker *blocker)
{
    const struct pod *pod = evictee->pod;

    if (!evictee->replaced || is_paid_for(drain, pod))
        return true;
    atom why = replacement_foresee(drain->cluster, exodus, pod, 0).why;
    if (!why)
        return true;
    *blocker = not_replaced(pod, why);
    blocker->may_clear = true; /* as when a Job ends, or an earlier pod gets Ready */
    return drain_give_up(drain, evictee, why);
}

static void note_doubts(struct drain *drain, const struct evictee *evictee)
{
    const struct label *wish = wish_to_stay(evictee->pod->meta);
    const struct budget *budget = evictee->budget;

    drain_note_unknown(drain, evictee->pod);
    if (wish)
        drain_warn(drain, "pod %s is annotated %s=%s, which only autoscalers obey: a drain evicts it",
                   object_name(evictee->pod), wish->key, wish->value);
    drain_doubt_exempt_disks(drain, evictee->pod, evictee->exempt_disks);
    if (budget && budget->stale && !budget->sync_failure) {
        drain_lacks(drain, ATOM("BudgetStatus"), ATOM("a budget's current status"));
        drain_warn(drain,
                   "budget %s has changed since its status was written, and allows nothing until the "
                   "disruption controller catches up",
                   object_name(budget));
    }
    if (budget && budget->guessed && !budget->sync_failure) {
        drain_lacks(drain, ATOM("BudgetStatus"), ATOM("a budget's current status"));
        drain_warn(drain,
                   "budget %s has no status, and allows nothing unless the custom controller of its pods has "
                   "a scale subresource",
                   object_name(budget));
    }
}

static void sort_out(struct drain *drain, struct exodus *exodus, const struct pod *pod,
                     struct evictees *evictees)
{
    const struct drain_options *options = drain->options;
    struct blocker blocker = {.pod = pod, .node = pod->node_name};
    enum fate fate = options->judge ? options->judge(options->context, pod, &blocker)
                                    : drain_judge(drain->cluster, options, pod, &blocker);
    struct evictee evictee = {.pod = pod, .replaced = fate == FATE_MOVES, .returns = fate == FATE_RETURNS};

    if (fate == FATE_SKIPPED) {
        pointers_add(&drain->skipped, pod);
    } else if (fate == FATE_LEAVING) {
        pointers_add(&drain->leaving, pod);
        relocate_remove(drain->cluster, pod);
    } else if (fate == FATE_BLOCKS || !check_replacement(drain, exodus, &evictee, &blocker) ||
               !find_budget(drain, &evictee, &blocker)) {
        VEC_PUSH(drain->blockers, blocker);
    } else {
        evictee.workload = evictee.replaced ? workload_title(drain->cluster, pod) : NULL;
        evictee.names_claim = evictee.replaced && names_device_claim(pod);
        evictee.exempt_disks = evictee.replaced ? disks_serving_two_nodes(drain->cluster, pod) : NULL;
        evictee.shares_disk =
            evictee.replaced && other_disk_user(drain->cluster, pod, evictee.exempt_disks, NULL).pod;
        note_doubts(drain, &evictee);
        VEC_PUSH(*evictees, evictee);
    }
}

static void cordon(struct drain *drain, const struct host *host)
{
    if (drain->cluster->objects[KIND_DEVICE_CLAIM].count > 0) /* of the pods of earlier waves */
        host_release_abandoned_claims(drain->cluster, host);
    cluster_put(drain->cluster, node_with_cordon(host->node));
    map_put(&drain->emptied, host->name, NULL, host->name);
}

/* Slots may have changed since the last call. */
static void find_closed_slots(struct drain *drain)
{
    free(drain->closed.words);
    drain->closed.word_count = drain->cluster->nodes.present.word_count;
    drain->closed.words = xcalloc(drain->closed.word_count, sizeof *drain->closed.words);
    MAP_EACH (entry, drain->emptied) {
        const struct host *host = cluster_host(drain->cluster, entry->first);
        if (host)
            bitset_set(drain->closed, host->slot, true);
    }
}

bool drain_empty(struct drain *drain, atom_list node_names)
{
    size_t blockers_before = drain->blockers.count, moves_before = drain->moves.count;
    AUTO(pointers) pods = {0};
    AUTO(exodus) exodus = {.deletes = drain->options->disable_eviction};
    struct evictees evictees = {0};

    EACH (name, node_names) {
        const struct host *host = cluster_host(drain->cluster, name);
        ASSERT(host);
        if (map_get(&drain->emptied, name, NULL))
            continue;
        cordon(drain, host);
        VEC_EACH (pod, host->pods) {
            if (is_chosen(drain, *pod))
                pointers_add(&pods, *pod);
        }
    }
    find_closed_slots(drain);
    drain_rests_on(drain, KIND_POD);
    VEC_SORT(pods, objects_compare);
    VEC_EACH (pod, pods) {
        if (!is_paid_for(drain, *pod))
            exodus_add(&exodus, drain->cluster, *pod);
    }
    VEC_EACH (pod, pods)
        sort_out(drain, &exodus, *pod, &evictees);
    drain_run_waves(drain, &evictees);
    for (size_t i = moves_before; i < drain->moves.count; i++)
        forfeit_charge(drain->cluster, &exodus, drain->moves.items[i].pod);
    VEC_FREE(evictees);
    return drain->blockers.count == blockers_before;
}

/* Most kinds that were not read are for the caller to weigh. These doubts only the plan can find. */
static bool is_certain(struct drain *drain, size_t first_move)
{
    const atom doubts[] = {ATOM("Webhook"), ATOM("SchedulingGate"), ATOM("SharedDisk"), ATOM("SharedClaim"),
                           ATOM("GangDomain")};
    atom lacked = NULL;

    for (size_t i = 0; !lacked && i < COUNT_OF(doubts); i++)
        lacked = map_get(&drain->unknown, doubts[i], NULL);
    for (enum kind kind = 0; !lacked && drain->unknown.count > 0 && kind < KIND_COUNT; kind++) {
        if (KIND_BIT(kind) & (DEVICE_KINDS | GANG_KINDS))
            lacked = map_get(&drain->unknown, kind_title(kind), NULL);
    }
    if (!lacked || drain->moves.count == 0)
        return true;

    const struct pod *pod = drain->moves.items[MIN(first_move, drain->moves.count - 1)].pod;
    VEC_PUSH(drain->blockers,
             (struct blocker){.pod = pod,
                              .node = pod->node_name,
                              .reason = BLOCKER_NO_REPLACEMENT,
                              .detail = atom_format("emptying its node rests on %s", lacked)});
    return false;
}

bool drain_try(struct drain *drain, atom_list node_names)
{
    AUTO(whatif) whatif = whatif_begin(drain->cluster);
    const struct drain before = *drain; /* only its counts are read */

    drain->blockers.count = 0;
    if (!drain_empty(drain, node_names) || !is_certain(drain, before.moves.count)) {
        drain_roll_back(drain, &before);
        return false;
    }
    whatif_keep(&whatif);
    return true;
}

bool drain_is_surely_blocked(const struct drain *drain)
{
    VEC_EACH (blocker, drain->blockers) {
        if (!blocker->undecided)
            return true;
    }
    return false;
}

void drain_skip_finished(struct drain *drain)
{
    MAP_EACH (entry, drain->cluster->objects[KIND_POD]) {
        const struct pod *pod = entry->value;
        if (pod_is_finished(pod) && map_get(&drain->emptied, pod->node_name, NULL) && is_chosen(drain, pod))
            pointers_add(&drain->skipped, pod);
    }
    VEC_SORT(drain->skipped, objects_compare);
}
