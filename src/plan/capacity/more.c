#include "plan/capacity/more.h"

#include "engine/pod_devices.h"
#include "plan/admission/admission.h"
#include "plan/capacity/groups.h"
#include "plan/capacity/storage.h"
#include "plan/explain/explain.h"
#include "plan/gates.h"
#include "plan/simulate/simulate.h"

struct counter {
    struct setting *setting;
    struct more *more;
    const struct workload *maker; /* a Deployment's ReplicaSet, or else the workload; the cluster holds it */
    unsigned serial;
    struct random random;
    struct bitset ready;
    struct map *charged; /* see storage.h */
};

static void stop(struct counter *counter, atom limit)
{
    counter->more->limit = value_retain(limit);
}

static atom next_name(struct counter *counter)
{
    const struct meta *meta = counter->maker->meta;
    int64_t first = meta->kind == KIND_STATEFUL_SET ? counter->maker->first_ordinal : 0;
    atom name;

    do
        name = atom_format("%s-%s", meta->name, number_text(first + counter->serial++).text);
    while (cluster_get(counter->setting->cluster, KIND_POD, meta->namespace, name));
    return name;
}

static const struct pod *next_pod(struct counter *counter)
{
    struct setting *setting = counter->setting;

    return admission_judge_pod(setting->cluster, pod_from_template(setting->cluster, counter->maker,
                                                                   next_name(counter), &setting->warnings));
}

/* Whether such pods compete for nothing but resources, so that each node's share can be worked out. */
static bool is_independent(const struct cluster *cluster, const struct profile *profile,
                           const struct pod *pod)
{
    const struct shape *shape = pod->shape;

    EACH (spread, shape->spreads ? shape->spreads : profile->default_spreads) {
        if (spread->hard)
            return false;
    }
    return !shape->ports && !shape->affinity && !shape->anti_affinity && !shape->mounts && !shape->disks &&
           !pod_uses_devices(cluster, pod) && !pod_gang(pod) &&
           profile_runs(profile, POINT_FILTER, PLUGIN_RESOURCES_FIT);
}

/* Counts in `scarce` what runs out there. A kubelet admits by every resource, even one that a profile
 * ignores.
 */
static int64_t count_on(const struct cluster *cluster, const struct host *host, const struct pod *pod,
                        struct map *scarce)
{
    int64_t slots = free_for_pod(cluster, host, pod, RESOURCE_PODS), least = slots;

    EACH (request, pod->shape->requests) {
        if (request->amount > 0 && host_allocatable(host, request->resource) > 0)
            least = MIN(least, free_for_pod(cluster, host, pod, request->resource) / request->amount);
    }
    EACH (request, pod->shape->requests) {
        if (request->amount > 0 && host_allocatable(host, request->resource) > 0 &&
            least == free_for_pod(cluster, host, pod, request->resource) / request->amount)
            map_add(scarce, request->resource, NULL, 1);
    }
    if (least == slots)
        map_add(scarce, ATOM(TERM_POD_SLOTS), NULL, 1);
    return least;
}

/* Returns false if not even one fits. */
static bool count_by_division(struct counter *counter, const struct profile *profile, const struct pod *pod)
{
    struct cluster *cluster = counter->setting->cluster;
    struct more *more = counter->more;
    AUTO(attempt) attempt = attempt_begin(cluster, profile, pod);
    AUTO(map) scarce = {0};

    bitset_intersect(attempt.among, counter->ready);
    attempt_filter(&attempt);
    BITSET_EACH (slot, attempt.fits) {
        const struct host *host = attempt_host(&attempt, slot);
        int64_t share = count_on(cluster, host, pod, &scarce), count = MIN(share, AMOUNT_LIMIT - more->count);
        map_add(&more->by_node, host->name, NULL, count);
        more->count += count;
    }
    if (more->count == 0)
        return false;

    struct quota_room quota = quotas_room_for(cluster, pod);
    if (quota.limit && quota.count < more->count) {
        more->count = quota.count;
        map_free(&more->by_node);
        stop(counter, atom_format("quota %s (%s)", quota.quota->meta->name, quota.limit->name));
    } else {
        stop(counter, terms_describe(&scarce, bitset_count(attempt.fits), true));
    }
    return true;
}

static bool stop_at_pod(struct counter *counter, const struct pod *pod)
{
    struct cluster *cluster = counter->setting->cluster;
    struct quota_room quota = quotas_room_for(cluster, pod);

    if (pod_refused(pod)) {
        bool is_full =
            quota.limit && quota.count == 0 && text_starts_with(pod_refused(pod), "exceeded quota");
        stop(counter, is_full ? atom_format("quota %s (%s)", quota.quota->meta->name, quota.limit->name)
                              : atom_format("the API server refuses it: %s", pod_refused(pod)));
        return false;
    }
    cluster_put(cluster, pod);

    AUTO(explanation) explanation = explain_pod(counter->setting, pod, DEPTH_BRIEF);
    counter->more->at_least = explanation.undecided;
    stop(counter, explanation.limit && !explanation_waits_for_gang(&explanation)
                      ? explanation.limit
                      : atom_format("it %s", explanation.cause));
    return false;
}

/* A scheduler sends a pod to a node that is down if it tolerates that, but it does not run there. */
static bool stop_at_unready(struct counter *counter)
{
    stop(counter, ATOM("more would need nodes that are not Ready"));
    return false;
}

