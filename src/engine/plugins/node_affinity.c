/* NodeAffinity: the pod's nodeSelector and node affinity, and any affinity that the profile adds. */
#include "engine/columns.h"
#include "engine/plugins/plugin.h"

/* The first requirement that lists the names which a term allows, or NULL. */
static const struct requirement *listed_names(const struct node_term *term)
{
    EACH (requirement, term->names) {
        if (requirement->match == MATCH_IN)
            return requirement;
    }
    return NULL;
}

static bool every_list_has(const struct node_term *term, atom name)
{
    EACH (requirement, term->names) {
        if (requirement->match == MATCH_IN && !list_has(requirement->values, name))
            return false;
    }
    return true;
}

/* When every term names its nodes, as a DaemonSet's pods do, no other node is tried. */
static const char *prefilter(struct attempt *attempt)
{
    const struct node_selector *selector = attempt->pod->shape->node_selector;
    bool names_any = false;

    if (!selector || !selector->any_of)
        return NULL;
    struct bitset unnamed = bitset_copy(attempt->arena, attempt->candidates);
    EACH (term, selector->any_of) {
        const struct requirement *listed = listed_names(term);
        if (!listed)
            return NULL;
        EACH (name, listed->values) {
            if (!every_list_has(term, name))
                continue;
            const struct host *host = cluster_host(attempt->cluster, name);
            if (host)
                bitset_set(unnamed, host->slot, false);
            names_any = true;
        }
    }
    if (!names_any)
        return "pod affinity terms conflict";
    attempt_reject(attempt, (struct rejection){.reason = "node(s) didn't satisfy plugin(s) [NodeAffinity]",
                                               .nodes = unnamed,
                                               .summary_only = profile_runs(attempt->profile, POINT_FILTER,
                                                                            PLUGIN_NODE_AFFINITY)});
    return NULL;
}

static void describe(const struct attempt *attempt, const void *selector, const struct host *host,
                     struct buffer *out)
{
    (void)attempt;
    node_selector_describe_miss(selector, host->node, out);
}

static void require(struct attempt *attempt, const struct node_selector *selector, const char *reason)
{
    if (selector)
        attempt_reject(attempt,
                       (struct rejection){.reason = reason,
                                          .nodes = attempt_failing(attempt, &matches_selector, selector),
                                          .describe = describe,
                                          .context = selector});
}

static void filter(struct attempt *attempt)
{
    require(attempt, attempt->profile->added_affinity,
            "node(s) didn't match scheduler-enforced node affinity");
    require(attempt, attempt->pod->shape->node_selector, "node(s) didn't match Pod's node affinity/selector");
}

static void add_weights(const struct attempt *attempt, LIST(node_term) preferences, int32_t *scores)
{
    EACH (term, preferences)
        column_add_on(scores, attempt_passing(attempt, &matches_term, term), (int32_t)term->weight);
}

static int32_t score(struct attempt *attempt, int32_t *scores)
{
    if (!attempt->profile->added_preferences && !attempt->pod->shape->node_preferences)
        return 0;
    memset(scores, 0, attempt->cluster->nodes.capacity * sizeof *scores);
    add_weights(attempt, attempt->profile->added_preferences, scores);
    add_weights(attempt, attempt->pod->shape->node_preferences, scores);

    int32_t most = column_range(scores, attempt->fits).most;
    if (most <= 0)
        return 0;
    column_normalise(scores, most, false, attempt->fits);
    return SCORED_BY_NODE;
}

const struct plugin node_affinity_plugin = {
    .prefilter = prefilter, .filter = filter, .score = score, .retry_on = CHANGE_NODE_LABELS};
