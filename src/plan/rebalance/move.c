#include "plan/rebalance/move.h"

#include "engine/gang/gang.h"
#include "plan/admission/admission.h"
#include "plan/drain/drain.h"
#include "plan/forfeit.h"
#include "plan/rebalance/gauge.h"
#include "plan/rebalance/pins.h"

enum {
    WORK_OF_A_TRY = 500, /* besides its nodes */
    WORK_OF_A_NEWCOMER = 5,
    ALWAYS_SCORED = 100, /* of more nodes that fit, kube-scheduler may score only some */
};

/* One try. Its gauges are taken while the pod is still in its place. */
struct trial {
    struct rebalancing *planner;
    const struct move_order *order;
    const struct host *home;
    struct gauge gauges[GOAL_COUNT]; /* without a mandate for the goals that do not count */
    struct bitset near;              /* the nodes where it would still serve the pods that need it */
};

static const struct mandate spread_guard = {.goal = GOAL_SPREAD};

static void take_gauges(struct trial *trial, const struct attempt *survey)
{
    const struct move_order *order = trial->order;

    /* The filters answer for the earlier goals. They do not see a domain that a move leaves too empty. */
    for (enum rebalance_goal goal = 0; goal < GOAL_COUNT; goal++) {
        const struct mandate *mandate = goal == GOAL_SPREAD ? &spread_guard : NULL;

        if (goal == order->mandate->goal)
            mandate = order->mandate;
        else if (goal_is_preference(goal) && goal < GOAL_NO_DUPLICATES)
            mandate = rebalancing_mandate(trial->planner, goal, order->pod);
        if (mandate && goal != GOAL_ROOM && goal != GOAL_RELIEF)
            trial->gauges[goal] = gauge_take(survey, mandate, order->siblings);
    }
}

static void find_near(struct trial *trial, const struct attempt *survey)
{
    AUTO(whatif) whatif = whatif_begin(survey->cluster);

    cluster_remove(survey->cluster, survey->pod);
    trial->near = bitset_copy(survey->arena, survey->among);
    pod_affinity_keep_near(survey, trial->home, trial->near);
}

static void keep_outlook(const struct trial *trial, const struct gauge *gauge, enum outlook least,
                         struct bitset nodes)
{
    BITSET_EACH (slot, nodes) {
        if (gauge_outlook(gauge, trial->home, attempt_host(gauge->attempt, slot)) < least)
            bitset_set(nodes, slot, false);
    }
}

static bool would_not_evict(const void *tolerations, const struct node *node)
{
    EACH (taint, node->taints) {
        if (taint->effect == EFFECT_NO_EXECUTE && !tolerates_for_ever(tolerations, taint))
            return false;
    }
    return true;
}

static const struct node_test is_lasting_home = {.passes = would_not_evict};

static struct bitset better_nodes(const struct trial *trial, const struct attempt *attempt)
{
    const struct move_order *order = trial->order;
    const struct selector *allowed = order->mandate->protections->destinations;
    struct bitset better = bitset_copy(attempt->arena, attempt->fits);

    bitset_intersect(better, trial->planner->open);
    bitset_intersect(better, trial->near);
    bitset_intersect(
        better, node_views_set(&attempt->cluster->views, &is_lasting_home, attempt->pod->shape->tolerations));
    bitset_set(better, trial->home->slot, false);
    if (order->among)
        bitset_intersect(better, *order->among);
    for (size_t slot = 0; allowed && (slot = bitset_next(better, slot)) != BITSET_END; slot++)
        bitset_set(better, slot, selector_matches(allowed, attempt_host(attempt, slot)->node->meta->labels));
    for (enum rebalance_goal goal = 0; goal <= order->mandate->goal; goal++) {
        if (trial->gauges[goal].mandate)
            keep_outlook(trial, &trial->gauges[goal],
                         goal == order->mandate->goal ? OUTLOOK_BETTER : OUTLOOK_SAME, better);
    }
    return better;
}

