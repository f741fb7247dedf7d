#include "plan/capacity/groups.h"

#include "engine/attempt.h"
#include "engine/holds.h"

#define ROLE_PREFIX "node-role.kubernetes.io/"

int64_t free_for_pod(const struct cluster *cluster, const struct host *host, const struct pod *pod,
                     atom resource)
{
    int64_t free = MAX(host_allocatable(host, resource) - host_requested(host, resource), 0);
    int64_t unheld = holds_leave(cluster, host, pod, resource, free);

    /* A nominee may be one that a hold is for, so the two are not added up. */
    VEC_EACH (item, host->nominees) {
        const struct pod *nominee = *item;
        if (free > 0 && nominee_goes_first(nominee, pod))
            free -= pod_amount(nominee, resource);
    }
    return MAX(MIN(free, unheld), 0);
}

struct bitset ready_nodes(const struct cluster *cluster, struct arena *arena)
{
    struct bitset ready = bitset_copy(arena, cluster->nodes.present);

    BITSET_EACH (slot, cluster->nodes.present)
        bitset_set(ready, slot, cluster->nodes.hosts[slot]->node->ready);
    return ready;
}

static atom pool_of(const struct node *node)
{
    static const char *const keys[] = {"karpenter.sh/nodepool", "eks.amazonaws.com/nodegroup",
                                       "cloud.google.com/gke-nodepool", "kubernetes.azure.com/agentpool"};
    AUTO(buffer) roles = {0};

    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        atom pool = labels_get(node->meta->labels, atom_from(keys[i]));
        if (pool)
            return pool;
    }
    EACH (label, node->meta->labels) {
        if (text_starts_with(label->key, ROLE_PREFIX)) {
            buffer_separate(&roles, ",");
            buffer_add(&roles, label->key + strlen(ROLE_PREFIX));
        }
    }
    return atom_from(roles.data);
}

/* A label without a value, such as a role, names its group itself. */
static atom group_name(const struct node *node, atom by, bool is_label)
{
    const struct label *label = labels_find(node->meta->labels, by);

    if (label)
        return label->value ? label->value : label->key;
    if (by == LABEL_ZONE || (!is_label && by == ATOM("zone")))
        return node_zone(node);
    return !is_label && by == ATOM("pool") ? pool_of(node) : NULL;
}

static bool is_closed(const struct host *host)
{
    EACH (taint, host->node->taints) {
        if (taint->effect != EFFECT_PREFER_NO_SCHEDULE && taint_is_transient(taint))
            return true;
    }
    return host->node->cordoned || !host->node->ready || host->stand_ins > 0;
}

/* A pod with no rules, which asks for nothing. */
static const struct pod *probe_pod(LIST(toleration) tolerations)
{
    const struct meta meta = {.kind = KIND_POD, .namespace = ATOM("default")};
    const struct shape shape = {.tolerations = tolerations, .scheduler_name = DEFAULT_SCHEDULER};

    return pod_intern(&(struct pod){.meta = meta_intern(&meta), .shape = shape_intern(&shape)});
}

static void add_amount(struct map *sums, atom resource, int64_t amount)
{
    map_add(sums, resource, NULL, MIN(amount, AMOUNT_LIMIT - map_count_of(sums, resource, NULL)));
}

/* One that needs no toleration comes first, whatever its size. */
static void offer(struct largest_pod *best, struct largest_pod offered, bool by_cpu)
{
    int cpu = COMPARE(offered.cpu, best->cpu), memory = COMPARE(offered.memory, best->memory);
    int order = COMPARE(!offered.taint, !best->taint);

    order = order ? order : by_cpu ? cpu : memory;
    order = order ? order : by_cpu ? memory : cpu;
    if (!best->node || order > 0)
        *best = offered;
}

/* `probe` has been filtered. */
static void measure_group(const struct attempt *probe, struct room_group *group)
{
    const struct cluster *cluster = probe->cluster;
    AUTO(map) allocatable = {0};
    AUTO(map) free = {0};

    VEC_EACH (item, group->nodes) {
        const struct host *host = cluster_host(cluster, meta_of(*item)->name);
        bool closed = is_closed(host);
        group->closed += closed;
        EACH (resource, host->node->allocatable) {
            add_amount(&allocatable, resource->name, resource->amount);
            add_amount(&free, resource->name,
                       closed ? 0 : free_for_pod(cluster, host, probe->pod, resource->name));
        }
        if (closed || !bitset_has(probe->fits, host->slot))
            continue;

        struct largest_pod left = {host->node, untolerated_taint(NULL, host->node),
                                   free_for_pod(cluster, host, probe->pod, RESOURCE_CPU),
                                   free_for_pod(cluster, host, probe->pod, RESOURCE_MEMORY)};
        if (left.cpu > 0 && left.memory > 0) {
            offer(&group->most_cpu, left, true);
            offer(&group->most_memory, left, false);
        }
    }
    MAP_EACH (entry, allocatable) {
        group->allocatable = resources_with(group->allocatable, entry->first, (intptr_t)entry->value);
        group->free = resources_with(group->free, entry->first, map_count_of(&free, entry->first, NULL));
    }
    value_retain(group->allocatable);
    value_retain(group->free);
}

static int compare_groups(const void *a, const void *b)
{
    atom first = ((const struct room_group *)a)->name, second = ((const struct room_group *)b)->name;

    return first && second ? strverscmp(first, second) : COMPARE(!first, !second);
}

struct room_groups room_groups_measure(struct setting *setting, atom by)
{
    struct room_groups groups = {0};
    AUTO(pointers) nodes = {0};
    AUTO(map) places = {0}; /* in `groups`, plus one */
    bool is_label = false;

    cluster_list(setting->cluster, KIND_NODE, &nodes);
    VEC_EACH (node, nodes)
        is_label |= labels_find(meta_of(*node)->labels, by) != NULL;
    VEC_EACH (node, nodes) {
        atom name = group_name(*node, by, is_label);
        if (!map_get(&places, name, NULL)) {
            VEC_PUSH(groups, (struct room_group){.name = value_retain(name)});
            map_add(&places, name, NULL, (intptr_t)groups.count);
        }
        ASSERT(groups.items);
        pointers_add(&groups.items[map_count_of(&places, name, NULL) - 1].nodes, value_retain(*node));
    }
    VEC_SORT(groups, compare_groups);
    if (groups.count == 1 && !groups.items[0].name && by != LABEL_ZONE)
        warnings_add(&setting->warnings, "no node has the label %s", by);

    const struct pod *pod =
        probe_pod(list_with(NULL, toleration_intern(&(struct toleration){.any_value = true})));
    AUTO(attempt) probe =
        attempt_begin(setting->cluster, config_profile_or_first(&setting->config, DEFAULT_SCHEDULER), pod);
    attempt_filter(&probe);
    VEC_EACH (group, groups)
        measure_group(&probe, group);
    return groups;
}

void room_groups_free(struct room_groups *groups)
{
    VEC_EACH (group, *groups) {
        value_release(group->name);
        value_release(group->allocatable);
        value_release(group->free);
        pointers_release(&group->nodes);
    }
    VEC_FREE(*groups);
}
