/* Removing one machine. Each step looks at the caches and sends the one write that is missing, with a
 * precondition, so a step can be repeated, or taken up by another leader, without harm.
 *
 * The mark records the group's generation, and the replicas are lowered only while the group still has that
 * generation. Lowering them ends it, so one mark can never shrink a group twice. */
#include "control/autoscaler/parts.h"

#define TICK_MS 100
#define RETRY_MS SECOND_MS
#define STEP_LIMIT_MS (2 * MINUTE_MS)

/* The removal's objects as they are now. Each is NULL if it is gone. */
struct scene {
    const struct node_group *group;
    const struct machine *machine;
    const struct node *node;
};

struct removal *removal_begin(struct autoscaler *autoscaler, const struct node_group *group,
                              struct member member, const char *reason, enum step step)
{
    struct removal *removal = NEW(removal);

    *removal = (struct removal){.autoscaler = autoscaler,
                                .group = group_state_of(autoscaler, group),
                                .machine = value_retain(member.machine),
                                .node = value_retain(member.node),
                                .reason = reason};
    VEC_PUSH(autoscaler->removals, removal);
    removal_enter(removal, step);
    return removal;
}

struct removal *removal_of(const struct autoscaler *autoscaler, const struct machine *machine)
{
    VEC_EACH (removal, autoscaler->removals) {
        if ((*removal)->machine->meta->uid == machine->meta->uid)
            return *removal;
    }
    return NULL;
}

/* A write that is in flight is left to finish: the next step must see what it did. */
void removal_enter(struct removal *removal, enum step step)
{
    listing_cancel(removal->listing);
    removal->listing = NULL;
    evictions_free(removal);
    VALUE_ASSIGN(removal->trouble, NULL);
    removal->step = step;
    removal->step_ms = monotonic_ms();
    removal->retry_ms = 0;
    timer_soon(removal->autoscaler->tick);
}

static atom title(const struct removal *removal)
{
    return removal->node ? removal->node->meta->name : removal->machine->meta->name;
}

void removal_cancel(struct removal *removal, const char *why)
{
    log_info("Calling off a removal", "node", title(removal), "reason", why);
    removal_enter(removal, STEP_UNDO);
}

void removal_fail(struct removal *removal, const char *why)
{
    struct autoscaler *autoscaler = removal->autoscaler;

    log_warning("Undoing a removal that failed", removal->node ? "node" : "machine", title(removal), "err",
                why);
    report_event(autoscaler, removal->node, true, "ScaleDownFailed", "failed to remove %s: %s",
                 title(removal), why);
    report_failure("cloudProviderError");
    autoscaler->pauses.failed_ms = removal->group->pauses.failed_ms = monotonic_ms();
    removal_enter(removal, STEP_UNDO);
}

static void succeed(struct removal *removal)
{
    struct autoscaler *autoscaler = removal->autoscaler;

    log_info("Scaled down", "group", removal->group->name, "machine", removal->machine->meta->name, "node",
             removal->node ? removal->node->meta->name : NULL);
    if (removal->node) {
        report_event(autoscaler, NULL, false, removal->occupied ? "ScaleDown" : "ScaleDownEmpty",
                     "Scale-down: node %s removed", title(removal));
        autoscaler->pauses.deleted_ms = removal->group->pauses.deleted_ms = monotonic_ms();
    } else {
        report_event(autoscaler, NULL, false, "DeleteUnregistered", "Removed unregistered machine %s",
                     title(removal));
    }
    report_scaled_down(removal->reason);
    removal_enter(removal, STEP_DONE);
}

/* 409 and 422 are how a precondition fails. */
static bool is_final_refusal(const struct reply *reply)
{
    return reply->outcome == OUTCOME_REFUSED && reply->status >= 400 && reply->status < 500 &&
           reply->status != 404 && reply->status != 409 && reply->status != 422 && reply->status != 429;
}

static void on_written(void *context, const struct reply *reply)
{
    struct removal *removal = context;

    removal->call = NULL;
    removal->retry_ms = monotonic_ms() + RETRY_MS;
    removal->unseen = reply->outcome == OUTCOME_OK;
    VALUE_ASSIGN(removal->trouble, atom_from(reply->message));
    timer_soon(removal->autoscaler->tick);
    if (removal->step == STEP_UNDO && is_final_refusal(reply))
        log_warning("Cannot undo a removal", "node", title(removal), "err", reply->message);
    else if (removal->step < STEP_UNDO && is_final_refusal(reply))
        removal_fail(removal, reply->message);
}

