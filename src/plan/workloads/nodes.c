#include "plan/workloads/nodes.h"

#include "plan/workloads/names.h"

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
    return node;
}
