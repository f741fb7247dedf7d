#include "plan/workloads/expansion.h"

#include "engine/owners.h"
#include "plan/admission/admission.h"
#include "plan/workloads/daemon_set.h"
#include "plan/workloads/hooks.h"
#include "plan/workloads/pods.h"
#include "plan/workloads/replicas.h"
#include "plan/workloads/stateful_set.h"

struct expander {
    struct cluster *cluster;
    struct expansion *expansion;
    struct pointers workloads;    /* that no Deployment controls */
    struct query_index selectors; /* of `workloads` */
    struct multimap members;      /* unfinished pods, by workload */
};

static const struct workload *adopter(const struct expander *expander, const struct meta *orphan)
{
    AUTO(pointers) found = {0};

    query_index_find(&expander->selectors,
                     &(struct identity){.namespace = orphan->namespace, .labels = orphan->labels}, &found);
    VEC_SORT(found, objects_compare);
    VEC_EACH (workload, found) {
        if ((meta_of(*workload)->kind == KIND_DEPLOYMENT) == (orphan->kind == KIND_REPLICA_SET))
            return *workload;
    }
    return NULL;
}

/* The Deployment that a ReplicaSet belongs to, or else the workload itself. */
static const struct workload *top_of(const struct expander *expander, const struct workload *workload)
{
    const struct workload *top = NULL;

    if (workload && workload->meta->kind == KIND_REPLICA_SET)
        top = workload->meta->controller ? controller_of(expander->cluster, workload)
                                         : adopter(expander, workload->meta);
    return top ? top : workload;
}

static void gather(struct expander *expander)
{
    static const enum kind order[] = {KIND_DAEMON_SET,  KIND_STATEFUL_SET,           KIND_DEPLOYMENT,
                                      KIND_REPLICA_SET, KIND_REPLICATION_CONTROLLER, KIND_JOB};

    for (size_t i = 0; i < COUNT_OF(order); i++) {
        AUTO(pointers) listed = {0};
        cluster_list(expander->cluster, order[i], &listed);
        VEC_EACH (item, listed) {
            const struct workload *workload = *item;
            if (!workload->template || workload->meta->deletion_s || top_of(expander, workload) != workload)
                continue;
            pointers_add(&expander->workloads, workload);
            if (workload->selector)
                query_index_add(
                    &expander->selectors, workload,
                    query_in_namespace(workload->meta->namespace, workload->selector, POD_TERMINATING));
        }
    }
    MAP_EACH (entry, expander->cluster->objects[KIND_POD]) {
        const struct pod *pod = entry->value;
        if (expander->workloads.count == 0 || pod_is_finished(pod))
            continue;
        const struct workload *workload =
            top_of(expander, pod->meta->controller ? workload_of(expander->cluster, pod)
                                                   : adopter(expander, pod->meta));
        if (workload)
            multimap_put(&expander->members, workload, NULL, pod);
    }
}

static void expander_free(struct expander *expander)
{
    VEC_EACH (workload, expander->workloads) {
        if (((const struct workload *)*workload)->selector)
            query_index_remove(&expander->selectors, *workload);
    }
    pointers_free(&expander->workloads);
    multimap_free(&expander->members);
}

static const struct map *members_of(const struct expander *expander, const struct workload *workload)
{
    return multimap_get(&expander->members, workload, NULL);
}

static int64_t count_active(const struct expander *expander, const struct workload *workload)
{
    int64_t active = 0;

    MAP_EACH (entry, *members_of(expander, workload))
        active += !meta_of(entry->value)->deletion_s;
    return active;
}

/* A gang may be made of several workloads' pods, and none of them is placed without the others. */
static bool share_a_group(const struct workload *a, const struct workload *b)
{
    const struct gang_key *key = a->template ? pod_gang(a->template) : NULL;

    return key && key->kind != KIND_COUNT && key == pod_gang(b->template);
}

static bool is_wanted(const struct expander *expander, const struct workload *workload)
{
    if (expander->expansion->pods_unknown && workload->meta->created_s)
        return false;
    return !expander->expansion->only || expander->expansion->only == workload ||
           share_a_group(expander->expansion->only, workload);
}

static bool check_limit(const struct expander *expander, struct error *err)
{
    int64_t total = 0;

    VEC_EACH (item, expander->workloads) {
        const struct workload *workload = *item;
        int64_t wanted = workload->replicas;
        if (!is_wanted(expander, workload))
            continue;
        if (workload->meta->kind == KIND_DAEMON_SET) {
            LIST(toleration) tolerations = daemon_tolerations(workload);
            MAP_EACH (entry, expander->cluster->objects[KIND_NODE])
                wanted += daemon_wants(workload, tolerations, entry->value);
        }
        total += MAX(0, wanted - (workload->change != TEMPLATE_SAME ? 0 : count_active(expander, workload)));
        if (total > NEW_POD_LIMIT)
            return error_set(err, "%s %s: its %s replicas bring the pods to add past the limit of %d",
                             kinds[workload->meta->kind].name, object_name(workload),
                             number_text(wanted).text, NEW_POD_LIMIT);
    }
    return true;
}

