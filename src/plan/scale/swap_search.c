#include "plan/scale/swap_search.h"

#include "plan/scale/survey.h"
#include "plan/scale/swap.h"
#include "plan/scale/verdicts.h"
#include "plan/scale/wide_rules.h"

enum {
    ROUND_LIMIT = 6,
    LEAST_RECEIVERS = 32,
    WORK_FOR_EACH_MOVE = 10000, /* that the engine checks, in the packer's units */
};

#define SAVING_TO_UNDO 0.2
#define SLACK_STEP 0.08 /* for a scheduler that spreads pods as it likes, each time that they do not fit */

/* One try, and what it has learnt from those before. */
struct round {
    struct swap_search *search;
    struct pointers candidates;
    int number;
    bool may_buy;
    int64_t most_bought;
};

static const struct host *host_of(const struct scale_planner *planner, const struct scale_verdict *verdict)
{
    return cluster_host(planner->cluster, verdict->node->meta->name);
}

static struct supply *supply_of(const struct scale_planner *planner, const struct group_plan *group)
{
    return &planner->supplies.items[group - planner->plan->groups.items];
}

bool verdict_has_cargo(const struct scale_planner *planner, const struct scale_verdict *verdict)
{
    VEC_EACH (pod, host_of(planner, verdict)->pods) {
        if (scale_must_move(planner->options, *pod))
            return true;
    }
    return false;
}

/* A later search may be luckier than the one that bought a node. Only a change of load should undo that. */
static double least_saving(const struct scale_planner *planner, const struct scale_verdict *verdict)
{
    bool is_new = kept_map_get(&planner->request->history->swapped_in, verdict->node->meta->name, NULL);

    return MAX(planner->options->min_saving, is_new ? SAVING_TO_UNDO : 0);
}

/* Keeping a node spares its moves, and is owed the minimum saving. So whatever the packer finds cheaper is
 * worth the disturbance. */
static void add_candidates(const struct round *round, struct stowage *stowage)
{
    const struct scale_planner *planner = stowage->planner;
    double weight = round->search->is_under_way ? 0 : 1, price = 0, pods = 0;

    VEC_EACH (item, round->candidates) {
        price += ((const struct scale_verdict *)*item)->price;
        pods += (double)((const struct scale_verdict *)*item)->pod_count;
    }
    VEC_EACH (item, round->candidates) {
        const struct scale_verdict *verdict = *item;
        double moves = planner->options->move_cost * price / MAX(pods, 1) * (double)verdict->pod_count;
        double owed = least_saving(planner, verdict);
        AUTO(pointers) natives = {0};

        VEC_EACH (pod, host_of(planner, verdict)->pods) {
            if (scale_must_move(planner->options, *pod))
                pointers_add(&natives, *pod);
        }
        VEC_SORT(natives, objects_compare);
        VEC_EACH (pod, natives)
            VEC_PUSH(stowage->cargo, (struct cargo){.pod = *pod, .home = (int32_t)stowage->places.count});
        VEC_PUSH(stowage->places,
                 (struct place){TENURE_OCCUPIED, supply_of(planner, verdict->group),
                                host_of(planner, verdict),
                                MAX(0, verdict->price - weight * (owed * verdict->price + moves))});
    }
}

/* An empty node would go by itself, so it costs its price to use. Among equals it is better than a new one.
 */
static void add_empty_nodes(struct stowage *stowage, int32_t *spare, struct map *taken)
{
    const struct scale_planner *planner = stowage->planner;
    int64_t left = MAX(LEAST_RECEIVERS, planner->options->max_swap_nodes);

    VEC_EACH (verdict, planner->plan->verdicts) {
        int32_t *group_spare = &spare[supply_of(planner, verdict->group)->index];

        if (verdict->kept || verdict->swap || verdict->leaving || *group_spare <= 0 ||
            verdict_has_cargo(planner, verdict))
            continue;
        --*group_spare;
        map_put(taken, verdict->node->meta->name, NULL, verdict);
        if (verdict->ready && verdict->price > 0 && left-- > 0)
            VEC_PUSH(stowage->places, (struct place){TENURE_IDLE, NULL, host_of(planner, verdict),
                                                     verdict->price * (1 - 1e-4)});
    }
}

