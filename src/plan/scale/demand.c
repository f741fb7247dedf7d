#include "plan/scale/demand.h"

#include "engine/placement.h"
#include "engine/pod_devices.h"

static bool depends_on_others(const struct demand *demand)
{
    const struct shape *shape = demand->pod->shape;

    EACH (spread, shape->spreads ? shape->spreads : demand->profile->default_spreads) {
        if (spread->hard)
            return true;
    }
    return shape->affinity != NULL;
}

/* Where one of these goes may depend on where another pod has gone. */
static bool may_share_claims(const struct shape *shape)
{
    EACH (entry, shape->device_claims) {
        if (entry->claim_name)
            return true;
    }
    return shape->mounts != NULL;
}

const void *likeness_key(const struct cluster *cluster, const struct pod *pod)
{
    const struct meta *meta = pod->meta;
    const void *parts[] = {pod->shape,
                           meta->namespace,
                           meta->labels,
                           meta->controller,
                           pod_gang(pod),
                           pod_claims_key(cluster, pod),
                           may_share_claims(pod->shape) ? meta->name : NULL};

    return list_from(parts, COUNT_OF(parts));
}

struct demand *demand_add(struct scale_planner *planner, struct demands *demands, const struct pod *pod)
{
    pod = pod_make_claims(planner->cluster, pod);
    if (cluster_current(planner->cluster, pod) != pod)
        cluster_put(planner->cluster, pod);

    const void *key = likeness_key(planner->cluster, pod);
    void **known = map_slot(&planner->likenesses, key, demands);
    if (!*known) {
        struct likeness *likeness = arena_zeroed(&planner->arena, 1, sizeof *likeness);
        likeness->hopeless = bitset_new(&planner->arena, planner->plan->groups.count / 64 + 1);
        likeness->key = key;
        likeness->rank = planner->likenesses.count;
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
    planner->demand_count++;
    VEC_PUSH(*demands, demand);
    return &demands->items[demands->count - 1];
}

struct demands demands_copy(const struct demands *demands)
{
    struct demands copy = {0};

    VEC_EACH (demand, *demands)
        VEC_PUSH(copy, *demand);
    return copy;
}

void demands_restore(struct demands *demands, const struct demands *copy)
{
    for (size_t i = 0; i < copy->count; i++)
        demands->items[i] = copy->items[i];
}

void demands_free(struct demands *demands)
{
    VEC_FREE(*demands);
}

bool demand_commit(struct scale_planner *planner, struct demand *demand, const struct host *host)
{
    if (host) {
        cluster_place(planner->cluster, demand->profile, demand->pod, host);
        demand->node_name = host->name;
        planner->changes++;
    }
    return host != NULL;
}

void demand_narrow(const struct scale_planner *planner, const struct demand *demand, struct bitset among)
{
    for (size_t i = 0; demand->pod->shape->never_preempts && i < planner->squatted.count; i++) {
        const struct host *host = cluster_host(planner->cluster, planner->squatted.items[i].first);
        if (host)
            bitset_set(among, host->slot, false);
    }
    among.word_count = planner->outside.word_count; /* nodes that were bought since are inside */
    bitset_subtract(among, planner->outside);
}

static struct attempt begin(struct scale_planner *planner, const struct demand *demand)
{
    struct attempt attempt = attempt_begin(planner->cluster, demand->profile, demand->pod);

    planner->attempts++;
    demand_narrow(planner, demand, attempt.among);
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
            if (demand->node_name || demand->likeness->failed_at == planner->changes ||
                (chosen && !chosen(demand->pod)))
                continue;
            AUTO(attempt) attempt = begin(planner, demand);
            if (attempt_filter(&attempt))
                demand_commit(planner, demand, attempt_choose(&attempt, planner->request->random));
            else
                demand->likeness->failed_at = planner->changes;
        }
    } while (planner->interdependent && planner->changes != before);
}

bool demand_place_on(struct scale_planner *planner, struct demand *demand, const struct host *host)
{
    AUTO(attempt) attempt = begin(planner, demand);

    if (!bitset_has(attempt.among, host->slot))
        return false;
    attempt_only(&attempt, host);
    return attempt_filter(&attempt) && demand_commit(planner, demand, host);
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

/* A selector that fails on one node's devices rejects every node. It may only be that they were imagined from
 * annotations, with too few attributes, and the pod must not then buy its node again. */
static bool place_despite_error(struct scale_planner *planner, struct demand *demand)
{
    VEC_EACH (node, planner->imagined) {
        if (demand_place_on(planner, demand, node->host))
            return true;
    }
    return false;
}

bool demand_place_anywhere(struct scale_planner *planner, struct demand *demand)
{
    AUTO(attempt) attempt = begin(planner, demand);

    if (!attempt_filter(&attempt))
        return attempt.error && place_despite_error(planner, demand);
    const struct host *host = first_fit(planner, attempt.fits, NULL);
    return demand_commit(planner, demand, host ? host : attempt_choose(&attempt, planner->request->random));
}

static bool fits_new_node(struct scale_planner *planner, struct demand *demand, const struct supply *supply,
                          const struct host *host)
{
    const unsigned depend_on_pods =
        PLUGIN_BIT(PLUGIN_TOPOLOGY_SPREAD) | PLUGIN_BIT(PLUGIN_POD_AFFINITY) | PLUGIN_BIT(PLUGIN_GANG);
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
    return demand_commit(planner, demand, host);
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
            demand_commit(planner, demand, first_fit(planner, attempt.fits, group_id));
    }
}
