/* NodeUnschedulable: a cordoned node takes only pods that tolerate the cordon. */
#include "engine/plugins/plugin.h"

static void describe(const struct attempt *attempt, const void *context, const struct host *host,
                     struct buffer *out)
{
    (void)attempt, (void)context, (void)host;
    buffer_add(out, "cordoned");
}

static void filter(struct attempt *attempt)
{
    if (!tolerates_cordon(attempt->pod->shape->tolerations))
        attempt_reject(attempt, (struct rejection){.reason = "node(s) were unschedulable",
                                                   .nodes = attempt_passing(attempt, &is_cordoned, NULL),
                                                   .describe = describe});
}

const struct plugin unschedulable_plugin = {.filter = filter, .retry_on = CHANGE_NODE_TAINTS};
