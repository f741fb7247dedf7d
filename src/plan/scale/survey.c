#include "plan/scale/survey.h"

#include "model/node_facts.h"
#include "plan/scale/devices.h"
#include "plan/scale/taints.h"
#include "plan/workloads/workloads.h"

#define LABEL_ACCELERATOR ATOM("cluster-api/accelerator")

static bool is_startup_taint(const struct scale_options *options, const struct taint *taint)
{
    EACH (prefix, options->startup_taint_prefixes) {
        if (text_starts_with(taint->key, prefix))
            return true;
    }
    return list_has(options->startup_taints, taint->key) ||
           text_starts_with(taint->key, "startup-taint.cluster-autoscaler.kubernetes.io/") ||
           text_starts_with(taint->key, "ignore-taint.cluster-autoscaler.kubernetes.io/") ||
           taint->key == ATOM("node.cloudprovider.kubernetes.io/uninitialized") ||
           taint->key == ATOM("node.cluster.x-k8s.io/uninitialized");
}

bool scale_is_passing_taint(const struct scale_options *options, const struct taint *taint)
{
    static const char *const prefixes[] = {
        "ToBeDeletedByClusterAutoscaler",
        "DeletionCandidateOfClusterAutoscaler",
        "UpdateInProgress",
        "berth/",
        "status-taint.cluster-autoscaler.kubernetes.io/",
        "node.cloudprovider.kubernetes.io/shutdown",
        "node.cluster.x-k8s.io/outdated-revision",
        "node.kubernetes.io/not-ready",
        "node.kubernetes.io/unreachable",
        "node.kubernetes.io/unschedulable",
        "node.kubernetes.io/memory-pressure",
        "node.kubernetes.io/disk-pressure",
        "node.kubernetes.io/pid-pressure",
        "node.kubernetes.io/network-unavailable",
        "node.kubernetes.io/out-of-service",
    };

    for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
        if (text_starts_with(taint->key, prefixes[i]))
            return true;
    }
    return is_startup_taint(options, taint) || list_has(options->status_taints, taint->key);
}

atom scale_gpu_resource(const struct node *node)
{
    EACH (resource, node->allocatable) {
        const char *slash = strrchr(atom_text(resource->name), '/');
        if (slash && strcmp(slash, "/gpu") == 0 && resource->amount > 0)
            return resource->name;
    }
    return NULL;
}

int64_t scale_capacity(const struct node *node, atom resource)
{
    if (labels_get(node->meta->labels, LABEL_ACCELERATOR) == resource)
        resource = scale_gpu_resource(node);
    return node_capacity(node, resource);
}

int64_t scale_limited_amount(const struct scale_planner *planner, const struct node *node,
                             LIST(device_slice) slices, atom resource)
{
    if (labels_get(node->meta->labels, LABEL_ACCELERATOR) != resource || scale_gpu_resource(node))
        return scale_capacity(node, resource);
    return slices_count_gpus(node->meta->name ? slices_of_node(planner->cluster, node->meta->name) : slices);
}

/* A GPU's device plugin or driver starts after its node is Ready. */
static bool awaits_gpu(const struct scale_planner *planner, const struct node *node,
                       const struct node_group *group)
{
    return !scale_gpu_resource(node) &&
           !slices_count_gpus(slices_of_node(planner->cluster, node->meta->name)) &&
           (labels_find(node->meta->labels, LABEL_ACCELERATOR) ||
            (group && group->described && scale_gpu_resource(group->described)));
}

static enum node_state state_in(const struct scale_planner *planner, const struct node *node,
                                const struct node_group *group)
{
    int64_t startup_ms = group ? group->options.startup_ms : planner->options->startup_ms;
    bool young = MAX(0, planner->request->now_s - node->meta->created_s) * SECOND_MS < startup_ms;
    bool starting = false;

    EACH (taint, node->taints)
        starting |= is_startup_taint(planner->options, taint) ||
                    (young && taint->key == ATOM("node.kubernetes.io/not-ready"));
    if (node_has_taint(node, TAINT_TO_BE_DELETED) || node->meta->deletion_s)
        return NODE_LEAVING;
    if (starting)
        return young || planner->options->ignore_timers ? NODE_BOOTING : NODE_UNREADY;
    if (!node->ready || node->network_unavailable || node->disk_pressure)
        return young ? NODE_BOOTING : NODE_UNREADY;
    return young && (awaits_gpu(planner, node, group) || scale_lacks_devices(planner, group, node))
               ? NODE_BOOTING
               : NODE_READY;
}