struct receiver {
    const struct host *host;
    double room;
};

static int compare_receivers(const void *a, const void *b)
{
    const struct receiver *first = a, *second = b;
    int order = COMPARE(second->room, first->room);

    return order ? order : atom_compare(first->host->name, second->host->name);
}

static bool has_other_taint(const struct node *node, const struct map *taints)
{
    EACH (taint, node->taints) {
        if (taint->effect != EFFECT_PREFER_NO_SCHEDULE && !map_get(taints, taint, NULL))
            return true;
    }
    return false;
}

/* Room is what both cpu and memory leave. */
static double room_on(const struct host *host)
{
    return MIN(
        scale_bulk(host_allocatable(host, RESOURCE_CPU) - host_requested(host, RESOURCE_CPU), 0),
        8 * scale_bulk(0, host_allocatable(host, RESOURCE_MEMORY) - host_requested(host, RESOURCE_MEMORY)));
}

/* The roomiest of the nodes that stay in any case, leaving out pools that the candidates' pods are not from.
 */
static void add_receivers(const struct round *round, struct stowage *stowage, const struct map *taken)
{
    const struct scale_planner *planner = stowage->planner;
    const struct bitset open = shrinkage_open_nodes(round->search->shrinkage);
    size_t most =
        (size_t)MAX(LEAST_RECEIVERS, round->search->is_under_way ? 2 * planner->options->max_swap_nodes : 0);
    VEC(struct receiver) receivers = {0};
    AUTO(map) taints = {0};

    VEC_EACH (item, round->candidates) {
        const struct scale_verdict *verdict = *item;
        EACH (taint, verdict->node->taints) {
            if (!scale_is_passing_taint(planner->options, taint))
                map_put(&taints, taint, NULL, taint);
        }
    }
    BITSET_EACH (slot, open) {
        const struct host *host = planner->cluster->nodes.hosts[slot];
        if (!host->node->cordoned && !map_get(taken, host->name, NULL) &&
            !map_get(round->search->reserved, host->name, NULL) && !has_other_taint(host->node, &taints))
            VEC_PUSH(receivers, (struct receiver){host, room_on(host)});
    }
    VEC_SORT(receivers, compare_receivers);
    for (size_t i = 0; i < MIN(most, receivers.count); i++)
        VEC_PUSH(stowage->places, (struct place){.tenure = TENURE_FIXED, .host = receivers.items[i].host});
    VEC_FREE(receivers);
}

/* A first node in a zone would draw in every workload that spreads over zones. */
static bool opens_a_domain(const struct scale_planner *planner, const struct supply *supply, atom_list keys)
{
    EACH (key, keys) {
        atom value = labels_get(supply->plan->template->node->meta->labels, key);
        if (value && !map_get(&node_views_topology(&planner->cluster->views, key)->numbers, value, NULL))
            return true;
    }
    return false;
}

static void add_supplies(struct stowage *stowage)
{
    struct scale_planner *planner = stowage->planner;
    atom_list keys = NULL;

    VEC_EACH (cargo, stowage->cargo) {
        EACH (spread, spreads_of(planner->options, cargo->pod))
            keys = spread->hard && spread->key != LABEL_HOSTNAME && !list_has(keys, spread->key)
                       ? list_with(keys, spread->key)
                       : keys;
    }
    VEC_EACH (supply, planner->supplies) {
        if (stowage_may_buy(planner, supply) && !opens_a_domain(planner, supply, keys) &&
            !kept_map_get(&planner->request->history->shunned, supply->plan->group->id, NULL))
            stowage_offer(stowage, supply);
    }
}

static bool is_steered(const struct stowage *stowage)
{
    VEC_EACH (cargo, stowage->cargo) {
        if (!stowage_can_steer(stowage->planner, cargo->pod))
            return false;
    }
    return true;
}

