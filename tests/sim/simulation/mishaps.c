#include "simulation/mishaps.h"

#include "apps.h"
#include "simulation/random_cluster.h"
#include "trace.h"

void add_foreign_mark(struct world *world)
{
    const struct tree *node = any_of(world, "Node");
    atom key = atom_format("example.com/mark-%d", (int)between(world, 1, 3));

    if (!node)
        return;
    if (one_in(world, 4))
        node = tree_merge(node, tree_yaml("spec: {unschedulable: true}"), false);
    else if (one_in(world, 2))
        node = with_taint(node, key, one_in(world, 4) ? "NoSchedule" : "PreferNoSchedule");
    else
        node = tree_set(node, atom_format("metadata.annotations.%s", key), tree_string("theirs"));
    store_put(world->store, OPERATOR, node);
}

static bool is_being_worked_on(const struct cast *cast, const struct tree *node)
{
    VEC_EACH (role, cast->roles) {
        if (!role->maintenance.command && !role->verdict.succeeded &&
            list_has(words_of(role->maintenance.nodes), name_of(node)))
            return true;
    }
    return is_in_mid_roll(node) || has_taint(node, "ToBeDeletedByClusterAutoscaler");
}

void hand_nodes_back(struct cast *cast)
{
    EACH (node, store_list(cast->world->store, "Node")) {
        if (!is_being_worked_on(cast, node))
            store_put(cast->world->store, OPERATOR, tree_set(node, "spec.unschedulable", NULL));
    }
}

static void strike(struct cast *cast, struct role *role)
{
    if (role->instance && one_in(cast->world, 3))
        cast_signal(cast, role);
    else if (role->instance)
        cast_kill(cast, role);
}

void ambush_writer(struct cast *cast, const struct change *change)
{
    VEC_EACH (role, cast->roles) {
        if (role->instance && role->instance->name == change->actor) {
            strike(cast, role);
            return;
        }
    }
}

static void upset_server(struct world *world)
{
    world->faults.outage = one_in(world, 2); /* until the next mishap */
    trace("server", world->faults.outage ? "is down" : "drops its watches");
    network_break_watches(world->network);
    if (one_in(world, 2))
        store_compact(world->store);
}

static void crash_pod(struct world *world)
{
    const struct tree *pod = any_of(world, "Pod");

    if (is_serving(pod))
        kubelets_crash_pod(world->kubelets, pod, between(world, SECOND_MS, 40 * SECOND_MS));
}

static void switch_gang(struct world *world)
{
    atom name = words_of(GANG_APPS)[between(world, 0, 1)];

    if (find(world, "Deployment", name))
        edit(world, "Deployment", name,
             atom_format("spec: {replicas: %d}", replicas_of(world, "Deployment", name) ? 0 : GANG_SIZE));
}

void cause_mishap(struct cast *cast)
{
    struct world *world = cast->world;
    int64_t draw = between(world, 0, 99);

    world->faults.outage = false;
    if (one_in(world, 3))
        switch_gang(world);
    if (draw < 45)
        strike(cast, &cast->roles.items[between(world, 0, (int64_t)cast->roles.count - 1)]);
    else if (draw < 55)
        upset_server(world);
    else if (draw < 60)
        crash_pod(world);
    else if (draw < 75)
        add_foreign_mark(world);
    else if (draw < 88)
        edit(world, "Deployment", BURST_APP, atom_format("spec: {replicas: %d}", (int)between(world, 0, 4)));
    else
        hand_nodes_back(cast);
}
