#include "plan/workloads/pods.h"

#include "engine/owners.h"
#include "engine/pod_devices.h"
#include "plan/admission/admission.h"
#include "plan/workloads/names.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

static const struct owner *owner_for(const struct workload *workload)
{
    const struct kind_info *kind = &kinds[workload->meta->kind];

    return owner_intern(&(struct owner){
        .api_version = atom_format("%s%s%s", kind->group, *kind->group ? "/" : "", kind->version),
        .kind = atom_from(kind->name),
        .name = workload->meta->name,
        .uid = workload->meta->uid});
}

static atom revision_hash(const struct workload *workload, unsigned collisions)
{
    uint64_t hash = XXH3_64bits_withSeed(workload->meta->name, strlen(workload->meta->name), collisions);

    EACH (image, workload->template->shape->images)
        hash = XXH3_64bits_withSeed(atom_text(image), strlen(atom_text(image)), hash);
    return atom_format("%06x", (unsigned)(hash & 0xffffff));
}

static const struct pod *with_labels(const struct pod *pod, LIST(label) labels)
{
    struct pod copy = *pod;
    struct meta meta = *pod->meta;

    meta.labels = labels;
    copy.meta = meta_intern(&meta);
    return pod_intern(&copy);
}

static bool belongs_to(const struct workload *set, const struct workload *deployment)
{
    const struct meta *meta = set->meta;

    return meta->namespace == deployment->meta->namespace && meta->controller &&
           meta->controller->name == deployment->meta->name && controller_kind(meta) == KIND_DEPLOYMENT &&
           set->template;
}

bool has_current_template(const struct workload *set, const struct workload *deployment)
{
    enum template_change change = templates_compare(set, deployment);

    return change == TEMPLATE_SAME || (change == TEMPLATE_NOT_KNOWN && deployment->change == TEMPLATE_SAME);
}

atom new_revision(const struct workload *set)
{
    if (set->change != TEMPLATE_SAME)
        return ATOM("released");
    return set->meta->kind == KIND_STATEFUL_SET ? set->update_revision : NULL;
}

static const struct workload *add_replica_set(struct cluster *cluster, const struct workload *deployment)
{
    struct workload set = *deployment;
    struct meta meta = {.kind = KIND_REPLICA_SET,
                        .namespace = deployment->meta->namespace,
                        .controller = owner_for(deployment)};
    unsigned collisions = 0;
    atom hash;

    do {
        hash = revision_hash(deployment, collisions++);
        meta.name = atom_format("%s-%s", deployment->meta->name, hash);
    } while (cluster_get(cluster, KIND_REPLICA_SET, meta.namespace, meta.name));
    meta.labels = labels_with(deployment->template->meta->labels, LABEL_TEMPLATE_HASH, hash);
    set.meta = meta_intern(&meta);
    set.previous = NULL;
    set.template = with_labels(deployment->template, meta.labels);
    set.selector =
        selector_with_keys(set.selector, list_with(NULL, LABEL_TEMPLATE_HASH), MATCH_IN, meta.labels);
    cluster_put(cluster, workload_intern(&set));
    return workload_intern(&set);
}

static const struct workload *largest_replica_set(struct cluster *cluster, const struct workload *deployment,
                                                  bool of_any_revision)
{
    const struct workload *largest = NULL; /* without digests, several may seem current */
    AUTO(pointers) sets = {0};

    owner_index_find(&cluster->owned, cluster->objects, KIND_REPLICA_SET, deployment->meta, &sets);
    VEC_EACH (item, sets) {
        const struct workload *set = *item;
        if (belongs_to(set, deployment) && (of_any_revision || has_current_template(set, deployment)) &&
            (!largest || set->replicas > largest->replicas))
            largest = set;
    }
    return largest;
}

const struct workload *current_replica_set(struct cluster *cluster, const struct workload *deployment)
{
    const struct workload *set = largest_replica_set(cluster, deployment, false);

    return set ? set : add_replica_set(cluster, deployment);
}

const struct workload *scaled_replica_set(struct cluster *cluster, const struct workload *deployment)
{
    if (!deployment->strategy.paused)
        return current_replica_set(cluster, deployment);

    const struct workload *set = largest_replica_set(cluster, deployment, true),
                          *previous = deployment->previous;
    return set ? set : add_replica_set(cluster, previous && previous->template ? previous : deployment);
}

