#include "engine/preemption.h"

#include "engine/gang_rules.h"
#include "engine/plugins/dynamic_resources.h"
#include "engine/plugins/resources_fit.h"
#include "engine/pod_devices.h"
#include "engine/victim_budgets.h"

/* The search on one node. */
struct search {
    const struct attempt *attempt;
    const struct host *host;
    struct preemption *preemption;
    struct bitset
        too_full; /* the nodes that were passed over without a reason; NULL words to pass over none */
    struct allowances *allowances;
};

bool victim_is_stuck(const struct pod *victim, int64_t now_s)
{
    return victim->meta->deletion_s && now_s >= victim->meta->deletion_s + VICTIM_PATIENCE_S;
}

void victim_describe(const struct pod *victim, int64_t now_s, struct buffer *out)
{
    const struct meta *meta = victim->meta;
    int64_t terminating_s = MAX(now_s - (meta->deletion_s - meta->deletion_grace_s), 0);

    buffer_format(out, "waiting for pod %s to leave node %s: it has been terminating for %s",
                  object_name(victim), atom_text(victim->node_name),
                  duration_text(terminating_s * SECOND_MS).text);
    if (now_s > meta->deletion_s)
        buffer_format(out, ", past its grace period of %s",
                      duration_text(meta->deletion_grace_s * SECOND_MS).text);
    if (meta->finalizers)
        buffer_format(out, ", and has finalizer %s", atom_text(meta->finalizers[0]));
}

/* A pod that has not started yet counts as the newest. */
static int64_t start_of(const struct pod *pod)
{
    return pod->started_s ? pod->started_s : INT64_MAX;
}

static int compare_importance(const void *a, const void *b)
{
    const struct pod *first = *(const struct pod *const *)a, *second = *(const struct pod *const *)b;

    if (first->shape->priority != second->shape->priority)
        return COMPARE(second->shape->priority, first->shape->priority);
    return start_of(first) != start_of(second) ? COMPARE(start_of(first), start_of(second))
                                               : objects_compare(a, b);
}

const struct candidate *candidate_of(atom node_name, struct pointers *victims, int64_t violations)
{
    VEC_SORT(*victims, compare_importance);
    return candidate_intern(
        &(struct candidate){node_name, list_from(victims->items, victims->count), violations});
}

static bool preempts_for_devices(const struct attempt *attempt)
{
    return attempt->profile->preempts_for_devices && pod_uses_devices(attempt->cluster, attempt->pod);
}

static bool fits_now(const struct search *search, struct reason_counts *reasons)
{
    AUTO(whatif) whatif = whatif_begin(search->attempt->cluster);

    if (preempts_for_devices(search->attempt))
        host_release_abandoned_claims(search->attempt->cluster, search->host);

    AUTO(attempt) again =
        attempt_begin(search->attempt->cluster, search->attempt->profile, search->attempt->pod);

    attempt_only(&again, search->host);
    if (attempt_filter(&again))
        return true;
    if (reasons)
        reason_counts_add_attempt(reasons, &again);
    return false;
}

/* Puts back each of the pods that leaves room, and adds the others to `victims`. */
static void reprieve(const struct search *search, const struct pointers *pods, struct pointers *victims)
{
    VEC_EACH (pod, *pods) {
        if (resources_may_fit(search->attempt, search->host, pod, 1, 1)) {
            cluster_put(search->attempt->cluster, *pod);
            if (fits_now(search, NULL))
                continue;
            cluster_remove(search->attempt->cluster, *pod);
        }
        pointers_add(victims, *pod);
    }
}

static bool pods_reach_priority(const struct pointers *pods, int32_t priority)
{
    VEC_EACH (pod, *pods) {
        if (((const struct pod *)*pod)->shape->priority >= priority)
            return true;
    }
    return false;
}

/* Among equals, a gang's pod may take others with it. */
static int compare_claims_to_stay(const void *a, const void *b)
{
    const struct pod *first = *(const struct pod *const *)a, *second = *(const struct pod *const *)b;
    int order =
        first->shape->priority == second->shape->priority ? COMPARE(!pod_gang(first), !pod_gang(second)) : 0;

    return order ? order : compare_importance(a, b);
}

/* Whether it is in the preemptor's own gang, or its gang would lose a pod that is too important. */
static bool is_shielded(const struct search *search, const struct pod *pod)
{
    AUTO(pointers) lost = {0};

    if (!pod_gang(pod))
        return false;
    if (pod_gang(pod) == pod_gang(search->attempt->pod) && !pod->meta->deletion_s)
        return true;
    pointers_add(&lost, pod);
    gang_add_fellow_victims(search->attempt->cluster, &lost);
    return pods_reach_priority(&lost, search->attempt->pod->shape->priority);
}

