#include "engine/heeded.h"

#include "engine/pod_devices.h"

void heeded_free(struct heeded *heeded)
{
    pointers_free(&heeded->queries);
}

void heeded_add_query(struct heeded *heeded, struct cluster *cluster, const struct query *query)
{
    pointers_add(&heeded->queries, query);
    counts_mark(pod_index_broad_tally(&cluster->pods, query, NULL), heeded->nodes);
}

static bool shares_a_kind(const struct heeded *heeded, const struct cluster *cluster,
                          const struct pod *incoming, const struct pod *other)
{
    if ((incoming->shape->ports && other->shape->ports) ||
        (pod_has_storage(incoming) && pod_has_storage(other)))
        return true;
    if (heeded->gang && pod_gang(other) == heeded->gang)
        return true;
    return heeded->devices &&
           (pod_uses_devices(cluster, other) ||
            device_index_claims_of(cluster->devices, other->meta->namespace, other->meta->name)->count > 0);
}

static bool is_counted(const struct heeded *heeded, const struct cluster *cluster, const struct pod *incoming,
                       const struct pod *other)
{
    VEC_EACH (query, heeded->queries) {
        if (pod_index_answers(&cluster->pods, other, *query))
            return true;
    }
    EACH (term, other->shape->anti_affinity) {
        if (pod_index_answers(&cluster->pods, incoming, query_of_term(term, other->meta->namespace)))
            return true;
    }
    return false;
}

bool heeded_has(const struct heeded *heeded, const struct cluster *cluster, const struct pod *incoming,
                const struct pod *placed, size_t slot)
{
    return shares_a_kind(heeded, cluster, incoming, placed) ||
           (bitset_has(heeded->nodes, slot) && is_counted(heeded, cluster, incoming, placed));
}

bool heeded_bears_on(const struct heeded *heeded, const struct cluster *cluster, const struct pod *incoming,
                     const struct pod *other)
{
    return shares_a_kind(heeded, cluster, incoming, other) || is_counted(heeded, cluster, incoming, other);
}
