#include "plan/prepare.h"

#include "engine/holds.h"
#include "engine/pod_devices.h"
#include "plan/admission/admission.h"
#include "plan/workloads/workloads.h"

static bool uses_claims(const struct cluster *cluster)
{
    MAP_EACH (entry, cluster->objects[KIND_POD]) {
        if (((const struct pod *)entry->value)->shape->mounts)
            return true;
    }
    for (enum kind kind = KIND_REPLICATION_CONTROLLER; kind <= KIND_JOB; kind++) {
        MAP_EACH (entry, cluster->objects[kind]) {
            const struct workload *workload = entry->value;
            if (workload->claim_templates || (workload->template && workload->template->shape->mounts))
                return true;
        }
    }
    return false;
}

/* Otherwise every claim would seem to be missing. */
static void skip_volume_rules(struct setting *setting)
{
    const unsigned rules = PLUGIN_BIT(PLUGIN_VOLUME_RESTRICTIONS) | PLUGIN_BIT(PLUGIN_VOLUME_LIMITS) |
                           PLUGIN_BIT(PLUGIN_VOLUME_BINDING) | PLUGIN_BIT(PLUGIN_VOLUME_ZONE);

    VEC_EACH (profile, setting->config.profiles) {
        for (size_t point = 0; point < POINT_COUNT; point++)
            plugin_list_drop(&profile->enabled[point], rules);
    }
    warnings_add(&setting->warnings, "volumes are not checked, and may rule out nodes that seem to fit");
}

static void settle_holds(struct setting *setting)
{
    MAP_EACH (entry, setting->cluster->objects[KIND_NODE]) {
        const struct node *node = entry->value;
        if (node->holds && node->holds->problem)
            warnings_add(&setting->warnings, "ignored holds on node %s that could not be understood: %s",
                         node->meta->name, node->holds->problem);
    }
    holds_lapse(setting->cluster, setting->now_s);
}

static bool has_nodes_in_order(const struct cluster *cluster, const struct pointers *nodes)
{
    for (size_t i = 0; i < nodes->count; i++) {
        if (cluster_host(cluster, meta_of(nodes->items[i])->name)->slot != i)
            return false;
    }
    return true;
}

/* Ties are broken by a node's slot, and the answer should not depend on the order of the input. */
void setting_order_nodes(struct setting *setting)
{
    AUTO(pointers) nodes = {0};

    cluster_list(setting->cluster, KIND_NODE, &nodes);
    if (has_nodes_in_order(setting->cluster, &nodes))
        return;

    struct cluster *ordered = cluster_new();
    ordered->features = setting->cluster->features;
    VEC_EACH (node, nodes)
        cluster_put(ordered, *node);
    for (enum kind kind = 0; kind < KIND_COUNT; kind++) {
        MAP_EACH (entry, setting->cluster->objects[kind])
            cluster_put(ordered, entry->value);
    }
    cluster_free(setting->cluster);
    setting->cluster = ordered;
}

/* Only now is the release known. */
static void count_resizes(struct cluster *cluster)
{
    AUTO(pointers) counted = {0};

    cluster_find_recounted(cluster, &counted);
    VEC_EACH (pod, counted)
        cluster_put(cluster, *pod);
}

/* A manifest with one is refused, but a later release's server may hold one. */
static void warn_of_unknown_strategies(struct setting *setting)
{
    for (enum kind kind = KIND_REPLICATION_CONTROLLER; kind <= KIND_JOB; kind++) {
        MAP_EACH (entry, setting->cluster->objects[kind]) {
            const struct workload *workload = entry->value;
            if (workload->strategy.malformed && workload->meta->created_s)
                warnings_add(
                    &setting->warnings,
                    "%s %s has an update strategy that berth does not know, so its rollouts may go otherwise",
                    kinds[kind].name, object_name(workload));
        }
    }
}

static uint64_t named_group_kind(const struct pod *pod)
{
    return pod && pod_gang(pod) ? KIND_BIT(pod_gang(pod)->kind) & GANG_KINDS : 0;
}

