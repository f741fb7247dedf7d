#include "engine/preemption.h"

#include "base/work.h"
#include "engine/extended_claims.h"
#include "engine/gang_rules.h"
#include "engine/plugins/dynamic_resources.h"
#include "engine/plugins/resources_fit.h"
#include "engine/pod_devices.h"
#include "engine/prognosis.h"

enum {
    NODES_ALWAYS_TRIED = 16,      /* however much effort has been spent */
    NODES_RULED_OUT_FOR_ONE = 64, /* that is tried, in effort */
};

/* What evicting some pods would do, in order of importance. Less is better. */
struct harm {
    int64_t violations;
    int64_t top_priority;
    int64_t priorities;
    int64_t victims;
    int64_t top_start_s; /* the earliest of those with the top priority; here, later is better */
};

struct search {
    const struct attempt *attempt;
    struct preemption *preemption;
    struct preemption_options options;
    struct prognosis prognosis;
    struct bitset unexplained; /* the nodes that were passed over without a reason */
    struct map shielded;       /* by gang: 2 if any of its pods is as important as the preemptor, else 1 */
    struct pointers found;
    size_t found_count; /* with those that `only_best` leaves out */
    struct harm least;

    /* On the node at hand. */
    const struct host *host;
    const struct lineup *lineup;
    struct suspects suspects;
    struct pointers victims;
    struct harm harm;
    bool by_prognosis; /* no what-if is needed */
    bool takes_gangs;  /* some victim is in one */
    struct room room;
    bool by_room; /* in the what-if, `room` stands for the node's resources */
};

static void harm_add(struct harm *harm, int32_t priority, int64_t start_s)
{
    if (harm->victims++ == 0 || priority > harm->top_priority ||
        (priority == harm->top_priority && start_s < harm->top_start_s)) {
        harm->top_priority = priority;
        harm->top_start_s = start_s;
    }
    harm->priorities += (int64_t)priority - INT32_MIN; /* positive, so each victim adds to it */
}

static bool harm_is_less(const struct harm *a, const struct harm *b)
{
    if (a->violations != b->violations)
        return a->violations < b->violations;
    if (a->top_priority != b->top_priority)
        return a->top_priority < b->top_priority;
    if (a->priorities != b->priorities)
        return a->priorities < b->priorities;
    return a->victims != b->victims ? a->victims < b->victims : a->top_start_s > b->top_start_s;
}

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
        room_count(&search->room, suspect->entry->pod, sign);
    if (!suspect->bystander)
        (sign > 0 ? cluster_put : cluster_remove)(search->attempt->cluster, suspect->entry->pod);
}

static bool may_stay(struct search *search, const struct suspect *suspect)
{
    const void *pod = suspect->entry->pod;

    if (search->by_prognosis)
        return prognosis_readmit(&search->prognosis, suspect->entry);
    if (!search->by_room && !resources_may_fit(search->attempt, search->host, &pod, 1, 1))
        return false;
    move(search, suspect, 1);
    if ((!search->by_room || room_holds(&search->room, 1)) && (suspect->bystander || fits_now(search, NULL)))
        return true;
    move(search, suspect, -1);
    return false;
}

/* Puts back each of the protected pods, or of the others, that leaves room. The rest are victims. */
static void reprieve(struct search *search, bool protected)
{
    VEC_EACH (suspect, search->suspects) {
        if (suspect->protected != protected || may_stay(search, suspect))
            continue;
        pointers_add(&search->victims, suspect->entry->pod);
        harm_add(&search->harm, suspect->entry->priority, suspect->entry->start_s);
        search->takes_gangs |= suspect->entry->in_gang;
    }
}

/* Call it in a what-if. */
static void remove_suspects(struct search *search)
{
    VEC_EACH (suspect, search->suspects)
        move(search, suspect, -1);
}

static void lack_victims(struct search *search, size_t nodes)
{
    reason_counts_add(&search->preemption->reasons, ATOM("No preemption victims found for incoming pod"),
                      nodes);
}

/* Whether it is in the preemptor's own gang, or its gang would lose a pod that is too important. */
static bool is_shielded(struct search *search, const struct pod *pod)
{
    const struct gang_key *gang = pod_gang(pod);

    if (pod->meta->deletion_s)
        return false;
    if (gang == pod_gang(search->attempt->pod))
        return true;

    void **known = map_slot(&search->shielded, gang, NULL);
    if (!*known) { /* most gangs have one priority, and so need no closer look */
        struct gang whole = gang_of(search->attempt->cluster, pod);
        bool has_greater = false;
        MAP_EACH (entry, *gang_pods(search->attempt->cluster, &whole, STANDING_PLACED))
            has_greater |=
                ((const struct pod *)entry->value)->shape->priority >= search->attempt->pod->shape->priority;
        *known = (void *)(intptr_t)(1 + has_greater);
    }
    if ((intptr_t)*known == 1)
        return false;

    AUTO(pointers) lost = {0};
    pointers_add(&lost, pod);
    gang_add_fellow_victims(search->attempt->cluster, &lost);
    return lost.count > 1;
}

