#include "simulation/aftermath.h"

#include "apps.h"
#include "programs/update_command.h"
#include "simulation/random_cluster.h"

#define LONGEST_REMOVAL_S 900

static bool roll_is_complete(const struct world *world, const struct maintenance *roll, struct error *err)
{
    EACH (name, words_of(roll->nodes)) {
        const struct tree *node = find(world, "Node", name);
        if (!node || is_terminating(find(world, "Machine", name)))
            continue;
        if (update_count(world, name) == 0)
            return error_set(err, "the roll succeeded without updating node %s", name);
        if (is_in_mid_roll(node) || has_taint(node, "berth/outdated"))
            return error_set(err, "the roll succeeded, and still has node %s", name);
    }
    return true;
}

static bool has_answered(const struct world *world, const struct role *role, struct error *err)
{
    const struct verdict *verdict = &role->verdict;
    const char *name = role->maintenance.command ? "the roll" : role->maintenance.name;

    if (verdict->succeeded)
        return !role->maintenance.command || roll_is_complete(world, &role->maintenance, err);
    return verdict->error.text[0] || error_set(err, "%s failed without saying why", name);
}

/* A run that is cut short cannot take its notices down. They must lapse within a minute of its end. */
static bool is_lapsed_remnant(const struct cast *cast, atom owner, const struct tree *notice)
{
    VEC_EACH (role, cast->roles) {
        if (role->part == PART_AUTOSCALER && owner == ATOM("scale-up") &&
            time_at(notice, "until") <= role->stopped_short_s + 60)
            return true;
        if (role->part == PART_MAINTENANCE && owner == atom_from(verb_of(&role->maintenance)) &&
            time_at(notice, "until") <= role->stopped_short_s + 60)
            return true;
    }
    return false;
}

static bool is_unclaimed(const struct cast *cast, const struct tree *node, struct error *err)
{
    const struct world *world = cast->world;
    const struct tree *holds = tree_parse(node_annotation(world, name_of(node), "berth/holds"));
    const struct tree *removal = tree_find(node, "spec.taints", "key", "ToBeDeletedByClusterAutoscaler");
    int64_t now_s = loop_unix_s(world->loop);

    if (removal)
        return now_s - tree_integer(removal, "value") < LONGEST_REMOVAL_S ||
               error_set(err, "the removal of node %s is neither finished nor undone", name_of(node));
    if (holds && !is_lapsed_remnant(cast, tree_text(holds, "owner"), holds))
        return error_set(err, "node %s is left with holds", name_of(node));
    EACH (turn,
          tree_items(tree_parse(node_annotation(world, name_of(node), "berth/disturbing")), "workloads")) {
        atom by = tree_at(turn, "rebalance") ? ATOM("rebalance") : tree_text(turn, "by");

        if (!is_lapsed_remnant(cast, by, turn))
            return error_set(err, "node %s is left with a turn at %s", name_of(node),
                             tree_text(turn, "name"));
    }
    if (node_annotation(world, name_of(node), "berth/scale-down"))
        return error_set(err, "node %s is left with the record of a removal", name_of(node));
    if (has_cordon(node) && !node_holder(node) && !invariants_owe_cordon(world->invariants, node))
        return error_set(err, "node %s is left with a cordon that is nobody's", name_of(node));
    return true;
}

/* A gang that ran, and then lost a pod to a drain or a roll, keeps the others while the replacement waits. */
static bool has_run_whole(const struct world *world, atom app)
{
    bool was_whole = false;
    int bound = 0;

    VEC_EACH (change, *store_history(world->store, "Pod")) {
        if (!tree_is(change->after ? change->after : change->before, "metadata.labels.app", app))
            continue;
        bound += (node_of(change->after) && !is_terminating(change->after)) -
                 (node_of(change->before) && !is_terminating(change->before));
        was_whole = bound >= GANG_SIZE || (was_whole && bound > 0);
    }
    return was_whole;
}

static bool is_whole_or_absent(const struct world *world, atom app, struct error *err)
{
    int bound = 0;

    EACH (pod, pods_of(world, app, NULL))
        bound += node_of(pod) && !is_terminating(pod);
    return bound == 0 || has_run_whole(world, app) ||
           error_set(err, "%s is left with %d of its pods placed", app, bound);
}

bool aftermath_is_sound(const struct cast *cast, struct error *err)
{
    const struct world *world = cast->world;

    VEC_EACH (role, cast->roles) {
        if (role->part == PART_MAINTENANCE && !has_answered(world, role, err))
            return false;
    }
    EACH (deployment, store_list(world->store, "Deployment")) {
        if (tree_at(deployment, "metadata.labels.berth/surge") ||
            tree_integer(deployment, "spec.replicas") !=
                invariants_wanted_replicas(world->invariants, deployment))
            return error_set(err, "Deployment %s is left surged", name_of(deployment));
    }
    EACH (app, words_of(GANG_APPS)) {
        if (!is_whole_or_absent(world, app, err))
            return false;
    }
    EACH (node, store_list(world->store, "Node")) {
        if (!is_unclaimed(cast, node, err))
            return false;
    }
    return true;
}
