#include "plan/scale/scale_down.h"

#include "plan/drain/drain.h"
#include "plan/scale/blockers.h"
#include "plan/scale/devices.h"
#include "plan/scale/maintenance.h"
#include "plan/scale/survey.h"
#include "plan/scale/taints.h"

static double utilization_of(const struct scale_planner *planner, const struct node_group *group,
                             const struct host *host, atom resource)
{
    double requested = 0, allocatable = (double)host_allocatable(host, resource);

    VEC_EACH (item, host->pods) {
        const struct pod *pod = *item;
        double amount = (double)shape_amount(pod->shape, resource);
        if (pod_is_mirror(pod) ? planner->options->ignore_mirror_utilization
                               : scale_is_resident(pod) && group->options.ignore_daemon_utilization)
            allocatable -= amount;
        else if (!pod->meta->deletion_s)
            requested += amount;
    }
    return allocatable > 0 ? requested / allocatable : requested > 0;
}

static bool keep(struct scale_verdict *verdict, enum keep_reason reason, atom note)
{
    verdict->kept = reason;
    verdict->note = note;
    return true;
}

static bool has_busy_devices(const struct scale_planner *planner, struct scale_verdict *verdict,
                             const struct host *host)
{
    atom driver = NULL;
    double share = scale_device_utilization(planner->cluster, host, &driver);
    double threshold = verdict->group->group->options.gpu_utilization_threshold;

    verdict->utilization = MAX(verdict->utilization, share);
    return share > threshold &&
           keep(verdict, KEEP_UTILIZED,
                atom_format("%.3g%% of its devices of %s are allocated, and the threshold is %.3g%%",
                            100 * share, driver, 100 * threshold));
}

static bool is_well_used(const struct scale_planner *planner, struct scale_verdict *verdict,
                         const struct host *host)
{
    const struct node_group *group = verdict->group->group;
    atom gpu = scale_gpu_resource(host->node), resource = gpu ? gpu : RESOURCE_CPU;
    double threshold = gpu ? group->options.gpu_utilization_threshold : group->options.utilization_threshold;
    double memory = gpu ? 0 : utilization_of(planner, group, host, RESOURCE_MEMORY);

    verdict->utilization = utilization_of(planner, group, host, resource);
    if (memory > verdict->utilization) {
        verdict->utilization = memory;
        resource = RESOURCE_MEMORY;
    }
    if (verdict->utilization <= threshold)
        return has_busy_devices(planner, verdict, host);
    return keep(verdict, KEEP_UTILIZED,
                atom_format("%.3g%% of its %s is requested, and the threshold is %.3g%%",
                            100 * verdict->utilization, resource, 100 * threshold));
}

static atom why_busy(const struct group_plan *plan, const struct machine *machine)
{
    atom obstacle = node_group_removal_obstacle(plan->group, machine);

    if (obstacle)
        return obstacle;
    return plan->increase > 0 ? ATOM("its group has to grow") : NULL;
}

/* Applies the rules that do not depend on which other nodes go. Returns whether one of them keeps the node.
 */
static bool judge_alone(const struct scale_planner *planner, const struct maintenance *maintenance,
                        struct scale_verdict *verdict)
{
    const struct host *host = cluster_host(planner->cluster, verdict->node->meta->name);
    atom why;

    VEC_EACH (pod, host->pods)
        verdict->pod_count += scale_must_move(planner->options, *pod);
    if (labels_get(verdict->node->meta->annotations,
                   ATOM("cluster-autoscaler.kubernetes.io/scale-down-disabled")) == ATOM("true"))
        return keep(verdict, KEEP_DISABLED, ATOM("scale-down-disabled=true"));
    if (labels_get(verdict->node->meta->annotations, ATOM("karpenter.sh/do-not-disrupt")) == ATOM("true"))
        return keep(verdict, KEEP_DISABLED, ATOM("do-not-disrupt=true"));
    if ((why = maintenance_need_of(maintenance, verdict->node)))
        return keep(verdict, KEEP_MAINTENANCE, why);
    if (!verdict->ready && !verdict->leaving && !planner->options->scale_down_unready)
        return keep(verdict, KEEP_UNREADY, NULL);
    if (is_well_used(planner, verdict, host))
        return true;
    if (!verdict->machine)
        return keep(verdict, KEEP_GROUP_BUSY,
                    ATOM("it has no Machine, so its pool might lose another instead"));
    if ((why = why_busy(verdict->group, verdict->machine)))
        return keep(verdict, KEEP_GROUP_BUSY, why);
    if ((why = map_get(&planner->promised, host->name, NULL)))
        return keep(verdict, KEEP_BLOCKED, atom_format("it has room that %s counts on", why));
    verdict->pin = scale_find_pin(planner, host);
    return verdict->pin.reason && keep(verdict, KEEP_BLOCKED, NULL);
}

