/* NodeName: a pod that names its node goes nowhere else. */
#include "engine/plugins/plugin.h"

static void describe(const struct attempt *attempt, const void *context, const struct host *host,
                     struct buffer *out)
{
    (void)context, (void)host;
    buffer_format(out, "the pod names node %s", attempt->pod->node_name);
}

static void filter(struct attempt *attempt)
{
    if (!attempt->pod->node_name)
        return;
    const struct host *named = cluster_host(attempt->cluster, attempt->pod->node_name);
    struct bitset others = bitset_copy(attempt->arena, attempt->candidates);
    if (named)
        bitset_set(others, named->slot, false);
    attempt_reject(attempt, (struct rejection){.reason = "node(s) didn't match the requested node name",
                                               .nodes = others,
                                               .describe = describe});
}

const struct plugin node_name_plugin = {.filter = filter};