static void propose(const struct round *round, struct stowage *stowage)
{
    struct swap_search *search = round->search;
    struct scale_planner *planner = search->shrinkage->planner;
    int32_t *spare = arena_zeroed(&stowage->arena, planner->supplies.count, sizeof *spare);
    AUTO(map) taken = {0};

    VEC_EACH (supply, planner->supplies)
        spare[supply->index] = shrinkage_spare(search->shrinkage, supply->plan);
    VEC_EACH (verdict, round->candidates)
        map_put(&taken, ((const struct scale_verdict *)*verdict)->node->meta->name, NULL, *verdict);
    add_candidates(round, stowage);
    add_empty_nodes(stowage, spare, &taken);
    add_receivers(round, stowage, &taken);
    if (round->may_buy)
        add_supplies(stowage);
    stowage->spare = spare;
    stowage->slack = is_steered(stowage) ? 0 : SLACK_STEP * round->number;
    stowage->most_bought = round->most_bought;
    stowage->work_limit = search->work_limit;
    stowage_search(stowage);
    search->work += stowage->work + WORK_FOR_EACH_MOVE * (int64_t)stowage->cargo.count;
}

/* Returns what keeping them would count as. */
static double find_donors(const struct round *round, struct swap_trial *trial)
{
    int32_t last = PACK_NONE;
    double price = 0;

    VEC_EACH (cargo, trial->stowage->cargo) {
        if (cargo->load == PACK_NONE || cargo->home == last)
            continue;
        last = cargo->home;
        pointers_add(&trial->donors, round->candidates.items[last]);
        price += trial->stowage->places.items[last].price;
    }
    return price;
}

static bool pays(const struct stowage *stowage, double before)
{
    double after = 0;

    VEC_EACH (load, stowage->loads) {
        const struct place *place = &stowage->places.items[load->place];
        after += place->tenure < TENURE_OCCUPIED ? place->price : 0;
    }
    return after < before * (1 - 1e-3);
}

/* The next round has only this one's donors, so that its pods get their domains with no others imagined to
 * move. A donor that then still has no room is left out, unless more slack may help. */
static void learn(struct round *round, struct swap_trial *trial)
{
    bool may_find_room = round->number < (is_steered(trial->stowage) ? 1 : 3);
    AUTO(map) left_out = {0};

    if (trial->at_limit) {
        round->most_bought = trial->bought;
        round->may_buy = trial->bought > 0;
        return;
    }
    VEC_EACH (refused, trial->refused) {
        if (refused->as_kept.kept == KEEP_NO_ROOM && may_find_room)
            continue;
        map_put(&left_out, refused->verdict, NULL, refused);
        if (refused->as_kept.kept != KEEP_NO_ROOM)
            *refused->verdict = refused->as_kept;
    }
    round->candidates.count = 0;
    VEC_EACH (donor, trial->donors) {
        if (!map_get(&left_out, *donor, NULL))
            pointers_add(&round->candidates, *donor);
    }
}

bool swap_search_among(struct swap_search *search, const struct pointers *candidates)
{
    struct scale_planner *planner = search->shrinkage->planner;
    struct round round = {.search = search, .may_buy = !search->is_under_way};
    bool made = false, hopeful = true;

    planner->bought = 0; /* each swap is a step of its own */
    VEC_EACH (candidate, *candidates)
        pointers_add(&round.candidates, *candidate);
    for (; hopeful && !made && round.number < ROUND_LIMIT && round.candidates.count > 0; round.number++) {
        AUTO(stowage) stowage = {.planner = planner};
        AUTO(swap_trial) trial = {.shrinkage = search->shrinkage, .stowage = &stowage};

        propose(&round, &stowage);
        hopeful = pays(&stowage, find_donors(&round, &trial));
        made = hopeful && swap_try(&trial);
        learn(&round, &trial);
    }
    pointers_free(&round.candidates);
    return made;
}