/* Turns to a node, and finds the pods there that may be evicted. */
static void find_suspects(struct search *search, size_t slot)
{
    const struct attempt *attempt = search->attempt;
    int32_t priority = attempt->pod->shape->priority;

    search->host = attempt_host(attempt, slot);
    search->lineup = lineup_of(attempt->cluster, search->host, attempt->profile->strict_budgets);
    search->suspects.count = 0;
    VEC_EACH (entry, *search->lineup) {
        if (entry->priority < priority &&
            !(search->preemption->awaited && victim_is_stuck(entry->pod, search->options.now_s)) &&
            !(entry->in_gang && is_shielded(search, entry->pod)))
            VEC_PUSH(search->suspects, (struct suspect){.entry = entry});
    }
}

/* For a what-if. */
static void find_bystanders(struct search *search)
{
    const struct attempt *attempt = search->attempt;
    const struct host *host = search->host;

    search->by_room = !search->prognosis.is_blind && host->stand_ins == 0 && host->nominees.count == 0 &&
                      !extended_is_asked(attempt->cluster, attempt->pod) &&
                      room_decides_on(attempt, host, &search->room);
    VEC_EACH (suspect, search->suspects)
        suspect->bystander = search->by_room && !heeded_has(&search->prognosis.heeded, attempt->cluster,
                                                            attempt->pod, suspect->entry->pod, host->slot);
}

/* Exact if `by_room`. Otherwise false only if there would be no room. */
static bool suspects_free_enough(const struct search *search)
{
    AUTO(pointers) pods = {0};

    if (search->by_room) {
        struct room room = search->room;
        VEC_EACH (suspect, search->suspects)
            room_count(&room, suspect->entry->pod, -1);
        return room_holds(&room, 1);
    }
    VEC_EACH (suspect, search->suspects)
        pointers_add(&pods, suspect->entry->pod);
    return resources_may_fit(search->attempt, search->host, pods.items, pods.count, -1);
}

/* Removes all the suspects, then puts back as many as it can: first those that budgets protect. Returns
 * whether the preemptor fits without them all. */
static bool select_victims(struct search *search)
{
    struct tab tab = tab_open(search->attempt->cluster);

    VEC_EACH (suspect, search->suspects)
        suspect->protected = lineup_charge(search->lineup, suspect->entry, &tab);

    AUTO(whatif) whatif = whatif_begin(search->attempt->cluster);
    if (!search->by_prognosis) {
        remove_suspects(search);
        if (!fits_now(search, &search->preemption->reasons))
            return false;
    }
    search->victims.count = 0;
    search->harm = (struct harm){0};
    search->takes_gangs = false;
    reprieve(search, true);
    search->harm.violations = search->attempt->profile->strict_budgets ? 0 : search->harm.victims;
    reprieve(search, false);
    return true;
}

static void add_fellow_victims(struct search *search)
{
    struct cluster *cluster = search->attempt->cluster;
    size_t on_node = search->victims.count;

    gang_add_fellow_victims(cluster, &search->victims);
    for (size_t i = on_node; i < search->victims.count; i++) {
        const struct pod *fellow = search->victims.items[i];
        harm_add(&search->harm, fellow->shape->priority, pod_start_s(fellow));
    }
    if (search->victims.count > on_node && !search->attempt->profile->strict_budgets)
        search->harm.violations = budget_violations(cluster, &search->victims, false);
}

static bool victims_may_go(struct search *search)
{
    const struct attempt *attempt = search->attempt;

    /* With none, only an extender objects to this node. */
    if (search->victims.count == 0 || search->harm.top_priority >= attempt->pod->shape->priority) {
        lack_victims(search, 1);
        return false;
    }
    if (attempt->profile->strict_budgets && budget_violations(attempt->cluster, &search->victims, true) > 0) {
        reason_counts_add(&search->preemption->reasons,
                          ATOM("Preemption would violate a PodDisruptionBudget"), 1);
        search->preemption->barred_by_budget = true;
        return false;
    }
    return true;
}

static void record_candidate(struct search *search)
{
    bool is_best = search->found_count++ == 0 || harm_is_less(&search->harm, &search->least);

    if (is_best)
        search->least = search->harm;
    if (is_best && search->options.only_best)
        search->found.count = 0;
    if (is_best || !search->options.only_best)
        pointers_add(&search->found,
                     candidate_of(search->host->name, &search->victims, search->harm.violations));
}

