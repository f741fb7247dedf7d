#include "engine/devices/devices.h"

#include "engine/devices/allocation.h"
#include "engine/devices/diagnosis.h"
#include "engine/devices/search.h"

enum { DEMAND_LIMIT = 256 };

struct verdicts {
    struct cached cached;
    VEC(struct device_verdict) by_slot;
};

struct device_index {
    struct catalog catalog;
    const struct features *features;
    struct cache verdicts;            /* by list of specs */
    struct multimap extended_classes; /* by the resource that they serve */
    struct multimap pod_claims;       /* by the pod's (namespace, name) */
    struct arena scratch, precedents;
};

static void evict(void *context, struct cached *item)
{
    (void)context;
    VEC_FREE(((struct verdicts *)item)->by_slot);
    free(item);
}

struct device_index *device_index_new(const struct map *objects, const struct nodes *nodes,
                                      const struct features *features)
{
    struct device_index *index = NEW(device_index);

    catalog_init(&index->catalog, objects, nodes);
    index->features = features;
    index->verdicts = (struct cache){.limit = DEMAND_LIMIT, .evict = evict};
    return index;
}

void device_index_free(struct device_index *index)
{
    ASSERT(index->extended_classes.sets.count == 0 && index->pod_claims.sets.count == 0);
    cache_clear(&index->verdicts);
    multimap_free(&index->extended_classes);
    multimap_free(&index->pod_claims);
    catalog_free(&index->catalog);
    arena_free(&index->scratch);
    arena_free(&index->precedents);
    free(index);
}

static void file_claim(struct device_index *index, const struct device_claim *claim, atom pod_name, int sign)
{
    bool is_filed = map_get(device_index_claims_of(index, claim->meta->namespace, pod_name), claim, NULL);

    if (is_filed != (sign > 0))
        multimap_change(&index->pod_claims, claim->meta->namespace, pod_name, claim, sign);
}

static void count(struct device_index *index, const void *object, int sign)
{
    const struct device_class *class = object;
    const struct device_claim *claim = object;
    const struct meta *meta = meta_of(object);

    if (meta->kind == KIND_DEVICE_CLASS && class->extended_resource)
        multimap_change(&index->extended_classes, class->extended_resource, NULL, class, sign);
    if (meta->kind != KIND_DEVICE_CLAIM)
        return;
    if (meta->controller && meta->controller->kind == ATOM("Pod"))
        file_claim(index, claim, meta->controller->name, sign);
    EACH (consumer, claim->reserved_for)
        file_claim(index, claim, consumer->name, sign);
}

void device_index_replace(struct device_index *index, const void *before, const void *after)
{
    catalog_replace(&index->catalog, before, after);
    if (before)
        count(index, before, -1);
    if (after)
        count(index, after, 1);
}

void device_index_trim(struct device_index *index)
{
    cache_trim(&index->verdicts);
    selectors_trim(&index->catalog.selectors);
}

void device_index_expire(struct device_index *index)
{
    cache_expire(&index->verdicts);
    cache_expire(&index->catalog.selectors.compiled);
}

/* Of several that name the resource, the newest wins, and then the first by name. */
const struct device_class *device_index_class_for(const struct device_index *index, atom resource)
{
    const struct device_class *best = NULL;

    if (feature_is_switched_off(index->features, FEATURE_DRA_EXTENDED_RESOURCES))
        return NULL;
    if (text_starts_with(resource, CLASS_RESOURCE_PREFIX) && features_release(index->features) >= 35 &&
        feature_is_on(index->features, FEATURE_DRA_EXTENDED_RESOURCES))
        return map_get(&index->catalog.objects[KIND_DEVICE_CLASS], NULL,
                       atom_from(resource + strlen(CLASS_RESOURCE_PREFIX)));
    MAP_EACH (entry, *multimap_get(&index->extended_classes, resource, NULL)) {
        const struct device_class *class = entry->value;
        if (!best || class->meta->created_s > best->meta->created_s ||
            (class->meta->created_s == best->meta->created_s && objects_compare(&class, &best) < 0))
            best = class;
    }
    return best;
}

