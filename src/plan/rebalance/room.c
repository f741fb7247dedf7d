#include "plan/rebalance/room.h"

#include "engine/gang/gang.h"
#include "engine/pod_devices.h"
#include "plan/gates.h"
#include "plan/rebalance/clear.h"
#include "plan/rebalance/move.h"

static const struct pod *if_still_pending(const struct rebalancing *planner, const struct pod *pod)
{
    const struct pod *now = cluster_current(planner->cluster, pod);

    return now && pod_is_pending(now) ? now : NULL;
}

/* `beneficiary` is NULL unless pods have moved for it. */
static void settle(struct rebalancing *planner, const struct placement *placement,
                   const struct pod *beneficiary)
{
    const struct pod *placed =
        cluster_place(planner->cluster, placement->profile, placement->pod, placement->host);

    map_put(&planner->newcomers, placed->meta->namespace, placed->meta->name, placed);
    if (beneficiary)
        VEC_PUSH(planner->plan.arrivals, (struct arrival){.pod = placed, .beneficiary = beneficiary});
}

static struct gang_plan plan_gang(struct rebalancing *planner, const struct pod *pod)
{
    return gang_decide(planner->cluster, setting_profile(planner->setting, pod), pod,
                       (struct decision_options){0}, false, &planner->setting->random);
}

/* With its gang, if that is forming. */
static bool admit(struct rebalancing *planner, const struct pod *pod, const struct pod *beneficiary)
{
    const struct profile *profile = setting_profile(planner->setting, pod);

    if (gang_is_forming(planner->cluster, pod)) {
        AUTO(gang_plan) plan = plan_gang(planner, pod);

        for (size_t i = 0; plan.result == GANG_FITS && i < plan.placements.count; i++)
            settle(planner, &plan.placements.items[i], beneficiary);
        return plan.result == GANG_FITS;
    }

    const struct host *host = cluster_decide(planner->cluster, profile, pod, (struct decision_options){0},
                                             &planner->setting->random)
                                  .host;
    if (host)
        settle(planner, &(struct placement){profile, pod, host}, beneficiary);
    return host;
}

static int compare_turns(const void *a, const void *b)
{
    const struct pod *first = *(const struct pod *const *)a, *second = *(const struct pod *const *)b;
    int order = COMPARE(second->shape->priority, first->shape->priority);

    order = order ? order : COMPARE(first->meta->created_s, second->meta->created_s);
    return order ? order : objects_compare(a, b);
}

/* What fails for one pod fails for the others with this key. */
static const void *lot_of(const struct rebalancing *planner, const struct pod *pod)
{
    const void *parts[] = {pod->shape,
                           pod->meta->namespace,
                           pod->meta->labels,
                           pod->meta->controller,
                           pod->meta->controller ? NULL : pod->meta->name,
                           pod_claims_key(planner->cluster, pod)};

    return gang_is_forming(planner->cluster, pod) ? (const void *)pod_gang(pod)
                                                  : value_intern(parts, sizeof parts, COUNT_OF(parts));
}

void admit_pending(struct rebalancing *planner, struct pointers *waiting)
{
    AUTO(pointers) pending = {0};
    AUTO(map) failed = {0};

    MAP_EACH (entry, planner->cluster->objects[KIND_POD]) {
        const struct pod *pod = entry->value;

        if (pod_is_pending(pod) && !pod->unreadable &&
            !gate_message(setting_profile(planner->setting, pod), pod))
            pointers_add(&pending, pod);
    }
    VEC_SORT(pending, compare_turns);
    VEC_EACH (item, pending) {
        const struct pod *pod = if_still_pending(planner, *item);

        if (pod && pod->shape->device_claims)
            cluster_put(planner->cluster, pod = pod_make_claims(planner->cluster, pod));
        if (!pod || (!map_get(&failed, lot_of(planner, pod), NULL) && admit(planner, pod, NULL)))
            continue;
        map_put(&failed, lot_of(planner, pod), NULL, pod);
        if (!pod->nominated_node) /* or else a preemption is making room already */
            pointers_add(waiting, pod);
    }
}

