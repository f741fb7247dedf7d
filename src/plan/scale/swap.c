#include "plan/scale/swap.h"

#include "engine/attempt.h"
#include "engine/plugins/plugins.h"
#include "plan/scale/taints.h"
#include "plan/scale/verdicts.h"
#include "plan/scale/wide_rules.h"

static const struct node *node_named(const struct cluster *cluster, atom name)
{
    return cluster_get(cluster, KIND_NODE, NULL, name);
}

static const struct node *node_now(const struct cluster *cluster, const struct scale_verdict *verdict)
{
    return node_named(cluster, verdict->node->meta->name);
}

/* They come before anything goes, so the limits must allow them beside the old nodes. */
static bool buy(struct swap_trial *trial)
{
    struct scale_planner *planner = trial->shrinkage->planner;

    for (size_t i = 0; trial->stowage && i < trial->stowage->loads.count; i++) {
        struct load *load = &trial->stowage->loads.items[i];
        const struct place *place = &trial->stowage->places.items[load->place];

        if (place->tenure != TENURE_FOR_SALE)
            continue;
        if (supply_ceiling(planner, place->supply))
            return false;
        load->host = supply_add_node(planner, place->supply, false);
        trial->bought++;
    }
    return true;
}

static void list_stowed_holds(struct cluster *cluster, const struct stowage *stowage, struct map *holds)
{
    VEC(struct scale_move) moves = {0};

    VEC_EACH (cargo, stowage->cargo) {
        if (cargo->load == PACK_NONE)
            continue;
        atom to = stowage->loads.items[cargo->load].host->name;
        VEC_PUSH(moves, (struct scale_move){cargo->pod, to, pod_on_node(cargo->arrival, to)});
    }
    scale_list_holds(cluster, stowage->planner->options->config, moves.items, moves.count, holds);
    VEC_FREE(moves);
}

/* As they will be when the first pod leaves: closed, and with the holds that the scheduler will keep. */
static void close_donors(const struct swap_trial *trial)
{
    const struct scale_planner *planner = trial->shrinkage->planner;
    AUTO(map) holds = {0};

    if (trial->stowage)
        list_stowed_holds(planner->cluster, trial->stowage, &holds);
    VEC_EACH (donor, trial->donors) {
        const struct node *node = node_now(planner->cluster, *donor);
        struct hold_list stowed = {.holds = map_get(&holds, node->meta->name, NULL)};
        const struct hold_list *list =
            trial->stowage ? hold_list_intern(&stowed) : kept_map_get(trial->lists, node->meta->name, NULL);

        scale_taint(planner->cluster, node, TAINT_TO_BE_DELETED);
        if (planner->request->holds_kept)
            cluster_put(planner->cluster, node_with_holds(node_now(planner->cluster, *donor), list));
    }
}

static void empty_donors(struct swap_trial *trial, struct drain *drain)
{
    VEC_EACH (donor, trial->donors) {
        struct refused refused = {(struct scale_verdict *)*donor, *(const struct scale_verdict *)*donor,
                                  false};

        if (shrinkage_is_at_minimum(trial->shrinkage, &refused.as_kept)) {
            VEC_PUSH(trial->refused, refused);
        } else if (!drain_try(drain, list_with(NULL, refused.verdict->node->meta->name))) {
            verdict_blame(&refused.as_kept, &drain->blockers.items[0]);
            refused.may_clear = drain->blockers.items[0].may_clear;
            VEC_PUSH(trial->refused, refused);
        }
        shrinkage_count_removal(trial->shrinkage, *donor, 1);
    }
}

static bool strands_followers(const struct scale_planner *planner, const struct move *move)
{
    struct cluster *cluster = planner->cluster;
    const struct host *home = cluster_host(cluster, move->pod->node_name),
                      *host = cluster_host(cluster, move_destination(move));

    if (!host || share_domain(wide_keys_with_followers(cluster, move->pod, NULL), home->node, host->node))
        return false;

    AUTO(attempt) attempt = attempt_begin(
        cluster, config_profile_or_first(planner->options->config, move->pod->shape->scheduler_name),
        move->pod);
    attempt_only(&attempt, host);
    pod_affinity_keep_near(&attempt, home, attempt.among);
    return bitset_is_empty(attempt.among);
}

