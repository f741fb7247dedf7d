#include "control/roller/update.h"

#include "control/roller/survey.h"
#include "control/roller/transition.h"
#include "kube/resource.h"

enum {
    HEARTBEAT_POLL_MS = 500,
    CLOCK_SLACK_S = 60, /* between berth's machine and the cluster */
};

enum stage {
    STAGE_RESUMING, /* an earlier run began a command that reboots, and did not see it end */
    STAGE_STARTING,
    STAGE_RUNNING,
    STAGE_RAN,
    STAGE_RETURNING,
    STAGE_BACK,
    STAGE_FAILED,
    STAGE_OVER
};

/* Its values are retained. */
struct update {
    atom name;
    struct transitions transitions;
    enum stage stage;
    struct process *process;
    atom boot_id; /* from before the command */
    atom failure;
    bool taken_out;

    struct errand errand;
    atom renewal;   /* of its Lease, while the other half of a heartbeat is being read */
    atom heartbeat; /* as first read after the command */
    bool has_beaten;
    int64_t next_poll_ms;
};

struct updates {
    const struct task *task;
    const struct roller_options *options;
    int64_t started_ms;
    VEC(struct update) list;
};

static const struct node *node_of(const struct update *update)
{
    return cluster_get(update->errand.runtime->cluster, KIND_NODE, NULL, update->name);
}

static struct roll_record record_of(const struct update *update)
{
    const struct node *node = node_of(update);

    return node && node->marks.roll ? *node->marks.roll : (struct roll_record){0};
}

static void skip_command(struct update *update)
{
    observer_tell(update->transitions.observer, (struct news){NEWS_REBOOTED, .name = update->name});
    update->stage = STAGE_RAN;
}

struct updates *updates_new(const struct task *task, const struct roller_options *options, atom_list nodes,
                            atom_list drained)
{
    struct updates *updates = NEW(updates);
    const struct errand errand = {.runtime = task->runtime};
    AUTO(map) is_drained = {0};

    EACH (name, drained)
        map_put(&is_drained, name, NULL, name);
    *updates =
        (struct updates){.task = task, .options = options, .started_ms = loop_now_ms(task->runtime->loop)};
    EACH (name, nodes) {
        struct update update = {.name = name,
                                .transitions = {.errand = errand,
                                                .observer = &task->observer,
                                                .revision = options->revision,
                                                .reboots = options->reboot},
                                .errand = errand};

        if (!node_of(&update))
            continue;
        if (record_of(&update).state == ROLL_RETURNING)
            update.stage = STAGE_RETURNING;
        else if (!map_get(&is_drained, name, NULL))
            skip_command(&update);
        else if (options->reboot && record_of(&update).state == ROLL_UPDATING)
            update.stage = STAGE_RESUMING;
        update.boot_id = value_retain(record_of(&update).boot_id);
        update.transitions.node_uid = value_retain(node_of(&update)->meta->uid);
        VEC_PUSH(updates->list, update);
    }
    return updates;
}

static void kill_command(const struct updates *updates, struct update *update)
{
    if (update->process)
        updates->options->cancel(update->process);
    update->process = NULL;
}

void updates_free(struct updates *updates)
{
    if (!updates)
        return;
    VEC_EACH (update, updates->list) {
        kill_command(updates, update);
        errand_free(&update->transitions.errand);
        errand_free(&update->errand);
        value_release(update->transitions.node_uid);
        value_release(update->boot_id);
        value_release(update->failure);
        value_release(update->renewal);
        value_release(update->heartbeat);
    }
    VEC_FREE(updates->list);
    free(updates);
}

static void on_exit_of_command(void *context, const struct process_result *result)
{
    struct update *update = context;

    update->process = NULL;
    update->stage = result->succeeded ? STAGE_RAN : STAGE_FAILED;
    if (!result->succeeded)
        VALUE_ASSIGN(update->failure, atom_format("the command %s", result->failure));
    runtime_wake(update->errand.runtime);
}

