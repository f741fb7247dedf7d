#include "engine/preemption.h"

#include "engine/gang_rules.h"
#include "engine/lineup.h"
#include "engine/plugins/dynamic_resources.h"
#include "engine/plugins/plugins.h"
#include "engine/plugins/resources_fit.h"
#include "engine/pod_devices.h"
#include "engine/victim_budgets.h"

/* A pod that might have to go. */
struct suspect {
    const struct lineup_entry *entry;
    bool bystander; /* it is only counted out of the room, and stays in the cluster */
    bool protected;
};

struct search {
    const struct attempt *attempt;
    struct preemption *preemption;
    int64_t now_s;
    struct allowances allowances;
    struct heeded heeded;
    bool has_bystanders;          /* false if any pod may bear on the preemptor */
    struct bitset lack_only_room; /* as things stand */
    struct bitset unexplained;    /* the nodes that were passed over without a reason */

    /* On the node at hand. */
    const struct host *host;
    VEC(struct suspect) suspects;
    struct room room;
    bool by_room; /* `room` stands for the node's resources */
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

const struct candidate *candidate_of(atom node_name, struct pointers *victims, int64_t violations)
{
    VEC_SORT(*victims, pods_compare_importance);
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
    again.room = search->by_room ? &search->room : NULL;
    if (attempt_filter(&again))
        return true;
    if (reasons)
        reason_counts_add_attempt(reasons, &again);
    return false;
}

/* Takes a suspect off the node (`sign` -1), or puts it back (1). */
static void move(struct search *search, const struct suspect *suspect, int sign)
{
    if (search->by_room)
        room_count_shape(&search->room, suspect->entry->shape, sign);
    if (!suspect->bystander)
        (sign > 0 ? cluster_put : cluster_remove)(search->attempt->cluster, suspect->entry->pod);
}

static bool may_stay(struct search *search, const struct suspect *suspect)
{
    const void *pod = suspect->entry->pod;

    if (!search->by_room && !resources_may_fit(search->attempt, search->host, &pod, 1, 1))
        return false;
    move(search, suspect, 1);
    if ((!search->by_room || room_holds(&search->room, 1)) && (suspect->bystander || fits_now(search, NULL)))
        return true;
    move(search, suspect, -1);
    return false;
}

/* Puts back each of the protected pods, or of the others, that leaves room. Adds the rest to `victims`. */
static void reprieve(struct search *search, bool protected, struct pointers *victims)
{
    VEC_EACH (suspect, search->suspects) {
        if (suspect->protected == protected && !may_stay(search, suspect))
            pointers_add(victims, suspect->entry->pod);
    }
}

/* Call it in a what-if. */
static void remove_suspects(struct search *search)
{
    VEC_EACH (suspect, search->suspects)
        move(search, suspect, -1);
}

static bool pods_reach_priority(const struct pointers *pods, int32_t priority)
{
    VEC_EACH (pod, *pods) {
        if (((const struct pod *)*pod)->shape->priority >= priority)
            return true;
    }
    return false;
}

/* Whether it is in the preemptor's own gang, or its gang would lose a pod that is too important. */
static bool is_shielded(const struct search *search, const struct pod *pod)
{
    AUTO(pointers) lost = {0};

    if (pod_gang(pod) == pod_gang(search->attempt->pod) && !pod->meta->deletion_s)
        return true;
    pointers_add(&lost, pod);
    gang_add_fellow_victims(search->attempt->cluster, &lost);
    return pods_reach_priority(&lost, search->attempt->pod->shape->priority);
}

/* Removes all the suspects, then puts back as many as it can: first those that budgets protect. */
static const struct candidate *select_victims(struct search *search, bool known_to_fit)
{
    bool strict = search->attempt->profile->strict_budgets;
    AUTO(pointers) victims = {0};
    AUTO(map) spent = {0};

    VEC_EACH (suspect, search->suspects)
        suspect->protected = allowances_charge(&search->allowances, suspect->entry->charges,
                                               suspect->entry->charge_count, &spent);

    AUTO(whatif) whatif = whatif_begin(search->attempt->cluster);
    remove_suspects(search);
    if (!known_to_fit && !fits_now(search, &search->preemption->reasons))
        return NULL;
    reprieve(search, true, &victims);
    size_t violations = strict ? 0 : victims.count;
    reprieve(search, false, &victims);
    whatif_free(&whatif);

    size_t on_node = victims.count;
    gang_add_fellow_victims(search->attempt->cluster, &victims);
    if (victims.count > on_node && !strict)
        violations = (size_t)allowances_violations(&search->allowances, &victims, false);
    /* With none, only an extender objects to this node. */
    if (victims.count == 0 || pods_reach_priority(&victims, search->attempt->pod->shape->priority)) {
        reason_counts_add(&search->preemption->reasons, ATOM("No preemption victims found for incoming pod"),
                          1);
        return NULL;
    }
    if (strict && allowances_violations(&search->allowances, &victims, true) > 0) {
        reason_counts_add(&search->preemption->reasons,
                          ATOM("Preemption would violate a PodDisruptionBudget"), 1);
        search->preemption->barred_by_budget = true;
        return NULL;
    }
    return candidate_of(search->host->name, &victims, (int64_t)violations);
}

/* Turns to a node, and finds the pods there that may be evicted. Says whether all are bystanders. */
static bool find_suspects(struct search *search, size_t slot)
{
    const struct attempt *attempt = search->attempt;
    const struct host *host = search->host = attempt_host(attempt, slot);
    const struct lineup *lineup = lineup_of(attempt->cluster, host, attempt->profile->strict_budgets);

    search->by_room =
        search->has_bystanders && host->stand_ins == 0 && room_decides_on(attempt, host, &search->room);
    search->suspects.count = 0;

    bool only_bystanders = search->by_room;
    for (const struct lineup_entry *entry = lineup->items; entry < lineup->items + lineup->count; entry++) {
        if (entry->priority >= attempt->pod->shape->priority ||
            (search->preemption->awaited && victim_is_stuck(entry->pod, search->now_s)) ||
            (entry->in_gang && is_shielded(search, entry->pod)))
            continue;
        bool bystander =
            search->by_room && !heeded_has(&search->heeded, attempt->cluster, attempt->pod, entry->pod, slot);
        VEC_PUSH(search->suspects, (struct suspect){.entry = entry, .bystander = bystander});
        only_bystanders &= bystander;
    }
    return only_bystanders;
}

/* Exact if `by_room`. Otherwise false only if there would be no room. */
static bool suspects_free_enough(const struct search *search)
{
    AUTO(pointers) pods = {0};

    if (search->by_room) {
        struct room room = search->room;
        VEC_EACH (suspect, search->suspects)
            room_count_shape(&room, suspect->entry->shape, -1);
        return room_holds(&room, 1);
    }
    VEC_EACH (suspect, search->suspects)
        pointers_add(&pods, suspect->entry->pod);
    return resources_may_fit(search->attempt, search->host, pods.items, pods.count, -1);
}

static const struct candidate *search_node(struct search *search, size_t slot)
{
    bool only_bystanders = find_suspects(search, slot);

    if (search->suspects.count == 0)
        reason_counts_add(&search->preemption->reasons, ATOM("No preemption victims found for incoming pod"),
                          1);
    else if ((only_bystanders && !bitset_has(search->lack_only_room, slot)) || !suspects_free_enough(search))
        bitset_set(search->unexplained, slot, true);
    else
        return select_victims(search, only_bystanders);
    return NULL;
}

static void explain_node(struct search *search, size_t slot)
{
    AUTO(whatif) whatif = whatif_begin(search->attempt->cluster);

    find_suspects(search, slot);
    remove_suspects(search);
    fits_now(search, &search->preemption->reasons);
}

/* Judges all nodes at once by the rules that bystanders do not bear on. */
static void survey(struct search *search, struct bitset nodes)
{
    const struct attempt *attempt = search->attempt;
    AUTO(attempt) roomy = attempt_begin(attempt->cluster, attempt->profile, attempt->pod);

    for (enum plugin_id id = 0; id < PLUGIN_COUNT; id++) {
        if (plugins[id]->heed)
            plugins[id]->heed(&roomy, &search->heeded);
    }
    roomy.room = &(struct room){0};
    bitset_intersect(roomy.among, nodes);
    bitset_subtract(roomy.among, attempt->cluster->nodes.nominated);
    attempt_filter(&roomy);
    bitset_assign(search->lack_only_room, roomy.fits);
}

static void search_free(struct search *search)
{
    allowances_free(&search->allowances);
    heeded_free(&search->heeded);
    VEC_FREE(search->suspects);
}

/* From a random node on, until it has enough candidates and one of them breaks no budget. */
static void search_nodes(struct preemption *preemption, const struct attempt *attempt, struct bitset nodes,
                         struct preemption_options options, struct random *random)
{
    size_t count = bitset_count(nodes);
    size_t enough = MAX(count * (size_t)attempt->profile->min_candidates_percent / 100,
                        (size_t)attempt->profile->min_candidates);
    size_t slot = bitset_nth(nodes, random_below(random, count));
    struct pointers found = {0};
    AUTO(search) search = {.attempt = attempt,
                           .preemption = preemption,
                           .now_s = options.now_s,
                           .allowances = {.cluster = attempt->cluster},
                           .heeded = {.nodes = attempt_empty_set(attempt)},
                           .has_bystanders = !options.heeds_every_pod && !pod_gang(attempt->pod) &&
                                             !pod_uses_devices(attempt->cluster, attempt->pod),
                           .lack_only_room = attempt_empty_set(attempt),
                           .unexplained = attempt_empty_set(attempt)};
    bool any_harmless = false;

    if (search.has_bystanders && count > 0)
        survey(&search, nodes);
    for (size_t tried = 0; tried < count && !(any_harmless && found.count >= enough); tried++) {
        const struct candidate *candidate = search_node(&search, slot);
        if (candidate) {
            pointers_add(&found, candidate);
            any_harmless |= candidate->violations == 0;
        }
        if ((slot = bitset_next(nodes, slot + 1)) == BITSET_END)
            slot = bitset_next(nodes, 0);
    }
    if ((preemption->candidates = pointers_to_list(&found)) || options.without_reasons)
        return;
    BITSET_EACH (skipped, search.unexplained) /* only now are their reasons needed */
        explain_node(&search, skipped);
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
        search_nodes(&preemption, attempt, nodes, options, random);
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
    harm[4] = -pod_start_s(top);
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
