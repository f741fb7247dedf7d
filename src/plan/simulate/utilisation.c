#include "plan/simulate/utilisation.h"

static int64_t capped_sum(int64_t a, int64_t b)
{
    return a > INT64_MAX - b ? INT64_MAX : a + b;
}

struct utilisations cluster_utilisation(const struct cluster *cluster)
{
    struct utilisations all = {0};
    AUTO(map) seen = {0};
    AUTO(pointers) others = {0};

    VEC_PUSH(all, (struct utilisation){.resource = RESOURCE_CPU});
    VEC_PUSH(all, (struct utilisation){.resource = RESOURCE_MEMORY});
    VEC_PUSH(all, (struct utilisation){.resource = RESOURCE_PODS});
    VEC_EACH (each, all)
        map_add(&seen, each->resource, NULL, 1);
    BITSET_EACH (slot, cluster->nodes.present) {
        VEC_EACH (usage, cluster->nodes.hosts[slot]->usage) {
            if (usage->requested > 0 && map_add(&seen, usage->resource, NULL, 1) == 1)
                pointers_add(&others, usage->resource);
        }
    }
    VEC_SORT(others, atoms_compare);
    VEC_EACH (resource, others)
        VEC_PUSH(all, (struct utilisation){.resource = *resource});
    VEC_EACH (each, all) {
        BITSET_EACH (slot, cluster->nodes.present) {
            const struct host *host = cluster->nodes.hosts[slot];
            each->requested = capped_sum(each->requested, host_requested(host, each->resource));
            each->allocatable = capped_sum(each->allocatable, host_allocatable(host, each->resource));
        }
    }
    return all;
}

void utilisations_free(struct utilisations *utilisations)
{
    VEC_FREE(*utilisations);
}