/* Records `state`, and then enters `stage`. */
static enum progress move_on(struct update *update, enum roll_state state, enum stage stage,
                             struct error *err)
{
    enum progress progress = roll_transition(&update->transitions, update->name, state, update->failure, err);

    if (progress == PROGRESS_FAILED &&
        err->code == ERROR_NODE_TAKEN) { /* the others are still seen through */
        VALUE_ASSIGN(update->failure, atom_from(err->text));
        update->taken_out = true;
        update->stage = STAGE_OVER;
        return PROGRESS_MADE;
    }
    if (progress == PROGRESS_DONE)
        update->stage = stage;
    return progress == PROGRESS_DONE ? PROGRESS_MADE : progress;
}

/* A node that has gone down since that command began may be in mid-reboot, with its old boot ID on show. */
static enum progress resume(const struct updates *updates, struct update *update, struct error *err)
{
    const struct node *node = node_of(update);
    bool was_down_before =
        node && node->ready_changed_s && node->ready_changed_s < record_of(update).since_s - CLOCK_SLACK_S;

    if (node && roll_only_awaits_return(node, updates->options)) {
        skip_command(update);
    } else if (node && !node->ready && !was_down_before) {
        update->transitions.failed_step = ROLL_RETURNING;
        return progress_wait(err, "node %s, which may be rebooting, to be Ready", update->name);
    } else {
        update->stage = STAGE_STARTING;
    }
    update->transitions.failed_step = ROLL_WAITING;
    return PROGRESS_MADE;
}

static enum progress start(const struct updates *updates, struct update *update, struct error *err)
{
    if (task_must_stop(updates->task))
        return progress_wait(err, "the command to start for node %s", update->name);
    enum progress progress = move_on(update, ROLL_UPDATING, STAGE_RUNNING, err);
    if (update->stage != STAGE_RUNNING)
        return progress;
    if (!node_of(update)) {
        update->stage = STAGE_OVER;
        return PROGRESS_MADE;
    }
    VALUE_ASSIGN(update->boot_id, record_of(update).boot_id);
    if (roll_only_awaits_return(node_of(update), updates->options)) { /* while the record was being written */
        skip_command(update);
        return PROGRESS_MADE;
    }
    update->process = updates->options->launch(
        updates->task->runtime->loop,
        &(struct process_options){
            .arguments = (const char *const[]){"/bin/sh", "-c", updates->options->command, NULL},
            .environment =
                (const char *const[]){atom_format("BERTH_NODE=%s", update->name),
                                      atom_format("BERTH_REVISION=%s", update->transitions.revision), NULL},
            .output = PROCESS_TO_STDERR,
            .done = on_exit_of_command,
            .context = update},
        err);
    return update->process ? PROGRESS_MADE : PROGRESS_FAILED;
}

/* A kubelet renews its Lease every ten seconds, and its Ready condition far less often. A heartbeat is new if
 * it differs from the one found after the command, so no two clocks are compared. */
static enum progress listen_for_heartbeat(struct update *update, struct error *err)
{
    atom path = update->renewal
                    ? api_path(api_resource_of(KIND_NODE), NULL, update->name, NULL)
                    : api_path(api_resource_of(KIND_LEASE), "kube-node-lease", update->name, NULL);
    atom heartbeat = update->renewal;
    struct doc *object;

    enum progress progress = errand_get(&update->errand, path, &object, err);
    if (progress != PROGRESS_DONE)
        return progress;
    if (!update->renewal) {
        VALUE_ASSIGN(update->renewal,
                     atom_format("%s;", atom_text(doc_get_text(doc_get(object, "spec"), "renewTime"))));
        return PROGRESS_MADE;
    }
    DOC_EACH (condition, doc_get(doc_get(object, "status"), "conditions")) {
        if (atom_from(doc_get_text(condition, "type")) == ATOM("Ready"))
            heartbeat =
                atom_format("%s%s", heartbeat, atom_text(doc_get_text(condition, "lastHeartbeatTime")));
    }
    if (!update->heartbeat)
        update->heartbeat = value_retain(heartbeat);
    update->has_beaten = object && update->heartbeat != heartbeat;
    update->next_poll_ms = loop_now_ms(update->errand.runtime->loop) + HEARTBEAT_POLL_MS;
    VALUE_ASSIGN(update->renewal, NULL);
    return PROGRESS_DONE;
}