static atom make_room_for_pod(struct rebalancing *planner, const struct pod *pod,
                              const struct mandate *mandate)
{
    atom why = NULL;
    const struct host *host =
        clear_a_node(planner, &(struct clear_order){pod, pod, mandate, planner->open}, &why);

    if (host)
        settle(planner, &(struct placement){setting_profile(planner->setting, pod), pod, host}, pod);
    return why;
}

/* The search for a gang's room, one domain at a time. */
struct gang_search {
    struct rebalancing *planner;
    const struct mandate *mandate;
    const struct pod *leader;
    struct gang_plan plan; /* as things are */
    VEC(struct rebalance_move) best;
    atom why; /* the first domain failed */
};

static void gang_search_free(struct gang_search *search)
{
    gang_plan_free(&search->plan);
    VEC_FREE(search->best);
}

/* The scheduler's own holds for the gang are no obstacle to it. */
static void drop_own_holds(const struct gang_search *search)
{
    VEC_EACH (pod, search->plan.waiting) {
        if (((const struct pod *)*pod)->holds)
            cluster_put(search->planner->cluster, pod_with_holds(*pod, NULL));
    }
}

/* Returns why not, or NULL. A member that the gang can start without takes nothing. */
static atom seat_member(const struct gang_search *search, const struct pod *member, struct bitset domain)
{
    struct rebalancing *planner = search->planner;
    struct cluster *cluster = planner->cluster;
    const struct profile packing = gang_packing_profile(setting_profile(planner->setting, member), member);
    int32_t lacking = gang_lacking(cluster, &search->plan.gang);
    size_t moves_before = planner->plan.moves.count;
    AUTO(whatif) whatif = whatif_begin(cluster);
    atom why = NULL;

    const struct host *host =
        cluster_decide(cluster, &packing, member, (struct decision_options){.among = &domain},
                       &planner->setting->random)
            .host;
    host = host ? host
                : clear_a_node(planner,
                               &(struct clear_order){member, search->leader, search->mandate, domain}, &why);
    if (host)
        cluster_place(cluster, &packing, member, host);
    if (gang_lacking(cluster, &search->plan.gang) < lacking)
        whatif_keep(&whatif);
    else
        rebalancing_forget(planner, moves_before);
    return why;
}

static void try_domain(struct gang_search *search, struct bitset domain)
{
    struct rebalancing *planner = search->planner;
    size_t moves_before = planner->plan.moves.count;
    AUTO(whatif) whatif = whatif_begin(planner->cluster);
    const struct shape *hopeless = NULL;

    drop_own_holds(search);
    VEC_EACH (item, search->plan.waiting) {
        const struct pod *member = cluster_current(planner->cluster, *item);

        if (member->shape == hopeless || gang_lacking(planner->cluster, &search->plan.gang) == 0)
            continue;
        atom why = rebalancing_works(planner, planner->cluster->nodes.count)
                       ? seat_member(search, member, domain)
                       : SEARCH_STOPPED;
        hopeless = why ? member->shape : hopeless;
        if (why && !search->why)
            search->why = atom_format("pod %s has no room: %s", object_name(member), why);
    }

    size_t moves = planner->plan.moves.count - moves_before;
    if (gang_lacking(planner->cluster, &search->plan.gang) == 0 &&
        (search->best.count == 0 || (moves > 0 && moves < search->best.count))) {
        search->best.count = 0;
        for (size_t i = 0; i < moves; i++)
            VEC_PUSH(search->best, planner->plan.moves.items[moves_before + i]);
    }
    rebalancing_forget(planner, moves_before);
}

static void try_domains(struct gang_search *search)
{
    struct rebalancing *planner = search->planner;
    AUTO(arena) arena = {0};
    AUTO(map) domains = {0}; /* the words of a bitset, by the values of the required keys */

    BITSET_EACH (slot, planner->open) {
        const struct meta *meta = planner->cluster->nodes.hosts[slot]->node->meta;
        struct pointers values = {0};

        EACH (key, search->plan.gang.required) {
            if (labels_find(meta->labels, key))
                pointers_add(&values, labels_find(meta->labels, key));
        }
        const void *name = pointers_to_list(&values);
        if (list_count(name) < list_count(search->plan.gang.required))
            continue;
        void **words = map_slot(&domains, name, NULL);
        *words = *words ? *words : bitset_new(&arena, planner->open.word_count).words;
        bitset_set((struct bitset){*words, planner->open.word_count}, slot, true);
    }
    MAP_EACH (entry, domains) {
        if (search->best.count != 1)
            try_domain(search, (struct bitset){entry->value, planner->open.word_count});
    }
}