/* Most clusters have no gangs, and few dumps have any of these kinds. */
static void forget_unnamed_group_kinds(struct setting *setting)
{
    uint64_t named = 0;

    MAP_EACH (entry, setting->cluster->gangs.members.sets)
        named |= KIND_BIT(((const struct gang_key *)entry->first)->kind);
    for (enum kind kind = KIND_REPLICATION_CONTROLLER; kind <= KIND_JOB; kind++) {
        MAP_EACH (entry, setting->cluster->objects[kind])
            named |= named_group_kind(((const struct workload *)entry->value)->template);
    }
    setting->unknown_kinds &= ~GANG_KINDS | named;
    for (enum kind kind = 0; kind < KIND_COUNT; kind++) {
        if (setting->unknown_kinds & GANG_KINDS & KIND_BIT(kind))
            warnings_add(&setting->warnings, "unknown, though some pods name one: %s", kind_title(kind));
    }
}

static bool uses_device_claims(const struct cluster *cluster)
{
    MAP_EACH (entry, cluster->objects[KIND_POD]) {
        if (((const struct pod *)entry->value)->shape->device_claims)
            return true;
    }
    for (enum kind kind = KIND_REPLICATION_CONTROLLER; kind <= KIND_JOB; kind++) {
        MAP_EACH (entry, cluster->objects[kind]) {
            const struct pod *template = ((const struct workload *)entry->value)->template;
            if (template && template->shape->device_claims)
                return true;
        }
    }
    return false;
}

/* Files say nothing of the kinds that they leave out, but a bound pod's status names the claims made for it.
 */
static void notice_omitted_claims(struct setting *setting)
{
    if (setting->cluster->objects[KIND_DEVICE_CLAIM].count > 0)
        return;
    MAP_EACH (entry, setting->cluster->objects[KIND_POD]) {
        const struct pod *pod = entry->value;
        if (pod->made_claims && pod->node_name && !pod_is_finished(pod) && !pod->meta->deletion_s)
            setting->unknown_kinds |= KIND_BIT(KIND_DEVICE_CLAIM);
    }
}

static void warn_of_unknown_devices(struct setting *setting)
{
    AUTO(buffer) names = {0};

    for (enum kind kind = 0; kind < KIND_COUNT; kind++) {
        if (setting->unknown_kinds & DEVICE_KINDS & KIND_BIT(kind)) {
            buffer_separate(&names, ", ");
            buffer_add(&names, kinds[kind].name);
        }
    }
    if (names.data && uses_device_claims(setting->cluster))
        warnings_add(&setting->warnings, "unknown, though some pods have resourceClaims: %s", names.data);
}

/* Input that was written by hand may leave out what a running pod was given. */
static void warn_of_unseen_allocations(struct setting *setting)
{
    size_t count = 0;

    MAP_EACH (entry, setting->cluster->objects[KIND_POD]) {
        const struct pod *pod = entry->value;
        AUTO(pointers) claims = {0};
        if (!pod->shape->device_claims || !pod->node_name || pod_is_finished(pod) || pod->meta->deletion_s)
            continue;

        bool is_unseen = pod_find_claims(setting->cluster, pod, &claims) != NULL;
        VEC_EACH (claim, claims)
            is_unseen |= !((const struct device_claim *)*claim)->allocation;
        count += is_unseen;
    }
    if (count > 0 && !(setting->unknown_kinds & ALLOCATION_KINDS) &&
        setting->cluster->objects[KIND_DEVICE_SLICE].count > 0)
        warnings_add(
            &setting->warnings,
            "no allocation was read for the claims of %zu bound pod%s, so free devices may be overstated",
            count, plural(count));
}

void setting_prepare(struct setting *setting)
{
    if (!setting_knows(setting, KIND_POD))
        warnings_add(&setting->warnings,
                     "pods that could not be read take no room here, so free room is overstated");
    if ((!setting_knows(setting, KIND_CLAIM) || !setting_knows(setting, KIND_VOLUME)) &&
        uses_claims(setting->cluster))
        skip_volume_rules(setting);
    forget_unnamed_group_kinds(setting);
    notice_omitted_claims(setting);
    warn_of_unknown_devices(setting);
    warn_of_unseen_allocations(setting);
    warn_of_unknown_strategies(setting);
    count_resizes(setting->cluster);
    setting_order_nodes(setting);
    settle_holds(setting);
    hooks_drop_idle(setting->cluster);
    scalers_set_replicas(setting->cluster);
    admit_cluster(setting);
}