const struct map *device_index_claims_of(const struct device_index *index, atom namespace, atom pod_name)
{
    return multimap_get(&index->pod_claims, namespace, pod_name);
}

void device_index_slices_on(const struct device_index *index, atom node_name, struct pointers *slices)
{
    MAP_EACH (entry, *multimap_get(&index->catalog.local_slices, node_name, NULL))
        pointers_add(slices, entry->value);
    VEC_SORT(*slices, objects_compare);
}

void device_index_holders_on(struct device_index *index, const struct host *host, struct pointers *claims)
{
    AUTO(map) seen = {0};

    catalog_follow(&index->catalog, index->features);
    VEC_EACH (offer, catalog_inventory(&index->catalog, host)->offers) {
        MAP_EACH (entry, *multimap_get(&index->catalog.pools.holders, offer->device->id, NULL)) {
            if (map_add(&seen, entry->value, NULL, 1) == 1)
                pointers_add(claims, entry->value);
        }
    }
}

void device_index_devices_on(struct device_index *index, const struct host *host, struct pointers *ids)
{
    if (index->catalog.objects[KIND_DEVICE_SLICE].count == 0)
        return;
    catalog_follow(&index->catalog, index->features);
    VEC_EACH (offer, catalog_inventory(&index->catalog, host)->offers)
        pointers_add(ids, offer->device->id);
}

bool device_index_is_in_use(const struct device_index *index, const struct device_id *id)
{
    return pools_use_of(&index->catalog.pools, id) != USE_NONE;
}

bool device_index_has_broken_pool(struct device_index *index, const struct host *host)
{
    catalog_follow(&index->catalog, index->features);

    const struct device_inventory *inventory = catalog_inventory(&index->catalog, host);
    return inventory->invalid || (inventory->incomplete && !inventory->incomplete->complete);
}

const void *device_index_likeness(struct device_index *index, size_t slot)
{
    catalog_follow(&index->catalog, index->features);
    return catalog_likeness(&index->catalog, slot);
}

const struct device_claim *device_index_rival_of(const struct device_index *index,
                                                 const struct device_claim *claim)
{
    const struct pools *pools = &index->catalog.pools;

    EACH (result, claim->allocation->results) {
        if (result->admin_access || pools_use_of(pools, result->device) != USE_WHOLE)
            continue;
        MAP_EACH (entry, *multimap_get(&pools->holders, result->device, NULL)) {
            if (objects_compare(&entry->value, &claim) != 0)
                return entry->value;
        }
    }
    return NULL;
}

/* It lasts until the next one. */
static struct problem pose(struct device_index *index, LIST(device_claim) claims, const struct host *host,
                           int64_t work)
{
    catalog_follow(&index->catalog, index->features);
    arena_reset(&index->scratch);
    return problem_of(&index->catalog, &index->scratch, claims, host, work);
}

static struct device_verdict judge_node(struct device_index *index, LIST(device_claim) claims,
                                        const struct host *host, int64_t *work)
{
    if (*work < -OVERDRAFT_WORK)
        return (struct device_verdict){.outcome = DEVICES_UNDECIDED};

    int64_t allowed = *work > 0 ? NODE_WORK : SPARE_NODE_WORK;
    AUTO(problem) problem = pose(index, claims, host, allowed);
    struct device_verdict verdict = {.outcome = (uint8_t)problem_solve(&problem),
                                     .rests_on_wide_pool = problem.is_wide};

    *work -= allowed - problem.work;
    if (verdict.outcome != DEVICES_UNDECIDED || allowed == NODE_WORK)
        verdict.reached_at = index->catalog.clock;
    for (size_t i = 0; verdict.outcome == DEVICES_FOUND && i < problem.goal_count; i++) {
        const struct goal *goal = &problem.goals[i];
        if (device_request_has_subrequests(goal->request))
            verdict.score += CLAIM_ALTERNATIVE_LIMIT - (int32_t)(goal->chosen - goal->options);
    }
    return verdict;
}

struct precedent {
    struct device_verdict verdict;
    int64_t spent;
};

