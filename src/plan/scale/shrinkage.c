#include "plan/scale/shrinkage.h"

#include "plan/scale/survey.h"
#include "plan/scale/verdicts.h"

/* The blocking rules have been applied already, to the pods as they really are. */
static enum fate fate_of(void *context, const struct pod *pod, struct blocker *blocker)
{
    const struct scale_planner *planner = context;

    (void)blocker;
    if (scale_must_move(planner->options, pod))
        return FATE_MOVES;
    return scale_is_resident(pod) ? FATE_SKIPPED : FATE_LEAVING;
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

struct shrinkage shrinkage_begin(struct scale_planner *planner)
{
    struct shrinkage shrinkage = {.planner = planner,
                                  .options = {.config = planner->options->config,
                                              .unknown_kinds = planner->request->unknown_kinds,
                                              .seed = random_next(planner->request->random),
                                              .now_s = planner->request->now_s,
                                              .no_preemption = true,
                                              .may_fail_evictable_jobs = true,
                                              .surge = planner->options->surge,
                                              .judge = fate_of,
                                              .context = planner}};

    scale_judge_members(planner, &shrinkage.options, &shrinkage.unusable);
    VEC_EACH (verdict, planner->plan->verdicts)
        map_put(&shrinkage.verdicts, verdict->node->meta->name, NULL, verdict);
    VEC_EACH (group, planner->plan->groups)
        map_add(&shrinkage.sizes, group, NULL, dependable_size(group));
    return shrinkage;
}

void shrinkage_free(struct shrinkage *shrinkage)
{
    map_free(&shrinkage->verdicts);
    pointers_free(&shrinkage->unusable);
    map_free(&shrinkage->sizes);
    map_free(&shrinkage->removed);
    map_free(&shrinkage->warned);
    map_free(&shrinkage->moved);
}

struct bitset shrinkage_open_nodes(const struct shrinkage *shrinkage)
{
    struct scale_planner *planner = shrinkage->planner;
    struct bitset open = bitset_copy(&planner->arena, planner->cluster->nodes.present);

    VEC_EACH (name, shrinkage->unusable)
        bitset_set(open, cluster_host(planner->cluster, *name)->slot, false);
    return open;
}

int32_t shrinkage_spare(const struct shrinkage *shrinkage, const struct group_plan *group)
{
    return (int32_t)map_count_of(&shrinkage->sizes, group, NULL) -
           (int32_t)map_count_of(&shrinkage->removed, group, NULL) - group->group->min_size;
}

bool shrinkage_is_at_minimum(const struct shrinkage *shrinkage, struct scale_verdict *verdict)
{
    const struct scale_planner *planner = shrinkage->planner;
    const double *total = planner->totals;

    if (shrinkage_spare(shrinkage, verdict->group) <= 0)
        return verdict_keep(verdict, KEEP_GROUP_MINIMUM,
                            atom_format("its group would fall below its minimum size of %d",
                                        verdict->group->group->min_size));
    EACH (limit, planner->options->limits) {
        int64_t less = scale_limited_amount(planner, verdict->node, NULL, limit->resource);
        if (less > 0 && *total - (double)less < (double)limit->least) {
            planner->plan->floor_resource = limit->resource;
            return verdict_keep(verdict, KEEP_TOTAL_MINIMUM,
                                atom_format("the cluster would fall below its minimum %s of %s",
                                            limit->resource,
                                            amount_text(limit->resource, limit->least).text));
        }
        total++;
    }
    return false;
}

void shrinkage_count_removal(struct shrinkage *shrinkage, const struct scale_verdict *verdict, int sign)
{
    map_add(&shrinkage->removed, verdict->group, NULL, sign);
    scale_count_node(shrinkage->planner, verdict->node, NULL, -sign);
}

void verdict_blame(struct scale_verdict *verdict, const struct blocker *blocker)
{
    bool roomless = blocker->reason == BLOCKER_NO_ROOM || blocker->reason == BLOCKER_RETURNS_TO_NODE;

    verdict_keep(verdict, roomless ? KEEP_NO_ROOM : KEEP_BLOCKED,
                 atom_format("pod %s %s: %s", object_name(blocker->pod),
                             roomless ? "has nowhere to go" : "cannot be evicted", blocker->detail));
}

/* A replacement has its original's name, so a pod that moves again is listed once, with where it ends. */
static void list_move(struct shrinkage *shrinkage, const struct move *move)
{
    struct scale_plan *plan = shrinkage->planner->plan;
    const struct meta *meta = move->pod->meta;
    intptr_t number = map_count_of(&shrinkage->moved, meta->namespace, meta->name);

    if (number == 0) {
        VEC_PUSH(plan->moves, (struct scale_move){.pod = move->pod});
        number = map_add(&shrinkage->moved, meta->namespace, meta->name, (intptr_t)plan->moves.count);
    }
    plan->moves.items[number - 1].to = move_destination(move);
    plan->moves.items[number - 1].replacement = move->replacement;
}

/* kube-scheduler sends pods to the emptiest nodes, which are the next to go. The whole way then has to move
 * them again. */
static bool keeps_receivers(const struct scale_planner *planner)
{
    return planner->options->consolidate &&
           (planner->request->holds_kept || planner->request->swapping != SWAP_WHOLE_WAY);
}

void shrinkage_adopt(struct shrinkage *shrinkage, const struct drain *drain)
{
    struct scale_plan *plan = shrinkage->planner->plan;

    VEC_EACH (move, drain->moves) {
        struct scale_verdict *receiver = map_get(&shrinkage->verdicts, move_destination(move), NULL);

        if (!scale_is_stand_in(move->pod))
            list_move(shrinkage, move);
        if (keeps_receivers(shrinkage->planner) && receiver &&
            (verdict_is_open(receiver) || receiver->kept == KEEP_NO_SAVING))
            verdict_keep(receiver, KEEP_RECEIVING, ATOM("it is to take the pods of nodes that go"));
    }
    MAP_EACH (warning, drain->warnings) {
        if (map_add(&shrinkage->warned, warning->value, NULL, 1) == 1)
            pointers_add(&plan->warnings, warning->value);
    }
}
