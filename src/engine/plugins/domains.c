#include "engine/plugins/domains.h"

#include "engine/columns.h"

struct domain_counts domain_counts_new(const struct attempt *attempt, atom key)
{
    const struct topology *topology = node_views_topology(&attempt->cluster->views, key);

    return (struct domain_counts){
        key, topology, arena_zeroed(attempt->arena, topology->domains.count, sizeof(int32_t)), false};
}

void domain_counts_add(struct domain_counts *domains, const struct counts *pods, int32_t weight,
                       struct bitset eligible)
{
    const uint32_t *domain_of = domains->topology->domain_of;

    MAP_EACH (entry, pods->slots) {
        size_t slot = counted_slot(entry);
        if (domain_of[slot] != 0 && bitset_has(eligible, slot)) {
            domains->counts[domain_of[slot]] += weight * counted_number(entry);
            domains->any = true;
        }
    }
}

void domain_counts_fill(struct domain_counts *domains, struct pod_index *index, const struct query *query,
                        struct bitset eligible)
{
    AUTO(pointers) exceptions = {0};

    domain_counts_add(domains, pod_index_tally(index, query_split(query, &exceptions)), 1, eligible);
    if (exceptions.count == 0)
        return;
    VEC_EACH (exception, exceptions)
        domain_counts_add(domains, pod_index_tally(index, *exception), -1, eligible);
    domains->any = false;
    for (size_t domain = 1; domain < domains->topology->domains.count && !domains->any; domain++)
        domains->any = domains->counts[domain] > 0;
}

const struct headcount *headcount_new(const struct attempt *attempt, struct headcount headcount)
{
    return memcpy(arena_alloc(attempt->arena, sizeof headcount), &headcount, sizeof headcount);
}

struct bitset domain_counts_reaching(const struct attempt *attempt, const struct domain_counts *domains,
                                     int32_t least)
{
    if (!domains->any)
        return attempt_empty_set(attempt);
    struct bitset reaching = bitset_copy(attempt->arena, attempt->candidates);
    column_keep_by_domain(domains->counts, domains->topology->domain_of, least, reaching);
    return reaching;
}

struct bitset domain_counts_unlabelled(const struct attempt *attempt, const struct domain_counts *domains)
{
    struct bitset unlabelled = bitset_copy(attempt->arena, attempt->candidates);

    bitset_subtract(unlabelled, domains->topology->labelled);
    return unlabelled;
}

void domain_describe(const struct domain_counts *domains, const struct host *host, struct buffer *out)
{
    buffer_format(out, "%s=%s", atom_text(domains->key),
                  atom_text(labels_get(host->node->meta->labels, domains->key)));
}
