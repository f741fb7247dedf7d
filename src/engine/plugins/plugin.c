#include "engine/plugins/plugin.h"

/* For the plugins that neither filter nor score. The queue, preemption and the binder do their work. */
static const struct plugin no_rules;

/* Only strict budgets make it a rejector. */
static const struct plugin preemption_plugin = {.retry_on = CHANGE_BUDGET};

/* There is no telling what an extender looks at. */
static const struct plugin extender_plugin = {
    .retry_on = ~(unsigned)(CHANGE_POD_ARRIVED | CHANGE_POD_IDENTITY | CHANGE_HOLDS)};

const struct plugin *const plugins[PLUGIN_EXTENDER + 1] = {
    [PLUGIN_SCHEDULING_GATES] = &no_rules,
    [PLUGIN_PRIORITY_SORT] = &no_rules,
    [PLUGIN_NODE_UNSCHEDULABLE] = &unschedulable_plugin,
    [PLUGIN_NODE_NAME] = &node_name_plugin,
    [PLUGIN_TAINT_TOLERATION] = &taints_plugin,
    [PLUGIN_NODE_AFFINITY] = &node_affinity_plugin,
    [PLUGIN_NODE_PORTS] = &ports_plugin,
    [PLUGIN_RESOURCES_FIT] = &resources_fit_plugin,
    [PLUGIN_VOLUME_RESTRICTIONS] = &volume_restrictions_plugin,
    [PLUGIN_VOLUME_LIMITS] = &volume_limits_plugin,
    [PLUGIN_VOLUME_BINDING] = &volume_binding_plugin,
    [PLUGIN_VOLUME_ZONE] = &volume_zone_plugin,
    [PLUGIN_TOPOLOGY_SPREAD] = &topology_spread_plugin,
    [PLUGIN_POD_AFFINITY] = &pod_affinity_plugin,
    [PLUGIN_DYNAMIC_RESOURCES] = &dynamic_resources_plugin,
    [PLUGIN_DEFAULT_PREEMPTION] = &preemption_plugin,
    [PLUGIN_BALANCED_ALLOCATION] = &balanced_allocation_plugin,
    [PLUGIN_IMAGE_LOCALITY] = &image_locality_plugin,
    [PLUGIN_DEFAULT_BINDER] = &no_rules,
    [PLUGIN_EXTENDER] = &extender_plugin,
};

struct bitset attempt_empty_set(const struct attempt *attempt)
{
    return bitset_new(attempt->arena, attempt->among.word_count);
}

int32_t *attempt_zero_column(const struct attempt *attempt)
{
    return arena_zeroed(attempt->arena, attempt->among.word_count * 64, sizeof(int32_t));
}

struct bitset attempt_passing(const struct attempt *attempt, const struct node_test *test, const void *input)
{
    /* Each DaemonSet pod has an affinity of its own, which is not worth trying on every node. */
    enum { FEW = 4 };
    struct bitset passing = bitset_copy(attempt->arena, attempt->candidates);

    if (bitset_nth(passing, FEW) != BITSET_END) {
        bitset_intersect(passing, node_views_set(&attempt->cluster->views, test, input));
        return passing;
    }
    BITSET_EACH (slot, passing)
        bitset_set(passing, slot, test->passes(input, attempt_host(attempt, slot)->node));
    return passing;
}

struct bitset attempt_failing(const struct attempt *attempt, const struct node_test *test, const void *input)
{
    struct bitset failing = bitset_copy(attempt->arena, attempt->candidates);

    bitset_subtract(failing, attempt_passing(attempt, test, input));
    return failing;
}

void attempt_give_up_on(struct attempt *attempt, struct bitset nodes)
{
    struct bitset first_rejected = bitset_copy(attempt->arena, nodes);

    bitset_intersect(first_rejected, attempt->unrejected);
    bitset_unite(attempt->hopeless, first_rejected);
}

void attempt_reject(struct attempt *attempt, struct rejection rejection)
{
    if (!bitset_overlaps(rejection.nodes, attempt->candidates))
        return;
    bitset_intersect(rejection.nodes, attempt->candidates);
    rejection.plugin = attempt->plugin;
    rejection.counted = bitset_copy(attempt->arena, rejection.nodes);
    bitset_intersect(rejection.counted, attempt->unrejected);
    if (!bitset_is_empty(rejection.counted))
        attempt->rejectors |= PLUGIN_BIT(attempt->plugin);
    if (!rejection.curable)
        bitset_unite(attempt->hopeless, rejection.counted);
    bitset_subtract(attempt->fits, rejection.nodes);

    struct rejection **last = &attempt->rejections;
    while (*last)
        last = &(*last)->next;
    *last = arena_alloc(attempt->arena, sizeof rejection);
    **last = rejection;
}

bool change_concerns(const struct change *change, const struct query *query)
{
    const struct pod_index *index = &change->cluster->pods;

    return (change->before && pod_index_answers(index, change->before, query)) ||
           (change->after && pod_index_answers(index, change->after, query));
}

bool storage_change_may_help(const struct change *change, const struct pod *pod)
{
    const struct meta *changed = meta_of(change->before ? change->before : change->after);

    if (changed->kind == KIND_POD && change->before) {
        const struct shape *left = ((const struct pod *)change->before)->shape;
        return left->mounts || left->disks;
    }
    return changed->kind != KIND_CLAIM || changed->namespace == pod->meta->namespace;
}

const struct claim *attempt_claim(const struct attempt *attempt, const struct mount *mount)
{
    return cluster_get(attempt->cluster, KIND_CLAIM, attempt->pod->meta->namespace,
                       pod_claim_name(attempt->pod, mount));
}

const char *attempt_not_found(const struct attempt *attempt, const char *resource, atom name)
{
    return arena_format(attempt->arena, "%s \"%s\" not found", resource, atom_text(name));
}
