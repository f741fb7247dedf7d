#include "apps.h"

#include "api/pod_verbs.h"
#include "cluster/workloads.h"

atom_list words_of(const char *text)
{
    struct pointers words = {0};

    for (const char *at = atom_text(text); *at; at += strspn(at, " ")) {
        pointers_add(&words, atom_from_bytes(at, strcspn(at, " ")));
        at += strcspn(at, " ");
    }
    return pointers_to_list(&words);
}

void add_nodes(struct world *world, int count, int millicpu)
{
    for (int i = 1; i <= count; i++)
        store_put(world->store, OPERATOR, node_new(world->store, atom_format("n%d", i), millicpu));
}

static void place_next(struct world *world, const char *app, atom node)
{
    workloads_reconcile(world->store);
    EACH (pod, pods_of(world, app, "")) {
        atom pinned = tree_text(pod, "metadata.annotations.sim/for-node");
        if (pinned && pinned != node)
            continue;
        pod_bind(world->store, OPERATOR, pod, tree_set(NULL, "target.name", tree_string(node)));
        pod_make_ready(world->store, pod);
        return;
    }
}

void add_app(struct world *world, struct app app)
{
    const struct tree *workload =
        tree_yaml("{kind: %s, metadata: {name: &app %s}, spec: {replicas: %d, selector: {matchLabels: {app: "
                  "*app}}, template:"
                  " {metadata: {labels: {app: *app}}, spec: {containers: [{name: c, image: i, resources: "
                  "{requests: {cpu: %dm}}}]}}}}",
                  app.kind ? app.kind : "Deployment", app.name, app.replicas, app.millicpu);

    if (app.pod)
        workload = tree_merge(workload, tree_set(NULL, "spec.template", tree_yaml("%s", app.pod)), false);
    if (app.spec)
        workload = tree_merge(workload, tree_put(NULL, "spec", tree_yaml("%s", app.spec)), false);
    store_put(world->store, OPERATOR, workload);
    EACH (node, words_of(app.on))
        place_next(world, app.name, node);
    if (app.budget)
        store_put(world->store, OPERATOR,
                  tree_yaml("{kind: PodDisruptionBudget, metadata: {name: &app %s}, spec: {%s, selector: "
                            "{matchLabels: {app: *app}}}}",
                            app.name, app.budget));
}

const struct tree *find(const struct world *world, const char *kind, const char *name)
{
    return store_get(world->store, kind, strcmp(kind, "Node") == 0 ? NULL : "default", name);
}

void edit(struct world *world, const char *kind, const char *name, const char *yaml_patch)
{
    ASSERT(find(world, kind, name));
    store_patch(world->store, OPERATOR, find(world, kind, name), tree_yaml("%s", yaml_patch));
}

LIST(tree) pods_of(const struct world *world, const char *app, const char *node)
{
    struct pointers pods = {0};

    EACH (pod, store_list(world->store, "Pod")) {
        if ((!app || tree_is(pod, "metadata.labels.app", app)) &&
            (!node || tree_is(pod, "spec.nodeName", node)))
            pointers_add(&pods, pod);
    }
    return pointers_to_list(&pods);
}

int count_pods(const struct world *world, const char *app, const char *node)
{
    return (int)list_count(pods_of(world, app, node));
}

int count_serving(const struct world *world, const char *app)
{
    int count = 0;

    EACH (pod, pods_of(world, app, NULL))
        count += is_serving(pod);
    return count;
}

int replicas_of(const struct world *world, const char *kind, const char *name)
{
    return (int)tree_integer(find(world, kind, name), "spec.replicas");
}

atom node_annotation(const struct world *world, const char *node, const char *key)
{
    return tree_text(find(world, "Node", node), atom_format("metadata.annotations.%s", key));
}

bool has_event(const struct world *world, const char *reason, const char *part_of_note)
{
    EACH (event, store_list(world->store, "Event")) {
        if (tree_is(event, "reason", reason) && strstr(atom_text(tree_text(event, "note")), part_of_note))
            return true;
    }
    return false;
}

bool is_node_cordoned(const struct world *world, const char *node)
{
    return has_cordon(find(world, "Node", node));
}

bool is_node_tainted(const struct world *world, const char *node, const char *key)
{
    return has_taint(find(world, "Node", node), key);
}

size_t count_writes(const struct world *world, const char *actor)
{
    size_t count = 0;

    for (const char *const *kind = CHOICES("Node", "Pod", "Deployment", "Machine", "MachineDeployment");
         *kind; kind++) {
        VEC_EACH (change, *store_history(world->store, *kind))
            count += strcmp(change->actor, actor) == 0;
    }
    return count;
}