/* The machines that a group can count on, before any removal that is under way. */
static int32_t dependable_size(const struct group_plan *plan)
{
    int32_t target = plan->group->target;

    VEC_EACH (member, plan->group->members) { /* the target may be lower for these already */
        const struct machine *machine = member->machine;
        target += machine && !machine->meta->deleting &&
                  labels_find(machine->meta->annotations, ANNOTATION_REMOVAL);
    }
    return MIN(target, node_group_live_machines(plan->group)) - plan->counts.failed -
           plan->counts.long_unregistered;
}

static bool is_at_minimum(const struct scale_planner *planner, struct scale_verdict *verdict,
                          const struct map *removed)
{
    const struct node_group *group = verdict->group->group;
    const double *total = planner->totals;

    if (dependable_size(verdict->group) - map_count_of(removed, group, NULL) <= group->min_size)
        return keep(verdict, KEEP_GROUP_MINIMUM,
                    atom_format("its group would fall below its minimum size of %d", group->min_size));
    EACH (limit, planner->options->limits) {
        int64_t less = scale_limited_amount(planner, verdict->node, NULL, limit->resource);
        if (less > 0 && *total - (double)less < (double)limit->least) {
            planner->plan->floor_resource = limit->resource;
            return keep(verdict, KEEP_TOTAL_MINIMUM,
                        atom_format("the cluster would fall below its minimum %s of %s", limit->resource,
                                    amount_text(limit->resource, limit->least).text));
        }
        total++;
    }
    return false;
}

/* The blocking rules have been applied already, to the pods as they really are. */
static enum fate fate_of(void *context, const struct pod *pod, struct blocker *blocker)
{
    const struct scale_planner *planner = context;

    (void)blocker;
    if (scale_must_move(planner->options, pod))
        return FATE_MOVES;
    return scale_is_resident(pod) ? FATE_SKIPPED : FATE_LEAVING;
}

/* Where pods may go. Havens are tried first: a pod that went to the next candidate would have to move again.
 * They are the nodes that stay, which the scheduler also prefers once the others have their soft taint. */
struct destinations {
    struct bitset ready, havens;
    struct bitset tried; /* the one or the other, as the drain's options point at it */
    size_t candidates;   /* the verdicts from this position on are havens too */
    bool scarce; /* the last candidate could not be emptied even with all of them, so havens are not tried */
    size_t pods_tried;
};

static void count_as_haven(const struct scale_planner *planner, struct destinations *destinations,
                           const struct scale_verdict *verdict, bool haven)
{
    size_t slot = cluster_host(planner->cluster, verdict->node->meta->name)->slot;

    bitset_set(destinations->havens, slot, haven && bitset_has(destinations->ready, slot));
}

static bool drain_to(const struct scale_planner *planner, struct drain *drain,
                     struct destinations *destinations, atom name)
{
    bool tries_havens = !destinations->scarce;

    destinations->pods_tried += cluster_host(planner->cluster, name)->pods.count;
    destinations->tried = destinations->havens;
    if (tries_havens && drain_try(drain, list_with(NULL, name)))
        return true;
    destinations->tried = destinations->ready;
    destinations->scarce = !drain_try(drain, list_with(NULL, name));
    if (destinations->scarce || !tries_havens)
        return !destinations->scarce;
    /* The havens are full, so the last candidates will probably stay. */
    size_t still = destinations->candidates * 15 / 16;
    while (destinations->candidates > still)
        count_as_haven(planner, destinations, &planner->plan->verdicts.items[--destinations->candidates],
                       true);
    return true;
}

/* Such a node can seldom be emptied and is the dearest to try, so a plan that is already long lets it be. */
static bool has_filled_up(const struct scale_planner *planner, const struct destinations *destinations,
                          struct scale_verdict *verdict)
{
    enum { LONG_PLAN_PODS = 5000 };
    struct scale_verdict now = *verdict;

    return destinations->pods_tried > LONG_PLAN_PODS &&
           is_well_used(planner, &now, cluster_host(planner->cluster, verdict->node->meta->name)) &&
           keep(verdict, KEEP_UTILIZED, ATOM("it is to take the pods of nodes that go"));
}

