#include "plan/forfeit.h"

#include "engine/ordinal_index.h"
#include "engine/owners.h"

static const struct workload *job_of(const struct cluster *cluster, const struct pod *pod)
{
    return controller_kind(pod->meta) == KIND_JOB ? controller_of(cluster, pod) : NULL;
}

static enum job_action action_of(const struct workload *job, const struct exodus *exodus)
{
    return exodus->deletes ? MAX(job->job.on_eviction, JOB_COUNT) : job->job.on_eviction;
}

void exodus_add(struct exodus *exodus, const struct cluster *cluster, const struct pod *pod)
{
    const struct workload *job = job_of(cluster, pod);

    if (job && !pod->meta->deletion_s)
        map_add(&exodus->failures, job->meta, NULL, 1);
}

void exodus_free(struct exodus *exodus)
{
    map_free(&exodus->failures);
    map_free(&exodus->surplus);
}

void forfeit_charge(struct cluster *cluster, const struct exodus *exodus, const struct pod *pod)
{
    const struct workload *job = job_of(cluster, pod);

    if (!job || action_of(job, exodus) == JOB_IGNORE || job->job.failed == INT32_MAX)
        return;
    struct workload charged = *job;
    charged.job.failed++;
    cluster_put(cluster, workload_intern(&charged));
}

void forfeit_fail_job(struct cluster *cluster, const struct pod *pod)
{
    const struct workload *job = job_of(cluster, pod);

    if (!job || job->replicas == 0)
        return;
    struct workload failed = *job;
    failed.replicas = job->job.backoff_limit_per_index >= 0 ? job->replicas - 1 : 0; /* other indexes go on */
    cluster_put(cluster, workload_intern(&failed));
}

static atom by_job(const struct workload *job, const struct exodus *exodus, const struct pod *pod)
{
    const struct job_limits *limits = &job->job;
    enum job_action action = action_of(job, exodus);
    int64_t going = MAX(map_count_of(&exodus->failures, job->meta, NULL), 1);
    atom index_failures =
        labels_get(pod->meta->annotations, ATOM("batch.kubernetes.io/job-index-failure-count"));

    if (job->replicas == 0)
        return atom_format("Job %s %s", object_name(job),
                           limits->suspended ? "is suspended" : "starts no more pods");
    if (action == JOB_IGNORE)
        return NULL;
    if (action != JOB_COUNT)
        return atom_format("the podFailurePolicy of Job %s would fail %s", object_name(job),
                           action == JOB_FAIL ? "the Job" : "this pod's index");
    if (limits->backoff_limit_per_index >= 0 &&
        strtoll(atom_text(index_failures), NULL, 10) >= limits->backoff_limit_per_index)
        return atom_format("its index of Job %s would fail: backoffLimitPerIndex is %d", object_name(job),
                           limits->backoff_limit_per_index);
    if (limits->failed + going > limits->backoff_limit)
        return atom_format("Job %s would fail: its backoffLimit is %d, and this would make %s failed pod%s",
                           object_name(job), limits->backoff_limit, number_text(limits->failed + going).text,
                           limits->failed + going == 1 ? "" : "s");
    return NULL;
}

const struct workload *ordered_set_of(const struct cluster *cluster, const struct pod *pod, int64_t *ordinal)
{
    const struct workload *set =
        controller_kind(pod->meta) == KIND_STATEFUL_SET ? controller_of(cluster, pod) : NULL;

    *ordinal = set ? pod_ordinal(pod, set->meta->name) : -1;
    return *ordinal >= 0 && !set->strategy.parallel ? set : NULL;
}

bool stateful_set_wants(const struct cluster *cluster, const struct pod *pod)
{
    const struct workload *set =
        controller_kind(pod->meta) == KIND_STATEFUL_SET ? controller_of(cluster, pod) : NULL;
    int64_t slot = set ? pod_ordinal(pod, set->meta->name) - set->first_ordinal : -1;

    return slot >= 0 && slot < set->replicas && !set->meta->deletion_s;
}

