#include "plan/replacement.h"

#include "engine/owners.h"
#include "engine/pod_devices.h"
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

uint64_t replacement_special_kinds(const struct pod *pod)
{
    uint64_t needed = pod->extended_claim ? ALLOCATION_KINDS | KIND_BIT(KIND_DEVICE_TAINT_RULE) : 0;

    EACH (entry, pod->shape->device_claims)
        needed |= entry->template_name ? DEVICE_KINDS : DEVICE_KINDS & ~KIND_BIT(KIND_DEVICE_CLAIM_TEMPLATE);
    return pod_gang(pod) ? needed | (KIND_BIT(pod_gang(pod)->kind) & GANG_KINDS) : needed;
}

static unsigned doubts_about(const struct pod *pod, enum replacement_maker maker, uint64_t unknown_kinds)
{
    uint64_t lacked = unknown_kinds ? unknown_kinds & replacement_special_kinds(pod) : 0;
    unsigned doubts = 0;

    if (lacked & DEVICE_KINDS)
        doubts |= DOUBT_DEVICES;
    if (lacked & GANG_KINDS)
        doubts |= DOUBT_GROUP;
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

/* Of `pod`, but with the shape of `model`, which may be a sibling. */
static const struct pod *fresh_copy(struct cluster *cluster, const struct pod *pod, const struct pod *model,
                                    struct warnings *warnings)
{
    struct meta meta = *pod->meta;
    struct shape shape = *model->shape;

    meta.deletion_s = meta.deletion_grace_s = 0;
    meta.finalizers = NULL;
    shape.mounts = pod->shape->mounts;

    const struct pod *copy = pod_intern(&(struct pod){
        .meta = meta_intern(&meta), .shape = shape_intern(&shape), .unreadable = model->unreadable});
    admit_ephemeral_claims(cluster, copy);
    return admit_copy(cluster, copy, warnings);
}

static bool is_held_back(const struct workload *set, const struct pod *pod)
{
    const char *dash = strrchr(pod->meta->name, '-');

    return set->meta->kind == KIND_STATEFUL_SET && set->strategy.type == STRATEGY_ROLLING && dash &&
           set->strategy.partition > 0 &&
           strtoll(dash + 1, NULL, 10) < (int64_t)set->first_ordinal + set->strategy.partition &&
           (set->is_updating || set->change == TEMPLATE_CHANGED || !set->update_revision);
}

static bool is_of_current_revision(const struct workload *set, const struct pod *pod)
{
    atom revision = labels_get(pod->meta->labels, ATOM("controller-revision-hash"));

    return !revision || !set->current_revision || revision == set->current_revision;
}

/* Below its partition a StatefulSet makes pods from the revision that it had before, which only a pod shows.
 */
static const struct pod *model_of_current_revision(struct cluster *cluster, const struct workload *set,
                                                   const struct pod *pod, struct warnings *warnings)
{
    const struct pod *model = NULL;
    AUTO(pointers) siblings = {0};

    if (is_of_current_revision(set, pod))
        return pod;
    owner_index_find(&cluster->owned, cluster->objects, KIND_POD, set->meta, &siblings);
    VEC_EACH (item, siblings) {
        const struct pod *sibling = *item;
        if (controller_of(cluster, sibling) == set && pod_shows_admission(sibling) &&
            is_of_current_revision(set, sibling) && (!model || objects_compare(&sibling, &model) < 0))
            model = sibling;
    }
    if (!model)
        warnings_add(warnings,
                     "%s would come back from revision %s, which is not known, so a copy stands in for it",
                     object_name(pod), set->current_revision);
    return model ? model : pod;
}

static const struct pod *make_successor(struct cluster *cluster, const struct pod *pod,
                                        struct warnings *warnings)
{
    const struct workload *controller = controller_of(cluster, pod);

    if (controller && is_held_back(controller, pod))
        return fresh_copy(cluster, pod, model_of_current_revision(cluster, controller, pod, warnings),
                          warnings);
    if (controller && controller->template)
        return admit_successor(cluster, expand_again(cluster, controller, pod, warnings), pod);
    if (pod->meta->controller && pod->meta->controller->kind != OWNER_OF_STAND_INS)
        warnings_add(warnings,
                     "%s %s/%s was not found, so copies of its pods stand in for their replacements",
                     atom_text(pod->meta->controller->kind), pod->meta->namespace,
                     atom_text(pod->meta->controller->name));
    return fresh_copy(cluster, pod, pod, warnings);
}

/* A scheduler deallocates a claim that nobody has reserved, rather than let it keep a pod pending. */
static void deallocate_idle_claims(struct cluster *cluster, const struct pod *pod)
{
    AUTO(pointers) claims = {0};

    pod_find_claims(cluster, pod, &claims);
    VEC_EACH (item, claims) {
        const struct device_claim *claim = *item;
        if (claim->allocation && !claim->reserved_for)
            cluster_put(cluster, device_claim_deallocated(claim));
    }
}

const struct pod *replacement_make(struct cluster *cluster, const struct pod *pod, struct warnings *warnings)
{
    pod_release_claims(cluster, pod);

    const struct pod *successor = pod_make_claims(cluster, make_successor(cluster, pod, warnings));
    deallocate_idle_claims(cluster, successor);
    return successor;
}
