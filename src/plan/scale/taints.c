#include "plan/scale/taints.h"

void scale_taint(struct cluster *cluster, const struct node *node, atom key)
{
    struct node copy = *node;

    if (node_has_taint(node, key))
        return;
    copy.taints =
        list_with(node->taints, taint_intern(&(struct taint){.key = key, .effect = EFFECT_NO_SCHEDULE}));
    cluster_put(cluster, node_intern(&copy));
}
