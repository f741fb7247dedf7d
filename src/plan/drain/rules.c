/* Which pods a drain may move, and what it says about the rest. */
#include "engine/owners.h"
#include "plan/drain/evictee.h"

const char *const blocker_names[] = {
    [BLOCKER_NO_ROOM] = "NoRoom",
    [BLOCKER_DISRUPTION_BUDGET] = "DisruptionBudget",
    [BLOCKER_OVERLAPPING_BUDGETS] = "OverlappingBudgets",
    [BLOCKER_UNMANAGED] = "Unmanaged",
    [BLOCKER_LOCAL_STORAGE] = "LocalStorage",
    [BLOCKER_DAEMON_SET] = "DaemonSet",
    [BLOCKER_RETURNS_TO_NODE] = "ReturnsToNode",
    [BLOCKER_MAX_UNAVAILABLE] = "MaxUnavailable",
};

static enum fate blocks(struct blocker *blocker, enum blocker_reason reason, atom detail, const char *remedy)
{
    blocker->reason = reason;
    blocker->detail = detail;
    blocker->remedy = atom_from(remedy);
    return FATE_BLOCKS;
}

static bool is_orphaned_daemon(const struct cluster *cluster, const struct drain_options *options,
                               const struct pod *pod)
{
    return !(options->unknown_kinds & KIND_BIT(KIND_DAEMON_SET)) &&
           !cluster_get(cluster, KIND_DAEMON_SET, pod->meta->namespace, pod->meta->controller->name);
}

enum fate drain_judge(const struct cluster *cluster, const struct drain_options *options,
                      const struct pod *pod, struct blocker *blocker)
{
    bool is_daemon = pod->meta->controller && pod_is_daemon(pod);
    bool lacks_force = !pod->meta->controller && !options->force;

    if (pod_is_mirror(pod) || pod_is_finished(pod))
        return FATE_SKIPPED;
    if (is_daemon && !(options->force && is_orphaned_daemon(cluster, options, pod)))
        return options->ignore_daemon_sets ? FATE_SKIPPED
                                           : blocks(blocker, BLOCKER_DAEMON_SET,
                                                    atom_format("DaemonSet %s would put it straight back",
                                                                pod->meta->controller->name),
                                                    "pass --ignore-daemonsets to leave it running");
    if (pod->meta->deletion_s)
        return FATE_LEAVING;
    if (pod->shape->has_empty_dir && !options->delete_empty_dir_data)
        return blocks(blocker, BLOCKER_LOCAL_STORAGE, ATOM("the data in its emptyDir volumes would be lost"),
                      lacks_force ? "pass --delete-emptydir-data, and --force because it has no controller"
                                  : "pass --delete-emptydir-data");
    if (lacks_force)
        return blocks(blocker, BLOCKER_UNMANAGED, ATOM("it has no controller, so nothing would replace it"),
                      "pass --force to delete it for good");
    return pod->meta->controller && !is_daemon ? FATE_MOVES : FATE_DELETED;
}

const struct node *node_steered(const struct node *node, atom taint_key, bool away)
{
    struct node copy = *node;
    struct pointers taints = {0};

    EACH (taint, node->taints) {
        if (taint->key != taint_key)
            pointers_add(&taints, taint);
    }
    if (away)
        pointers_add(&taints,
                     taint_intern(&(struct taint){.key = taint_key, .effect = EFFECT_PREFER_NO_SCHEDULE}));
    copy.taints = pointers_to_list(&taints);
    return node_intern(&copy);
}

void drain_warn(struct drain *drain, const char *format, ...)
{
    AUTO(buffer) text = {0};
    va_list args;

    va_start(args, format);
    buffer_vformat(&text, format, args);
    va_end(args);
    atom warning = atom_from(text.data);
    map_put(&drain->warnings, warning, NULL, warning);
}

void drain_rests_on(struct drain *drain, enum kind kind)
{
    if (drain->options->unknown_kinds & KIND_BIT(kind))
        map_put(&drain->unknown, atom_from(kinds[kind].name), NULL, atom_from(kinds[kind].name));
}

void drain_note_unknown(struct drain *drain, const struct pod *pod)
{
    drain_rests_on(drain, KIND_BUDGET);
    if (pod->shape->mounts && pod->meta->controller) {
        drain_rests_on(drain, KIND_CLAIM);
        drain_rests_on(drain, KIND_VOLUME);
    }
    if (pod->shape->has_resource_claims && pod->meta->controller)
        map_put(&drain->unknown, ATOM("ResourceClaim"), NULL, ATOM("ResourceClaim"));
}
