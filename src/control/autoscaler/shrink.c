/* The timers and limits that stand between a node that could go and its removal. */
#include "control/autoscaler/parts.h"
#include "wording/scale.h"

static void free_timers(struct map *timers)
{
    MAP_EACH (entry, *timers) {
        value_release(entry->first);
        free(entry->value);
    }
    map_free(timers);
}

void shrink_forget_timers(struct autoscaler *autoscaler)
{
    free_timers(&autoscaler->history.unneeded);
}

static bool is_within(int64_t since_ms, int64_t pause_ms)
{
    return since_ms && monotonic_ms() - since_ms < pause_ms;
}

bool shrink_is_paused(const struct autoscaler *autoscaler, const struct group_state *group)
{
    const struct autoscaler_options *options = autoscaler->options;
    const struct pauses *pauses = &autoscaler->pauses;

    if (options->delays_are_local && !group)
        return false;
    if (options->delays_are_local)
        pauses = &group->pauses;
    return is_within(pauses->added_ms, options->after_add_ms) ||
           is_within(pauses->deleted_ms, options->after_delete_ms) ||
           is_within(pauses->failed_ms, options->after_failure_ms);
}

/* What an earlier leader began. Before the mark nothing is committed, so the node is judged afresh. */
static void adopt(struct autoscaler *autoscaler, const struct node_group *group, struct member member)
{
    const struct machine *machine = member.machine;
    bool tainted = member.node && node_has_taint(member.node, TAINT_TO_BE_DELETED);

    if (!machine || machine->meta->deleting || (provider_marked_at(machine) < 0 && !tainted) ||
        removal_of(autoscaler, machine))
        return;
    bool marked = provider_marked_at(machine) >= 0;
    log_info(marked ? "Resuming a removal that was interrupted" : "Undoing a removal that was interrupted",
             "group", group->name, "machine", machine->meta->name);

    struct removal *removal = removal_begin(autoscaler, group, member, member.node ? "underutilized" : NULL,
                                            marked ? STEP_SHRINK : STEP_UNDO);
    if (marked)
        removal->uncertain_until_ms = monotonic_ms() + ORPHANED_WRITE_MS;
}

static void check_again(struct removal *removal, const struct scale_plan *plan)
{
    const struct scale_verdict *found = NULL;

    VEC_EACH (verdict, plan->verdicts) {
        if (verdict->node->meta->uid == removal->node->meta->uid)
            found = verdict;
    }
    if (!found || found->kept)
        removal_cancel(removal, found ? scale_verdict_detail(found) : "it is no longer a candidate");
    else if (!removal->occupied && found->pod_count > 0)
        removal_cancel(removal, "pods have arrived on it");
    else if (!is_within(removal->step_ms, removal->autoscaler->options->after_taint_ms))
        evictions_begin(removal);
}

void shrink_review(struct autoscaler *autoscaler, const struct scale_plan *plan)
{
    if (autoscaler->options->watch_only)
        return;
    VEC_EACH (item, autoscaler->removals) {
        struct removal *removal = *item;
        if (plan->halted && removal->step < STEP_SHRINK)
            removal_cancel(removal, plan->halted);
        else if (removal->step == STEP_CHECK)
            check_again(removal, plan);
        if (removal->step == STEP_CHECK)
            autoscaler_scan_within(autoscaler,
                                   autoscaler->options->after_taint_ms - (monotonic_ms() - removal->step_ms));
    }
    VEC_EACH (group, plan->groups) {
        VEC_EACH (member, group->group->members)
            adopt(autoscaler, group->group, *member);
    }
}

static void remove_stuck_machines(struct autoscaler *autoscaler, const struct group_plan *plan)
{
    const struct node_group *group = plan->group;
    const struct group_state *state = group_state_of(autoscaler, group);
    int32_t spare = group->target - group->min_size;

    VEC_EACH (removal, autoscaler->removals)
        spare -= (*removal)->group == state && (*removal)->step < STEP_UNDO;
    if (group->rolling_out || group->source->paused || state->resize)
        return;
    VEC_EACH (item, plan->stuck) {
        const struct machine *machine = *item;
        if (spare <= 0 || removal_of(autoscaler, machine) || node_group_rival(group, machine) ||
            is_within(state->pauses.failed_ms, autoscaler->options->after_failure_ms))
            continue;
        spare--;
        log_info(autoscaler->options->watch_only ? "Would remove a machine that never registered"
                                                 : "Removing a machine that never registered",
                 "group", group->name, "machine", machine->meta->name);
        if (!autoscaler->options->watch_only)
            removal_begin(autoscaler, group, (struct member){.machine = machine}, NULL, STEP_SHRINK);
    }
}