static bool try_emptying(const struct scale_planner *planner, struct drain *drain,
                         struct destinations *destinations, struct scale_verdict *verdict)
{
    AUTO(whatif) whatif = whatif_begin(drain->cluster);
    atom name = verdict->node->meta->name;

    scale_taint(drain->cluster, cluster_host(drain->cluster, name)->node, TAINT_TO_BE_DELETED);
    if (drain_to(planner, drain, destinations, name)) {
        whatif_keep(&whatif);
        return true;
    }
    const struct blocker *blocker = &drain->blockers.items[0];
    bool roomless = blocker->reason == BLOCKER_NO_ROOM || blocker->reason == BLOCKER_RETURNS_TO_NODE;
    keep(verdict, roomless ? KEEP_NO_ROOM : KEEP_BLOCKED,
         atom_format("pod %s %s: %s", object_name(blocker->pod),
                     roomless ? "has nowhere to go" : "cannot be evicted", blocker->detail));
    return false;
}

/* Removals under way come first. Then those whose timers are running, so that they are not restarted. */
static int compare_candidates(const void *a, const void *b)
{
    const struct scale_verdict *first = a, *second = b;
    int order = COMPARE(second->leaving, first->leaving);

    order = order ? order : COMPARE(second->was_unneeded, first->was_unneeded);
    order = order ? order : COMPARE(first->ready, second->ready);
    order = order ? order : COMPARE(first->pod_count > 0, second->pod_count > 0);
    order = order ? order : COMPARE(first->utilization, second->utilization);
    return order ? order : objects_compare(&first->node, &second->node);
}

/* Also takes out of `destinations` the members that are not ready. */
static void judge_members(struct scale_planner *planner, const struct maintenance *maintenance,
                          const struct group_plan *plan, struct bitset destinations)
{
    VEC_EACH (member, plan->group->members) {
        if (!member->node)
            continue;
        enum node_state state = scale_member_state(planner, plan->group, member);
        if (state != NODE_READY)
            bitset_set(destinations, cluster_host(planner->cluster, member->node->meta->name)->slot, false);
        if (member->node->meta->deletion_s || (member->machine && member->machine->meta->deleting)) {
            scale_count_node(planner, member->node, NULL, -1);
        } else if (state != NODE_BOOTING) {
            struct scale_verdict verdict = {.group = plan,
                                            .node = member->node,
                                            .machine = member->machine,
                                            .ready = state == NODE_READY,
                                            .leaving = state == NODE_LEAVING,
                                            .was_unneeded = kept_map_get(&planner->request->history->unneeded,
                                                                         member->node->meta->name, NULL)};
            judge_alone(planner, maintenance, &verdict);
            VEC_PUSH(planner->plan->verdicts, verdict);
        }
    }
}

void scale_down(struct scale_planner *planner)
{
    struct destinations destinations = {.ready =
                                            bitset_copy(&planner->arena, planner->cluster->nodes.present)};
    const struct drain_options options = {.config = planner->options->config,
                                          .unknown_kinds = planner->request->unknown_kinds,
                                          .seed = random_next(planner->request->random),
                                          .now_s = planner->request->now_s,
                                          .no_preemption = true,
                                          .may_fail_evictable_jobs = true,
                                          .judge = fate_of,
                                          .context = planner,
                                          .among = &destinations.tried};
    AUTO(drain) drain = drain_begin(planner->cluster, &options);
    AUTO(map) removed = {0};
    AUTO(maintenance) maintenance = {0};

    maintenance_survey(&maintenance, planner->cluster, &options);
    VEC_EACH (group, planner->plan->groups)
        judge_members(planner, &maintenance, group, destinations.ready);
    VEC_SORT(planner->plan->verdicts, compare_candidates);
    destinations.havens = bitset_copy(&planner->arena, destinations.ready);
    destinations.candidates = planner->plan->verdicts.count;
    VEC_EACH (verdict, planner->plan->verdicts)
        count_as_haven(planner, &destinations, verdict, verdict->kept);
    VEC_EACH (verdict, planner->plan->verdicts) {
        bool goes = !verdict->kept && !is_at_minimum(planner, verdict, &removed) &&
                    !has_filled_up(planner, &destinations, verdict) &&
                    try_emptying(planner, &drain, &destinations, verdict);
        count_as_haven(planner, &destinations, verdict, !goes);
        if (goes || verdict->leaving) {
            map_add(&removed, verdict->group->group, NULL, 1);
            scale_count_node(planner, verdict->node, NULL, -1);
        }
    }
    MAP_EACH (warning, drain.warnings)
        pointers_add(&planner->plan->warnings, warning->value);
}
