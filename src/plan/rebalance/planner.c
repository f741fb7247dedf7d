#include "plan/rebalance/planner.h"

#include "engine/owners.h"
#include "plan/hold_keeping.h"

#define USUAL_WORK_LIMIT INT64_C(100000000) /* a few seconds, so that a Lease outlasts it */

/* A second move can follow from other pods' moves. More would mean that two rules pull against each other. */
enum { MOST_MOVES_OF_A_POD = 2 };

static void spend(struct rebalancing *planner, const struct pod *pod, int sign)
{
    map_add(&planner->spent, pod->node_name, NULL, sign);
    map_add(&planner->spent, NULL, pod->meta->namespace, sign);
    map_add(&planner->spent, NULL, NULL, sign);
}

struct rebalancing rebalancing_begin(struct setting *setting, const struct rebalance_options *options)
{
    const struct nodes *nodes = &setting->cluster->nodes;
    struct rebalancing planner = {.setting = setting,
                                  .cluster = setting->cluster,
                                  .options = options,
                                  .work_left = options->work_limit ? options->work_limit : USUAL_WORK_LIMIT};

    planner.open = bitset_new(&planner.arena, nodes->present.word_count);
    BITSET_EACH (slot, nodes->present)
        bitset_set(planner.open, slot, !why_node_is_closed(&planner, nodes->hosts[slot]->node));
    for (size_t i = 0; options->evicted && i < options->evicted->count; i++)
        spend(&planner, options->evicted->items[i], 1);
    return planner;
}

void rebalancing_free(struct rebalancing *planner)
{
    arena_free(&planner->arena);
    map_free(&planner->spent);
    map_free(&planner->moved);
    map_free(&planner->newcomers);
    map_free(&planner->pins);
    map_free(&planner->spare);
    map_free(&planner->standards);
    map_free(&planner->reported);
    warnings_free(&planner->guesses);
}

atom why_node_is_closed(const struct rebalancing *planner, const struct node *node)
{
    const struct selector *chosen = planner->options->policy->nodes;
    enum holder holder = marks_holder(&node->marks, node->cordoned);

    if (holder)
        return atom_format("a %s has its node", holder_names[holder]);
    if (node->unreadable || marks_problem(&node->marks))
        return ATOM("berth cannot read its node");
    if (!node->ready)
        return ATOM("its node is not Ready");
    if (node->cordoned)
        return ATOM("its node is cordoned");
    if (chosen && !selector_matches(chosen, node->meta->labels))
        return ATOM("the policy leaves out its node");
    return NULL;
}

bool terms_select(LIST(pod_term) terms, const struct pod *pod)
{
    EACH (term, terms) {
        if (selector_matches(term->selector, pod->meta->labels))
            return true;
    }
    return false;
}

bool mandate_covers(const struct rebalancing *planner, const struct mandate *mandate, const struct pod *pod)
{
    const struct meta *meta = pod->meta;
    atom only = planner->options->namespace;

    return (!only || meta->namespace == only) &&
           (!mandate->namespaces || list_has(mandate->namespaces, meta->namespace)) &&
           !list_has(mandate->excluded_namespaces, meta->namespace) &&
           (!mandate->pods || selector_matches(mandate->pods, meta->labels)) &&
           !(meta->controller && list_has(mandate->excluded_owner_kinds, meta->controller->kind));
}

const struct mandate *rebalancing_mandate(const struct rebalancing *planner, enum rebalance_goal goal,
                                          const struct pod *pod)
{
    EACH (mandate, planner->options->policy->mandates) {
        if (mandate->goal == goal && mandate_covers(planner, mandate, pod))
            return mandate;
    }
    return NULL;
}

bool rebalancing_steers(const struct rebalancing *planner, const struct pod *pod)
{
    return holds_steer(planner->options->keeps_holds, &planner->setting->config, pod);
}

bool rebalancing_works(struct rebalancing *planner, size_t amount)
{
    planner->plan.stopped |= planner->work_left <= 0;
    planner->work_left -= (int64_t)amount;
    return !planner->plan.stopped;
}

bool rebalancing_has_enough(const struct rebalancing *planner)
{
    return planner->options->enough_moves > 0 && planner->plan.moves.count >= planner->options->enough_moves;
}

void rebalancing_record(struct rebalancing *planner, struct rebalance_move move)
{
    VEC_PUSH(planner->plan.moves, move);
    spend(planner, move.pod, 1);
    map_add(&planner->moved, move.pod->meta->namespace, move.pod->meta->name, 1);
}

void rebalancing_forget(struct rebalancing *planner, size_t kept)
{
    while (planner->plan.moves.count > kept) {
        const struct pod *pod = planner->plan.moves.items[--planner->plan.moves.count].pod;

        spend(planner, pod, -1);
        map_add(&planner->moved, pod->meta->namespace, pod->meta->name, -1);
    }
}

bool rebalancing_has_moved(const struct rebalancing *planner, const struct pod *pod)
{
    return map_count_of(&planner->moved, pod->meta->namespace, pod->meta->name) > 0;
}

bool rebalancing_is_at_limit(const struct rebalancing *planner)
{
    return map_count_of(&planner->spent, NULL, NULL) >= planner->options->policy->most_in_all;
}

atom rebalancing_limit_on(const struct rebalancing *planner, const struct pod *pod)
{
    const struct rebalance_policy *policy = planner->options->policy;

    if (rebalancing_is_at_limit(planner))
        return atom_format("the limit on moves in one run is %d", policy->most_in_all);
    if (map_count_of(&planner->spent, NULL, pod->meta->namespace) >= policy->most_per_namespace)
        return atom_format("the limit on moves in one namespace is %d", policy->most_per_namespace);
    if (map_count_of(&planner->spent, pod->node_name, NULL) >= policy->most_per_node)
        return atom_format("the limit on moves off one node is %d", policy->most_per_node);
    if (map_count_of(&planner->moved, pod->meta->namespace, pod->meta->name) >= MOST_MOVES_OF_A_POD)
        return ATOM("it has moved twice already");
    return NULL;
}

void rebalancing_give_up(struct rebalancing *planner, const struct pod *pod, enum rebalance_goal goal,
                         atom detail)
{
    atom object =
        atom_format("%s/%s", workload_kind(planner->cluster, pod), workload_name(planner->cluster, pod));

    if (map_add(&planner->reported, object, atom_from(goal_reason(goal)), 1) == 1)
        VEC_PUSH(planner->plan.unmended, (struct unmended){object, pod, goal, detail});
}
