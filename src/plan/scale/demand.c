#include "plan/scale/demand.h"

#include "engine/placement.h"

static int64_t wait_left_ms(const struct scale_planner *planner, const struct pod *pod)
{
    atom own =
        labels_get(pod->meta->annotations, ATOM("cluster-autoscaler.kubernetes.io/pod-scale-up-delay"));
    int64_t delay_ms = 0;

    if (planner->options->ignore_timers)
        return 0;
    if (!own || !duration_parse(own, &delay_ms))
        delay_ms = 0;
    delay_ms = MAX(delay_ms, planner->options->new_pod_delay_ms);
    return delay_ms > 0 ? delay_ms - MAX(0, planner->request->now_s - pod->meta->created_s) * SECOND_MS : 0;
}

static bool depends_on_others(const struct demand *demand)
{
    const struct shape *shape = demand->pod->shape;

    EACH (spread, shape->spreads ? shape->spreads : demand->profile->default_spreads) {
        if (spread->hard)
            return true;
    }
    return shape->affinity != NULL;
}

static const void *likeness_key(const struct pod *pod)
{
    const struct meta *meta = pod->meta;
    const void *parts[] = {pod->shape, meta->namespace, meta->labels, meta->controller,
                           pod->shape->mounts ? meta->name : NULL};

    return list_from(parts, COUNT_OF(parts));
}

static void add_demand(struct scale_planner *planner, struct map *likenesses, const struct pod *pod)
{
    void **known = map_slot(likenesses, likeness_key(pod), NULL);

    if (!*known) {
        struct likeness *likeness = arena_zeroed(&planner->arena, 1, sizeof *likeness);
        likeness->hopeless = bitset_new(&planner->arena, planner->plan->groups.count / 64 + 1);
        likeness->rank = likenesses->count;
        *known = likeness;
    }
    atom guess = config_profile_warning(planner->options->config, pod->shape->scheduler_name);
    if (guess && !pointers_has(&planner->plan->warnings, guess))
        pointers_add(&planner->plan->warnings, guess);
    struct demand demand = {.pod = pod,
                            .profile =
                                config_profile_or_first(planner->options->config, pod->shape->scheduler_name),
                            .likeness = *known};
    planner->interdependent |= depends_on_others(&demand);
    VEC_PUSH(planner->demands, demand);
}

static int compare_in_queue(const void *a, const void *b)
{
    const struct pod *first = *(const struct pod *const *)a, *second = *(const struct pod *const *)b;
    int order = COMPARE(second->shape->priority, first->shape->priority);

    order = order ? order : COMPARE(first->meta->created_s, second->meta->created_s);
    return order ? order : objects_compare(a, b);
}

void demands_gather(struct scale_planner *planner)
{
    struct scale_plan *plan = planner->plan;
    AUTO(pointers) pods = {0};
    AUTO(map) likenesses = {0};

    MAP_EACH (entry, planner->cluster->objects[KIND_POD]) {
        if (!scale_is_demand(planner->options, entry->value))
            continue;
        int64_t wait_ms = wait_left_ms(planner, entry->value);
        if (wait_ms <= 0)
            pointers_add(&pods, entry->value);
        else if (!plan->retry_in_ms || wait_ms < plan->retry_in_ms)
            plan->retry_in_ms = wait_ms;
        plan->pending_count++;
    }
    VEC_SORT(pods, compare_in_queue);
    VEC_EACH (pod, pods)
        add_demand(planner, &likenesses, *pod);
}

static bool commit(struct scale_planner *planner, struct demand *demand, const struct host *host)
{
    if (host) {
        cluster_place(planner->cluster, demand->profile, demand->pod, host);
        demand->node_name = host->name;
        planner->changes++;
    }
    return host != NULL;
}

static struct attempt begin(struct scale_planner *planner, const struct demand *demand)
{
    struct attempt attempt = attempt_begin(planner->cluster, demand->profile, demand->pod);

    planner->attempts++;
    for (size_t i = 0; demand->pod->shape->never_preempts && i < planner->squatted.count; i++) {
        const struct host *host = cluster_host(planner->cluster, planner->squatted.items[i].first);
        if (host)
            bitset_set(attempt.among, host->slot, false);
    }
    return attempt;
}

