#include "control/autoscaler/removal.h"

#include "base/clock.h"
#include "base/log.h"
#include "control/autoscaler/report.h"
#include "control/node_holders.h"

#define RETRY_MS SECOND_MS
#define STEP_LIMIT_MS (2 * MINUTE_MS)

/* The removal's objects as they are now. Each is NULL if it is gone. */
struct scene {
    const struct node_group *group;
    const struct machine *machine;
    const struct node *node;
};

/* A write to the machine API that is in flight is left to finish: the next step must see what it did. */
static void removal_enter(struct removal *removal, enum removal_step step)
{
    errand_free(&removal->errand);
    scaling_clearance_free(&removal->clearance);
    emptying_free(&removal->emptying);
    surger_free(&removal->surger);
    VALUE_ASSIGN(removal->trouble, NULL);
    removal->step = step;
    removal->step_ms = scaling_now_ms(removal->scaling);
    removal->retry_ms = 0;
    runtime_wake(removal->scaling->runtime);
}

struct removal *removal_begin(struct scaling *scaling, const struct node_group *group, struct member member,
                              const char *reason, enum removal_step step)
{
    struct removal *removal = NEW(removal);

    *removal = (struct removal){.scaling = scaling,
                                .group = group_state_of(scaling, group),
                                .machine = value_retain(member.machine),
                                .node = value_retain(member.node),
                                .reason = reason,
                                .errand = {.runtime = scaling->runtime},
                                .surger = {.errand = {.runtime = scaling->runtime}}};
    removal->group->removal_count++;
    VEC_PUSH(scaling->removals, removal);
    removal_enter(removal, step);
    return removal;
}

