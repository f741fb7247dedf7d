#include "engine/plugins/plugins.h"

/* For the plugins that neither filter nor score. The queue, preemption and the binder do their work. */
static const struct plugin no_rules;

/* Only strict budgets make it a rejector. */
static const struct plugin preemption_plugin = {.retry_on = CHANGE_BUDGET};

/* There is no telling what an extender looks at. */
static const struct plugin extender_plugin = {
    .retry_on = ~(unsigned)(CHANGE_POD_ARRIVED | CHANGE_POD_IDENTITY | CHANGE_HOLDS | CHANGE_GANG)};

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
    [PLUGIN_DECLARED_FEATURES] = &declared_features_plugin,
    [PLUGIN_GANG] = &gang_plugin,
    [PLUGIN_EXTENDER] = &extender_plugin,
};

unsigned changes_awaited(unsigned rejectors)
{
    unsigned awaited = CHANGE_NODE_ADDED;

    for (; rejectors; rejectors &= rejectors - 1)
        awaited |= plugins[__builtin_ctz(rejectors)]->retry_on;
    return awaited;
}

bool change_may_help(const struct change *change, const struct pod *pod, unsigned rejectors)
{
    if (change->types & CHANGE_NODE_ADDED)
        return true;
    for (; rejectors; rejectors &= rejectors - 1) {
        const struct plugin *plugin = plugins[__builtin_ctz(rejectors)];
        if (plugin->retry_on & change->types && (!plugin->may_help || plugin->may_help(change, pod)))
            return true;
    }
    return false;
}
