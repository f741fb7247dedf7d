/* TaintToleration: hard taints must be tolerated, and nodes with fewer untolerated soft ones are preferred.
 */
#include "engine/columns.h"
#include "engine/plugins/plugin.h"

static void describe(const struct attempt *attempt, const void *context, const struct host *host,
                     struct buffer *out)
{
    (void)context;
    buffer_add(out, "does not tolerate ");
    taint_describe(untolerated_taint(attempt->pod->shape->tolerations, host->node), out);
}

static void filter(struct attempt *attempt)
{
    attempt_reject(attempt, (struct rejection){.reason = "node(s) had untolerated taint(s)",
                                               .nodes = attempt_failing(attempt, &is_tolerated_by,
                                                                        attempt->pod->shape->tolerations),
                                               .describe = describe});
}

static bool test_has_taint(const void *taint, const struct node *node)
{
    return list_has(node->taints, taint);
}

static int32_t score(struct attempt *attempt, int32_t *scores)
{
    static const struct node_test has_taint = {test_has_taint};
    struct cluster *cluster = attempt->cluster;
    bool any = false;

    MAP_EACH (entry, cluster->nodes.soft_taints) {
        if (tolerates(attempt->pod->shape->tolerations, entry->first))
            continue;
        if (!any)
            memset(scores, 0, cluster->nodes.capacity * sizeof *scores);
        any = true;
        column_add_on(scores, node_views_set(&cluster->views, &has_taint, entry->first), 1);
    }
    int32_t most = any ? column_range(scores, attempt->fits).most : 0;
    if (most <= 0)
        return MAX_SCORE;
    column_normalise(scores, most, true, attempt->fits);
    return SCORED_BY_NODE;
}

const struct plugin taints_plugin = {.filter = filter, .score = score, .retry_on = CHANGE_NODE_TAINTS};