static atom by_stateful_set(const struct cluster *cluster, const struct workload *set, const struct pod *pod)
{
    int64_t ordinal = pod_ordinal(pod, set->meta->name);

    if (ordinal >= 0 && (ordinal < set->first_ordinal ||
                         (set->names_replicas && ordinal - set->first_ordinal >= set->replicas)))
        return atom_format("StatefulSet %s has been scaled to %d, and no longer wants it", object_name(set),
                           set->replicas);
    for (int64_t i = set->first_ordinal; !set->strategy.parallel && i < ordinal; i++) {
        if (ordinal_index_has_block(&cluster->ordinals, set->meta, i)) {
            i += ORDINAL_BLOCK - 1;
            continue;
        }
        atom name = atom_format("%s-%s", set->meta->name, number_text(i).text);
        const struct pod *earlier = cluster_get(cluster, KIND_POD, set->meta->namespace, name);

        if (!earlier || pod_state(earlier) != POD_READY)
            return atom_format("StatefulSet %s is OrderedReady, so it makes no other until %s is Ready",
                               object_name(set), name);
    }
    return NULL;
}

/* Whether the ReplicaSet or ReplicationController has all that it wants without this pod. */
static bool is_surplus(struct cluster *cluster, const struct exodus *exodus, const struct workload *set,
                       const struct pod *pod)
{
    const struct query *query = query_in_namespace(set->meta->namespace, set->selector, POD_UNREADY);
    AUTO(pointers) pods = {0};
    int32_t others = 0;

    if (!set->names_replicas ||
        cluster_count_pods(cluster, query) - (cluster_current(cluster, pod) == pod) < set->replicas)
        return false;
    cluster_find_placed(cluster, set->meta->namespace, set->selector, &pods);
    VEC_EACH (other, pods) {
        others += *other != pod && !meta_of(*other)->deletion_s && controller_of(cluster, *other) == set &&
                  !map_get(&exodus->surplus, *other, NULL);
    }
    return others >= set->replicas;
}

static atom by_scale(struct cluster *cluster, struct exodus *exodus, const struct workload *top,
                     const struct pod *pod)
{
    const struct workload *set = top->replicas == 0 ? top : controller_of(cluster, pod);

    if (!set || (set->replicas > 0 && !is_surplus(cluster, exodus, set, pod)))
        return NULL;
    map_put(&exodus->surplus, pod, NULL, pod);
    return atom_format("%s %s has been scaled to %d, and has enough pods without it",
                       kinds[set->meta->kind].name, object_name(set), set->replicas);
}

static atom by_controller(struct cluster *cluster, struct exodus *exodus, const struct pod *pod)
{
    const struct workload *top = workload_of(cluster, pod), *own = controller_of(cluster, pod);

    if (!top)
        return NULL;
    const struct workload *going = own && own->meta->deletion_s ? own : top;
    if (going->meta->deletion_s)
        return atom_format("%s %s is being deleted", kinds[going->meta->kind].name, object_name(going));
    if (top->meta->kind == KIND_JOB)
        return by_job(top, exodus, pod);
    if (top->meta->kind == KIND_STATEFUL_SET)
        return by_stateful_set(cluster, top, pod);
    return by_scale(cluster, exodus, top, pod);
}

struct replacement replacement_foresee(struct cluster *cluster, struct exodus *exodus, const struct pod *pod,
                                       uint64_t unknown_kinds)
{
    struct replacement replacement = replacement_judge(pod, unknown_kinds);

    replacement.why = replacement_can_move(replacement) ? by_controller(cluster, exodus, pod) : NULL;
    if (replacement.why) {
        replacement.outcome = REPLACEMENT_NOTHING;
        replacement.absence = ABSENCE_FORFEITED;
    }
    return replacement;
}