/* A node is charged for the search of one like it, so where work runs out does not depend on which are alike.
 * `precedents` has those searches by likeness. */
static struct device_verdict judge_by_precedent(struct device_index *index, LIST(device_claim) claims,
                                                size_t slot, struct map *precedents, int64_t *work)
{
    struct catalog *catalog = &index->catalog;
    const void *likeness = *work > 0 ? catalog_likeness(catalog, slot) : NULL;
    const struct precedent *known = likeness ? map_get(precedents, likeness, NULL) : NULL;

    if (known) {
        *work -= known->spent;
        return known->verdict;
    }

    int64_t before = *work;
    size_t evaluated = catalog->selectors.verdict_count;
    struct device_verdict verdict = judge_node(index, claims, catalog->nodes->hosts[slot], work);
    if (likeness && catalog->selectors.verdict_count == evaluated) { /* or else the next would spend less */
        struct precedent *precedent = arena_alloc(&index->precedents, sizeof *precedent);
        *precedent = (struct precedent){verdict, before - *work};
        map_put(precedents, likeness, NULL, precedent);
    }
    return verdict;
}

static struct verdicts *verdicts_on(struct device_index *index, LIST(device_claim) claims)
{
    struct pointers specs = {0};

    EACH (claim, claims)
        pointers_add(&specs, claim->spec);

    const void *demand = pointers_to_list(&specs);
    struct verdicts *verdicts = cache_get(&index->verdicts, demand, NULL);
    if (!verdicts) {
        verdicts = NEW(verdicts);
        cache_put(&index->verdicts, demand, NULL, &verdicts->cached);
    }
    while (verdicts->by_slot.count < index->catalog.nodes->capacity)
        VEC_PUSH(verdicts->by_slot, (struct device_verdict){0});
    return verdicts;
}

const struct device_verdict *devices_judge(struct device_index *index, LIST(device_claim) claims,
                                           struct bitset nodes, int64_t *work)
{
    const struct catalog *catalog = &index->catalog;
    struct device_verdict *verdicts = verdicts_on(index, claims)->by_slot.items;
    bool is_alone = bitset_count(nodes) == 1; /* as in a what-if, after which a likeness is of no use */
    AUTO(map) precedents = {0};

    catalog_follow(&index->catalog, index->features);
    arena_reset(&index->precedents);
    BITSET_EACH (slot, nodes) {
        if (!catalog_is_unchanged(catalog, slot, verdicts[slot].reached_at,
                                  verdicts[slot].rests_on_wide_pool))
            verdicts[slot] = is_alone ? judge_node(index, claims, catalog->nodes->hosts[slot], work)
                                      : judge_by_precedent(index, claims, slot, &precedents, work);
    }
    return verdicts;
}

enum device_outcome devices_allocate(struct device_index *index, LIST(device_claim) claims,
                                     const struct host *host, struct pointers *allocated)
{
    AUTO(problem) problem = pose(index, claims, host, NODE_WORK);
    enum device_outcome outcome = problem_solve(&problem);

    for (size_t i = 0; outcome == DEVICES_FOUND && i < list_count(claims); i++)
        pointers_add(allocated, device_claim_allocated(claims[i], problem_allocation(&problem, i, host)));
    return outcome;
}

void devices_describe_failure(struct device_index *index, LIST(device_claim) claims, const struct host *host,
                              bool brief, struct buffer *out)
{
    AUTO(problem) problem = pose(index, claims, host, NODE_WORK);
    enum device_outcome outcome = problem_solve(&problem);

    if (outcome == DEVICES_ERROR)
        buffer_add(out, problem.error);
    else if (outcome == DEVICES_LACKING || outcome == DEVICES_POOL_INVALID)
        problem_diagnose(&problem, brief, out);
}

struct device_gap devices_measure_gap(struct device_index *index, LIST(device_claim) claims,
                                      const struct host *host)
{
    AUTO(problem) problem = pose(index, claims, host, NODE_WORK);

    return problem.error || problem.work <= 0 ? (struct device_gap){0} : problem_gap(&problem);
}
