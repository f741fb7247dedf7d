#include "engine/holds.h"

#include "engine/pod_devices.h"

LIST(resource) holds_requests_for(const struct cluster *cluster, const struct pod *pod)
{
    LIST(resource) requests = hold_requests_of(pod);

    return pod_uses_devices(cluster, pod) ? resources_with(requests, HOLD_DEVICES, 1) : requests;
}

int32_t holds_count_present(const struct cluster *cluster, const struct hold *hold)
{
    return hold_count_matching(hold, nodes_find(&cluster->nodes, hold->node_name));
}

atom holds_source_on(const struct cluster *cluster, const struct host *host)
{
    const struct pointers *room = hold_index_on(&cluster->holds, host->name);

    VEC_EACH (item, *room) {
        const struct held *held = *item;
        if (held->left > 0 && host->node)
            return held->source;
    }
    return NULL;
}

static void find_sources(const struct cluster *cluster, struct pointers *nodes)
{
    MAP_EACH (entry, cluster->objects[KIND_NODE]) {
        if (((const struct node *)entry->value)->holds)
            pointers_add(nodes, entry->value);
    }
}

void holds_find_carriers(const struct cluster *cluster, struct pointers *pods)
{
    MAP_EACH (entry, cluster->holds.by_place) {
        const char *source = entry->first, *slash = strchr(source, '/');
        const void *pod =
            slash && !entry->second
                ? cluster_get(cluster, KIND_POD, atom_from_bytes(source, (size_t)(slash - source)),
                              atom_from(slash + 1))
                : NULL;
        if (pod)
            pointers_add(pods, pod);
    }
}

static void lapse_gangs(struct cluster *cluster, int64_t now_s)
{
    AUTO(pointers) carriers = {0};

    holds_find_carriers(cluster, &carriers);
    VEC_EACH (pod, carriers) {
        if (((const struct pod *)*pod)->holds->until_s <= now_s)
            cluster_put(cluster, pod_with_holds(*pod, NULL));
    }
}

void holds_drop_gangs(struct cluster *cluster)
{
    lapse_gangs(cluster, INT64_MAX);
}

static void lapse_plans(struct cluster *cluster, int64_t now_s)
{
    AUTO(pointers) sources = {0};

    find_sources(cluster, &sources);
    VEC_EACH (source, sources) {
        if (((const struct node *)*source)->holds->until_s <= now_s)
            cluster_put(cluster, node_with_holds(*source, NULL));
    }
}

void holds_drop_plans(struct cluster *cluster)
{
    lapse_plans(cluster, INT64_MAX);
}

void holds_lapse(struct cluster *cluster, int64_t now_s)
{
    lapse_gangs(cluster, now_s);
    lapse_plans(cluster, now_s);
}

/* What is left of a node's list, as if it had been planned now. It then stands without the rest of its pools.
 */
static const struct hold_list *remainder_of(const struct cluster *cluster, const struct node *source,
                                            bool sealed)
{
    struct hold_list list = *source->holds;
    struct pointers holds = {0};

    for (size_t i = 0; i < list_count(list.holds); i++) {
        const struct held *held = hold_index_at(&cluster->holds, source->meta->name, i);
        struct hold hold = *held->hold;
        hold.count = held->left;
        hold.present = held->matching;
        hold.sealed |= sealed;
        if (hold.count > 0)
            pointers_add(&holds, hold_intern(&hold));
    }
    list.holds = pointers_to_list(&holds);
    return hold_list_intern(&list);
}

void holds_seal(struct cluster *cluster, atom_list own_nodes, bool keep_own)
{
    AUTO(pointers) sources = {0};

    if (hold_index_is_empty(&cluster->holds))
        return;
    find_sources(cluster, &sources);
    VEC_EACH (source, sources) {
        bool own = list_has(own_nodes, meta_of(*source)->name);
        *source = node_with_holds(*source, own && !keep_own ? NULL : remainder_of(cluster, *source, !own));
    }
    VEC_EACH (source, sources)
        cluster_put(cluster, *source);
}

static bool is_open_to(const struct held *held, const struct pod *pod)
{
    return held->left > 0 && hold_is_for(held->hold, pod);
}

const struct held *holds_find_for(const struct cluster *cluster, const struct host *host,
                                  const struct pod *pod)
{
    const struct pointers *room = hold_index_on(&cluster->holds, host->name);

    VEC_EACH (held, *room) {
        if (is_open_to(*held, pod))
            return *held;
    }
    return NULL;
}

const struct held *holds_first_among(const struct cluster *cluster, const struct pod *pod,
                                     struct bitset nodes)
{
    const struct held *first = NULL;

    if (hold_index_is_empty(&cluster->holds))
        return NULL;
    const struct map *all = hold_index_of_controller(&cluster->holds, pod);
    MAP_EACH (entry, *all) {
        const struct held *held = entry->value;
        if (!is_open_to(held, pod) || (first && held_compare_places(first, held) < 0))
            continue;
        const struct host *host = cluster_host(cluster, held->hold->node_name);
        if (host && bitset_has(nodes, host->slot))
            first = held;
    }
    return first;
}

bool holds_count_on(const struct cluster *cluster, atom node_name, const struct pod *pod)
{
    const struct pointers *room = hold_index_on(&cluster->holds, node_name);

    VEC_EACH (held, *room) {
        if (hold_is_for(((const struct held *)*held)->hold, pod))
            return !pod->meta->deletion_s;
    }
    return false;
}

int64_t holds_leave(const struct cluster *cluster, const struct host *host, const struct pod *pod,
                    atom resource, int64_t free)
{
    const struct hold_index *index = &cluster->holds;

    if (hold_index_is_empty(index))
        return free;
    const struct held *own = holds_find_for(cluster, host, pod);
    int64_t unheld = free - hold_index_amount(index, host->name, resource, pod->shape->priority);
    if (own) {
        int32_t priority = MAX(own->hold->priority, pod->shape->priority);
        int64_t kept = hold_amount(own->hold, resource);
        int64_t beside_betters = free - hold_index_amount(index, host->name, resource, (int64_t)priority + 1);
        unheld += own->hold->priority >= pod->shape->priority ? kept : 0;
        unheld = MAX(unheld, MIN(kept, beside_betters));
    }
    return MAX(unheld, MIN(free, 0));
}

void holds_describe(const struct cluster *cluster, const struct host *host, const struct pod *pod,
                    atom resource, struct buffer *out)
{
    const struct pointers *room = hold_index_on(&cluster->holds, host->name);
    const struct held *own = holds_find_for(cluster, host, pod), *first = NULL;
    bool several = false;

    VEC_EACH (item, *room) {
        const struct held *held = *item;
        if (held->left <= (held == own) || held->hold->priority < pod->shape->priority ||
            hold_amount(held->hold, resource) == 0)
            continue;
        several |= first != NULL;
        first = first ? first : held;
    }
    if (!(first = first ? first : own))
        return;
    if (first->owner != HOLD_FOR_GANG)
        buffer_format(out, "the %s of %s for ", atom_text(first->owner), first->source);
    buffer_format(out, "%s %s/%s%s", first->hold->controller_kind, first->hold->namespace,
                  first->hold->controller_name, several ? ", among others" : "");
}
