#include "model/node_facts.h"

static atom label_or_older(const struct node *node, atom key, atom older_key)
{
    atom value = labels_get(node->meta->labels, key);

    return value ? value : labels_get(node->meta->labels, older_key);
}

atom node_region(const struct node *node)
{
    return label_or_older(node, LABEL_REGION, LABEL_BETA_REGION);
}

atom node_instance_type(const struct node *node)
{
    return label_or_older(node, ATOM("node.kubernetes.io/instance-type"),
                          ATOM("beta.kubernetes.io/instance-type"));
}

bool node_is_control_plane(const struct node *node)
{
    const atom roles[] = {ATOM("node-role.kubernetes.io/control-plane"),
                          ATOM("node-role.kubernetes.io/master"),
                          ATOM("node-role.kubernetes.io/controlplane"), ATOM("node-role.kubernetes.io/etcd"),
                          ATOM("node.kubernetes.io/microk8s-controlplane")};

    for (size_t i = 0; i < COUNT_OF(roles); i++) {
        if (labels_find(node->meta->labels, roles[i]) || node_has_taint(node, roles[i]))
            return true;
    }
    return labels_get(node->meta->labels, ATOM("kubernetes.io/role")) == ATOM("master");
}

int64_t node_capacity(const struct node *node, atom resource)
{
    return MAX(resources_get(node->capacity, resource), resources_get(node->allocatable, resource));
}