static void search_node(struct search *search, size_t slot)
{
    work_step();
    find_suspects(search, slot);
    if (search->suspects.count == 0) {
        lack_victims(search, 1);
        return;
    }

    enum chance chance = prognosis_judge(&search->prognosis, search->host, &search->suspects);
    search->by_prognosis = chance == CHANCE_FITS;
    if (chance == CHANCE_UNSURE)
        find_bystanders(search);
    if (chance == CHANCE_UNEXPLAINED || (chance == CHANCE_UNSURE && !suspects_free_enough(search))) {
        bitset_set(search->unexplained, slot, true);
        return;
    }
    if (chance == CHANCE_FAILS || !select_victims(search))
        return;
    if (search->takes_gangs)
        add_fellow_victims(search);
    if (victims_may_go(search))
        record_candidate(search);
}

static void explain_node(struct search *search, size_t slot)
{
    AUTO(whatif) whatif = whatif_begin(search->attempt->cluster);

    find_suspects(search, slot);
    find_bystanders(search);
    remove_suspects(search);
    fits_now(search, &search->preemption->reasons);
}

static void search_free(struct search *search)
{
    prognosis_free(&search->prognosis);
    map_free(&search->shielded);
    pointers_free(&search->victims);
    VEC_FREE(search->suspects);
}

/* Counts one more node against the effort. A search that has found nothing always goes on. */
static bool must_settle(const struct search *search, size_t tried)
{
    struct preemption_effort *effort = search->options.effort;

    if (!effort || effort->nodes_left-- > 0 || tried < NODES_ALWAYS_TRIED || search->found_count == 0)
        return false;
    effort->searches_cut++;
    return true;
}

/* Without effort to spend, a search looks at a few nodes before it rules out any, which visits them all. */
static bool settles_at_a_glance(struct search *search, struct bitset nodes, size_t slot)
{
    struct preemption_effort *effort = search->options.effort;

    if (!effort || effort->nodes_left > 0 || !search->options.without_reasons ||
        bitset_count(nodes) <= NODES_ALWAYS_TRIED)
        return false;
    for (size_t i = 0; i < NODES_ALWAYS_TRIED && !(search->found_count > 0 && search->least.violations == 0);
         i++, slot++) {
        if ((slot = bitset_next(nodes, slot)) == BITSET_END)
            slot = bitset_next(nodes, 0);
        search_node(search, slot);
    }
    effort->searches_cut += search->found_count > 0;
    return search->found_count > 0;
}

/* From a random node on, until it has enough candidates and one of them breaks no budget. */
static void search_nodes(struct preemption *preemption, const struct attempt *attempt, struct bitset nodes,
                         struct preemption_options options, struct random *random)
{
    size_t count = bitset_count(nodes);
    size_t enough = MAX(count * (size_t)attempt->profile->min_candidates_percent / 100,
                        (size_t)attempt->profile->min_candidates);
    size_t slot = bitset_nth(nodes, random_below(random, count));

    if (count == 0)
        return;
    AUTO(search) search = {.attempt = attempt,
                           .preemption = preemption,
                           .options = options,
                           .unexplained = attempt_empty_set(attempt)};
    prognosis_begin(&search.prognosis, attempt, nodes, options.heeds_every_pod);
    if (settles_at_a_glance(&search, nodes, slot)) {
        preemption->candidates = pointers_to_list(&search.found);
        return;
    }
    if (options.effort)
        options.effort->nodes_left -= (int64_t)(count / NODES_RULED_OUT_FOR_ONE);
    lack_victims(&search, prognosis_rule_out(&search.prognosis, nodes, preemption->awaited != NULL));
    for (size_t tried = 0, most = bitset_count(nodes); tried < most; tried++, slot++) {
        if ((search.found_count >= MAX(enough, 1) && search.least.violations == 0) ||
            must_settle(&search, tried))
            break;
        if ((slot = bitset_next(nodes, slot)) == BITSET_END)
            slot = bitset_next(nodes, 0);
        search_node(&search, slot);
    }
    if ((preemption->candidates = pointers_to_list(&search.found)) || options.without_reasons)
        return;
    prognosis_add_reasons(&search.prognosis, &preemption->reasons);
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

const struct candidate *preemption_choose(LIST(candidate) candidates)
{
    const struct candidate *best = NULL;
    struct harm least = {0};

    EACH (candidate, candidates) {
        struct harm harm = {.violations = candidate->violations};
        EACH (victim, candidate->victims)
            harm_add(&harm, victim->shape->priority, pod_start_s(victim));
        if (!best || harm_is_less(&harm, &least)) {
            best = candidate;
            least = harm;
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