static void warn_of_idle_annotations(struct warnings *warnings, const struct workload *workload)
{
    const struct pod *template = workload->template;
    const atom names[] = {ANNOTATION_GANG_SIZE, ANNOTATION_TOPOLOGY_REQUIRED, ANNOTATION_TOPOLOGY_PREFERRED};

    for (size_t i = 0; template && i < COUNT_OF(names); i++) {
        bool is_on_pods = labels_find(template->meta->annotations, names[i]) != NULL;

        if (is_on_pods ? !pod_gang(template) : labels_find(workload->meta->annotations, names[i]) != NULL)
            warnings_add(warnings, "annotation %s of %s %s does nothing, since %s", names[i],
                         kinds[workload->meta->kind].name, object_name(workload),
                         is_on_pods ? "its pods are in no gang" : "it is not on the pod template");
    }
}

static struct rollout *start(const struct expander *expander, const struct workload *workload)
{
    struct journal *journal = &expander->expansion->journal;
    const struct map *pods = members_of(expander, workload);
    bool may_replace = workload->change != TEMPLATE_SAME || !expander->expansion->only_manifests_roll;
    enum kind kind = workload->meta->kind;

    warn_of_idle_annotations(journal->warnings, workload);
    if (workload->change == TEMPLATE_NOT_KNOWN && pods->count > 0 && kind >= KIND_STATEFUL_SET)
        warnings_add(
            journal->warnings,
            "whether the template of %s %s changes is not known, because the snapshot has no digest of "
            "it; a rollout is assumed",
            kinds[kind].name, object_name(workload));
    if (kind == KIND_DAEMON_SET)
        return daemon_set_start(journal, workload, pods, may_replace);
    if (kind == KIND_STATEFUL_SET)
        return stateful_set_start(journal, workload, pods, may_replace);
    return replicas_start(journal, workload, pods, may_replace);
}

bool expand_workloads(struct cluster *cluster, struct expansion *expansion, struct warnings *warnings,
                      struct error *err)
{
    AUTO(expander) expander = {.cluster = cluster, .expansion = expansion};

    expansion->journal.cluster = cluster;
    expansion->journal.warnings = warnings;
    gather(&expander);
    if (!check_limit(&expander, err))
        return false;
    admit_bind_claims(cluster);
    VEC_EACH (workload, expander.workloads) {
        if (!is_wanted(&expander, *workload) || (expansion->without_hooks && hook_stage_of(*workload)))
            continue;
        struct rollout *rollout = start(&expander, *workload);
        if (rollout)
            VEC_PUSH(expansion->rollouts, rollout);
    }
    return true;
}

static struct replica *member_named_like(const struct expansion *expansion, const struct pod *pod)
{
    return map_get(&expansion->journal.members, pod->meta->namespace, pod->meta->name);
}

/* A daemon tolerates a node whose kubelet is gone, and never starts there. */
static bool would_start(const struct cluster *cluster, const struct pod *pod)
{
    const struct node *node = cluster_get(cluster, KIND_NODE, NULL, pod->node_name);

    EACH (taint, node ? node->taints : NULL) {
        if (taint->key == ATOM("node.kubernetes.io/unreachable"))
            return false;
    }
    return node != NULL;
}

void expansion_note(struct expansion *expansion, const struct pod *pod)
{
    struct replica *member = member_named_like(expansion, pod);

    if (!member)
        return;
    rollout_note(member, pod, would_start(expansion->journal.cluster, pod));
    if (member->is_ready)
        member->rollout->step(member->rollout);
}

static bool start_all(struct rollout *rollout)
{
    struct cluster *cluster = rollout->journal->cluster;
    bool any = false;

    for (size_t i = 0; i < rollout->members.count; i++) {
        struct replica *member = rollout->members.items[i];
        if (member->is_gone || member->is_ready)
            continue;
        const struct pod *pod =
            pod_refused(member->pod) ? admission_judge_pod(cluster, member->pod) : member->pod;
        if (pod_refused(pod))
            continue;
        cluster_put(cluster, pod);
        rollout_note(member, pod, true);
        rollout->step(rollout);
        any = true;
    }
    return any;
}

void expansion_run_to_end(struct expansion *expansion)
{
    for (bool any = true; any;) {
        any = false;
        VEC_EACH (rollout, expansion->rollouts)
            any |= start_all(*rollout);
    }
    VEC_EACH (item, expansion->journal.made) { /* later deletions may have freed their quota */
        const struct pod *pod = cluster_current(expansion->journal.cluster, *item);
        if (pod && pod_refused(pod))
            cluster_put(expansion->journal.cluster, admission_judge_pod(expansion->journal.cluster, pod));
    }
}

void rollout_held_back(struct rollout *rollout, struct pointers *pods)
{
    if (rollout->workload->meta->kind == KIND_STATEFUL_SET)
        stateful_set_held_back(rollout, pods);
    else
        replicas_held_back(rollout, pods);
}

void expansion_free(struct expansion *expansion)
{
    journal_clear(&expansion->journal);
    map_free(&expansion->journal.members);
    VEC_EACH (rollout, expansion->rollouts)
        rollout_destroy(*rollout);
    VEC_FREE(expansion->rollouts);
}
