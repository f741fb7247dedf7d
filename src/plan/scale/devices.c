#include "plan/scale/devices.h"

#include "engine/pod_devices.h"
#include "plan/workloads/workloads.h"

LIST(device_slice) scale_slices_known(const struct scale_planner *planner, const struct node_group *group)
{
    LIST(device_slice) seen = kept_map_get(&planner->request->history->slices, group->source->meta->uid,
                                           node_group_machine_stamp(group));

    return seen ? seen : group->described_slices;
}

static atom_list with_drivers(atom_list drivers, LIST(device_slice) slices)
{
    EACH (slice, slices)
        drivers = list_has(drivers, slice->driver) ? drivers : list_with(drivers, slice->driver);
    return drivers;
}

void scale_expect_drivers(struct scale_planner *planner, const struct node_group *group)
{
    /* Otherwise every new node would seem to be waiting for them. */
    if (!cluster_knows(planner->cluster, KIND_DEVICE_SLICE))
        return;

    atom_list drivers = with_drivers(NULL, scale_slices_known(planner, group));
    VEC_EACH (member, group->members) {
        if (member->node)
            drivers = with_drivers(drivers, slices_of_node(planner->cluster, member->node->meta->name));
    }
    map_put(&planner->drivers, group, NULL, drivers);
}

bool scale_lacks_devices(const struct scale_planner *planner, const struct node_group *group,
                         const struct node *node)
{
    atom_list expected = map_get(&planner->drivers, group, NULL);
    atom_list present =
        expected ? with_drivers(NULL, slices_of_node(planner->cluster, node->meta->name)) : NULL;

    EACH (driver, expected) {
        if (!list_has(present, driver))
            return true;
    }
    return expected && device_index_has_broken_pool(planner->cluster->devices,
                                                    cluster_host(planner->cluster, node->meta->name));
}

static const struct device_slice *untainted(const struct device_slice *slice)
{
    struct device_slice copy = *slice;
    struct pointers devices = {0};

    EACH (model, slice->devices) {
        struct device device = *model;
        device.taints = NULL;
        pointers_add(&devices, device_intern(&device));
    }
    copy.devices = pointers_to_list(&devices);
    return device_slice_intern(&copy);
}

void scale_publish_devices(struct cluster *cluster, LIST(device_slice) slices, atom node_name)
{
    AUTO(pointers) own = {0};
    struct pointers models = {0};

    if (!slices)
        return;
    device_index_slices_on(cluster->devices, node_name, &own);
    VEC_EACH (slice, own)
        cluster_remove(cluster, *slice);
    EACH (slice, slices)
        pointers_add(&models, untainted(slice));
    expand_slices_like(cluster, pointers_to_list(&models), node_name);
}

int64_t slices_count_devices(LIST(device_slice) slices, atom driver)
{
    int64_t count = 0;

    EACH (slice, slices)
        count += slice->driver == driver ? (int64_t)list_count(slice->devices) : 0;
    return count;
}

/* Adds the ids of the devices that pods which are still there have been given. */
static void find_allocated(struct cluster *cluster, const struct host *host, struct map *ids)
{
    AUTO(whatif) whatif = whatif_begin(cluster);
    AUTO(pointers) claims = {0};

    host_release_abandoned_claims(cluster, host);
    device_index_holders_on(cluster->devices, host, &claims);
    VEC_EACH (claim, claims) {
        EACH (result, ((const struct device_claim *)*claim)->allocation->results) {
            if (!result->admin_access)
                map_put(ids, result->device, NULL, result);
        }
    }
}

double scale_device_utilization(struct cluster *cluster, const struct host *host, atom *driver)
{
    LIST(device_slice) slices = slices_of_node(cluster, host->name);
    AUTO(map) allocated = {0};
    AUTO(map) by_driver = {0};
    double highest = 0;

    if (slices)
        find_allocated(cluster, host, &allocated);
    EACH (slice, slices) {
        EACH (device, slice->devices) {
            if (map_get(&allocated, device->id, NULL))
                map_add(&by_driver, slice->driver, NULL, 1);
        }
    }
    MAP_EACH (entry, by_driver) {
        double share = (double)(intptr_t)entry->value / (double)slices_count_devices(slices, entry->first);
        if (share > highest) {
            highest = share;
            *driver = entry->first;
        }
    }
    return highest;
}

/* Nothing marks a driver as a GPU's but the custom of its name. */
int64_t slices_count_gpus(LIST(device_slice) slices)
{
    int64_t count = 0;

    EACH (slice, slices)
        count += text_starts_with(slice->driver, "gpu.") ? (int64_t)list_count(slice->devices) : 0;
    return count;
}
