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

static int32_t score(struct attempt *attempt, int32_t *scores)
{
    const struct nodes *nodes = &attempt->cluster->nodes;
    bool any = taint_index_untolerated(&nodes->soft_taints, attempt->pod->shape->tolerations, scores,
                                       nodes->capacity);
    int32_t most = any ? column_range(scores, attempt->fits).most : 0;

    if (most <= 0)
        return MAX_SCORE;
    column_normalise(scores, most, true, attempt->fits);
    return SCORED_BY_NODE;
}

const struct plugin taints_plugin = {.filter = filter, .score = score, .retry_on = CHANGE_NODE_TAINTS};