static void on_lowered(void *context, const struct reply *reply)
{
    struct removal *removal = context;

    if (reply->outcome == OUTCOME_OK || reply->outcome == OUTCOME_UNKNOWN)
        removal->uncertain_until_ms = monotonic_ms() + ORPHANED_WRITE_MS;
    if (reply->status == 422 && removal->step == STEP_SHRINK) /* here it is a verdict on the size */
        removal_fail(removal, reply->message);
    on_written(context, reply);
}

/* Whether to write to `object` now. The same write to the same version is repeated only after a while. */
static bool is_time_to_write(struct removal *removal, const void *object)
{
    if (removal->call || (removal->written == object && monotonic_ms() < removal->retry_ms))
        return false;
    VALUE_ASSIGN(removal->written, object);
    return true;
}

static bool has_timed_out(const struct removal *removal)
{
    return monotonic_ms() - removal->step_ms > STEP_LIMIT_MS;
}

static void taint(struct removal *removal, struct scene now)
{
    if (node_has_taint(now.node, TAINT_TO_BE_DELETED)) {
        report_event(removal->autoscaler, now.node, false, "ScaleDown",
                     "marked the node as toBeDeleted/unschedulable");
        removal_enter(removal, STEP_CHECK);
        autoscaler_scan_within(removal->autoscaler, removal->autoscaler->options->after_taint_ms);
    } else if (has_timed_out(removal)) {
        removal_fail(removal, atom_format("the node could not be tainted: %s", atom_text(removal->trouble)));
    } else if (is_time_to_write(removal, now.node)) {
        removal->call = node_edit(removal->autoscaler, now.node, EDIT_CONDEMN, on_written, removal);
    }
}

static atom why_node_must_stay(const struct removal *removal, struct scene now)
{
    const struct host *host = cluster_host(mirror_cluster(removal->autoscaler->mirror), now.node->meta->name);

    if (!removal->node)
        return ATOM("it has registered after all");
    if (!node_has_taint(now.node, TAINT_TO_BE_DELETED))
        return ATOM("someone has removed the node's taint");
    VEC_EACH (pod, host->pods) {
        if (scale_must_move(&removal->autoscaler->options->scale, *pod))
            return atom_format("pod %s has arrived on it", object_name(*pod));
    }
    return NULL;
}

static atom why_not_shrink(const struct removal *removal, struct scene now)
{
    const struct machine *rival = node_group_rival(now.group, now.machine);

    if (removal->autoscaler->halted)
        return ATOM("scaling is halted");
    if (now.group->target <= now.group->min_size)
        return ATOM("its group is at its minimum size");
    if (now.group->rolling_out || now.group->source->paused)
        return ATOM("its group is paused or in mid-rollout");
    if (rival)
        return atom_format("its group might lose machine %s instead", rival->meta->name);
    if (!removal->node && now.machine->node_name)
        return ATOM("it has registered after all");
    if (has_timed_out(removal))
        return removal->trouble ? removal->trouble : ATOM("its group's machines did not settle at its size");
    return now.node ? why_node_must_stay(removal, now) : NULL;
}

/* Whether the group has been changed since the mark, by this removal or by anyone. */
static bool group_has_moved_on(struct scene now)
{
    return provider_marked_at(now.machine) >= 0 &&
           now.group->source->meta->generation != provider_marked_at(now.machine);
}

static bool has_surplus(struct scene now)
{
    return node_group_live_machines(now.group) > now.group->target;
}

static void await_deletion(struct removal *removal, struct scene now)
{
    if (!has_surplus(now)) {
        removal->uncertain_until_ms = 0; /* no write to the old version can succeed any more */
        removal_cancel(removal, "its group was resized by someone else");
    } else if (has_timed_out(removal)) { /* without the mark, any machine might be deleted */
        log_warning("Still waiting for a machine to be deleted", "group", removal->group->name, "machine",
                    now.machine->meta->name);
        removal->step_ms += STEP_LIMIT_MS / 2;
    }
}

static void shrink(struct removal *removal, struct scene now)
{
    struct provider *provider = removal->autoscaler->provider;
    struct group_state *state = removal->group;
    bool marked = provider_marked_at(now.machine) >= 0;

    if (!state->shrinker)
        state->shrinker = removal;
    if (state->shrinker != removal && !marked) {
        removal->step_ms = state->shrinker->step_ms;
        if (has_timed_out(removal))
            removal_fail(removal, "another machine of its group has not been deleted yet");
        return;
    }
    if (group_has_moved_on(now)) {
        await_deletion(removal, now);
        return;
    }
    atom obstacle = why_not_shrink(removal, now);
    if (obstacle) {
        removal_fail(removal, obstacle);
        return;
    }
    /* Otherwise one replica less would not mean this machine less. */
    if (node_group_live_machines(now.group) != now.group->target || state->resize)
        return;
    if (!marked && is_time_to_write(removal, now.machine))
        removal->call = provider_mark(provider, now.machine, now.group->source, on_written, removal);
    else if (marked && is_time_to_write(removal, now.group->source))
        removal->call =
            provider_resize(provider, now.group->source, now.group->target - 1, on_lowered, removal);
}