/* As the scheduler would, so that what is left over is what would stay pending. */
void demands_place_on_ready_nodes(struct scale_planner *planner, bool (*chosen)(const struct pod *pod))
{
    uint64_t before;

    planner->changes++;
    do {
        before = planner->changes;
        VEC_EACH (demand, planner->demands) {
            if (demand->node_name || demand->likeness->failed_at == planner->changes || !chosen(demand->pod))
                continue;
            AUTO(attempt) attempt = begin(planner, demand);
            if (attempt_filter(&attempt))
                commit(planner, demand, attempt_choose(&attempt, planner->request->random));
            else
                demand->likeness->failed_at = planner->changes;
        }
    } while (planner->interdependent && planner->changes != before);
}

bool demand_place_on(struct scale_planner *planner, struct demand *demand, const struct host *host)
{
    AUTO(attempt) attempt = begin(planner, demand);

    attempt_only(&attempt, host);
    return attempt_filter(&attempt) && commit(planner, demand, host);
}

/* The oldest imagined node that fits, which packs tightly and is the same from one decision to the next. */
static const struct host *first_fit(const struct scale_planner *planner, struct bitset fits, atom group_id)
{
    VEC_EACH (node, planner->imagined) {
        if (bitset_has(fits, node->host->slot) && (!group_id || node->supply->plan->group->id == group_id))
            return node->host;
    }
    return NULL;
}

bool demand_place_anywhere(struct scale_planner *planner, struct demand *demand)
{
    AUTO(attempt) attempt = begin(planner, demand);

    if (!attempt_filter(&attempt))
        return false;
    const struct host *host = first_fit(planner, attempt.fits, NULL);
    return commit(planner, demand, host ? host : attempt_choose(&attempt, planner->request->random));
}

static bool fits_new_node(struct scale_planner *planner, struct demand *demand, const struct supply *supply,
                          const struct host *host)
{
    const unsigned depend_on_pods = PLUGIN_BIT(PLUGIN_TOPOLOGY_SPREAD) | PLUGIN_BIT(PLUGIN_POD_AFFINITY);
    AUTO(attempt) attempt = begin(planner, demand);

    attempt_only(&attempt, host);
    if (attempt_filter(&attempt))
        return true;
    if (attempt.rejectors & ~depend_on_pods)
        bitset_set(demand->likeness->hopeless, supply->index, true);
    return false;
}

bool demand_place_on_new_node(struct scale_planner *planner, struct demand *demand, struct supply *supply)
{
    if (bitset_has(demand->likeness->hopeless, supply->index) || supply_ceiling(planner, supply))
        return false;
    AUTO(whatif) whatif = whatif_begin(planner->cluster);
    const struct host *host = supply_add_node(planner, supply, false);
    if (!fits_new_node(planner, demand, supply, host)) {
        supply_forget_nodes(planner, planner->imagined.count - 1);
        return false;
    }
    whatif_keep(&whatif);
    return commit(planner, demand, host);
}

static int compare_for_packing(const void *a, const void *b)
{
    const struct demand *first = a, *second = b;
    int order = COMPARE(second->pod->shape->priority, first->pod->shape->priority);

    order = order ? order : COMPARE(second->passed_over, first->passed_over);
    order = order ? order : COMPARE(second->size, first->size);
    order = order ? order : COMPARE(first->likeness->rank, second->likeness->rank);
    return order ? order : objects_compare(&first->pod, &second->pod);
}

/* Important pods first, in case a limit is reached, and then large ones, which leaves the fewest gaps. */
void demands_sort_for_packing(struct scale_planner *planner)
{
    int64_t cpu = 1, memory = 1;

    VEC_EACH (group, planner->plan->groups) {
        LIST(resource) allocatable = group->template ? group->template->node->allocatable : NULL;
        cpu = MAX(cpu, resources_get(allocatable, RESOURCE_CPU));
        memory = MAX(memory, resources_get(allocatable, RESOURCE_MEMORY));
    }
    VEC_EACH (demand, planner->demands)
        demand->size = (double)shape_amount(demand->pod->shape, RESOURCE_CPU) / (double)cpu +
                       (double)shape_amount(demand->pod->shape, RESOURCE_MEMORY) / (double)memory;
    VEC_SORT(planner->demands, compare_for_packing);
}

/* Packing afresh could scatter pods over groups so that the last do not fit, and nodes were bought twice. */
void demands_place_as_meant(struct scale_planner *planner)
{
    VEC_EACH (demand, planner->demands) {
        const struct meta *meta = demand->pod->meta;
        atom group_id = kept_map_get(&planner->request->history->meant_for, meta->namespace, meta->name);
        if (demand->node_name || !group_id)
            continue;
        AUTO(attempt) attempt = begin(planner, demand);
        if (attempt_filter(&attempt))
            commit(planner, demand, first_fit(planner, attempt.fits, group_id));
    }
}
