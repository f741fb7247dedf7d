#include "plan/explain/subjects.h"

#include "base/work.h"
#include "engine/pod_devices.h"
#include "plan/admission/admission.h"
#include "plan/explain/inquiry.h"
#include "plan/gates.h"

struct sorter {
    struct setting *setting;
    struct causes causes;
    struct map places; /* in `causes`, plus one, by summary */
    struct map gangs;  /* likewise, by (gang, scheduler), for those whose pods all fare alike */
};

static size_t find_cause(struct sorter *sorter, const struct pod *pod)
{
    bool is_apart = pod_refused(pod) || gate_message(setting_profile(sorter->setting, pod), pod);
    const struct gang_key *gang = is_apart ? NULL : pod_gang(pod);
    intptr_t known = gang ? map_count_of(&sorter->gangs, gang, pod->shape->scheduler_name) : 0;

    if (known > 0)
        return (size_t)known - 1;

    AUTO(explanation) explanation = explain_pod(sorter->setting, pod, DEPTH_BRIEF);
    if (!map_get(&sorter->places, explanation.summary, NULL)) {
        VEC_PUSH(sorter->causes, (struct cause){.summary = value_retain(explanation.summary),
                                                .fits = explanation.node != NULL});
        map_add(&sorter->places, explanation.summary, NULL, (intptr_t)sorter->causes.count);
    }
    known = map_count_of(&sorter->places, explanation.summary, NULL);
    if (explanation_waits_for_gang(&explanation) ||
        (explanation.gang.decides && list_count(explanation.gang.fitted) == (size_t)explanation.gang.waiting))
        map_add(&sorter->gangs, gang, pod->shape->scheduler_name, known);
    return (size_t)known - 1;
}

static int compare_causes(const void *a, const void *b)
{
    const struct cause *first = a, *second = b;

    if (first->fits != second->fits)
        return COMPARE(first->fits, second->fits);
    if (first->pods.count != second->pods.count)
        return COMPARE(second->pods.count, first->pods.count);
    return atom_compare(first->summary, second->summary);
}

struct causes explain_pods(struct setting *setting, const struct pointers *pods)
{
    struct sorter sorter = {.setting = setting};
    const struct pod *previous = NULL;
    size_t place = 0;

    VEC_EACH (item, *pods) {
        const struct pod *pod = *item;
        if (!previous || pod_gang(pod) || !pods_fare_alike(setting->cluster, previous, pod))
            place = find_cause(&sorter, pod);
        ASSERT(place < sorter.causes.count);
        pointers_add(&sorter.causes.items[place].pods, value_retain(pod));
        sorter.causes.pod_count++;
        sorter.causes.fit_count += sorter.causes.items[place].fits;
        previous = pod;
        work_count(sorter.causes.pod_count, pods->count, "pods");
        value_sweep();
    }
    map_free(&sorter.places);
    map_free(&sorter.gangs);
    VEC_SORT(sorter.causes, compare_causes);
    return sorter.causes;
}

struct causes explain_pending(struct setting *setting, const struct pointers *among)
{
    AUTO(pointers) all = {0};
    AUTO(pointers) pods = {0};

    if (!among) {
        MAP_EACH (entry, setting->cluster->objects[KIND_POD])
            pointers_add(&all, entry->value);
        among = &all;
    }
    VEC_EACH (pod, *among) {
        if (pod_is_pending(*pod))
            pointers_add(&pods, *pod);
    }
    VEC_SORT(pods, objects_compare);
    return explain_pods(setting, &pods);
}

struct causes explain_unplaced(struct setting *setting, const struct simulation *simulation)
{
    AUTO(pointers) pods = {0};

    VEC_EACH (placing, simulation->pending) {
        if (!placing_waits_for_pods(placing))
            pointers_add(&pods, placing->pod);
    }
    return explain_pods(setting, &pods);
}

void causes_free(struct causes *causes)
{
    VEC_EACH (cause, *causes) {
        value_release(cause->summary);
        pointers_release(&cause->pods);
    }
    VEC_FREE(*causes);
}

