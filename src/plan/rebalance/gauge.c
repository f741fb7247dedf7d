#include "plan/rebalance/gauge.h"

static bool filters_with(const struct attempt *attempt, enum plugin_id plugin)
{
    return profile_runs(attempt->profile, POINT_FILTER, plugin);
}

struct gauge gauge_take(const struct attempt *attempt, const struct mandate *mandate,
                        const struct map *siblings)
{
    struct gauge gauge = {attempt, mandate, siblings, {0}, {0}};
    enum rebalance_goal goal = mandate->goal;

    /* The scheduler's own soft defaults apply to every pod, and are no reason to move one. */
    if ((goal == GOAL_SPREAD && filters_with(attempt, PLUGIN_TOPOLOGY_SPREAD)) ||
        (goal == GOAL_SOFT_SPREAD && attempt->pod->shape->spreads))
        gauge.loads = topology_spread_measure(attempt, goal == GOAL_SPREAD);
    if ((goal == GOAL_POD_AFFINITY || goal == GOAL_POD_ANTI_AFFINITY) &&
        filters_with(attempt, PLUGIN_POD_AFFINITY))
        gauge.terms = goal == GOAL_POD_AFFINITY ? pod_affinity_measure_ties(attempt)
                                                : pod_affinity_measure_conflicts(attempt);
    return gauge;
}

static bool names_taint(atom_list names, const struct taint *taint)
{
    return names && (list_has(names, taint->key) ||
                     (taint->value && list_has(names, atom_format("%s=%s", taint->key, taint->value))));
}

/* A cordon or a node's passing trouble asks nobody to leave, and NoExecute has a controller of its own. */
static bool drives_away(const struct gauge *gauge, const struct taint *taint)
{
    const struct mandate *mandate = gauge->mandate;

    return taint->effect == (mandate->goal == GOAL_TAINTS ? EFFECT_NO_SCHEDULE : EFFECT_PREFER_NO_SCHEDULE) &&
           !tolerates(gauge->attempt->pod->shape->tolerations, taint) &&
           (mandate->taints ? names_taint(mandate->taints, taint) : !taint_is_transient(taint)) &&
           !names_taint(mandate->excluded_taints, taint);
}

/* For the goals that depend on the node alone. */
static int32_t node_cost(const struct gauge *gauge, const struct node *node)
{
    const struct shape *shape = gauge->attempt->pod->shape;
    int32_t cost = 0;

    if (gauge->mandate->goal == GOAL_NODE_AFFINITY)
        return !node_selector_matches(shape->node_selector, node);
    if (gauge->mandate->goal == GOAL_PREFERRED_NODES) {
        EACH (term, shape->node_preferences)
            cost += node_term_matches(term, node) ? 0 : (int32_t)term->weight;
        return cost;
    }
    EACH (taint, node->taints)
        cost += drives_away(gauge, taint);
    return cost;
}

static bool is_spread(const struct gauge *gauge)
{
    return gauge->mandate->goal == GOAL_SPREAD || gauge->mandate->goal == GOAL_SOFT_SPREAD;
}

/* How far the node's domain is above the emptiest, if that is too far. */
static int32_t skew_at(const struct spread_load *load, const struct host *home)
{
    int32_t skew =
        bitset_has(load->eligible, home->slot) ? spread_load_at(load, home->slot) - load->fewest : 0;

    return skew > load->spread->max_skew ? skew : 0;
}

int32_t gauge_fault(const struct gauge *gauge, const struct host *home)
{
    int32_t skews = 0;

    switch (gauge->mandate->goal) {
    case GOAL_SPREAD:
    case GOAL_SOFT_SPREAD:
        VEC_EACH (load, gauge->loads)
            skews += skew_at(load, home);
        return skews;
    case GOAL_POD_AFFINITY:
    case GOAL_POD_ANTI_AFFINITY:
        return pod_affinity_breaches(gauge->terms, home->slot);
    case GOAL_NO_DUPLICATES:
        return gauge->attempt->pod->meta->controller ? gauge_cost(gauge, home, home) : 0;
    default:
        return node_cost(gauge, home->node);
    }
}

static bool counts_in_one_domain(const struct spread_load *load, const struct host *home,
                                 const struct host *host)
{
    const uint32_t *domain_of = load->domains.topology->domain_of;

    return bitset_has(load->eligible, home->slot) && domain_of[home->slot] == domain_of[host->slot];
}

