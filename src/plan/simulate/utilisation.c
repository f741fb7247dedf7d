#include "plan/simulate/utilisation.h"

static int64_t capped_sum(int64_t a, int64_t b)
{
    return a > INT64_MAX - b ? INT64_MAX : a + b;
}

static void add_devices(const struct cluster *cluster, const struct pointers *ids, struct utilisations *all)
{
    AUTO(map) seen = {0}; /* several nodes may reach one */
    AUTO(map) totals = {0};
    AUTO(map) in_use = {0};
    AUTO(pointers) drivers = {0};

    VEC_EACH (item, *ids) {
        const struct device_id *id = *item;
        if (map_add(&seen, id, NULL, 1) > 1)
            continue;
        if (map_add(&totals, id->driver, NULL, 1) == 1)
            pointers_add(&drivers, id->driver);
        if (device_index_is_in_use(cluster->devices, id))
            map_add(&in_use, id->driver, NULL, 1);
    }
    VEC_SORT(drivers, atoms_compare);
    VEC_EACH (driver, drivers)
        VEC_PUSH(*all, (struct utilisation){atom_format("devices/%s", atom_text(*driver)),
                                            map_count_of(&in_use, *driver, NULL),
                                            map_count_of(&totals, *driver, NULL)});
}

void host_add_device_utilisation(const struct cluster *cluster, const struct host *host,
                                 struct utilisations *all)
{
    AUTO(pointers) ids = {0};

    device_index_devices_on(cluster->devices, host, &ids);
    add_devices(cluster, &ids, all);
}

struct utilisations cluster_utilisation(const struct cluster *cluster)
{
    struct utilisations all = {0};
    AUTO(map) seen = {0};
    AUTO(pointers) others = {0};
    AUTO(pointers) devices = {0};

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
    BITSET_EACH (slot, cluster->nodes.present)
        device_index_devices_on(cluster->devices, cluster->nodes.hosts[slot], &devices);
    add_devices(cluster, &devices, &all);
    return all;
}

void utilisations_free(struct utilisations *utilisations)
{
    VEC_FREE(*utilisations);
}
