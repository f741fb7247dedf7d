#include "plan/workloads/nodes.h"

#include "plan/workloads/names.h"

static bool share_pool(const struct device_slice *a, const struct device_slice *b)
{
    return a->driver == b->driver && a->pool == b->pool;
}

LIST(device_slice) slices_of_node(const struct cluster *cluster, atom node_name)
{
    AUTO(pointers) all = {0};
    struct pointers newest = {0};

    device_index_slices_on(cluster->devices, node_name, &all);
    VEC_EACH (item, all) {
        const struct device_slice *slice = *item;
        bool is_outdated = false;
        VEC_EACH (other, all) {
            const struct device_slice *rival = *other;
            is_outdated |= share_pool(slice, rival) && rival->generation > slice->generation;
        }
        if (!is_outdated)
            pointers_add(&newest, slice);
    }
    return pointers_to_list(&newest);
}

static LIST(device) devices_like(LIST(device) models, atom pool, const struct device_reach *reach)
{
    struct pointers devices = {0};

    EACH (model, models) {
        struct device device = *model;
        device.id = device_id_intern(&(struct device_id){model->id->driver, pool, model->id->name});
        device.reach = reach;
        pointers_add(&devices, device_intern(&device));
    }
    return pointers_to_list(&devices);
}

void expand_slices_like(struct cluster *cluster, LIST(device_slice) slices, atom node_name)
{
    const struct device_reach *reach = device_reach_intern(&(struct device_reach){.node_name = node_name});
    size_t serial = 0;

    EACH (model, slices) {
        struct device_slice slice = *model;
        bool has_nodes_name = model->pool == model->reach->node_name;
        slice.meta = meta_intern(&(struct meta){.kind = KIND_DEVICE_SLICE,
                                                .name = atom_format("%s/slice-%zu", node_name, ++serial)});
        slice.pool = has_nodes_name ? node_name : atom_format("%s/%s", node_name, atom_text(model->pool));
        slice.reach = reach;
        slice.devices = devices_like(model->devices, slice.pool, reach);
        slice.pool_size = 0; /* the model's pool may go on to other nodes */
        EACH (other, slices)
            slice.pool_size += share_pool(model, other);
        cluster_put(cluster, device_slice_intern(&slice));
    }
}

const struct node *expand_node_like(struct cluster *cluster, const struct node *model, atom name)
{
    const struct csi_node *csi_node = cluster_get(cluster, KIND_CSI_NODE, NULL, model->meta->name);
    struct pointers taints = {0};

    if (!name)
        name =
            unused_name(cluster, KIND_NODE, NULL, atom_format("%s-new", model->meta->name), &(unsigned){0});
    EACH (taint, model->taints) {
        if (!taint_is_transient(taint))
            pointers_add(&taints, taint);
    }
    if (csi_node) {
        struct csi_node copy = *csi_node;
        copy.meta = meta_intern(&(struct meta){.kind = KIND_CSI_NODE, .name = name});
        cluster_put(cluster, csi_node_intern(&copy));
    }

    struct meta meta = {
        .kind = KIND_NODE, .name = name, .labels = labels_with(model->meta->labels, LABEL_HOSTNAME, name)};
    const struct node *node = node_intern(&(struct node){.meta = meta_intern(&meta),
                                                         .taints = pointers_to_list(&taints),
                                                         .allocatable = model->allocatable,
                                                         .capacity = model->capacity,
                                                         .declared_features = model->declared_features,
                                                         .ready = true});
    cluster_put(cluster, node);
    expand_slices_like(cluster, slices_of_node(cluster, model->meta->name), name);
    return node;
}
