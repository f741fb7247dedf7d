#include "cluster/workloads.h"

#include "api/pod_verbs.h"

static const char actor[] = "workloads";

const struct tree *top_owner_of(const struct store *store, const struct tree *pod)
{
    const struct tree *top = NULL;

    for (const struct tree *reference = owner_of(pod); reference; reference = owner_of(top))
        top = store_get(store, kind_of(reference), namespace_of(pod), tree_text(reference, "name"));
    return top;
}

static const struct tree *pod_for(const struct tree *workload, const char *name)
{
    return tree_merge(with_owner(tree_at(workload, "spec.template"), workload),
                      tree_yaml("{kind: Pod, metadata: {name: %s}, status: {phase: Pending}}", name), false);
}

static atom fresh_name(const struct store *store, const struct tree *workload)
{
    return atom_format("%s-%d", name_of(workload), (int)store_version(store));
}

static void sync_deployment(struct store *store, const struct tree *deployment)
{
    atom name = atom_format("%s-v1", name_of(deployment));
    const struct tree *set = store_get(store, "ReplicaSet", namespace_of(deployment), name);
    const struct tree *replicas = tree_at(deployment, "spec.replicas");

    if (!set) {
        set = tree_yaml(
            "{kind: ReplicaSet, metadata: {name: %s, annotations: {deployment.kubernetes.io/revision: '1'}}}",
            name);
        set = tree_put(with_owner(set, deployment), "spec", tree_get(deployment, "spec"));
        set = tree_merge(
            set,
            tree_yaml("spec: {strategy: null, selector: {matchLabels: &hash {pod-template-hash: v1}},"
                      " template: {metadata: {labels: *hash}}}"),
            false);
        store_put(store, actor,
                  tree_set(set, "metadata.labels", tree_at(set, "spec.template.metadata.labels")));
    } else if (tree_at(set, "spec.replicas") != replicas) {
        store_put(store, actor, tree_set(set, "spec.replicas", replicas));
    }
}

static int neighbours_of(const struct tree *pod, const struct pointers *pods)
{
    int count = 0;

    VEC_EACH (other, *pods)
        count += node_of(*other) == node_of(pod);
    return count;
}

/* The ReplicaSet controller's order, which takes no notice of cordons. */
static bool goes_before(const struct tree *a, const struct tree *b, const struct pointers *pods)
{
    const char *cost = "metadata.annotations.controller.kubernetes.io/pod-deletion-cost";
    int64_t differences[] = {
        (node_of(a) != NULL) - (node_of(b) != NULL),
        tree_is(a, "status.phase", "Running") - tree_is(b, "status.phase", "Running"),
        is_ready(a) - is_ready(b),
        tree_integer(a, cost) - tree_integer(b, cost),
        neighbours_of(b, pods) - neighbours_of(a, pods),
        time_at(b, "metadata.creationTimestamp") - time_at(a, "metadata.creationTimestamp"),
    };

    for (size_t i = 0; i < COUNT_OF(differences); i++) {
        if (differences[i] != 0)
            return differences[i] < 0;
    }
    return false;
}

static void sync_replica_set(struct store *store, const struct tree *set)
{
    AUTO(pointers) pods = {0};
    size_t wanted = (size_t)tree_integer(set, "spec.replicas");

    EACH (pod, store_list(store, "Pod")) {
        if (is_owned_by(pod, set) && !is_terminating(pod))
            pointers_add(&pods, pod);
    }
    for (size_t count = pods.count; count < wanted; count++)
        store_put(store, actor, pod_for(set, fresh_name(store, set)));
    while (pods.count > wanted) {
        size_t first = 0;
        for (size_t i = 1; i < pods.count; i++)
            first = goes_before(pods.items[i], pods.items[first], &pods) ? i : first;
        object_delete(store, actor, pods.items[first], NULL);
        VEC_SWAP_OUT(pods, first);
    }
}

static void sync_stateful_set(struct store *store, const struct tree *set)
{
    for (int ordinal = 0; ordinal < tree_integer(set, "spec.replicas"); ordinal++) {
        atom name = atom_format("%s-%d", name_of(set), ordinal);
        const struct tree *pod = store_get(store, "Pod", namespace_of(set), name);
        if (!pod)
            store_put(store, actor, pod_for(set, name));
        if (!is_serving(pod) && !tree_is(set, "spec.podManagementPolicy", "Parallel"))
            return;
    }
}

static bool has_pod_for(const struct store *store, const struct tree *set, const struct tree *node)
{
    EACH (pod, store_list(store, "Pod")) {
        if (is_owned_by(pod, set) && tree_text(pod, "metadata.annotations.sim/for-node") == name_of(node))
            return true;
    }
    return false;
}

static bool keeps_daemons_off(const struct tree *node)
{
    EACH (taint, tree_items(node, "spec.taints")) {
        if (!tree_is(taint, "effect", "PreferNoSchedule") &&
            !tree_is(taint, "key", "node.kubernetes.io/unschedulable"))
            return true;
    }
    return false;
}

static void sync_daemon_set(struct store *store, const struct tree *set)
{
    EACH (node, store_list(store, "Node")) {
        if (keeps_daemons_off(node) || has_pod_for(store, set, node))
            continue;
        const struct tree *pinned = tree_yaml(
            "{metadata: {annotations: {sim/for-node: &node %s}}, spec: {"
            "tolerations: [{key: node.kubernetes.io/unschedulable, operator: Exists, effect: NoSchedule}],"
            "affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {nodeSelectorTerms:"
            " [{matchFields: [{key: metadata.name, operator: In, values: [*node]}]}]}}}}}",
            name_of(node));
        store_put(store, actor, tree_merge(pod_for(set, fresh_name(store, set)), pinned, false));
    }
}

static void collect_orphans(struct store *store)
{
    EACH (pod, store_list(store, "Pod")) {
        atom node = node_of(pod) ? node_of(pod) : tree_text(pod, "metadata.annotations.sim/for-node");
        if (node && !store_get(store, "Node", NULL, node))
            store_remove(store, "pod-gc", pod);
    }
}

void workloads_reconcile(struct store *store)
{
    collect_orphans(store);
    EACH (deployment, store_list(store, "Deployment"))
        sync_deployment(store, deployment);
    EACH (set, store_list(store, "ReplicaSet"))
        sync_replica_set(store, set);
    EACH (set, store_list(store, "StatefulSet"))
        sync_stateful_set(store, set);
    EACH (set, store_list(store, "DaemonSet"))
        sync_daemon_set(store, set);
}

static int64_t reconcile(struct store *store, void *context)
{
    (void)context;
    workloads_reconcile(store);
    return INT64_MAX;
}

struct reconciler *workload_controllers_new(struct store *store)
{
    return reconciler_new(store, CHOICES("Pod", "Node", "Deployment", "StatefulSet", "DaemonSet"), reconcile,
                          NULL);
}
