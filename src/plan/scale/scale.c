#include "plan/scale/scale.h"

#include "engine/pod_devices.h"
#include "plan/scale/bill.h"
#include "plan/scale/bookings.h"
#include "plan/scale/buffers.h"
#include "plan/scale/gather.h"
#include "plan/scale/lot.h"
#include "plan/scale/scale_down.h"
#include "plan/scale/scale_up.h"
#include "plan/scale/survey.h"
#include "plan/scale/unhelped.h"

/* Controllers taint such nodes too, but a moment later, and not in manifests. */
static void close_unusable_nodes(struct scale_planner *planner)
{
    AUTO(pointers) nodes = {0};

    VEC_EACH (plan, planner->plan->groups) {
        VEC_EACH (member, plan->group->members) {
            if (member->node && scale_member_state(planner, plan->group, member) == NODE_LEAVING)
                scale_taint(planner->cluster, member->node, TAINT_TO_BE_DELETED);
        }
    }
    MAP_EACH (entry, planner->cluster->objects[KIND_NODE]) {
        if (!((const struct node *)entry->value)->ready)
            pointers_add(&nodes, entry->value);
    }
    VEC_EACH (node, nodes)
        scale_taint(planner->cluster, *node, ATOM("node.kubernetes.io/not-ready"));
}

/* Pods that already know their node take their room first: nominees, and daemons that fit. */
static void seat_pods_with_a_node(struct scale_planner *planner)
{
    AUTO(pointers) pods = {0};

    MAP_EACH (entry, planner->cluster->objects[KIND_POD]) {
        const struct pod *pod = entry->value;
        if (!pod->node_name && !pod_is_finished(pod) && !pod->meta->deletion_s &&
            (pod->nominated_node || scale_is_resident(pod)))
            pointers_add(&pods, pod);
    }
    VEC_SORT(pods, objects_compare);
    VEC_EACH (item, pods) {
        const struct pod *pod = *item;
        const struct profile *profile =
            config_profile_or_first(planner->options->config, pod->shape->scheduler_name);
        const struct host *host = cluster_host(planner->cluster, pod->nominated_node);
        if (host && pod_uses_devices(planner->cluster, pod))
            cluster_place(planner->cluster, profile, pod, host);
        else if (pod->nominated_node)
            cluster_put(planner->cluster, pod_on_node(pod, pod->nominated_node));
        else
            cluster_schedule(planner->cluster, profile, pod, (struct decision_options){0},
                             planner->request->random);
    }
}

/* The scheduler will preempt them, and they neither buy a node nor keep one. */
void scale_drop_expendable(struct cluster *cluster, const struct scale_options *options, struct map *squatted)
{
    AUTO(pointers) pods = {0};

    if (!cluster_has_pod_below(cluster, (int32_t)options->expendable_below))
        return;
    MAP_EACH (entry, cluster->objects[KIND_POD]) {
        const struct pod *pod = entry->value;
        if (pod->node_name && !pod_is_finished(pod) && !scale_is_resident(pod) &&
            pod->shape->priority < options->expendable_below && !scale_holds_gang_together(cluster, pod))
            pointers_add(&pods, pod);
    }
    VEC_EACH (item, pods) {
        const struct pod *pod = *item;
        map_put(squatted, pod->node_name, NULL, pod->node_name);
        cluster_remove(cluster, pod);
    }
}

static bool never_preempts(const struct pod *pod)
{
    return pod->shape->never_preempts;
}

static void seat_singles(struct scale_planner *planner)
{
    demands_place_on_ready_nodes(planner, NULL);
}

static void seat_lot(struct scale_planner *planner, struct lot *lot)
{
    lot_place(planner, lot);
}

static void warn_of_machines(struct scale_plan *plan, const struct group_plan *group)
{
    VEC_EACH (member, group->group->members) {
        const struct machine *machine = member->machine;
        if (machine && machine->failure && !machine->meta->deleting)
            pointers_add(&plan->warnings,
                         atom_format("machine %s of group %s has failed: %s", machine->meta->name,
                                     group->group->name, machine->failure));
    }
}

static void prepare_supplies(struct scale_planner *planner)
{
    VEC_EACH (warning, planner->request->groups->warnings)
        pointers_add(&planner->plan->warnings, *warning);
    VEC_EACH (group, planner->plan->groups) {
        VEC_PUSH(planner->supplies, (struct supply){.plan = group, .index = planner->supplies.count});
        supply_prepare(planner, &planner->supplies.items[planner->supplies.count - 1]);
        warn_of_machines(planner->plan, group);
    }
}

/* What goes must not rely on what is still to come, so the new nodes are gone again afterwards, unless the
 * plan is for the whole way. */
static void plan_growth(struct scale_planner *planner)
{
    AUTO(whatif) whatif = whatif_begin(planner->cluster);
    size_t size = list_count(planner->options->limits) * sizeof *planner->totals;
    double *totals = memcpy(arena_alloc(&planner->arena, size), planner->totals, size);

    scale_up(planner);
    scale_list_needs(planner);
    bookings_judge(planner);
    buffers_judge(planner);
    if (planner->request->preview)
        planner->request->preview(planner->request->context, planner->cluster);
    if (planner->options->consolidate && planner->request->swapping == SWAP_WHOLE_WAY)
        whatif_keep(&whatif);
    else
        planner->totals = totals;
}

/* A pod may need a ready node only once others are on new ones, as under a spread rule or in a gang. That
 * node stays. */
static void seat_dependent_pods(struct scale_planner *planner)
{
    VEC_EACH (demand, planner->demands) {
        const struct meta *meta = demand->pod->meta;
        const struct pod *now = cluster_get(planner->cluster, KIND_POD, meta->namespace, meta->name);
        const struct host *host = cluster_host(planner->cluster, demand->node_name);
        if (host && !now->node_name)
            cluster_place(planner->cluster, demand->profile, demand->pod, host);
        if (host && demand->lot)
            map_put(&planner->promised, host->name, NULL, demand->lot->title);
    }
}

static void scale_planner_free(struct scale_planner *planner)
{
    VEC_EACH (supply, planner->supplies)
        pointers_free(&supply->made);
    VEC_FREE(planner->supplies);
    VEC_FREE(planner->demands);
    VEC_FREE(planner->imagined);
    VEC_FREE(planner->lots);
    map_free(&planner->request_lots);
    map_free(&planner->likenesses);
    map_free(&planner->promised);
    map_free(&planner->drivers);
    map_free(&planner->squatted);
    arena_free(&planner->arena);
}

struct scale_plan scale_plan_make(const struct scale_request *request)
{
    struct scale_plan plan = {0};
    AUTO(whatif) whatif = whatif_begin(request->cluster);
    AUTO(scale_planner) planner = {
        .request = request, .options = request->options, .cluster = request->cluster, .plan = &plan};

    scale_survey(&planner);
    prepare_supplies(&planner);
    close_unusable_nodes(&planner);
    seat_pods_with_a_node(&planner);
    scale_gather(&planner);
    bookings_gather(&planner);
    buffers_gather(&planner);
    demands_place_on_ready_nodes(&planner, never_preempts);
    scale_drop_expendable(planner.cluster, planner.options, &planner.squatted);
    lots_take_turns(&planner, INT32_MIN, seat_singles, seat_lot);
    plan_growth(&planner);
    if (plan.halted) {
        pointers_add(&plan.warnings, plan.halted);
    } else if (request->options->scale_down) {
        seat_dependent_pods(&planner);
        scale_down(&planner);
    }
    scale_add_up_bill(request->options, &plan);
    return plan;
}
