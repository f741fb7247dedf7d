#include "control/autoscaler/shrink.h"

#include "base/clock.h"
#include "base/log.h"
#include "control/autoscaler/removal.h"
#include "control/autoscaler/swaps.h"
#include "wording/scale.h"

/* What an earlier leader began. Before the mark nothing is committed, so the node is judged afresh. */
static void adopt(struct scaling *scaling, const struct node_group *group, struct member member)
{
    const struct machine *machine = member.machine;
    const struct scale_down_record *record = member.node ? member.node->marks.scale_down : NULL;
    bool taken = record || (member.node && node_has_taint(member.node, TAINT_TO_BE_DELETED));

    if (!machine || machine->meta->deleting || (provider_marked_at(machine) < 0 && !taken) ||
        (record && record->problem) || removal_of(scaling, machine))
        return;
    bool marked = provider_marked_at(machine) >= 0;
    log_info(marked ? "Resuming a removal that was interrupted" : "Undoing a removal that was interrupted",
             "group", group->name, "machine", machine->meta->name);

    struct removal *removal = removal_begin(scaling, group, member, member.node ? "underutilized" : NULL,
                                            marked ? STEP_SHRINK : STEP_UNDO);
    if (marked)
        removal->uncertain_until_ms = scaling_now_ms(scaling) + ORPHANED_WRITE_MS;
}

static bool has_waited_too_long(const struct removal *removal)
{
    return !scaling_is_within(removal->scaling, removal->step_ms, removal->scaling->options->replacement_ms);
}

static void check_again(struct removal *removal, const struct scale_plan *plan)
{
    const struct scale_verdict *found = NULL;

    VEC_EACH (verdict, plan->verdicts) {
        if (verdict->node->meta->uid == removal->node->meta->uid)
            found = verdict;
    }
    if (found && found->kept && found->swap && !has_waited_too_long(removal))
        return; /* for another node of its swap */
    if (!found || found->kept)
        removal_cancel(removal, found ? scale_verdict_detail(found) : "it is no longer a candidate");
    else if (!removal->occupied && found->pod_count > 0)
        removal_cancel(removal, "pods have arrived on it");
    else if (!scaling_is_within(removal->scaling, removal->step_ms,
                                removal->scaling->options->after_taint_ms))
        removal_drain(removal);
}

void shrink_review(struct scaling *scaling, const struct scale_plan *plan)
{
    if (scaling->options->watch_only)
        return;
    VEC_EACH (item, scaling->removals) {
        struct removal *removal = *item;
        if (plan->halted && removal->step < STEP_SHRINK)
            removal_cancel(removal, plan->halted);
        else if (removal->step == STEP_CHECK)
            check_again(removal, plan);
        int64_t left_ms = scaling->options->after_taint_ms - (scaling_now_ms(scaling) - removal->step_ms);
        if (removal->step == STEP_CHECK)
            scaling_scan_within(scaling, left_ms > 0 ? left_ms : SECOND_MS);
    }
    VEC_EACH (group, plan->groups) {
        VEC_EACH (member, group->group->members)
            adopt(scaling, group->group, *member);
    }
}

static void remove_stuck_machines(struct scaling *scaling, const struct group_plan *plan)
{
    const struct node_group *group = plan->group;
    const struct group_state *state = group_state_of(scaling, group);
    int32_t spare = group->target - group->min_size;

    VEC_EACH (removal, scaling->removals)
        spare -= (*removal)->group == state && (*removal)->step < STEP_UNDO;
    if (state->resize)
        return;
    VEC_EACH (item, plan->stuck) {
        const struct machine *machine = *item;
        if (spare <= 0 || removal_of(scaling, machine) || node_group_removal_obstacle(group, machine) ||
            scaling_is_within(scaling, state->pauses.failed_ms, scaling->options->after_failure_ms))
            continue;
        spare--;
        log_info(scaling->options->watch_only ? "Would remove a machine that never registered"
                                              : "Removing a machine that never registered",
                 "group", group->name, "machine", machine->meta->name);
        if (!scaling->options->watch_only)
            removal_begin(scaling, group, (struct member){.machine = machine}, NULL, STEP_SHRINK);
    }
}