static bool stop_for_room(struct counter *counter, const struct profile *profile, const struct pod *pod)
{
    struct decision anywhere = cluster_decide(counter->setting->cluster, profile, pod,
                                              (struct decision_options){0}, &counter->random);

    return anywhere.host ? stop_at_unready(counter) : stop_at_pod(counter, pod);
}

static bool place(struct counter *counter, struct placement placement)
{
    atom obstacle = late_obstacle(counter->setting, placement);

    if (obstacle) {
        stop(counter, obstacle);
        return false;
    }
    cluster_place(counter->setting->cluster, placement.profile, placement.pod, placement.host);
    if (!storage_charge_pod(counter->setting->cluster, counter->charged, placement.pod))
        return true; /* it would never start, but the next may find another node */
    map_add(&counter->more->by_node, placement.host->name, NULL, 1);
    counter->more->count++;
    return true;
}

/* None counts unless the gang reaches its minimum. */
static bool form_gang(struct counter *counter, const struct profile *profile, const struct pod *pod)
{
    struct cluster *cluster = counter->setting->cluster;
    struct gang gang = gang_of(cluster, pod);

    cluster_put(cluster, pod);
    while (gang_pods(cluster, &gang, STANDING_WAITING)->count < (size_t)gang_lacking(cluster, &gang)) {
        pod = next_pod(counter);
        if (pod_refused(pod))
            return stop_at_pod(counter, pod);
        cluster_put(cluster, pod);
    }

    AUTO(gang_plan) plan = gang_decide(
        cluster, profile, pod, (struct decision_options){.among = &counter->ready}, false, &counter->random);
    if (plan.result != GANG_FITS || plan.placements.count == 0) {
        AUTO(gang_plan) anywhere =
            gang_decide(cluster, profile, pod, (struct decision_options){0}, false, &counter->random);
        return anywhere.result == GANG_FITS && anywhere.placements.count > 0 ? stop_at_unready(counter)
                                                                             : stop_at_pod(counter, pod);
    }
    VEC_EACH (placement, plan.placements) {
        int64_t before = counter->more->count;
        if (place(counter, *placement) && counter->more->count == before)
            stop(counter, ATOM("storage, of which its gang needs more than is reported free"));
        if (counter->more->limit) {
            counter->more->count = 0;
            map_free(&counter->more->by_node);
            return false;
        }
    }
    return true;
}

/* Returns whether to go on. */
static bool count_one(struct counter *counter)
{
    struct cluster *cluster = counter->setting->cluster;
    const struct pod *pod = next_pod(counter);
    const struct profile *profile = setting_profile(counter->setting, pod);

    if (pod_refused(pod) || gate_message(profile, pod))
        return stop_at_pod(counter, pod);
    if (gang_is_forming(cluster, pod))
        return form_gang(counter, profile, pod);
    if (counter->more->count == 0 && is_independent(cluster, profile, pod))
        return !count_by_division(counter, profile, pod) && stop_for_room(counter, profile, pod);

    const struct host *host =
        cluster_decide(cluster, profile, pod, (struct decision_options){.among = &counter->ready},
                       &counter->random)
            .host;
    return host ? place(counter, (struct placement){profile, pod, host})
                : stop_for_room(counter, profile, pod);
}

static bool makes_claims(const struct cluster *cluster, const struct workload *workload)
{
    EACH (mount, workload->template->shape->mounts) {
        if (mount->ephemeral_claim)
            return true;
    }
    return workload->claim_templates || pod_uses_devices(cluster, workload->template);
}

static uint64_t kinds_at_stake(const struct workload *workload)
{
    bool mounts = workload->claim_templates || workload->template->shape->mounts;

    return KIND_BIT(KIND_POD) | KIND_BIT(KIND_QUOTA) | KIND_BIT(KIND_LIMIT_RANGE) |
           (mounts ? KIND_BIT(KIND_CLAIM) | KIND_BIT(KIND_VOLUME) | KIND_BIT(KIND_STORAGE_CLASS) : 0);
}

struct more more_count(struct setting *setting, const struct workload *workload)
{
    struct cluster *cluster = setting->cluster;
    AUTO(whatif) whatif = whatif_begin(cluster);
    struct more more = {.unknown_kinds = setting->unknown_kinds & kinds_at_stake(workload)};
    AUTO(arena) arena = {0};
    AUTO(map) charged = {0};
    struct counter counter = {.setting = setting,
                              .more = &more,
                              .maker = workload,
                              .random = setting->random,
                              .ready = ready_nodes(cluster, &arena),
                              .charged = &charged};
    int64_t most = makes_claims(cluster, workload) ? MORE_CLAIMING_LIMIT : MORE_PLACED_LIMIT;

    MAP_EACH (entry, cluster->objects[KIND_POD]) {
        const struct pod *pod = entry->value;
        more.present += pod->node_name && !pod_is_finished(pod) && !pod->meta->deletion_s &&
                        pod_belongs_to(cluster, pod, workload);
    }
    if (workload->meta->kind == KIND_DEPLOYMENT)
        counter.maker = scaled_replica_set(cluster, workload);
    storage_charge_all(cluster, &charged);
    while (more.count < most && count_one(&counter))
        value_sweep();
    if (!more.limit) {
        more.at_least = true;
        stop(&counter, atom_format("not known: berth stops counting at %s", number_text(most).text));
    }
    return more;
}

void more_free(struct more *more)
{
    value_release(more->limit);
    map_free(&more->by_node);
}