static enum progress await_return(const struct updates *updates, struct update *update, struct error *err)
{
    bool reboots = updates->options->reboot;

    if (!reboots && !update->has_beaten &&
        loop_now_ms(update->errand.runtime->loop) >= update->next_poll_ms) {
        enum progress progress = listen_for_heartbeat(update, err);
        if (progress != PROGRESS_DONE && progress != PROGRESS_BUSY) /* a reading can be cut short */
            return progress;
    }
    const struct node *node = node_of(update);
    if (node && node->meta->uid == update->transitions.node_uid && !node->marks.roll)
        return move_on(update, ROLL_RETURNING, STAGE_RETURNING,
                       err); /* the server says whether it is taken out */
    if (!node || (reboots ? node->boot_id == update->boot_id : !update->has_beaten))
        return progress_wait(err, "node %s to report a new %s", update->name,
                             reboots ? "boot ID" : "heartbeat");
    if (!node->ready)
        return progress_wait(err, "node %s to report that it is Ready", update->name);
    update->stage = STAGE_BACK;
    return PROGRESS_MADE;
}

static enum progress advance(const struct updates *updates, struct update *update, struct error *err)
{
    switch (update->stage) {
    case STAGE_RESUMING:
        return resume(updates, update, err);
    case STAGE_STARTING:
        return start(updates, update, err);
    case STAGE_RUNNING:
        return progress_wait(err, "the command to end for node %s", update->name);
    case STAGE_RAN:
        return move_on(update, ROLL_RETURNING, STAGE_RETURNING, err);
    case STAGE_RETURNING:
        return await_return(updates, update, err);
    case STAGE_BACK:
        return move_on(update, ROLL_DONE, STAGE_OVER, err);
    case STAGE_FAILED:
        return move_on(update, ROLL_DEGRADED, STAGE_OVER, err);
    case STAGE_OVER:
        break;
    }
    return PROGRESS_DONE;
}

static bool is_late(const struct updates *updates, const struct update *update)
{
    int64_t timeout_ms = updates->options->update_timeout_ms;

    return update->stage < STAGE_BACK && timeout_ms > 0 &&
           loop_now_ms(updates->task->runtime->loop) - updates->started_ms >= timeout_ms;
}

enum progress updates_step(struct updates *updates, struct error *err)
{
    bool made = false, busy = false, waiting = false;

    VEC_EACH (update, updates->list) {
        struct error why;
        enum progress progress = advance(updates, update, &why);

        if (progress == PROGRESS_WAITING && is_late(updates, update)) {
            kill_command(updates, update);
            VALUE_ASSIGN(update->failure, atom_format("timed out while waiting for %s", why.text));
            update->stage = STAGE_FAILED;
            progress = PROGRESS_MADE;
        }
        if (progress >= PROGRESS_WAITING)
            *err = why;
        if (progress == PROGRESS_FAILED)
            return progress;
        made |= progress == PROGRESS_MADE;
        busy |= progress == PROGRESS_BUSY;
        waiting |= progress == PROGRESS_WAITING;
    }
    if (made || busy || waiting)
        return made ? PROGRESS_MADE : busy ? PROGRESS_BUSY : PROGRESS_WAITING;
    VEC_EACH (update, updates->list) {
        if (update->taken_out)
            return progress_fail(err, "%s", update->failure);
        if (update->failure)
            return progress_fail(err, "node %s is degraded: %s", update->name, update->failure);
    }
    return PROGRESS_DONE;
}