static bool is_unneeded(const struct scale_verdict *verdict)
{
    return !verdict->kept && !verdict->leaving;
}

static void run_timers(struct scaling *scaling, const struct scale_plan *plan)
{
    AUTO(kept_map) before = scaling->history.unneeded;
    int64_t now_ms = scaling_now_ms(scaling);

    scaling->history.unneeded = (struct kept_map){0};
    VEC_EACH (verdict, plan->verdicts) {
        atom name = verdict->node->meta->name;
        if (verdict->kept)
            log_verbose(2, "Keeping a node", "node", name, "reason", scale_verdict_detail(verdict));
        if (!is_unneeded(verdict))
            continue;
        const int64_t *old = kept_map_get(&before, name, NULL);
        kept_map_put(&scaling->history.unneeded, name, NULL,
                     old ? old : value_intern(&now_ms, sizeof now_ms, 0));
        if (!old)
            log_info("Node is unneeded", "node", name, "group", verdict->group->group->name);
    }
}

static bool has_capacity(const struct scaling *scaling, bool occupied)
{
    int64_t all = 0, drains = 0;

    VEC_EACH (removal, scaling->removals) {
        all += (*removal)->node != NULL;
        drains += (*removal)->occupied && (*removal)->step < STEP_SHRINK;
    }
    return all < scaling->options->max_removals && (!occupied || drains < scaling->options->max_drains);
}

/* A swap has had its wait as a whole. */
static bool is_due(struct scaling *scaling, const struct scale_verdict *verdict)
{
    const struct node_group *group = verdict->group->group;
    const int64_t *since_ms = kept_map_get(&scaling->history.unneeded, verdict->node->meta->name, NULL);

    return verdict->swap ||
           (!scaling_is_within(scaling, *since_ms,
                               verdict->ready ? group->options.unneeded_ms : group->options.unready_ms) &&
            !scaling_is_cooling_down(scaling, &group_state_of(scaling, group)->pauses));
}

static void consider(struct scaling *scaling, const struct scale_plan *plan,
                     const struct scale_verdict *verdict)
{
    const struct node_group *group = verdict->group->group;
    atom name = verdict->node->meta->name;
    bool occupied = verdict->pod_count > 0;

    if (!is_due(scaling, verdict) || removal_of(scaling, verdict->machine) ||
        !has_capacity(scaling, occupied) || (occupied && scaling_is_quiet(scaling)) ||
        !swaps_allow(scaling, plan, verdict))
        return;
    log_info(scaling->options->watch_only ? "Would remove a node" : "Removing a node", "node", name, "group",
             group->name, "pods", number_text((int64_t)verdict->pod_count).text);
    if (scaling->options->watch_only)
        return;
    const char *reason = !verdict->ready ? "unready" : occupied ? "underutilized" : "empty";
    struct removal *removal =
        removal_begin(scaling, group, (struct member){verdict->machine, verdict->node}, reason, STEP_TAKE);
    removal->occupied = occupied;
    removal->swapped_price = verdict->swap ? verdict->price : 0;
}

void shrink_apply(struct scaling *scaling, const struct scale_plan *plan)
{
    bool growing = false, buying = scaling->swap.stage == SWAP_BUYING;

    if (!buying) /* the swap's new nodes would look unneeded, and its old ones needed */
        run_timers(scaling, plan);
    if (plan->halted)
        return;
    VEC_EACH (group, plan->groups) {
        growing |= group->increase > 0 && !scaling->options->delays_are_local;
        remove_stuck_machines(scaling, group);
    }
    VEC_EACH (verdict, plan->verdicts) {
        if (is_unneeded(verdict) && !growing && !buying)
            consider(scaling, plan, verdict);
    }
}