/* No filter looks at the pods that one leaves behind. They would run on, but could not be replaced there. */
static void refuse_stranding(struct swap_trial *trial, const struct drain *drain)
{
    VEC_EACH (move, drain->moves) {
        struct scale_verdict *donor = map_get(&trial->shrinkage->verdicts, move->pod->node_name, NULL);

        if (!donor || !strands_followers(trial->shrinkage->planner, move))
            continue;
        struct refused refused = {donor, *donor, false};
        verdict_keep(&refused.as_kept, KEEP_BLOCKED,
                     atom_format("other pods must be near pod %s, and no room near them was found for it",
                                 object_name(move->pod)));
        VEC_PUSH(trial->refused, refused);
    }
}

/* Where one of a workload's pods changes its zone, where the next may go depends on which went first. */
static void find_turns(const struct shrinkage *shrinkage, const struct drain *drain)
{
    AUTO(map) crossing = {0};

    VEC_EACH (move, drain->moves) {
        const struct meta *meta = move->pod->meta;
        if (move_destination(move) &&
            !share_domain(wide_keys_of(shrinkage->planner->options, move->replacement),
                          node_named(drain->cluster, move->pod->node_name),
                          node_named(drain->cluster, move_destination(move))))
            map_put(&crossing, meta->namespace, meta->controller, meta);
    }
    VEC_EACH (move, drain->moves) {
        struct scale_verdict *donor = map_get(&shrinkage->verdicts, move->pod->node_name, NULL);
        if (donor && map_get(&crossing, move->pod->meta->namespace, move->pod->meta->controller))
            donor->in_turn = true;
    }
}

static void record(const struct swap_trial *trial, const struct drain *drain, size_t first_new)
{
    struct scale_planner *planner = trial->shrinkage->planner;
    struct scale_plan *plan = planner->plan;
    struct scale_swap swap = {0};
    struct pointers old_nodes = {0}, new_nodes = {0};

    VEC_EACH (item, trial->donors) {
        struct scale_verdict *donor = (struct scale_verdict *)*item;
        verdict_keep(donor, KEEP_NONE, NULL);
        donor->swap = plan->swaps.count + 1;
        swap.old_price += donor->price;
        pointers_add(&old_nodes, donor->node->meta->name);
        cluster_put(planner->cluster, node_with_holds(node_now(planner->cluster, donor), NULL));
    }
    for (size_t i = first_new; i < planner->imagined.count; i++) {
        const struct imagined *node = &planner->imagined.items[i];
        VEC_PUSH(plan->purchases,
                 (struct purchase){node->host->node, node->supply->plan, plan->swaps.count + 1});
        node->supply->plan->increase += planner->request->swapping == SWAP_WHOLE_WAY;
        swap.new_price += node->supply->plan->price;
        pointers_add(&new_nodes, node->host->name);
    }
    VEC_EACH (move, drain->moves)
        swap.pod_count += !scale_is_stand_in(move->pod);
    swap.old_nodes = pointers_to_list(&old_nodes);
    swap.new_nodes = pointers_to_list(&new_nodes);
    VEC_PUSH(plan->swaps, swap);
    find_turns(trial->shrinkage, drain);
    shrinkage_adopt(trial->shrinkage, drain);
}

static bool uses_every_new_node(const struct scale_planner *planner, const struct drain *drain,
                                size_t first_new)
{
    AUTO(map) used = {0};

    VEC_EACH (move, drain->moves)
        map_put(&used, move_destination(move), NULL, move);
    for (size_t i = first_new; i < planner->imagined.count; i++) {
        if (!map_get(&used, planner->imagined.items[i].host->name, NULL))
            return false;
    }
    return true;
}

bool swap_try(struct swap_trial *trial)
{
    struct shrinkage *shrinkage = trial->shrinkage;
    struct scale_planner *planner = shrinkage->planner;
    AUTO(whatif) whatif = whatif_begin(planner->cluster);
    size_t first_new = planner->imagined.count;

    if (!buy(trial)) {
        trial->at_limit = true;
        supply_forget_nodes(planner, first_new);
        return false;
    }

    const struct bitset open = shrinkage_open_nodes(shrinkage);
    struct drain_options options = shrinkage->options;
    AUTO(drain) drain = drain_begin(planner->cluster, &options);
    options.among = &open;
    close_donors(trial);
    empty_donors(trial, &drain);
    if (trial->refused.count == 0)
        refuse_stranding(trial, &drain);
    if (trial->refused.count == 0 && uses_every_new_node(planner, &drain, first_new)) {
        record(trial, &drain, first_new);
        whatif_keep(&whatif);
        return true;
    }
    VEC_EACH (donor, trial->donors)
        shrinkage_count_removal(shrinkage, *donor, -1);
    supply_forget_nodes(planner, first_new);
    return false;
}

void swap_trial_free(struct swap_trial *trial)
{
    pointers_free(&trial->donors);
    VEC_FREE(trial->refused);
}
