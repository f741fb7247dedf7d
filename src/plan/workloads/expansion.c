#include "plan/workloads/expansion.h"

#include "engine/owners.h"
#include "plan/admission/admission.h"
#include "plan/workloads/names.h"
#include "plan/workloads/pods.h"

struct expander {
    struct cluster *cluster;
    struct expansion *expansion;
    struct warnings *warnings;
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

static void add_pod(struct expander *expander, const struct pod *pod)
{
    cluster_put(expander->cluster, pod);
    pointers_add(&expander->expansion->pods, value_retain(pod));
}

/* StatefulSets and DaemonSets delete each pod before they make its successor. */
static void remove_members(struct expander *expander, const struct workload *workload)
{
    MAP_EACH (entry, *members_of(expander, workload)) {
        pointers_add(&expander->expansion->replaced, value_retain(entry->value));
        cluster_remove(expander->cluster, entry->value);
    }
}

static void expand_daemon_set(struct expander *expander, const struct workload *set)
{
    LIST(toleration) tolerations = daemon_tolerations(set);
    AUTO(map) served = {0};
    AUTO(pointers) lacking = {0};

    if (set->change) {
        remove_members(expander, set);
    } else {
        MAP_EACH (entry, *members_of(expander, set))
            map_put(&served, daemon_node(entry->value), NULL, entry->value);
    }
    MAP_EACH (entry, expander->cluster->objects[KIND_NODE]) {
        if (!map_get(&served, meta_of(entry->value)->name, NULL) &&
            daemon_wants(set, tolerations, entry->value))
            pointers_add(&lacking, entry->value);
    }
    VEC_SORT(lacking, objects_compare);
    VEC_EACH (node, lacking)
        add_pod(expander, daemon_for(expander->cluster, set, meta_of(*node)->name, expander->warnings));
}

static void expand_stateful_set(struct expander *expander, const struct workload *set)
{
    if (set->change)
        remove_members(expander, set);
    for (int64_t i = 0; i < set->replicas; i++) {
        atom name = atom_format("%s-%s", set->meta->name, number_text(set->first_ordinal + i).text);
        const struct pod *pod = cluster_get(expander->cluster, KIND_POD, set->meta->namespace, name);
        if (!pod || pod_is_finished(pod))
            add_pod(expander, pod_from_template(expander->cluster, set, name, expander->warnings));
    }
}

/* Pending pods go first, and then unready ones. */
static int compare_worth(const void *a, const void *b)
{
    const struct pod *first = *(const struct pod *const *)a, *second = *(const struct pod *const *)b;
    int order =
        COMPARE((first->node_name != NULL) + first->ready, (second->node_name != NULL) + second->ready);

    return order ? order : objects_compare(a, b);
}

/* Returns how many pods are of the current revision already. */
static int64_t start_rollout(struct expander *expander, const struct workload *deployment,
                             const struct workload *current)
{
    struct rollout rollout = {.current = current};
    int64_t kept = 0, kept_ready = 0, ready = 0;

    MAP_EACH (entry, *members_of(expander, deployment)) {
        const struct pod *pod = entry->value;
        if (pod->meta->deletion_s)
            continue;
        ready += pod->node_name != NULL;
        if (controller_of(expander->cluster, pod) != current) {
            pointers_add(&rollout.old_pods, value_retain(pod));
            continue;
        }
        kept++;
        kept_ready += pod->node_name != NULL;
    }
    rollout.new_count = (size_t)(MAX(deployment->replicas, kept) - kept_ready);
    VEC_SORT(rollout.old_pods, compare_worth);
    int64_t needed = MIN(
        ready, (int64_t)deployment->replicas -
                   (deployment->strategy.type ? deployment->replicas
                    : deployment->strategy.max_unavailable.is_percent
                        ? (int64_t)deployment->strategy.max_unavailable.number * deployment->replicas / 100
                        : deployment->strategy.max_unavailable.number));
    rollout.spare = (size_t)MAX(0, (int64_t)rollout.old_pods.count + kept_ready - MAX(needed, 0));
    VEC_PUSH(expander->expansion->rollouts, rollout);
    return kept;
}

static int64_t count_active(const struct expander *expander, const struct workload *workload)
{
    int64_t active = 0;

    MAP_EACH (entry, *members_of(expander, workload))
        active += !meta_of(entry->value)->deletion_s;
    return active;
}

static void expand_replicas(struct expander *expander, const struct workload *workload)
{
    const struct workload *maker = workload;
    int64_t present = count_active(expander, workload);
    unsigned serial = 0;

    if (workload->meta->kind == KIND_DEPLOYMENT && (workload->change || present < workload->replicas))
        maker = current_replica_set(expander->cluster, workload);
    if (workload->change)
        present = start_rollout(expander, workload, maker);
    for (; present < workload->replicas; present++) {
        atom name =
            unused_name(expander->cluster, KIND_POD, maker->meta->namespace, maker->meta->name, &serial);
        add_pod(expander, pod_from_template(expander->cluster, maker, name, expander->warnings));
    }
}

static bool is_wanted(const struct expander *expander, const struct workload *workload)
{
    if (expander->expansion->pods_unknown && workload->meta->created_s)
        return false;
    return !expander->expansion->only || expander->expansion->only == workload;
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
        total += MAX(0, wanted - (workload->change ? 0 : count_active(expander, workload)));
        if (total > NEW_POD_LIMIT)
            return error_set(err, "%s %s: its %s replicas bring the pods to add past the limit of %d",
                             kinds[workload->meta->kind].name, object_name(workload),
                             number_text(wanted).text, NEW_POD_LIMIT);
    }
    return true;
}

bool expand_workloads(struct cluster *cluster, struct expansion *expansion, struct warnings *warnings,
                      struct error *err)
{
    AUTO(expander) expander = {.cluster = cluster, .expansion = expansion, .warnings = warnings};

    gather(&expander);
    if (!check_limit(&expander, err))
        return false;
    admit_bind_claims(cluster);
    VEC_EACH (item, expander.workloads) {
        const struct workload *workload = *item;
        if (!is_wanted(&expander, workload))
            continue;
        if (workload->meta->kind == KIND_DAEMON_SET)
            expand_daemon_set(&expander, workload);
        else if (workload->meta->kind == KIND_STATEFUL_SET)
            expand_stateful_set(&expander, workload);
        else
            expand_replicas(&expander, workload);
    }
    return true;
}

void expansion_free(struct expansion *expansion)
{
    pointers_release(&expansion->pods);
    pointers_release(&expansion->replaced);
    VEC_EACH (rollout, expansion->rollouts)
        pointers_release(&rollout->old_pods);
    VEC_FREE(expansion->rollouts);
}
