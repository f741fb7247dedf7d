#include "plan/drain/rules.h"

#include "engine/owners.h"
#include "plan/admission/admission.h"
#include "plan/replacement.h"

static enum fate blocks(struct blocker *blocker, enum blocker_reason reason, atom detail,
                        enum blocker_remedy remedy)
{
    blocker->reason = reason;
    blocker->detail = detail;
    blocker->remedy = remedy;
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
    struct replacement replacement = replacement_judge(pod, options->unknown_kinds);
    bool is_daemon = replacement.maker == MAKER_DAEMON_SET;
    bool lacks_force = replacement.absence == ABSENCE_NO_CONTROLLER && !options->force;

    if (replacement.maker == MAKER_KUBELET || pod_is_finished(pod))
        return FATE_SKIPPED;
    if (is_daemon && !(options->force && is_orphaned_daemon(cluster, options, pod)))
        return options->ignore_daemon_sets ? FATE_SKIPPED
                                           : blocks(blocker, BLOCKER_DAEMON_SET,
                                                    atom_format("DaemonSet %s would put it straight back",
                                                                pod->meta->controller->name),
                                                    REMEDY_IGNORE_DAEMON_SETS);
    if (replacement.absence == ABSENCE_TERMINATING)
        return FATE_LEAVING;
    if (pod->unreadable)
        return blocks(blocker, BLOCKER_UNREADABLE, atom_format("berth cannot read it: %s", pod->unreadable),
                      REMEDY_DELETE_BY_HAND);
    if (pod->shape->has_empty_dir && !options->delete_empty_dir_data)
        return blocks(blocker, BLOCKER_LOCAL_STORAGE, ATOM("the data in its emptyDir volumes would be lost"),
                      lacks_force ? REMEDY_DELETE_LOCAL_DATA_AND_FORCE : REMEDY_DELETE_LOCAL_DATA);
    if (pod_is_guard(pod) && options->allow_pending)
        return FATE_RETURNS;
    if (pod_is_guard(pod) && lacks_force)
        return blocks(
            blocker, BLOCKER_UNMANAGED,
            ATOM("it has no controller, and its operator makes it again only once the node is uncordoned"),
            REMEDY_WAIT_FOR_NODE);
    if (lacks_force)
        return blocks(blocker, BLOCKER_UNMANAGED, ATOM("it has no controller, so nothing would replace it"),
                      REMEDY_FORCE);
    return replacement_can_move(replacement) ? FATE_MOVES : FATE_DELETED;
}

bool pod_may_surge(const struct cluster *cluster, const struct pod *pod)
{
    if (!pod->ready || !workload_may_surge(workload_of(cluster, pod)))
        return false;
    EACH (mount, pod->shape->mounts) {
        const struct claim *claim = cluster_get(cluster, KIND_CLAIM, pod->meta->namespace, mount->claim_name);
        if (!mount->ephemeral_claim && claim &&
            !(claim->access_modes & (ACCESS_READ_WRITE_MANY | ACCESS_READ_ONLY_MANY)))
            return false;
    }
    return true;
}

/* The original of a surge still has its share of a quota, which one of the same name would take over. */
atom replacement_refusal(const struct cluster *cluster, const struct pod *replacement, bool surging)
{
    if (surging) {
        struct pod extra = *replacement;
        struct meta meta = *extra.meta;
        meta.name = atom_format("%s-extra", meta.name);
        extra.meta = meta_intern(&meta);
        replacement = pod_intern(&extra);
    }

    atom refusal = admission_refuses_pod(cluster, replacement);
    return refusal ? atom_format("the API server would refuse its replacement: %s", refusal) : NULL;
}