static const struct node_selector *pinned_to(const struct node_selector *selector, atom node_name)
{
    struct node_term term = {.names =
                                 list_with(NULL, requirement_of(ATOM("metadata.name"), MATCH_IN, node_name))};

    return node_selector_intern(&(struct node_selector){.all_of = selector ? selector->all_of : NULL,
                                                        .any_of = list_with(NULL, node_term_intern(&term))});
}

static LIST(toleration) tolerating(LIST(toleration) tolerations, atom key, enum effect effect)
{
    const struct toleration *added =
        toleration_intern(&(struct toleration){.key = key, .effect = effect, .any_value = true});

    return list_has(tolerations, added) ? tolerations : list_with(tolerations, added);
}

LIST(toleration) daemon_tolerations(const struct workload *daemon_set)
{
    const struct shape *shape = daemon_set->template->shape;
    LIST(toleration) all = shape->tolerations;

    all = tolerating(all, ATOM("node.kubernetes.io/not-ready"), EFFECT_NO_EXECUTE);
    all = tolerating(all, ATOM("node.kubernetes.io/unreachable"), EFFECT_NO_EXECUTE);
    all = tolerating(all, ATOM("node.kubernetes.io/disk-pressure"), EFFECT_NO_SCHEDULE);
    all = tolerating(all, ATOM("node.kubernetes.io/memory-pressure"), EFFECT_NO_SCHEDULE);
    all = tolerating(all, ATOM("node.kubernetes.io/pid-pressure"), EFFECT_NO_SCHEDULE);
    all = tolerating(all, ATOM("node.kubernetes.io/unschedulable"), EFFECT_NO_SCHEDULE);
    if (shape->host_network)
        all = tolerating(all, ATOM("node.kubernetes.io/network-unavailable"), EFFECT_NO_SCHEDULE);
    return all;
}

bool daemon_wants(const struct workload *daemon_set, LIST(toleration) tolerations, const struct node *node)
{
    const struct pod *template = daemon_set->template;

    return (!template->node_name || template->node_name == node->meta->name) &&
           node_selector_matches(template->shape->node_selector, node) &&
           !untolerated_taint(tolerations, node);
}

atom daemon_node(const struct pod *pod)
{
    const struct node_selector *selector = pod->shape->node_selector;

    if (pod->node_name)
        return pod->node_name;
    EACH (term, selector ? selector->any_of : NULL) {
        EACH (name, term->names) {
            if (name->match == MATCH_IN && list_count(name->values) == 1)
                return name->values[0];
        }
    }
    return NULL;
}

/* A StatefulSet's claims outlive its pods, and take the place of template volumes of the same name. */
static LIST(mount) with_own_claims(struct cluster *cluster, const struct workload *set, atom pod_name)
{
    LIST(mount) mounts = set->template->shape->mounts;

    EACH (template, set->claim_templates) {
        struct claim claim = *template;
        struct meta meta = *template->meta;
        meta.name = atom_format("%s-%s", atom_text(meta.name), pod_name);
        claim.meta = meta_intern(&meta);
        claim.has_status = false;
        if (!cluster_get(cluster, KIND_CLAIM, meta.namespace, meta.name))
            admit_new_claim(cluster, claim_intern(&claim));
        mounts = list_with(mounts, mount_intern(&(struct mount){.claim_name = meta.name}));
    }
    return mounts;
}

static LIST(label) controller_labels(const struct workload *workload, atom pod_name)
{
    LIST(label) labels = workload->template->meta->labels;
    const char *dash = strrchr(pod_name, '-');

    if ((workload->meta->kind == KIND_STATEFUL_SET || workload->meta->kind == KIND_DAEMON_SET) &&
        new_revision(workload))
        labels = labels_with(labels, LABEL_REVISION_HASH, new_revision(workload));
    if (workload->meta->kind == KIND_STATEFUL_SET) {
        labels = labels_with(labels, ATOM("statefulset.kubernetes.io/pod-name"), pod_name);
        labels = labels_with(labels, ATOM("apps.kubernetes.io/pod-index"), atom_from(dash ? dash + 1 : NULL));
    } else if (workload->meta->kind == KIND_JOB && !workload->selector) {
        labels = labels_with(labels, ATOM("job-name"), workload->meta->name);
        labels = labels_with(labels, ATOM("batch.kubernetes.io/job-name"), workload->meta->name);
    }
    return labels;
}

