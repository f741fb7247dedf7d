#include "engine/placement.h"

#include "engine/pod_devices.h"
#include "engine/reserve.h"

const struct pod *cluster_place(struct cluster *cluster, const struct profile *profile, const struct pod *pod,
                                const struct host *host)
{
    AUTO(takings) takings = {0};
    struct error err;

    nodes_prefetch(&cluster->nodes, host);
    if (reserve_take(cluster, &(struct placement){profile, pod, host}, 1, &takings, &err))
        return takings.items[takings.count - 1].after;

    /* A profile may reserve with a plugin that it does not filter with. The pod still takes its room. */
    const struct pod *placed = pod_on_node(pod, host->name);
    cluster_put(cluster, placed);
    return placed;
}

struct decision cluster_decide(struct cluster *cluster, const struct profile *profile, const struct pod *pod,
                               struct decision_options options, struct random *random)
{
    AUTO(attempt) attempt = attempt_begin(cluster, profile, pod);
    AUTO(preemption) preemption = {.result = PREEMPTION_DISABLED};
    struct decision decision = {0};

    if (options.among) {
        ASSERT(options.among->word_count == attempt.among.word_count);
        bitset_intersect(attempt.among, *options.among);
    }
    if (attempt_filter(&attempt))
        return (struct decision){.host = attempt_choose(&attempt, random)};
    if (options.preempt)
        preemption = preemption_plan(&attempt,
                                     (struct preemption_options){.effort = options.effort,
                                                                 .now_s = options.now_s,
                                                                 .only_best = true,
                                                                 .without_reasons = !options.explain},
                                     random);
    if (preemption.result == PREEMPTION_POSSIBLE) {
        const struct candidate *chosen = preemption_choose(preemption.candidates);
        decision.host = cluster_host(cluster, chosen->node_name);
        decision.victims = chosen->victims;
    }
    if (options.explain) {
        AUTO(buffer) message = {0};
        preemption_describe_failure(&preemption, &attempt, &message);
        decision.message = atom_from(message.data);
    }
    return decision;
}

struct decision cluster_schedule(struct cluster *cluster, const struct profile *profile,
                                 const struct pod *pod, struct decision_options options,
                                 struct random *random)
{
    struct decision decision = cluster_decide(cluster, profile, pod, options, random);

    EACH (victim, decision.victims) {
        cluster_remove(cluster, victim);
        pod_release_claims(cluster, victim);
    }
    if (decision.victims && profile->preempts_for_devices)
        host_release_abandoned_claims(cluster, decision.host);
    if (decision.host)
        cluster_place(cluster, profile, pod, decision.host);
    return decision;
}
