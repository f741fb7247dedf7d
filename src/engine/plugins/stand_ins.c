#include "engine/plugins/stand_ins.h"

static void describe(const struct attempt *attempt, const void *context, const struct host *host,
                     struct buffer *out)
{
    const struct pod *first = NULL;

    (void)attempt, (void)context;
    VEC_EACH (pod, host->pods) {
        if (((const struct pod *)*pod)->unreadable && (!first || objects_compare(pod, &first) < 0))
            first = *pod;
    }
    if (first)
        buffer_format(out, "pod %s cannot be read: %s", object_name(first), first->unreadable);
    else
        buffer_format(out, "the node cannot be read: %s", atom_text(host->node->unreadable));
}

const char *stand_ins_check(struct attempt *attempt)
{
    if (pod_refused(attempt->pod))
        return arena_format(attempt->arena, "the API server would refuse it: %s", pod_refused(attempt->pod));
    if (attempt->pod->unreadable)
        return arena_format(attempt->arena, "berth cannot read this pod: %s", attempt->pod->unreadable);
    if (attempt->pod->shape->unsupported_field)
        return arena_format(attempt->arena, "pod has %s, which berth does not support",
                            attempt->pod->shape->unsupported_field);
    attempt_reject(
        attempt, (struct rejection){.reason = "node(s) had an object that berth cannot read",
                                    .nodes = bitset_copy(attempt->arena, attempt->cluster->nodes.unreadable),
                                    .describe = describe});
    return NULL;
}

void stand_ins_describe(const struct attempt *attempt, struct buffer *out)
{
    for (const struct rejection *rejection = attempt->rejections; rejection; rejection = rejection->next) {
        if (rejection->describe != describe)
            continue;
        const struct host *host = attempt_host(attempt, bitset_next(rejection->nodes, 0));
        buffer_format(out, "Node %s takes no pods, since ", host->name);
        describe(attempt, NULL, host, out);
    }
}
