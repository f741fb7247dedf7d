#include "engine/plugins/gang_domain.h"

#include "engine/gang_rules.h"
#include "engine/holds.h"
#include "engine/plugins/plugin.h"
#include "engine/pod_devices.h"

static bool test_label(const void *label, const struct node *node)
{
    const struct label *wanted = label;

    return labels_find(node->meta->labels, wanted->key) == wanted;
}

/* Without an anchor, any node that has the label. */
static struct bitset beside(const struct attempt *attempt, const struct node *anchor, atom key)
{
    static const struct node_test has_label = {.passes = test_label};
    const struct label *label = anchor ? labels_find(anchor->meta->labels, key) : NULL;

    if (label)
        return node_views_set(&attempt->cluster->views, &has_label, label);
    return anchor ? attempt_empty_set(attempt) : node_views_topology(&attempt->cluster->views, key)->labelled;
}

static void describe(const struct attempt *attempt, const void *key, const struct host *host,
                     struct buffer *out)
{
    struct gang gang = gang_of(attempt->cluster, attempt->pod);
    const struct node *anchor = gang_anchor(attempt->cluster, &gang);
    const struct label *own = labels_find(host->node->meta->labels, key);

    if (!own || !anchor)
        buffer_format(out, "has no label %s, which gang %s requires", (atom)key, gang_name(gang.key));
    else
        buffer_format(out, "has %s=%s, and gang %s runs on %s, which has \"%s\"", own->key,
                      atom_text(own->value), gang_name(gang.key), anchor->meta->name,
                      atom_text(labels_get(anchor->meta->labels, key)));
}

static void describe_held(const struct attempt *attempt, const void *context, const struct host *host,
                          struct buffer *out)
{
    (void)context;
    buffer_add(out, "its devices are held by ");
    holds_describe(attempt->cluster, host, attempt->pod, HOLD_DEVICES, out);
}

static bool gang_holds_devices(const struct hold_index *holds, const struct host *host)
{
    VEC_EACH (item, *hold_index_on(holds, host->name)) {
        const struct held *held = *item;
        if (held->owner == HOLD_FOR_GANG && hold_amount(held->hold, HOLD_DEVICES) > 0)
            return true;
    }
    return false;
}

static void keep_held_devices(struct attempt *attempt)
{
    struct hold_index *holds = &attempt->cluster->holds;

    if (hold_index_is_empty(holds) || attempt->ignores_holds ||
        !pod_uses_devices(attempt->cluster, attempt->pod))
        return;

    const double *amounts = hold_index_column(holds, HOLD_DEVICES, attempt->pod->shape->priority);
    struct bitset for_gang = attempt_empty_set(attempt), for_replacement = attempt_empty_set(attempt);
    BITSET_EACH (slot, attempt->candidates) {
        const struct host *host = attempt_host(attempt, slot);
        const struct held *own =
            amounts[slot] > 0 ? holds_find_for(attempt->cluster, host, attempt->pod) : NULL;

        if (amounts[slot] > 0 && !(own && hold_amount(own->hold, HOLD_DEVICES) > 0))
            bitset_set(gang_holds_devices(holds, host) ? for_gang : for_replacement, slot, true);
    }
    attempt_reject(attempt, (struct rejection){.reason = "node(s) had their devices held for a gang",
                                               .nodes = for_gang,
                                               .describe = describe_held});
    attempt_reject(attempt, (struct rejection){.reason = "node(s) had their devices held for a replacement",
                                               .nodes = for_replacement,
                                               .describe = describe_held});
}

const char *gang_domain_check(struct attempt *attempt)
{
    struct gang gang = gang_of(attempt->cluster, attempt->pod);
    const struct node *anchor = gang.required ? gang_anchor(attempt->cluster, &gang) : NULL;

    if (gang.problem)
        return arena_copy(attempt->arena, gang.problem, strlen(gang.problem));
    EACH (key, gang.required) {
        struct bitset outside = bitset_copy(attempt->arena, attempt->candidates);

        bitset_subtract(outside, beside(attempt, anchor, key));
        attempt_reject(attempt, (struct rejection){.reason = "node(s) didn't match the gang's topology",
                                                   .nodes = outside,
                                                   .describe = describe,
                                                   .context = key});
    }
    keep_held_devices(attempt);
    return NULL;
}

void gang_domain_prefer(const struct attempt *attempt, struct bitset nodes)
{
    struct gang gang = gang_of(attempt->cluster, attempt->pod);
    const struct node *anchor = gang.preferred ? gang_anchor(attempt->cluster, &gang) : NULL;

    EACH (key, anchor ? gang.preferred : NULL) {
        struct bitset near = beside(attempt, anchor, key);
        if (bitset_overlaps(nodes, near))
            bitset_intersect(nodes, near);
    }
}

static bool may_help(const struct change *change, const struct pod *pod)
{
    const struct gang_key *own = pod_gang(pod);

    if (change->types & CHANGE_NODE_LABELS ||
        (change->types & CHANGE_HOLDS && pod_uses_devices(change->cluster, pod)))
        return true;
    return own && change->gang && change->gang->name == own->name &&
           change->gang->namespace == own->namespace;
}

const struct plugin gang_plugin = {.retry_on = CHANGE_NODE_LABELS | CHANGE_GANG | CHANGE_HOLDS,
                                   .may_help = may_help};
