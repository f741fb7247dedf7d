#include "api/objects.h"

#include "base/clock.h"

atom kind_of(const struct tree *object)
{
    return tree_text(object, "kind");
}

atom name_of(const struct tree *object)
{
    return tree_text(object, "metadata.name");
}

atom namespace_of(const struct tree *object)
{
    return tree_text(object, "metadata.namespace");
}

atom uid_of(const struct tree *object)
{
    return tree_text(object, "metadata.uid");
}

atom node_of(const struct tree *pod)
{
    return tree_text(pod, "spec.nodeName");
}

const struct tree *owner_of(const struct tree *object)
{
    LIST(tree) owners = tree_items(object, "metadata.ownerReferences");

    return owners ? owners[0] : NULL;
}

int64_t time_at(const struct tree *object, const char *path)
{
    int64_t seconds;

    return time_parse(atom_text(tree_text(object, path)), &seconds) ? seconds : 0;
}

int64_t millicpu_of(const struct tree *pod)
{
    int64_t sum = 0;

    EACH (container, tree_items(pod, "spec.containers"))
        sum += tree_integer(container, "resources.requests.cpu");
    return sum;
}

bool is_owned_by(const struct tree *object, const struct tree *owner)
{
    return owner && tree_text(owner_of(object), "uid") == uid_of(owner);
}

bool is_terminating(const struct tree *object)
{
    return tree_at(object, "metadata.deletionTimestamp") != NULL;
}

bool is_ready(const struct tree *pod_or_node)
{
    return tree_is(tree_find(pod_or_node, "status.conditions", "type", "Ready"), "status", "True");
}

bool is_serving(const struct tree *pod)
{
    return is_ready(pod) && !is_terminating(pod);
}

bool is_daemon(const struct tree *pod)
{
    return kind_of(owner_of(pod)) == ATOM("DaemonSet");
}

bool has_cordon(const struct tree *node)
{
    return tree_is(node, "spec.unschedulable", "true");
}

bool has_taint(const struct tree *node, const char *key)
{
    return tree_find(node, "spec.taints", "key", key) != NULL;
}

bool selects(const struct tree *object, const struct tree *pod)
{
    const struct tree *wanted = tree_at(object, "spec.selector.matchLabels");

    return wanted && namespace_of(object) == namespace_of(pod) &&
           tree_includes(tree_at(pod, "metadata.labels"), wanted);
}

const struct tree *with_owner(const struct tree *object, const struct tree *owner)
{
    object = tree_set(object, "metadata.namespace", tree_at(owner, "metadata.namespace"));
    return tree_set(object, "metadata.ownerReferences",
                    tree_yaml("[{apiVersion: %s, kind: %s, name: %s, uid: %s, controller: true}]",
                              tree_text(owner, "apiVersion"), kind_of(owner), name_of(owner), uid_of(owner)));
}

const struct tree *with_taint(const struct tree *node, const char *key, const char *effect)
{
    struct pointers taints = {0};

    if (has_taint(node, key) == (effect != NULL))
        return node;
    EACH (taint, tree_items(node, "spec.taints")) {
        if (!tree_is(taint, "key", key))
            pointers_add(&taints, taint);
    }
    if (effect)
        pointers_add(&taints, tree_yaml("{key: %s, effect: %s}", key, effect));
    return tree_set(node, "spec.taints", tree_list(pointers_to_list(&taints)));
}