/* Removes all the `lesser` pods, then puts back as many as it can: first those that budgets protect. */
static const struct candidate *select_victims(const struct search *search, struct pointers *lesser)
{
    bool strict = search->attempt->profile->strict_budgets;
    AUTO(pointers) protected = {0};
    AUTO(pointers) unprotected = {0};
    AUTO(pointers) victims = {0};
    AUTO(map) spent = {0};

    VEC_SORT(*lesser, compare_claims_to_stay);
    VEC_EACH (pod, *lesser)
        pointers_add(
            allowances_overdrawn(search->allowances, *pod, &spent, strict) ? &protected : &unprotected, *pod);

    AUTO(whatif) whatif = whatif_begin(search->attempt->cluster);
    VEC_EACH (pod, *lesser)
        cluster_remove(search->attempt->cluster, *pod);
    if (!fits_now(search, &search->preemption->reasons))
        return NULL;
    reprieve(search, &protected, &victims);
    size_t violations = strict ? 0 : victims.count;
    reprieve(search, &unprotected, &victims);
    whatif_free(&whatif);

    size_t on_node = victims.count;
    gang_add_fellow_victims(search->attempt->cluster, &victims);
    if (victims.count > on_node && !strict)
        violations = (size_t)allowances_violations(search->allowances, &victims, false);
    /* With none, only an extender objects to this node. */
    if (victims.count == 0 || pods_reach_priority(&victims, search->attempt->pod->shape->priority)) {
        reason_counts_add(&search->preemption->reasons, ATOM("No preemption victims found for incoming pod"),
                          1);
        return NULL;
    }
    if (strict && allowances_violations(search->allowances, &victims, true) > 0) {
        reason_counts_add(&search->preemption->reasons,
                          ATOM("Preemption would violate a PodDisruptionBudget"), 1);
        search->preemption->barred_by_budget = true;
        return NULL;
    }
    return candidate_of(search->host->name, &victims, (int64_t)violations);
}

static const struct candidate *search_node(const struct search *search, int64_t now_s)
{
    AUTO(pointers) lesser = {0};

    VEC_EACH (item, search->host->pods) {
        const struct pod *pod = *item;
        bool given_up_on = search->preemption->awaited && victim_is_stuck(pod, now_s);
        if (pod->shape->priority < search->attempt->pod->shape->priority && !given_up_on &&
            !is_shielded(search, pod))
            pointers_add(&lesser, pod);
    }
    if (lesser.count == 0)
        reason_counts_add(&search->preemption->reasons, ATOM("No preemption victims found for incoming pod"),
                          1);
    else if (search->too_full.words &&
             !resources_may_fit(search->attempt, search->host, lesser.items, lesser.count, -1))
        bitset_set(search->too_full, search->host->slot, true);
    else
        return select_victims(search, &lesser);
    return NULL;
}

/* From a random node on, until it has enough candidates and one of them breaks no budget. */
static void search_nodes(struct preemption *preemption, const struct attempt *attempt, struct bitset nodes,
                         int64_t now_s, struct random *random)
{
    size_t count = bitset_count(nodes);
    size_t enough = MAX(count * (size_t)attempt->profile->min_candidates_percent / 100,
                        (size_t)attempt->profile->min_candidates);
    size_t slot = bitset_nth(nodes, random_below(random, count));
    struct pointers found = {0};
    AUTO(allowances) allowances = {.cluster = attempt->cluster};
    struct search search = {attempt, NULL, preemption, attempt_empty_set(attempt), &allowances};
    bool any_harmless = false;

    for (size_t tried = 0; tried < count && !(any_harmless && found.count >= enough); tried++) {
        search.host = attempt_host(attempt, slot);
        const struct candidate *candidate = search_node(&search, now_s);
        if (candidate) {
            pointers_add(&found, candidate);
            any_harmless |= candidate->violations == 0;
        }
        if ((slot = bitset_next(nodes, slot + 1)) == BITSET_END)
            slot = bitset_next(nodes, 0);
    }
    if ((preemption->candidates = pointers_to_list(&found)))
        return;
    struct bitset unexplained = search.too_full; /* only now are their reasons needed */
    search.too_full.words = NULL;
    BITSET_EACH (skipped, unexplained) {
        search.host = attempt_host(attempt, skipped);
        search_node(&search, now_s);
    }
}

/* The victim on the nominated node that is due to go first, or NULL. */
static const struct pod *awaited_victim(const struct attempt *attempt)
{
    const struct host *host = cluster_host(attempt->cluster, attempt->pod->nominated_node);
    const struct pod *awaited = NULL;

    if (!host || bitset_has(attempt->hopeless, host->slot))
        return NULL;
    VEC_EACH (item, host->pods) {
        const struct pod *pod = *item;
        if (pod->preempted && pod->meta->deletion_s && pod->shape->priority < attempt->pod->shape->priority &&
            (!awaited || pod->meta->deletion_s < awaited->meta->deletion_s))
            awaited = pod;
    }
    return awaited;
}