static bool is_unneeded(const struct scale_verdict *verdict)
{
    return !verdict->kept && !verdict->leaving;
}

static void run_timers(struct autoscaler *autoscaler, const struct scale_plan *plan)
{
    struct map before = autoscaler->history.unneeded;

    autoscaler->history.unneeded = (struct map){0};
    VEC_EACH (verdict, plan->verdicts) {
        atom name = verdict->node->meta->name;
        if (verdict->kept)
            log_verbose(2, "Keeping a node", "node", name, "reason", scale_verdict_detail(verdict));
        if (!is_unneeded(verdict))
            continue;
        const int64_t *old = map_get(&before, name, NULL);
        int64_t *since_ms = xmalloc(sizeof *since_ms);
        *since_ms = old ? *old : monotonic_ms();
        map_put(&autoscaler->history.unneeded, value_retain(name), NULL, since_ms);
        if (!old)
            log_info("Node is unneeded", "node", name, "group", verdict->group->group->name);
    }
    free_timers(&before);
}

static bool has_capacity(const struct autoscaler *autoscaler, bool occupied)
{
    int64_t all = 0, drains = 0;

    VEC_EACH (removal, autoscaler->removals) {
        all += (*removal)->node != NULL;
        drains += (*removal)->occupied && (*removal)->step < STEP_SHRINK;
    }
    return all < autoscaler->options->max_removals && (!occupied || drains < autoscaler->options->max_drains);
}

static void consider(struct autoscaler *autoscaler, const struct scale_verdict *verdict)
{
    const struct node_group *group = verdict->group->group;
    atom name = verdict->node->meta->name;
    const int64_t *since_ms = map_get(&autoscaler->history.unneeded, name, NULL);
    bool occupied = verdict->pod_count > 0;

    if (is_within(*since_ms, verdict->ready ? group->options.unneeded_ms : group->options.unready_ms) ||
        shrink_is_paused(autoscaler, group_state_of(autoscaler, group)) ||
        removal_of(autoscaler, verdict->machine) || !has_capacity(autoscaler, occupied))
        return;
    log_info(autoscaler->options->watch_only ? "Would remove a node" : "Removing a node", "node", name,
             "group", group->name, "pods", number_text((int64_t)verdict->pod_count).text);
    if (autoscaler->options->watch_only)
        return;
    const char *reason = !verdict->ready ? "unready" : occupied ? "underutilized" : "empty";
    removal_begin(autoscaler, group, (struct member){verdict->machine, verdict->node}, reason, STEP_TAINT)
        ->occupied = occupied;
}

/* Steers new pods away from unneeded nodes, so that they stay unneeded. */
static void taint_candidates(struct autoscaler *autoscaler, const struct scale_plan *plan)
{
    int64_t left = autoscaler->options->watch_only ? 0 : autoscaler->options->max_soft_taints;

    VEC_EACH (group, plan->groups) {
        VEC_EACH (member, group->group->members) {
            const struct node *node = member->node;
            if (left <= 0 || !node || node_has_taint(node, TAINT_TO_BE_DELETED) ||
                (member->machine && removal_of(autoscaler, member->machine)))
                continue;
            bool wanted = map_get(&autoscaler->history.unneeded, node->meta->name, NULL);
            if (wanted != node_has_taint(node, TAINT_DELETION_CANDIDATE)) {
                node_edit(autoscaler, node, wanted ? EDIT_ADD_CANDIDATE : EDIT_DROP_CANDIDATE, NULL, NULL);
                left--;
            }
        }
    }
}

void shrink_apply(struct autoscaler *autoscaler, const struct scale_plan *plan)
{
    bool growing = false;

    run_timers(autoscaler, plan);
    if (plan->halted)
        return;
    VEC_EACH (group, plan->groups) {
        growing |= group->increase > 0 && !autoscaler->options->delays_are_local;
        remove_stuck_machines(autoscaler, group);
    }
    VEC_EACH (verdict, plan->verdicts) {
        if (is_unneeded(verdict) && !growing)
            consider(autoscaler, verdict);
    }
    if (client_waiting(autoscaler->client, LANE_ORDINARY) == 0)
        taint_candidates(autoscaler, plan);
}