/* Below its partition, a StatefulSet still makes pods as it did before the release. */
static const struct workload *revision_for(const struct workload *workload, atom pod_name)
{
    const struct workload *previous = workload->previous;
    const char *dash = strrchr(pod_name, '-');

    if (workload->strategy.partition == 0 || !previous || !previous->template || !previous->meta->created_s ||
        !dash)
        return workload;
    return strtoll(dash + 1, NULL, 10) - workload->first_ordinal < workload->strategy.partition ? previous
                                                                                                : workload;
}

/* `node_name` is for a DaemonSet's pod. */
static const struct pod *make_pod(struct cluster *cluster, const struct workload *workload, atom name,
                                  atom node_name, struct warnings *warnings)
{
    workload = revision_for(workload, name);

    const struct pod *template = workload->template;
    struct meta meta = *template->meta;
    struct shape shape = *template->shape;

    meta.name = name;
    meta.controller = owner_for(workload);
    meta.labels = controller_labels(workload, name);
    if (workload->meta->kind == KIND_DAEMON_SET)
        shape.tolerations = daemon_tolerations(workload);
    if (template->node_name) { /* no scheduler sees such a pod, so only the kubelet's rules apply */
        node_name = template->node_name;
        shape.tolerations = tolerating(shape.tolerations, NULL, EFFECT_NO_SCHEDULE);
    }
    if (node_name)
        shape.node_selector = pinned_to(shape.node_selector, node_name);
    shape.mounts = with_own_claims(cluster, workload, name);

    const struct pod *pod = admit_pod(
        cluster, pod_intern(&(struct pod){.meta = meta_intern(&meta), .shape = shape_intern(&shape)}),
        warnings);
    admit_ephemeral_claims(cluster, pod);
    return pod_make_claims(cluster, pod);
}

const struct pod *pod_from_template(struct cluster *cluster, const struct workload *workload, atom name,
                                    struct warnings *warnings)
{
    return make_pod(cluster, workload, name, NULL, warnings);
}

const struct pod *expand_next(struct cluster *cluster, const struct workload *workload, unsigned *serial,
                              struct warnings *warnings)
{
    atom name = unused_name(cluster, KIND_POD, workload->meta->namespace, workload->meta->name, serial);

    return pod_from_template(cluster, workload, name, warnings);
}

const struct pod *daemon_for(struct cluster *cluster, const struct workload *daemon_set, atom node_name,
                             struct warnings *warnings)
{
    atom namespace = daemon_set->meta->namespace,
         name = atom_format("%s-%s", daemon_set->meta->name, node_name);

    if (cluster_get(cluster, KIND_POD, namespace, name))
        name = unused_name(cluster, KIND_POD, namespace, name, &(unsigned){0});
    return make_pod(cluster, daemon_set, name, node_name, warnings);
}

void expand_daemons(struct cluster *cluster, const struct node *node, struct pointers *pods,
                    struct warnings *warnings)
{
    AUTO(pointers) sets = {0};

    cluster_list(cluster, KIND_DAEMON_SET, &sets);
    VEC_EACH (item, sets) {
        const struct workload *set = *item;
        if (set->template && !set->meta->deletion_s && daemon_wants(set, daemon_tolerations(set), node))
            pointers_add(pods, daemon_for(cluster, set, node->meta->name, warnings));
    }
}

const struct pod *expand_one_more(struct cluster *cluster, const struct workload *workload,
                                  struct warnings *warnings)
{
    atom namespace = workload->meta->namespace, name = NULL;

    if (!workload->template)
        return NULL;
    if (workload->meta->kind == KIND_DEPLOYMENT)
        workload = scaled_replica_set(cluster, workload);
    if (workload->meta->kind != KIND_STATEFUL_SET)
        name = unused_name(cluster, KIND_POD, namespace, workload->meta->name, &(unsigned){0});
    for (int64_t ordinal = workload->first_ordinal; !name || cluster_get(cluster, KIND_POD, namespace, name);)
        name = atom_format("%s-%s", workload->meta->name, number_text(ordinal++).text);
    return pod_from_template(cluster, workload, name, warnings);
}

const struct pod *expand_again(struct cluster *cluster, const struct workload *controller,
                               const struct pod *pod, struct warnings *warnings)
{
    return make_pod(cluster, controller, pod->meta->name, pod_is_daemon(pod) ? daemon_node(pod) : NULL,
                    warnings);
}