enum node_state scale_member_state(const struct scale_planner *planner, const struct node_group *group,
                                   const struct member *member)
{
    const struct machine *machine = member->machine;

    return machine && machine->meta->deleting ? NODE_LEAVING : state_in(planner, member->node, group);
}

static void count_state(struct node_counts *counts, enum node_state state)
{
    counts->ready += state == NODE_READY;
    counts->booting += state == NODE_BOOTING;
    counts->unready += state == NODE_UNREADY;
    counts->leaving += state == NODE_LEAVING;
}

void scale_count_node(struct scale_planner *planner, const struct node *node, LIST(device_slice) slices,
                      int sign)
{
    double *total = planner->totals;

    planner->node_total += sign;
    EACH (limit, planner->options->limits)
        *total++ += sign * (double)scale_limited_amount(planner, node, slices, limit->resource);
}

static void survey_machine(const struct scale_planner *planner, struct group_plan *plan,
                           const struct machine *machine)
{
    int64_t created_s = machine->meta->created_s;
    bool late = created_s && !planner->options->ignore_timers &&
                (planner->request->now_s - created_s) * SECOND_MS > plan->group->options.provision_ms;

    if (machine->failure)
        plan->counts.failed++;
    else if (late)
        plan->counts.long_unregistered++;
    else
        plan->counts.unregistered++;
    /* One that has had a node may be serving a cluster other than this one. */
    if ((machine->failure || late) && !machine->node_name)
        pointers_add(&plan->stuck, machine);
}

static bool is_too_unready(const struct scale_options *options, int32_t unready, int32_t total)
{
    return unready > options->ok_unready && unready > options->max_unready_percent / 100 * total;
}

static void survey_group(struct scale_planner *planner, struct group_plan *plan, struct map *members)
{
    const struct node_group *group = plan->group;
    struct node_counts *counts = &plan->counts;
    int32_t live = 0;

    scale_expect_drivers(planner, group);
    VEC_EACH (member, group->members) {
        bool deleting = member->machine && member->machine->meta->deleting;
        live += !deleting;
        if (member->node) {
            enum node_state state = scale_member_state(planner, group, member);
            count_state(counts, state);
            count_state(&planner->plan->counts, state);
            map_put(members, member->node, NULL, group);
        } else if (member->machine && !deleting) {
            survey_machine(planner, plan, member->machine);
        }
    }
    plan->missing = MAX(0, group->target - live);
    plan->upcoming = counts->booting + counts->unregistered;
    if (!kept_map_get(&planner->request->history->stalled, group->id, NULL))
        plan->upcoming += plan->missing;
    /* Machines beyond the target are about to be deleted, or replace others in a rollout. */
    plan->upcoming = MAX(counts->booting, plan->upcoming - MAX(0, live - group->target));
    plan->healthy = !is_too_unready(planner->options, counts->unready, registered_nodes(counts));
    planner->plan->counts.unregistered += counts->unregistered;
    planner->plan->counts.long_unregistered += counts->long_unregistered;
    planner->plan->counts.failed += counts->failed;
}

void scale_survey(struct scale_planner *planner)
{
    struct scale_plan *plan = planner->plan;
    AUTO(map) members = {0};

    planner->totals = arena_zeroed(&planner->arena, list_count(planner->options->limits), sizeof(double));
    VEC_EACH (group, *planner->request->groups)
        VEC_PUSH(plan->groups, (struct group_plan){.group = group});
    VEC_EACH (group, plan->groups)
        survey_group(planner, group, &members);
    MAP_EACH (entry, planner->cluster->objects[KIND_NODE]) {
        if (!map_get(&members, entry->value, NULL))
            count_state(&plan->counts, state_in(planner, entry->value, NULL));
        scale_count_node(planner, entry->value, NULL, 1);
    }
    if (is_too_unready(planner->options, plan->counts.unready, registered_nodes(&plan->counts)))
        plan->halted = atom_format("scaling is halted while %d of %d nodes are unready", plan->counts.unready,
                                   registered_nodes(&plan->counts));
}
