#include "plan/replacement.h"

#include "engine/owners.h"
#include "plan/admission/admission.h"
#include "plan/workloads/workloads.h"

static enum replacement_maker maker_of(const struct pod *pod)
{
    if (pod_is_mirror(pod))
        return MAKER_KUBELET;
    if (pod_is_daemon(pod))
        return MAKER_DAEMON_SET;
    return pod->meta->controller ? MAKER_CONTROLLER : MAKER_NONE;
}

static bool is_known_to_replace(enum kind kind)
{
    return kind == KIND_REPLICA_SET || kind == KIND_REPLICATION_CONTROLLER || kind == KIND_STATEFUL_SET ||
           kind == KIND_JOB;
}

static unsigned doubts_about(const struct pod *pod, enum replacement_maker maker, uint64_t unknown_kinds)
{
    unsigned doubts = 0;

    if (pod->shape->has_resource_claims)
        doubts |= DOUBT_DEVICES;
    if (pod->shape->mounts && unknown_kinds & (KIND_BIT(KIND_CLAIM) | KIND_BIT(KIND_VOLUME)))
        doubts |= DOUBT_VOLUMES;
    if (maker == MAKER_CONTROLLER && !is_known_to_replace(controller_kind(pod->meta)))
        doubts |= DOUBT_CUSTOM_CONTROLLER;
    return doubts;
}

struct replacement replacement_judge(const struct pod *pod, uint64_t unknown_kinds)
{
    struct replacement replacement = {.outcome = REPLACEMENT_POD, .maker = maker_of(pod)};

    replacement.doubts = doubts_about(pod, replacement.maker, unknown_kinds);
    if (pod->meta->deletion_s)
        replacement.absence = ABSENCE_TERMINATING;
    else if (replacement.maker == MAKER_NONE)
        replacement.absence = ABSENCE_NO_CONTROLLER;

    if (replacement.absence)
        replacement.outcome = REPLACEMENT_NOTHING;
    else if (replacement.doubts)
        replacement.outcome = REPLACEMENT_UNKNOWN;
    return replacement;
}

static const struct pod *fresh_copy(struct cluster *cluster, const struct pod *pod)
{
    struct meta meta = *pod->meta;

    meta.deletion_s = meta.deletion_grace_s = 0;
    meta.finalizers = NULL;

    const struct pod *copy = pod_intern(
        &(struct pod){.meta = meta_intern(&meta), .shape = pod->shape, .unreadable = pod->unreadable});
    admit_ephemeral_claims(cluster, copy);
    return copy;
}

const struct pod *replacement_make(struct cluster *cluster, const struct pod *pod, struct warnings *warnings)
{
    const struct workload *controller = controller_of(cluster, pod);

    if (controller && controller->template)
        return expand_again(cluster, controller, pod, warnings);
    if (pod->meta->controller)
        warnings_add(warnings,
                     "%s %s/%s was not found, so copies of its pods stand in for their replacements",
                     atom_text(pod->meta->controller->kind), pod->meta->namespace,
                     atom_text(pod->meta->controller->name));
    return fresh_copy(cluster, pod);
}