/* The members wait while the pods move, so the moves are made again without them, and the scheduler's own
 * search has the last word. */
static atom replay_best(const struct gang_search *search)
{
    struct rebalancing *planner = search->planner;
    size_t moves_before = planner->plan.moves.count;
    AUTO(whatif) whatif = whatif_begin(planner->cluster);
    AUTO(arena) arena = {0};
    struct bitset elsewhere = bitset_copy(&arena, planner->open);
    bool outranks = false; /* so its holds keep a replacement even out of the room that is held for that */
    atom why = NULL;

    VEC_EACH (move, search->best) {
        outranks |= search->leader->shape->priority > move->replacement->shape->priority;
        if (!rebalancing_steers(planner, move->pod))
            bitset_set(elsewhere, cluster_host(planner->cluster, move->pod->node_name)->slot, false);
    }
    if (!outranks)
        drop_own_holds(search);
    VEC_EACH (move, search->best) {
        struct move_order order = {.pod = move->pod,
                                   .mandate = search->mandate,
                                   .among = &elsewhere,
                                   .beneficiary = search->leader,
                                   .destination = move->replacement->node_name};

        if (!why && (why = try_move(planner, &order)))
            why = atom_format("pod %s stays on %s, since %s", object_name(move->pod), move->pod->node_name,
                              why);
    }
    if (!why && !admit(planner, cluster_current(planner->cluster, search->leader), search->leader))
        why = ATOM("the scheduler would not place it in the room that moves could make");
    if (why)
        rebalancing_forget(planner, moves_before);
    else
        whatif_keep(&whatif);
    return why;
}

static int compare_sizes(const void *a, const void *b)
{
    const struct shape *first = (*(const struct pod *const *)a)->shape,
                       *second = (*(const struct pod *const *)b)->shape;
    int order =
        COMPARE(list_count(second->requests), list_count(first->requests)); /* as GPUs make it longer */

    order = order ? order : COMPARE(shape_amount(second, RESOURCE_CPU), shape_amount(first, RESOURCE_CPU));
    order =
        order ? order : COMPARE(shape_amount(second, RESOURCE_MEMORY), shape_amount(first, RESOURCE_MEMORY));
    return order ? order : objects_compare(a, b);
}

static atom make_room_for_gang(struct rebalancing *planner, const struct pod *pod,
                               const struct mandate *mandate)
{
    AUTO(gang_search) search = {
        .planner = planner, .mandate = mandate, .leader = pod, .plan = plan_gang(planner, pod)};

    if (search.plan.result == GANG_INCOMPLETE)
        return search.plan.cause;
    VEC_SORT(search.plan.waiting, compare_sizes);
    try_domains(&search);
    if (search.best.count > 0)
        return replay_best(&search);
    return search.why ? search.why : atom_format("no move would help: %s", atom_text(search.plan.cause));
}

void make_room(struct rebalancing *planner, const struct pointers *waiting, const struct mandate *mandate)
{
    AUTO(map) failed = {0};

    VEC_EACH (item, *waiting) {
        const struct pod *pod = if_still_pending(planner, *item);

        if (!pod || rebalancing_has_enough(planner) || !mandate_covers(planner, mandate, pod) ||
            map_get(&failed, lot_of(planner, pod), NULL) || admit(planner, pod, NULL))
            continue;
        bool as_gang = gang_is_forming(planner->cluster, pod);
        atom why = ATOM("its scheduler has yet to try it"); /* and may preempt, or may not be running */

        if (pod->refusal || !planner->options->awaits_refusal)
            why = as_gang ? make_room_for_gang(planner, pod, mandate)
                          : make_room_for_pod(planner, pod, mandate);

        if (!why)
            continue;
        map_put(&failed, lot_of(planner, pod), NULL, pod);
        rebalancing_give_up(planner, pod, GOAL_ROOM,
                            atom_format("%s %s is pending, and %s", as_gang ? "gang" : "pod",
                                        as_gang ? gang_name(pod_gang(pod)) : object_name(pod), why));
    }
}