/* So that one move serves as many goals as it can, and no second is needed. */
static void keep_cheapest(const struct trial *trial, const struct gauge *gauge, struct attempt *attempt)
{
    int32_t *costs = attempt_zero_column(attempt), least = INT32_MAX;
    struct bitset harmless = bitset_copy(attempt->arena, attempt->fits);

    keep_outlook(trial, gauge, OUTLOOK_SAME, harmless);
    if (!bitset_is_empty(harmless))
        bitset_assign(attempt->fits, harmless);
    BITSET_EACH (slot, attempt->fits) {
        costs[slot] = gauge_cost(gauge, trial->home, attempt_host(attempt, slot));
        least = MIN(least, costs[slot]);
    }
    BITSET_EACH (slot, attempt->fits)
        bitset_set(attempt->fits, slot, costs[slot] == least);
}

static const struct host *steer(const struct trial *trial, struct attempt *attempt, struct bitset better)
{
    const struct host *wanted = cluster_host(attempt->cluster, trial->order->destination);

    if (wanted && bitset_has(better, wanted->slot))
        return wanted;
    bitset_assign(attempt->fits, better);
    for (enum rebalance_goal goal = 0; goal < GOAL_COUNT; goal++) {
        if (trial->gauges[goal].mandate)
            keep_cheapest(trial, &trial->gauges[goal], attempt);
    }
    return attempt_choose(attempt, &trial->planner->setting->random);
}

/* A node that is no better, and that the scheduler might choose by itself; or NULL. */
static const struct host *find_stray(const struct trial *trial, struct attempt *attempt, struct bitset better)
{
    bool takes_the_best =
        bitset_count(attempt->fits) <= ALWAYS_SCORED &&
        config_profile(&trial->planner->setting->config, attempt->pod->shape->scheduler_name);
    int32_t top = INT32_MIN;

    attempt_score(attempt);
    BITSET_EACH (slot, attempt->fits)
        top = MAX(top, attempt->totals[slot]);
    BITSET_EACH (slot, attempt->fits) {
        if (!bitset_has(better, slot) && (!takes_the_best || attempt->totals[slot] == top))
            return attempt_host(attempt, slot);
    }
    return NULL;
}

static atom choose_node(const struct trial *trial, const struct pod *replacement, const struct host **host)
{
    struct rebalancing *planner = trial->planner;
    const struct profile *profile = setting_profile(planner->setting, replacement);
    bool steered = rebalancing_steers(planner, replacement);
    /* A pod that makes way fills a gap, and leaves the emptier nodes for the next. */
    const struct profile packing = gang_packing_profile(profile, replacement);
    AUTO(attempt) attempt = attempt_begin(
        planner->cluster, steered && trial->order->beneficiary ? &packing : profile, replacement);
    AUTO(buffer) failure = {0};

    if (!attempt_filter(&attempt)) {
        attempt_describe_failure(&attempt, &failure);
        return atom_format("its replacement would stay pending: %s", failure.data);
    }

    struct bitset better = better_nodes(trial, &attempt);
    if (bitset_is_empty(better))
        return bitset_overlaps(attempt.fits, trial->near)
                   ? ATOM("its replacement would fit no better node")
                   : ATOM("other pods must be near it, and its replacement would fit no node near them");

    const struct host *stray = steered ? NULL : find_stray(trial, &attempt, better);
    if (stray)
        return atom_format("its scheduler keeps no holds, and might put its replacement on %s", stray->name);
    *host = steered ? steer(trial, &attempt, better) : attempt_choose(&attempt, &planner->setting->random);
    return NULL;
}

/* Pending pods that fit have been given a node, but their scheduler may choose another, or none. */
static bool leans_on_newcomers(struct rebalancing *planner, const struct pod *pod, const struct host *host)
{
    if (!planner->options->awaits_refusal || !pod->shape->affinity || planner->newcomers.count == 0)
        return false;

    AUTO(whatif) whatif = whatif_begin(planner->cluster);
    rebalancing_works(planner, WORK_OF_A_NEWCOMER * planner->newcomers.count);
    MAP_EACH (entry, planner->newcomers) {
        if (terms_select(pod->shape->affinity, entry->value))
            cluster_remove(planner->cluster, cluster_current(planner->cluster, entry->value));
    }

    AUTO(attempt) attempt = attempt_begin(planner->cluster, setting_profile(planner->setting, pod), pod);
    attempt_only(&attempt, host);
    return !attempt_filter(&attempt);
}

