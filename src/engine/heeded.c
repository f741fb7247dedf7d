#include "engine/heeded.h"

void heeded_free(struct heeded *heeded)
{
    pointers_free(&heeded->queries);
}

void heeded_add_nodes(struct heeded *heeded, const struct counts *pods)
{
    MAP_EACH (entry, pods->slots)
        bitset_set(heeded->nodes, counted_slot(entry), true);
}

void heeded_add_query(struct heeded *heeded, struct cluster *cluster, const struct query *query)
{
    AUTO(pointers) exceptions = {0};

    pointers_add(&heeded->queries, query);
    heeded_add_nodes(heeded, pod_index_tally(&cluster->pods, query_split(query, &exceptions)));
}

static bool has_storage(const struct pod *pod)
{
    return pod->shape->mounts || pod->shape->disks;
}

bool heeded_has(const struct heeded *heeded, const struct cluster *cluster, const struct pod *incoming,
                const struct pod *placed, size_t slot)
{
    if ((incoming->shape->ports && placed->shape->ports) || (has_storage(incoming) && has_storage(placed)))
        return true;
    if (!bitset_has(heeded->nodes, slot))
        return false;
    VEC_EACH (query, heeded->queries) {
        if (pod_index_answers(&cluster->pods, placed, *query))
            return true;
    }
    EACH (term, placed->shape->anti_affinity) {
        if (pod_index_answers(&cluster->pods, incoming, query_of_term(term, placed->meta->namespace)))
            return true;
    }
    return false;
}
