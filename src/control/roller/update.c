/* Running the command for a wave's nodes, and telling when they are back. */
#include "control/roller_parts.h"

#include "io/process.h"

enum { HEARTBEAT_POLL_MS = 500 };

enum stage { STAGE_RUNNING, STAGE_RAN, STAGE_RETURNING, STAGE_OVER };

/* Its values are retained. */
struct update {
    atom name;
    struct link *link;
    enum stage stage;
    struct process *process;
    atom failure;
    atom heartbeat; /* as first read after the command */
    int64_t next_poll_ms;
};

static void on_exit_of_command(void *context, const struct process_result *result)
{
    struct update *update = context;

    update->process = NULL;
    update->stage = STAGE_RAN;
    update->link->changed = true;
    if (!result->succeeded)
        VALUE_ASSIGN(update->failure, atom_format("the command %s", result->failure));
}

static struct roll_record record_of(const struct roller *roller, atom name)
{
    const struct node *node = cluster_get(roller->link->cluster, KIND_NODE, NULL, name);
    struct roll_record record = {0};

    return node && roll_record_read(node, &record, &(struct error){0}) ? record : (struct roll_record){0};
}

static bool start(struct roller *roller, struct update *update, struct error *err)
{
    if (record_of(roller, update->name).state == ROLL_RETURNING) {
        update->stage = STAGE_RETURNING;
        return true;
    }
    if (!roller_set_state(roller, update->name, ROLL_UPDATING, NULL, err))
        return false;
    say("node/%s updating", update->name);
    update->process = process_start(
        roller->link->loop,
        &(struct process_options){
            .arguments = (const char *const[]){"/bin/sh", "-c", roller->options->command, NULL},
            .environment = (const char *const[]){atom_format("BERTH_NODE=%s", update->name),
                                                 atom_format("BERTH_REVISION=%s", roller->revision), NULL},
            .output = PROCESS_TO_STDERR,
            .done = on_exit_of_command,
            .context = update},
        err);
    update->stage = STAGE_RUNNING;
    return update->process != NULL;
}

/* A kubelet renews its Lease every ten seconds, and its Ready condition far less often. A heartbeat is new if
 * it differs from the one found after the command, so no two clocks are compared. */
static bool read_heartbeat(struct link *link, atom name, struct buffer *heartbeat, struct error *err)
{
    struct doc *object;

    if (!link_get(link, api_path(api_resource_of(KIND_LEASE), "kube-node-lease", name, NULL), &object, err))
        return false;
    buffer_format(heartbeat, "%s;", atom_text(doc_get_text(doc_get(object, "spec"), "renewTime")));
    if (!link_get(link, api_path(api_resource_of(KIND_NODE), NULL, name, NULL), &object, err))
        return false;
    DOC_EACH (condition, doc_get(doc_get(object, "status"), "conditions")) {
        if (atom_from(doc_get_text(condition, "type")) == ATOM("Ready"))
            buffer_add(heartbeat, atom_text(doc_get_text(condition, "lastHeartbeatTime")));
    }
    return true;
}

/* Sets `*awaited` to what the node has yet to show, or NULL. */
static bool look_for_return(struct roller *roller, struct update *update, const char **awaited,
                            struct error *err)
{
    *awaited = roller->options->reboot ? "a new boot ID" : "a new heartbeat";
    if (!roller->options->reboot) {
        AUTO(buffer) heartbeat = {0};
        if (monotonic_ms() < update->next_poll_ms)
            return true;
        if (!read_heartbeat(roller->link, update->name, &heartbeat, err))
            return false;
        if (!update->heartbeat)
            update->heartbeat = value_retain(atom_from(heartbeat.data));
        if (update->heartbeat == atom_from(heartbeat.data)) {
            update->next_poll_ms = monotonic_ms() + HEARTBEAT_POLL_MS;
            return true;
        }
    }
    const struct node *node = cluster_get(roller->link->cluster, KIND_NODE, NULL, update->name);
    if (node && !(roller->options->reboot && node->boot_id == record_of(roller, update->name).boot_id))
        *awaited = node->ready ? NULL : "that it is Ready";
    return true;
}

static bool degrade(struct roller *roller, struct update *update, struct error *err)
{
    process_cancel(update->process);
    update->process = NULL;
    update->stage = STAGE_OVER;
    return roller_set_state(roller, update->name, ROLL_DEGRADED, update->failure, err);
}

/* Sets `waiting` to what it is waiting for, unless it is over. */
static bool advance(struct roller *roller, struct update *update, struct error *waiting, struct error *err)
{
    const char *awaited;

    if (update->stage == STAGE_RAN && update->failure)
        return degrade(roller, update, err);
    if (update->stage == STAGE_RAN && !roller_set_state(roller, update->name, ROLL_RETURNING, NULL, err))
        return false;
    if (update->stage == STAGE_RUNNING)
        error_set(waiting, "the command to end for node %s", update->name);
    if (update->stage == STAGE_RUNNING || update->stage == STAGE_OVER)
        return true;
    update->stage = STAGE_RETURNING;
    if (!look_for_return(roller, update, &awaited, err))
        return false;
    if (awaited) {
        error_set(waiting, "node %s to report %s", update->name, awaited);
        return true;
    }
    update->stage = STAGE_OVER;
    return roller_set_state(roller, update->name, ROLL_DONE, NULL, err);
}

static bool see_through(struct roller *roller, struct update *updates, size_t count, struct error *err)
{
    int64_t timeout_ms = roller->options->update_timeout_ms, started_ms = monotonic_ms();

    for (;;) {
        struct error waiting = {0};
        bool late = timeout_ms > 0 && monotonic_ms() - started_ms >= timeout_ms;
        for (struct update *update = updates; update < updates + count; update++) {
            if (!advance(roller, update, &waiting, err))
                return false;
            if (!late || update->stage == STAGE_OVER)
                continue;
            VALUE_ASSIGN(update->failure, atom_format("timed out while waiting for %s", waiting.text));
            if (!degrade(roller, update, err))
                return false;
        }
        if (late || !*waiting.text)
            return true;
        if (!link_wait(roller->link, err, "%s", waiting.text))
            return false;
    }
}

bool roller_update(struct roller *roller, atom_list names, struct error *err)
{
    size_t count = list_count(names);
    struct update *updates = xcalloc(count, sizeof *updates);
    bool fine = true;

    for (size_t i = 0; i < count && fine; i++) {
        updates[i] = (struct update){.name = names[i], .link = roller->link};
        fine = start(roller, &updates[i], err);
    }
    fine = fine && see_through(roller, updates, count, err);
    link_end_wait(roller->link);
    for (struct update *update = updates; update < updates + count; update++) {
        if (fine && update->failure)
            fine = error_set(err, "node %s is degraded: %s", update->name, update->failure);
        process_cancel(update->process);
        value_release(update->failure);
        value_release(update->heartbeat);
    }
    free(updates);
    return fine;
}
