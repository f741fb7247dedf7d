#include "plan/scale/verdicts.h"

#include "model/prices.h"
#include "plan/scale/blockers.h"
#include "plan/scale/devices.h"
#include "plan/scale/maintenance.h"
#include "plan/scale/survey.h"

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
        else if (!pod->meta->deletion_s && !scale_is_stand_in(pod))
            requested += amount;
    }
    return allocatable > 0 ? requested / allocatable : requested > 0;
}

bool verdict_keep(struct scale_verdict *verdict, enum keep_reason reason, atom note)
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
           verdict_keep(verdict, KEEP_UTILIZED,
                        atom_format("%.3g%% of its devices of %s are allocated, and the threshold is %.3g%%",
                                    100 * share, driver, 100 * threshold));
}

bool verdict_is_well_used(const struct scale_planner *planner, struct scale_verdict *verdict)
{
    const struct host *host = cluster_host(planner->cluster, verdict->node->meta->name);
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
    return verdict_keep(verdict, KEEP_UTILIZED,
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

/* Returns whether a rule settles that the node stays. When consolidating, its threshold does not. */
static bool judge_alone(const struct scale_planner *planner, const struct maintenance *maintenance,
                        struct scale_verdict *verdict)
{
    const struct host *host = cluster_host(planner->cluster, verdict->node->meta->name);
    atom why;

    VEC_EACH (pod, host->pods)
        verdict->pod_count += scale_must_move(planner->options, *pod) && !scale_is_stand_in(*pod);
    if (labels_get(verdict->node->meta->annotations,
                   ATOM("cluster-autoscaler.kubernetes.io/scale-down-disabled")) == ATOM("true"))
        return verdict_keep(verdict, KEEP_DISABLED, ATOM("scale-down-disabled=true"));
    if (labels_get(verdict->node->meta->annotations, ATOM("karpenter.sh/do-not-disrupt")) == ATOM("true"))
        return verdict_keep(verdict, KEEP_DISABLED, ATOM("do-not-disrupt=true"));
    if ((why = maintenance_need_of(maintenance, verdict->node)))
        return verdict_keep(verdict, KEEP_MAINTENANCE, why);
    if (!verdict->ready && !verdict->leaving && !planner->options->scale_down_unready)
        return verdict_keep(verdict, KEEP_UNREADY, NULL);
    if (verdict_is_well_used(planner, verdict) && !planner->options->consolidate)
        return true;
    if (!verdict->machine)
        return verdict_keep(verdict, KEEP_GROUP_BUSY,
                            ATOM("it has no Machine, so its pool might lose another instead"));
    if ((why = why_busy(verdict->group, verdict->machine)))
        return verdict_keep(verdict, KEEP_GROUP_BUSY, why);
    if ((why = map_get(&planner->promised, host->name, NULL)))
        return verdict_keep(verdict, KEEP_BLOCKED, atom_format("it has room that %s counts on", why));
    verdict->pin = scale_find_pin(planner, host);
    return verdict->pin.reason && verdict_keep(verdict, KEEP_BLOCKED, NULL);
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

static void judge_members(struct scale_planner *planner, const struct maintenance *maintenance,
                          const struct group_plan *plan, struct pointers *unusable)
{
    VEC_EACH (member, plan->group->members) {
        if (!member->node)
            continue;
        enum node_state state = scale_member_state(planner, plan->group, member);
        if (state != NODE_READY)
            pointers_add(unusable, member->node->meta->name);
        if (member->node->meta->deletion_s || (member->machine && member->machine->meta->deleting)) {
            scale_count_node(planner, member->node, NULL, -1);
        } else if (state != NODE_BOOTING) {
            struct scale_verdict verdict = {
                .group = plan,
                .node = member->node,
                .machine = member->machine,
                .price = price_of(planner->options->prices, plan->group, member->node),
                .ready = state == NODE_READY,
                .leaving = state == NODE_LEAVING,
                .was_unneeded =
                    kept_map_get(&planner->request->history->unneeded, member->node->meta->name, NULL)};
            judge_alone(planner, maintenance, &verdict);
            VEC_PUSH(planner->plan->verdicts, verdict);
        }
    }
}

void scale_judge_members(struct scale_planner *planner, const struct drain_options *options,
                         struct pointers *unusable)
{
    AUTO(maintenance) maintenance = {0};

    maintenance_survey(&maintenance, planner->cluster, options);
    VEC_EACH (group, planner->plan->groups)
        judge_members(planner, &maintenance, group, unusable);
    VEC_SORT(planner->plan->verdicts, compare_candidates);
}