static atom doubt_about(const struct cluster *cluster, const struct rebalance_move *move)
{
    atom container = admission_doubtful_container(cluster, move->replacement, move->pod);

    if (container)
        return atom_format("a webhook may or may not add container %s to its replacement", container);
    if (move->replacement->shape->gates)
        return atom_format("its replacement would wait for scheduling gate %s",
                           move->replacement->shape->gates[0]);
    if (gang_is_forming(cluster, move->replacement))
        return ATOM("its replacement would wait for a gang");
    return replacement_refusal(cluster, move->replacement, move->surged);
}

/* Inside the caller's what-if. */
static atom replace(const struct trial *trial, struct rebalance_move *move)
{
    struct setting *setting = trial->planner->setting;
    struct cluster *cluster = setting->cluster;
    const struct host *host = NULL;
    AUTO(exodus) exodus = {0};

    exodus_add(&exodus, cluster, move->pod);
    atom why = replacement_foresee(cluster, &exodus, move->pod, setting->unknown_kinds).why;
    if (why)
        return why;
    if (move->surged)
        devices_keep_taken(cluster, move->pod);
    else
        cluster_remove(cluster, move->pod);

    struct pod replacement = *replacement_make(cluster, move->pod, &trial->planner->guesses);
    replacement.phase = move->pod->phase;
    replacement.ready = move->pod->ready;
    replacement.started_s = setting->now_s;
    move->replacement = pod_intern(&replacement);
    why = doubt_about(cluster, move);
    why = why ? why : choose_node(trial, move->replacement, &host);
    if (!host)
        return why;
    if (leans_on_newcomers(trial->planner, move->replacement, host))
        return ATOM("a pod that it must be near has yet to be scheduled");
    if ((why = extended_claim_refusal(cluster, move->replacement, host->node)))
        return atom_format("the API server would refuse %s", why);
    move->replacement =
        cluster_place(cluster, setting_profile(setting, move->replacement), move->replacement, host);
    devices_give_back(cluster, move->pod);
    forfeit_charge(cluster, &exodus, move->pod);
    return NULL;
}

static atom describe_purpose(const struct trial *trial)
{
    const struct pod *waiting = trial->order->beneficiary;

    if (trial->order->purpose)
        return trial->order->purpose;
    if (!waiting)
        return gauge_describe_fault(&trial->gauges[trial->order->mandate->goal], trial->home);
    return pod_gang(waiting) ? atom_format("gang %s needs its room", gang_name(pod_gang(waiting)))
                             : atom_format("pod %s needs its room", object_name(waiting));
}

atom try_move(struct rebalancing *planner, const struct move_order *order)
{
    struct cluster *cluster = planner->cluster;
    atom why = pin_on(planner, order->mandate->protections, order->pod);

    if (why)
        return why;
    if (!rebalancing_works(planner, WORK_OF_A_TRY + cluster->nodes.count))
        return SEARCH_STOPPED;

    AUTO(whatif) whatif = whatif_begin(cluster);
    AUTO(attempt) survey = attempt_begin(cluster, setting_profile(planner->setting, order->pod), order->pod);
    struct trial trial = {
        .planner = planner, .order = order, .home = cluster_host(cluster, order->pod->node_name)};
    struct rebalance_move move = {
        .pod = order->pod, .beneficiary = order->beneficiary, .goal = order->mandate->goal};

    take_gauges(&trial, &survey);
    find_near(&trial, &survey);
    pace_move(planner, &move);
    move.detail = describe_purpose(&trial);
    if ((why = replace(&trial, &move)))
        return why;
    whatif_keep(&whatif);
    rebalancing_record(planner, move);
    return NULL;
}
