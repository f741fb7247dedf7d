#include "cluster/machines.h"

#include "cluster/kubelets.h"

#define CPU_PATH "metadata.annotations.capacity.cluster-autoscaler.kubernetes.io/cpu"

enum { BOOT_MS = 45 * 1000, SHUTDOWN_S = 10 };

static const char actor[] = "machines";

static const struct tree *set_of(struct store *store, const struct tree *group)
{
    atom name = atom_format("%s-v1", name_of(group));
    const struct tree *set = store_get(store, "MachineSet", namespace_of(group), name);

    if (!set)
        set = with_owner(tree_yaml("{kind: MachineSet, metadata: {name: %s}}", name), group);
    return store_put(store, actor, tree_put(set, "spec", tree_get(group, "spec")));
}

static const struct tree *launch(struct store *store, const struct tree *set, const char *name)
{
    return store_put(
        store, actor,
        with_owner(tree_yaml("{kind: Machine, metadata: {name: %s}, status: {phase: Provisioning},"
                             " spec: {clusterName: sim, providerID: 'sim://%s'}}",
                             name, name),
                   set));
}

static void register_node(struct store *store, const struct tree *group, const struct tree *machine)
{
    const struct tree *node = node_new(store, name_of(machine), (int)tree_integer(group, CPU_PATH));

    store_put(store, actor, tree_set(node, "metadata.labels.pool", tree_string(name_of(group))));
    store_patch(store, actor, machine,
                tree_yaml("status: {phase: Running, nodeRef: {name: %s}}", name_of(machine)));
}

static bool is_marked(const struct tree *machine)
{
    return tree_at(machine, "metadata.annotations.cluster.x-k8s.io/delete-machine") != NULL;
}

static bool goes_before(const struct tree *a, const struct tree *b)
{
    if (is_marked(a) != is_marked(b))
        return is_marked(a);
    return time_at(a, "metadata.creationTimestamp") < time_at(b, "metadata.creationTimestamp");
}

/* Makes or deletes one machine, which leads to another pass. */
static void resize(struct store *store, const struct tree *group, const struct tree *set)
{
    const struct tree *first = NULL;
    int64_t count = 0, wanted = tree_integer(set, "spec.replicas");

    EACH (machine, store_list(store, "Machine")) {
        if (!is_owned_by(machine, set) || is_terminating(machine))
            continue;
        count++;
        first = !first || goes_before(machine, first) ? machine : first;
    }
    if (count < wanted)
        launch(store, set, atom_format("%s-new%d", name_of(group), (int)store_version(store)));
    else if (count > wanted)
        store_patch(store, actor, first,
                    tree_yaml("{metadata: {deletionTimestamp: '%s'}, status: {phase: Deleting}}",
                              store_time(store, 0).text));
}

/* Returns whether it is still starting or stopping. */
static bool advance(struct store *store, const struct tree *group, const struct tree *machine)
{
    int64_t now_s = loop_unix_s(store_loop(store)), boot_ms;

    if (is_terminating(machine)) {
        if (now_s >= time_at(machine, "metadata.deletionTimestamp") + SHUTDOWN_S) {
            store_remove(store, actor, store_get(store, "Node", NULL, name_of(machine)));
            store_remove(store, actor, machine);
        }
        return true;
    }
    if (tree_at(machine, "status.nodeRef"))
        return false;
    if (!duration_parse(atom_text(tree_text(group, "metadata.annotations.sim/boot")), &boot_ms))
        boot_ms = BOOT_MS;
    if (now_s >= time_at(machine, "metadata.creationTimestamp") + boot_ms / SECOND_MS)
        register_node(store, group, machine);
    return true;
}

static int64_t reconcile(struct store *store, void *context)
{
    bool busy = false;

    (void)context;
    EACH (group, store_list(store, "MachineDeployment")) {
        const struct tree *set = set_of(store, group);
        resize(store, group, set);
        EACH (machine, store_list(store, "Machine"))
            busy |= is_owned_by(machine, set) && advance(store, group, machine);
    }
    return busy ? loop_now_ms(store_loop(store)) + 2 * SECOND_MS : INT64_MAX;
}

struct reconciler *machine_controllers_new(struct store *store)
{
    return reconciler_new(store, CHOICES("MachineDeployment", "Machine"), reconcile, NULL);
}

void machine_group_add(struct store *store, const char *name, int replicas, int most, int millicpu)
{
    const struct tree *group =
        store_put(store, actor,
                  tree_yaml("{kind: MachineDeployment, spec: {clusterName: sim, replicas: %d}, metadata: "
                            "{name: %s, annotations: {"
                            "cluster.x-k8s.io/cluster-api-autoscaler-node-group-min-size: '0',"
                            "cluster.x-k8s.io/cluster-api-autoscaler-node-group-max-size: '%d',"
                            "capacity.cluster-autoscaler.kubernetes.io/cpu: %dm,"
                            "capacity.cluster-autoscaler.kubernetes.io/memory: 16Gi}}}",
                            replicas, name, most, millicpu));

    for (int i = 1; i <= replicas; i++)
        register_node(store, group, launch(store, set_of(store, group), atom_format("%s-%d", name, i)));
}