struct removal *removal_of(const struct scaling *scaling, const struct machine *machine)
{
    VEC_EACH (removal, scaling->removals) {
        if ((*removal)->machine->meta->uid == machine->meta->uid)
            return *removal;
    }
    return NULL;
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

static void removal_fail(struct removal *removal, const char *why)
{
    struct scaling *scaling = removal->scaling;

    log_warning("Undoing a removal that failed", removal->node ? "node" : "machine", title(removal), "err",
                why);
    report_event(scaling, removal->node, true, "ScaleDownFailed", "failed to remove %s: %s", title(removal),
                 why);
    report_failure("cloudProviderError");
    scaling_stamp(scaling, &scaling->history.shunned, title(removal));
    scaling->swap.has_failed |= removal->swapped_price > 0;
    scaling->pauses.failed_ms = removal->group->pauses.failed_ms = scaling_now_ms(scaling);
    removal_enter(removal, STEP_UNDO);
}

static void succeed(struct removal *removal)
{
    struct scaling *scaling = removal->scaling;

    log_info("Scaled down", "group", removal->group->name, "machine", removal->machine->meta->name, "node",
             removal->node ? removal->node->meta->name : NULL);
    if (removal->node) {
        report_event(scaling, NULL, false, removal->occupied ? "ScaleDown" : "ScaleDownEmpty",
                     "Scale-down: node %s removed", title(removal));
        scaling->pauses.deleted_ms = removal->group->pauses.deleted_ms = scaling_now_ms(scaling);
    } else {
        report_event(scaling, NULL, false, "DeleteUnregistered", "Removed unregistered machine %s",
                     title(removal));
    }
    if (removal->swapped_price > 0) {
        scaling->swap.left--;
        scaling->swap.saving += removal->swapped_price;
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
    removal->retry_ms = scaling_now_ms(removal->scaling) + RETRY_MS;
    removal->unseen = reply->outcome == OUTCOME_OK;
    VALUE_ASSIGN(removal->trouble, atom_from(reply->message));
    runtime_wake(removal->scaling->runtime);
    if (removal->step == STEP_UNDO && is_final_refusal(reply))
        log_warning("Cannot undo a removal", "node", title(removal), "err", reply->message);
    else if (removal->step < STEP_UNDO && is_final_refusal(reply))
        removal_fail(removal, reply->message);
}

static void on_lowered(void *context, const struct reply *reply)
{
    struct removal *removal = context;

    if (reply->outcome == OUTCOME_OK || reply->outcome == OUTCOME_UNKNOWN)
        removal->uncertain_until_ms = scaling_now_ms(removal->scaling) + ORPHANED_WRITE_MS;
    if (reply->status == 422 && removal->step == STEP_SHRINK) /* here it is a verdict on the size */
        removal_fail(removal, reply->message);
    on_written(context, reply);
}

/* Whether to write to `object` now. The same write to the same version is repeated only after a while. */
static bool is_time_to_write(struct removal *removal, const void *object)
{
    if (removal->call || (removal->written == object && scaling_now_ms(removal->scaling) < removal->retry_ms))
        return false;
    VALUE_ASSIGN(removal->written, object);
    return true;
}

static bool has_timed_out(const struct removal *removal)
{
    return scaling_now_ms(removal->scaling) - removal->step_ms > STEP_LIMIT_MS;
}

static enum progress mark_node(void *context, struct marking *marking, struct error *err)
{
    const struct removal *removal = context;
    bool cordon = removal->scaling->options->cordon;

    if (removal->step == STEP_UNDO) {
        marking_release_from_scale_down(marking, cordon);
        return PROGRESS_DONE;
    }
    bool marked = removal->step == STEP_TAKE ? marking_take_for_scale_down(marking, cordon, err)
                                             : marking_commit_to_scale_down(marking, cordon, err);
    return marked ? PROGRESS_DONE : PROGRESS_FAILED;
}

/* Makes the step's change to the node, and returns whether that is done. */
static bool change_node(struct removal *removal, const struct node *node)
{
    struct error err;
    enum progress progress = node_mark(&removal->errand, node->meta->name, mark_node, removal, &err);

    if (progress == PROGRESS_WAITING)
        VALUE_ASSIGN(removal->trouble, atom_from(err.text));
    if (progress != PROGRESS_FAILED)
        return progress == PROGRESS_DONE;
    if (removal->step == STEP_UNDO) {
        log_warning("Cannot undo a removal", "node", title(removal), "err", err.text);
        removal->retry_ms = scaling_now_ms(removal->scaling) + RETRY_MS;
    } else if (err.code == ERROR_NODE_TAKEN) {
        removal_cancel(removal, err.text);
    } else {
        removal_fail(removal, err.text);
    }
    return false;
}

static void take(struct removal *removal, struct scene now)
{
    struct error err;
    enum progress cleared = clear_removal(&removal->clearance, removal->scaling, now.group,
                                          (struct member){now.machine, now.node}, &err);

    if (cleared == PROGRESS_FAILED) {
        removal_fail(removal, err.text);
    } else if (has_timed_out(removal)) {
        removal_fail(removal, atom_format("the node could not be tainted: %s",
                                          cleared == PROGRESS_DONE ? atom_text(removal->trouble) : err.text));
    } else if (cleared == PROGRESS_DONE && change_node(removal, now.node)) {
        report_event(removal->scaling, now.node, false, "ScaleDown",
                     "marked the node as toBeDeleted/unschedulable");
        removal_enter(removal, STEP_CHECK);
        scaling_scan_within(removal->scaling, removal->scaling->options->after_taint_ms);
    }
}

void removal_drain(struct removal *removal)
{
    removal_enter(removal, STEP_DRAIN);
    emptying_begin(&removal->emptying, removal->scaling, removal->node,
                   removal->occupied && !removal->delayed);
}

static bool asks_for_delay(const struct node *node)
{
    static const char prefix[] = "delay-deletion.cluster-autoscaler.kubernetes.io/";

    EACH (annotation, node->meta->annotations) {
        if (strncmp(annotation->key, prefix, sizeof prefix - 1) == 0)
            return true;
    }
    return false;
}

static void drain(struct removal *removal, struct scene now)
{
    struct error err;
    enum progress progress = emptying_step(&removal->emptying, &err);

    if (progress == PROGRESS_FAILED)
        removal_fail(removal, err.text);
    else if (progress == PROGRESS_DONE)
        removal_enter(removal, !removal->delayed && asks_for_delay(now.node) ? STEP_DELAY : STEP_SHRINK);
}

/* Afterwards the server is asked again whether the node is empty. */
static void delay(struct removal *removal, struct scene now)
{
    removal->delayed =
        !asks_for_delay(now.node) ||
        !scaling_is_within(removal->scaling, removal->step_ms, removal->scaling->options->deletion_delay_ms);
    if (removal->delayed)
        removal_drain(removal);
}

static bool is_committed(const struct node *node)
{
    return node->marks.scale_down && node->marks.scale_down->committed;
}

static atom why_node_must_stay(const struct removal *removal, struct scene now)
{
    const struct host *host = cluster_host(removal->scaling->runtime->cluster, now.node->meta->name);

    if (!removal->node)
        return ATOM("it has registered after all");
    if (!node_has_taint(now.node, TAINT_TO_BE_DELETED))
        return ATOM("someone has removed the node's taint");
    VEC_EACH (pod, host->pods) {
        if (scale_must_move(&removal->scaling->options->scale, *pod))
            return atom_format("pod %s has arrived on it", object_name(*pod));
    }
    return NULL;
}

static atom why_not_shrink(const struct removal *removal, struct scene now)
{
    atom obstacle = node_group_removal_obstacle(now.group, now.machine);

    if (removal->scaling->halted)
        return ATOM("scaling is halted");
    if (now.group->target <= now.group->min_size)
        return ATOM("its group is at its minimum size");
    if (obstacle)
        return obstacle;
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
    struct provider *provider = removal->scaling->provider;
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
    if (now.node && !is_committed(now.node))
        change_node(removal, now.node);
    else if (!marked && is_time_to_write(removal, now.machine))
        removal->call = provider_mark(provider, now.machine, now.group->source, on_written, removal);
    else if (marked && is_time_to_write(removal, now.group->source))
        removal->call =
            provider_resize(provider, now.group->source, now.group->target - 1, on_lowered, removal);
}

static bool has_surge_for(const struct cluster *cluster, const struct node *node)
{
    MAP_EACH (entry, cluster->objects[KIND_DEPLOYMENT]) {
        if (surge_of(entry->value).node_uid == node->meta->uid)
            return true;
    }
    return false;
}

/* Before the node is given back, since its record is what brings a successor here. Returns whether it is
 * done.
 */
static bool end_surges(struct removal *removal, const struct node *node)
{
    const struct scaling *scaling = removal->scaling;
    struct error err;

    if (!removal->surges_ended && !removal->surger.change) {
        if (scaling->options->scale.surge || has_surge_for(scaling->runtime->cluster, node))
            surger_start(&removal->surger, SURGE_END_ALL, NULL, node->meta->uid);
    }

    enum progress progress = surger_step(&removal->surger, &err);
    if (progress == PROGRESS_FAILED) {
        log_warning("Cannot undo a removal", "node", title(removal), "err", err.text);
        surger_free(&removal->surger);
    }
    return removal->surges_ended = progress == PROGRESS_DONE || progress == PROGRESS_FAILED;
}

static void undo(struct removal *removal, struct scene now)
{
    struct scaling *scaling = removal->scaling;
    bool marked = provider_marked_at(now.machine) >= 0;

    if (removal->call || (removal->unseen && scaling_now_ms(scaling) < removal->retry_ms &&
                          (removal->written == now.machine || removal->written == now.node)))
        return;
    if (marked && now.group && group_has_moved_on(now) && has_surplus(now)) {
        removal_enter(removal, STEP_SHRINK); /* it is too late */
    } else if (marked) {
        if (scaling_now_ms(scaling) >= removal->uncertain_until_ms && is_time_to_write(removal, now.machine))
            removal->call = provider_unmark(scaling->provider, now.machine, on_written, removal);
    } else if (!now.node || (scaling_now_ms(scaling) >= removal->retry_ms && end_surges(removal, now.node) &&
                             change_node(removal, now.node))) {
        removal_enter(removal, STEP_DONE);
    }
}

static struct scene look(const struct removal *removal, const struct node_groups *groups)
{
    const struct machine_meta *meta = removal->machine->meta;
    struct scene now = {.group = node_groups_get(groups, removal->group->id),
                        .machine =
                            inventory_get(provider_inventory(removal->scaling->provider), meta->api_group,
                                          meta->kind_name, meta->namespace, meta->name)};

    if (now.machine && (now.machine->meta->uid != meta->uid || now.machine->meta->deleting))
        now.machine = NULL;
    if (removal->node)
        now.node = mirror_reported(removal->scaling->runtime->mirror, removal->node);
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
    enum holder maintainer = now.node ? marks_maintainer(&now.node->marks, now.node->cordoned) : HOLDER_NONE;

    if (!now.machine && removal->step == STEP_SHRINK)
        succeed(removal);
    else if (!now.machine)
        removal_enter(removal, STEP_DONE);
    else if (removal->step == STEP_UNDO)
        undo(removal, now);
    else if (!now.group)
        removal_cancel(removal, "its group is no longer scaled");
    else if (maintainer && !is_committed(now.node) && !group_has_moved_on(now))
        removal_cancel(removal, atom_format("a %s has taken it", holder_names[maintainer]));
    else if (removal->step == STEP_SHRINK)
        shrink(removal, now);
    else if (!now.node)
        removal_cancel(removal, "the node has been deleted");
    else if (removal->step == STEP_TAKE)
        take(removal, now);
    else if (!node_has_taint(now.node, TAINT_TO_BE_DELETED))
        removal_fail(removal, "someone has removed the node's taint");
    else if (removal->step == STEP_DRAIN)
        drain(removal, now);
    else if (removal->step == STEP_DELAY)
        delay(removal, now);
}

static void removal_free(struct removal *removal)
{
    removal_enter(removal, STEP_DONE);
    if (removal->group->shrinker == removal)
        removal->group->shrinker = NULL;
    removal->group->removal_count--;
    call_cancel(removal->call);
    value_release(removal->machine);
    value_release(removal->node);
    value_release(removal->written);
    free(removal);
}

void removals_observe(const struct scaling *scaling, const void *before, const void *after)
{
    VEC_EACH (removal, scaling->removals) {
        if ((*removal)->emptying.evacuation)
            evacuation_observe((*removal)->emptying.evacuation, before, after);
    }
}

void removals_step(struct scaling *scaling)
{
    size_t kept = 0;

    if (scaling->removals.count == 0)
        return;
    AUTO(node_groups) groups = scaling_find_groups(scaling);
    VEC_EACH (removal, scaling->removals) {
        advance(*removal, look(*removal, &groups));
        if ((*removal)->step != STEP_DONE) {
            scaling->removals.items[kept++] = *removal;
            continue;
        }
        removal_free(*removal);
        scaling_scan_within(scaling, scaling->options->batch_window_ms);
    }
    scaling->removals.count = kept;
}

void removals_abandon(struct scaling *scaling)
{
    VEC_EACH (removal, scaling->removals)
        removal_free(*removal);
    scaling->removals.count = 0;
}