/* The victims are gone, and only the claim controller's work is lacking. */
static bool awaits_devices(const struct attempt *attempt)
{
    const struct host *host = cluster_host(attempt->cluster, attempt->pod->nominated_node);

    return host && preempts_for_devices(attempt) && !bitset_has(attempt->hopeless, host->slot) &&
           attempt->rejectors & PLUGIN_BIT(PLUGIN_DYNAMIC_RESOURCES) &&
           fits_now(&(struct search){.attempt = attempt, .host = host}, NULL);
}

struct preemption preemption_plan(const struct attempt *attempt, struct preemption_options options,
                                  struct random *random)
{
    struct preemption preemption = {0};

    if (!profile_runs(attempt->profile, POINT_POST_FILTER, PLUGIN_DEFAULT_PREEMPTION) ||
        bitset_is_empty(attempt->among) || attempt->error)
        return (struct preemption){.result = PREEMPTION_DISABLED};
    if (attempt->pod->shape->never_preempts || gang_of(attempt->cluster, attempt->pod).never_preempts)
        return (struct preemption){.result = PREEMPTION_FORBIDDEN};
    if (awaits_devices(attempt))
        return (struct preemption){.result = PREEMPTION_WAITING};
    preemption.awaited = awaited_victim(attempt);
    if (preemption.awaited && (options.gave_up_once || !victim_is_stuck(preemption.awaited, options.now_s))) {
        preemption.result = PREEMPTION_WAITING;
        return preemption;
    }

    struct bitset nodes = bitset_copy(attempt->arena, attempt->among);
    bitset_subtract(nodes, attempt->hopeless);
    reason_counts_add(&preemption.reasons, ATOM("Preemption is not helpful for scheduling"),
                      bitset_count(attempt->among) - bitset_count(nodes));
    if (preemption.awaited)
        bitset_set(nodes, cluster_host(attempt->cluster, preemption.awaited->node_name)->slot, false);
    if (cluster_has_pod_below(attempt->cluster, attempt->pod->shape->priority))
        search_nodes(&preemption, attempt, nodes, options.now_s, random);
    else
        reason_counts_add(&preemption.reasons, ATOM("No preemption victims found for incoming pod"),
                          bitset_count(nodes));

    if (preemption.candidates)
        preemption.result = PREEMPTION_POSSIBLE;
    else
        preemption.result = preemption.awaited ? PREEMPTION_WAITING : PREEMPTION_USELESS;
    return preemption;
}

void preemption_free(struct preemption *preemption)
{
    reason_counts_free(&preemption->reasons);
}

enum { HARM_MEASURES = 5 };

/* In order of importance. Less is better. */
static void measure_harm(const struct candidate *candidate, int64_t harm[HARM_MEASURES])
{
    const struct pod *top = candidate->victims[0];
    int64_t priorities = 0;

    EACH (victim, candidate->victims)
        priorities += (int64_t)victim->shape->priority - INT32_MIN; /* positive, so each victim adds to it */
    harm[0] = candidate->violations;
    harm[1] = top->shape->priority;
    harm[2] = priorities;
    harm[3] = (int64_t)list_count(candidate->victims);
    harm[4] = -start_of(top);
}

const struct candidate *preemption_choose(LIST(candidate) candidates)
{
    const struct candidate *best = NULL;
    int64_t least[HARM_MEASURES] = {0}, harm[HARM_MEASURES];

    EACH (candidate, candidates) {
        size_t measure = 0;
        measure_harm(candidate, harm);
        while (measure + 1 < HARM_MEASURES && harm[measure] == least[measure])
            measure++;
        if (!best || harm[measure] < least[measure]) {
            best = candidate;
            memcpy(least, harm, sizeof least);
        }
    }
    ASSERT(best);
    return best;
}

static void describe_result(const struct preemption *preemption, const struct attempt *attempt,
                            struct buffer *out)
{
    buffer_add(out, " preemption: ");
    if (preemption->result == PREEMPTION_FORBIDDEN)
        buffer_add(out, "not eligible due to preemptionPolicy=Never.");
    else if (preemption->result == PREEMPTION_WAITING)
        buffer_add(out, "not eligible due to a terminating pod on the nominated node.");
    else
        reason_counts_describe(&preemption->reasons, bitset_count(attempt->among), out);
}

void preemption_describe_failure(const struct preemption *preemption, const struct attempt *attempt,
                                 struct buffer *out)
{
    const char *on_devices = dynamic_resources_last_word(attempt);

    attempt_describe_failure(attempt, out);
    if (on_devices && !profile_runs(attempt->profile, POINT_POST_FILTER, PLUGIN_DEFAULT_PREEMPTION))
        buffer_format(out, " %s", on_devices);
    if (preemption->result == PREEMPTION_POSSIBLE || preemption->result == PREEMPTION_DISABLED)
        return;
    if (on_devices)
        buffer_format(out, " %s,", on_devices);
    describe_result(preemption, attempt, out);
}