int32_t gauge_cost(const struct gauge *gauge, const struct host *home, const struct host *host)
{
    int32_t others = 0;

    switch (gauge->mandate->goal) {
    case GOAL_SPREAD:
    case GOAL_SOFT_SPREAD:
        VEC_EACH (load, gauge->loads)
            others += spread_load_at(load, host->slot) - counts_in_one_domain(load, home, host);
        return others;
    case GOAL_POD_AFFINITY:
    case GOAL_POD_ANTI_AFFINITY: /* the filter has seen to it */
        return 0;
    case GOAL_NO_DUPLICATES:
        return (int32_t)map_count_of(gauge->siblings, host, NULL) - (host == home);
    default:
        return node_cost(gauge, host->node);
    }
}

static enum outlook load_outlook(const struct spread_load *load, const struct host *home,
                                 const struct host *host)
{
    int32_t left = spread_load_at(load, home->slot) - 1, joined = spread_load_at(load, host->slot) + 1;
    bool counted = bitset_has(load->eligible, home->slot);

    if (!bitset_has(load->eligible, host->slot))
        return counted ? OUTLOOK_WORSE : OUTLOOK_SAME;
    if (counts_in_one_domain(load, home, host))
        return OUTLOOK_SAME;
    if (!counted)
        return joined - load->fewest <= load->spread->max_skew ? OUTLOOK_SAME : OUTLOOK_WORSE;
    if (joined <= left + 1)
        return joined <= left && skew_at(load, home) ? OUTLOOK_BETTER : OUTLOOK_SAME;
    return MAX(load->most, joined) - MIN(load->fewest, left) <= load->spread->max_skew ? OUTLOOK_SAME
                                                                                       : OUTLOOK_WORSE;
}

enum outlook gauge_outlook(const struct gauge *gauge, const struct host *home, const struct host *host)
{
    enum outlook best = OUTLOOK_SAME;

    if (!is_spread(gauge)) {
        int32_t now = gauge_fault(gauge, home), then = gauge_cost(gauge, home, host);

        return OUTLOOK_SAME + COMPARE(now, then);
    }
    VEC_EACH (load, gauge->loads) {
        enum outlook outlook = load_outlook(load, home, host);

        if (outlook == OUTLOOK_WORSE)
            return outlook;
        best = MAX(best, outlook);
    }
    return best;
}

static void describe_skew(const struct gauge *gauge, const struct host *home, struct buffer *out)
{
    VEC_EACH (load, gauge->loads) {
        if (!skew_at(load, home))
            continue;
        buffer_separate(out, "; ");
        domain_describe(&load->domains, home, out);
        buffer_format(out, " has %d such pods and the emptiest %d, with maxSkew %d",
                      spread_load_at(load, home->slot), load->fewest, load->spread->max_skew);
    }
}

static void describe_neighbours(const struct gauge *gauge, const struct host *home, struct buffer *out)
{
    if (gauge_fault(gauge, home) == 0)
        return;

    struct neighbour_term term = pod_affinity_first_breached(gauge->attempt, gauge->terms, home->slot);
    int32_t breaches = pod_affinity_breaches((struct neighbour_terms){&term, 1}, home->slot);

    if (term.attracts)
        buffer_add(out, "no pod that it must be near is in ");
    else
        buffer_format(out, "anti-affinity parts it from %d pod%s in ", breaches, plural((size_t)breaches));
    domain_describe(&term.domains, home, out);
}

static void describe_taints(const struct gauge *gauge, const struct host *home, struct buffer *out)
{
    EACH (taint, home->node->taints) {
        if (!drives_away(gauge, taint))
            continue;
        buffer_add(out, out->length > 0 ? ", " : "it does not tolerate ");
        taint_describe(taint, out);
    }
}

atom gauge_describe_fault(const struct gauge *gauge, const struct host *home)
{
    enum rebalance_goal goal = gauge->mandate->goal;
    AUTO(buffer) text = {0};

    if (is_spread(gauge)) {
        describe_skew(gauge, home, &text);
    } else if (goal == GOAL_POD_AFFINITY || goal == GOAL_POD_ANTI_AFFINITY) {
        describe_neighbours(gauge, home, &text);
    } else if (goal == GOAL_NODE_AFFINITY) {
        buffer_add(&text, "its node no longer matches: ");
        node_selector_describe_miss(gauge->attempt->pod->shape->node_selector, home->node, &text);
    } else if (goal == GOAL_PREFERRED_NODES) {
        buffer_add(&text, "it prefers other nodes");
    } else if (goal == GOAL_NO_DUPLICATES) {
        buffer_format(&text, "its node has %d such pods", gauge_fault(gauge, home) + 1);
    } else {
        describe_taints(gauge, home, &text);
    }
    return atom_from(text.data);
}