/* Returns the first by name. */
static const struct pod *count_bound(const struct cluster *cluster, const struct workload *workload,
                                     size_t *count)
{
    const struct pod *first = NULL;

    MAP_EACH (entry, cluster->objects[KIND_POD]) {
        const struct pod *pod = entry->value;
        if (!pod->node_name || pod_is_finished(pod) || !pod_belongs_to(cluster, pod, workload))
            continue;
        first = !first || objects_compare(&pod, &first) < 0 ? pod : first;
        ++*count;
    }
    return first;
}

/* The scheduler's rules alone would find a node for one that waits for its turn or its disk. */
static const struct pod *pod_to_explain(const struct placing *pending)
{
    return placing_waits_for_pods(pending) ? admission_mark_pod(pending->pod, pending->message)
                                           : pending->pod;
}

static LIST(device_claim) all_claims(const struct cluster *cluster)
{
    struct pointers claims = {0};

    cluster_list(cluster, KIND_DEVICE_CLAIM, &claims);
    return pointers_to_list(&claims);
}

/* Puts back a placed pod as it waited, and its victims with the `claims` that they had. */
static void take_back(struct cluster *cluster, const struct simulation *simulation, const struct pod *pod,
                      LIST(device_claim) claims)
{
    cluster_put(cluster, take_off_node(cluster, pod));
    VEC_EACH (victim, simulation->preempted) {
        if (victim->by->meta != pod->meta)
            continue;
        pod_release_claims(cluster, victim->pod); /* those of its replacement */
        cluster_put(cluster, victim->pod);
        EACH (claim, claims) {
            if (claim->meta->namespace == victim->pod->meta->namespace &&
                device_claim_is_reserved_for(claim, victim->pod))
                cluster_put(cluster, claim);
        }
    }
}

struct span {
    const struct placing *first, *last;
};

/* Its pods may have been placed with those of other workloads in their gang. */
static struct span find_own(const struct cluster *cluster, const struct workload *workload,
                            const struct placings *placings, size_t *count)
{
    struct span span = {0};

    VEC_EACH (placing, *placings) {
        if (pod_gang(placing->pod) && !pod_belongs_to(cluster, placing->pod, workload))
            continue;
        span = (struct span){span.first ? span.first : placing, placing};
        ++*count;
    }
    return span;
}

static bool try_placing(struct setting *setting, const struct workload *workload, struct sample *sample,
                        struct error *err)
{
    AUTO(whatif) whatif = whatif_begin(setting->cluster);
    AUTO(simulation) simulation = {0};
    AUTO(retained) claims = retain(all_claims(setting->cluster));

    if (!simulate(setting, (struct simulate_options){.only = workload}, &simulation, err))
        return false;

    const struct placing *last =
        find_own(setting->cluster, workload, &simulation.placed, &sample->placed).last;
    const struct placing *stuck =
        find_own(setting->cluster, workload, &simulation.pending, &sample->pending).first;
    sample->preempted = simulation.preempted.count;
    if (!stuck && !last)
        return true;
    if (stuck) {
        sample->pod = value_retain(pod_to_explain(stuck));
    } else { /* the last one is explained as it was about to be placed, and so is its gang */
        const struct gang_key *gang = pod_gang(last->pod);
        VEC_EACH (placing, simulation.placed) {
            if (placing == last || (gang && pod_gang(placing->pod) == gang))
                take_back(setting->cluster, &simulation, placing->pod, claims.value);
        }
        sample->pod = value_retain(cluster_current(setting->cluster, last->pod));
    }
    whatif_keep(&whatif);
    return true;
}

bool explain_workload(struct setting *setting, const struct workload *workload, struct sample *sample,
                      struct error *err)
{
    const struct pod *bound = count_bound(setting->cluster, workload, &sample->bound);

    if (!try_placing(setting, workload, sample, err))
        return false;
    if (sample->pod)
        return true;
    sample->is_extra = workload->template && (workload->meta->kind != KIND_DAEMON_SET || !bound);
    sample->pod = value_retain(
        sample->is_extra ? expand_one_more(setting->cluster, workload, &setting->warnings) : bound);
    return sample->pod || error_set(err, "%s %s has no pods and no template",
                                    kinds[workload->meta->kind].name, object_name(workload));
}

void sample_free(struct sample *sample)
{
    value_release(sample->pod);
}
