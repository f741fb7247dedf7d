#include "plan/scale/options.h"

#include "engine/gang_rules.h"
#include "engine/owners.h"

bool scale_is_demand(const struct scale_options *options, const struct pod *pod)
{
    const struct shape *shape = pod->shape;

    if (pod->node_name || pod->nominated_node || pod->meta->deletion_s || pod_is_finished(pod) ||
        shape->gates || scale_is_resident(pod) || shape->priority < options->expendable_below)
        return false;
    if (options->allowed_schedulers && !list_has(options->allowed_schedulers, shape->scheduler_name))
        return false;
    /* Pods from manifests have met no scheduler yet. */
    return (pod->refusal && pod->refusal->reason == ATOM("Unschedulable")) ||
           list_has(options->bypassed_schedulers, shape->scheduler_name) || options->ignore_timers;
}

bool scale_is_resident(const struct pod *pod)
{
    return pod_is_mirror(pod) || pod_is_daemon(pod);
}

bool scale_is_stand_in(const struct pod *pod)
{
    return strchr(atom_text(pod->meta->name), '/') != NULL; /* no real pod's name has one */
}

bool scale_must_move(const struct scale_options *options, const struct pod *pod)
{
    return !scale_is_resident(pod) && !pod->meta->deletion_s &&
           pod->shape->priority >= options->expendable_below;
}

bool scale_holds_gang_together(const struct cluster *cluster, const struct pod *pod)
{
    const struct gang gang = gang_of(cluster, pod);

    if (!gang.key || scale_is_resident(pod) || pod->meta->deletion_s || pod_is_finished(pod))
        return false;
    /* A group that is gone holds nothing together, but one that cannot be read may. */
    if (gang.problem)
        return gang.group || (gang.key->kind != KIND_COUNT && !cluster_knows(cluster, gang.key->kind));
    return gang.minimum > 1 || (gang.key->kind == KIND_POD_GROUP && gang.goes_whole);
}

bool scale_uses_expander(const struct scale_options *options, enum expander expander)
{
    for (size_t i = 0; i < options->expander_count; i++) {
        if (options->expanders[i] == expander)
            return true;
    }
    return false;
}

bool scale_wants_holds(const struct scale_options *options)
{
    return options->consolidate || scale_uses_expander(options, EXPANDER_PRICE);
}
