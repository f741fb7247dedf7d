#include "engine/plugins/domains.h"

#include "engine/columns.h"

struct domain_counts domain_counts_new(const struct attempt *attempt, atom key)
{
    const struct topology *topology = node_views_topology(&attempt->cluster->views, key);

    return (struct domain_counts){key, topology,
                                  arena_zeroed(attempt->arena, topology->domains.count, sizeof(int32_t)),
                                  attempt_empty_set(attempt), false};
}

void domain_counts_add(struct domain_counts *domains, const struct counts *pods, int32_t weight,
                       struct bitset eligible)
{
    const uint32_t *domain_of = domains->topology->domain_of;
    int32_t *counts = domains->counts;

    /* A word's holders are gathered first, since each write to it would wait for the last. */
    for (size_t i = 0, count = pods->count; i < count;) {
        size_t word = pods->items[i].slot / 64;
        uint64_t wanted = eligible.words[word] & domains->topology->labelled.words[word], held = 0;
        for (; i < count && pods->items[i].slot / 64 == word; i++) {
            struct counted item = pods->items[i];
            held |= UINT64_C(1) << item.slot % 64;
            counts[domain_of[item.slot]] += wanted >> item.slot % 64 & 1 ? weight * item.number : 0;
        }
        domains->holders.words[word] |= held & wanted;
        domains->any |= (held & wanted) != 0;
    }
}

void domain_counts_fill(struct domain_counts *domains, struct pod_index *index, const struct query *query,
                        struct bitset eligible)
{
    AUTO(pointers) excepted = {0};

    domain_counts_add(domains, pod_index_broad_tally(index, query, &excepted), 1, eligible);
    if (excepted.count == 0)
        return;
    VEC_EACH (pods, excepted)
        domain_counts_add(domains, *pods, -1, eligible);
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
    const struct topology *topology = domains->topology;
    struct bitset reaching = attempt_empty_set(attempt);

    if (domains->any && topology->domains.count <= DOMAIN_SETS) {
        for (size_t domain = 1; domain < topology->domains.count; domain++) {
            if (domains->counts[domain] >= least)
                bitset_unite(reaching, topology->members[domain]);
        }
    } else if (domains->any && topology->shared == 0 &&
               bitset_count(domains->holders) < 8 * reaching.word_count) {
        BITSET_EACH (slot, domains->holders)
            bitset_set(reaching, slot, domains->counts[topology->domain_of[slot]] >= least);
    } else if (domains->any) {
        bitset_assign(reaching, attempt->candidates);
        column_keep_by_domain(domains->counts, topology->domain_of, least, reaching);
    }
    bitset_intersect(reaching, attempt->candidates);
    return reaching;
}

void domain_counts_find_touched(const struct domain_counts *domains, struct bitset touched)
{
    if (domains->any)
        bitset_unite(touched, domains->topology->shared > 0 ? domains->topology->labelled : domains->holders);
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