static void undo(struct removal *removal, struct scene now)
{
    struct autoscaler *autoscaler = removal->autoscaler;
    bool marked = provider_marked_at(now.machine) >= 0;

    if (removal->call || (removal->unseen && monotonic_ms() < removal->retry_ms &&
                          (removal->written == now.machine || removal->written == now.node)))
        return;
    if (marked && now.group && group_has_moved_on(now) && has_surplus(now)) {
        removal_enter(removal, STEP_SHRINK); /* it is too late */
    } else if (marked) {
        if (monotonic_ms() >= removal->uncertain_until_ms && is_time_to_write(removal, now.machine))
            removal->call = provider_unmark(autoscaler->provider, now.machine, on_written, removal);
    } else if (now.node && node_has_taint(now.node, TAINT_TO_BE_DELETED)) {
        if (is_time_to_write(removal, now.node))
            removal->call = node_edit(autoscaler, now.node, EDIT_REPRIEVE, on_written, removal);
    } else {
        removal_enter(removal, STEP_DONE);
    }
}

static struct scene look(const struct removal *removal, const struct node_groups *groups)
{
    const struct machine_meta *meta = removal->machine->meta;
    struct scene now = {.group = node_groups_get(groups, removal->group->id),
                        .machine =
                            inventory_get(provider_inventory(removal->autoscaler->provider), meta->api_group,
                                          meta->kind_name, meta->namespace, meta->name)};

    if (now.machine && (now.machine->meta->uid != meta->uid || now.machine->meta->deleting))
        now.machine = NULL;
    if (removal->node)
        now.node = mirror_reported(removal->autoscaler->mirror, removal->node);
    if (!now.group)
        return now;
    VEC_EACH (member, now.group->members) {
        if (now.machine && member->machine == now.machine) {
            now.node = now.node ? now.node : member->node;
            return now;
        }
    }
    now.group = NULL;
    return now;
}

static void advance(struct removal *removal, struct scene now)
{
    if (!now.machine && removal->step == STEP_SHRINK)
        succeed(removal);
    else if (!now.machine)
        removal_enter(removal, STEP_DONE);
    else if (removal->step == STEP_UNDO)
        undo(removal, now);
    else if (!now.group)
        removal_cancel(removal, "its group is no longer scaled");
    else if (removal->step == STEP_SHRINK)
        shrink(removal, now);
    else if (!now.node)
        removal_cancel(removal, "the node has been deleted");
    else if (removal->step == STEP_TAINT)
        taint(removal, now);
    else if (!node_has_taint(now.node, TAINT_TO_BE_DELETED))
        removal_fail(removal, "someone has removed the node's taint");
    else if (removal->step == STEP_DRAIN)
        evictions_advance(removal);
    else if (removal->step == STEP_CONFIRM)
        removal_confirm_empty(removal);
}

static void removal_free(struct removal *removal)
{
    removal_enter(removal, STEP_DONE);
    if (removal->group->shrinker == removal)
        removal->group->shrinker = NULL;
    call_cancel(removal->call);
    value_release(removal->machine);
    value_release(removal->node);
    value_release(removal->written);
    free(removal);
}

void removals_advance(void *context)
{
    struct autoscaler *autoscaler = context;
    size_t kept = 0;

    if (autoscaler->removals.count == 0)
        return;
    timer_start(autoscaler->tick, TICK_MS);
    if (!autoscaler_may_act(autoscaler))
        return;

    AUTO(node_groups) groups = autoscaler_find_groups(autoscaler);
    VEC_EACH (removal, autoscaler->removals) {
        advance(*removal, look(*removal, &groups));
        if ((*removal)->step != STEP_DONE) {
            autoscaler->removals.items[kept++] = *removal;
            continue;
        }
        removal_free(*removal);
        autoscaler_scan_within(autoscaler, autoscaler->options->batch_window_ms);
    }
    autoscaler->removals.count = kept;
}

void removals_abandon(struct autoscaler *autoscaler)
{
    VEC_EACH (removal, autoscaler->removals)
        removal_free(*removal);
    autoscaler->removals.count = 0;
}
