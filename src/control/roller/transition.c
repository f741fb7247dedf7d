#include "control/roller/transition.h"

#include "control/node_holders.h"
#include "control/roller/survey.h"

static enum progress check_ownership(const struct transitions *transitions, const struct marking *marking,
                                     struct error *err)
{
    const struct roll_record *record = marking->marks.roll;
    enum roll_state state = transitions->state;
    atom name = marking->node->meta->name;

    if (record && record->revision == transitions->revision)
        return state == ROLL_DRAINING ? marking_may_take(marking, err) : PROGRESS_DONE;
    if (roll_is_unfinished(record)) {
        roll_refuse_collision(name, record, err);
        return PROGRESS_FAILED;
    }
    /* After the command, the node may have been registered anew. */
    if (state == ROLL_DRAINING || state == ROLL_UPDATING ||
        marking->node->meta->uid == transitions->node_uid) {
        error_set_code(err, ERROR_NODE_TAKEN, "node %s has been taken out of the roll", name);
        return PROGRESS_FAILED;
    }
    return marking_may_take(marking, err);
}

static enum progress apply(void *context, struct marking *marking, struct error *err)
{
    struct transitions *transitions = context;
    const struct roll_record *found = marking->marks.roll;
    bool ours = found && found->revision == transitions->revision;
    struct roll_record record = ours ? *found : (struct roll_record){.revision = transitions->revision};
    enum progress progress = check_ownership(transitions, marking, err);

    transitions->was_cordoned = marking->cordoned;
    if (progress != PROGRESS_DONE ||
        (ours && (transitions->state == ROLL_WAITING || record.state == ROLL_DONE)))
        return progress;
    if (transitions->state == ROLL_UPDATING && !marking->cordoned)
        return progress_fail(err, "node %s has been uncordoned", marking->node->meta->name);

    if (transitions->state == ROLL_DRAINING) {
        /* Only this state says that a new boot ID is the command's doing, and one may yet come. */
        if (transitions->reboots && record.state == ROLL_UPDATING && marking->cordoned)
            return PROGRESS_DONE;
        marking_take_for_roll(marking, &record);
    } else if (transitions->state == ROLL_UPDATING) {
        if (!transitions->reboots || record.state != ROLL_UPDATING || !record.boot_id)
            record.boot_id = marking->node->boot_id;
    } else if (transitions->state == ROLL_DEGRADED && record.state != ROLL_DEGRADED) {
        record.failed_step = transitions->failed_step ? transitions->failed_step : record.state;
        record.reason = atom_from(transitions->reason);
    } else if (transitions->state == ROLL_DONE) {
        transitions->uncordoned = marking_release_from_roll(marking, &record);
    }
    record.state = transitions->state;
    record.since_s = marking->now_s;
    marking->taints[MARK_OUTDATED] = record.state != ROLL_DONE;
    marking->marks.roll = roll_record_intern(&record);
    return PROGRESS_DONE;
}

static void write_event(const struct transitions *transitions, const struct node *node)
{
    static const char *const notes[] = {[ROLL_DRAINING] = "draining the node",
                                        [ROLL_UPDATING] = "running the command",
                                        [ROLL_RETURNING] = "waiting for the node to be back",
                                        [ROLL_DONE] = "the node is updated"};
    bool degraded = transitions->state == ROLL_DEGRADED;

    recorder_add(transitions->errand.runtime->recorder,
                 &(struct event_report){
                     .regarding = reference_to(node),
                     .warning = degraded,
                     .unique = true,
                     .controller = "berth-roll",
                     .reason = atom_format("Roll%s", roll_state_names[transitions->state]),
                     .action = "Roll",
                     .note = atom_format("Roll %s: %s", transitions->revision,
                                         degraded ? transitions->reason : notes[transitions->state])});
}

static void tell(const struct transitions *transitions, atom node)
{
    const struct observer *observer = transitions->observer;

    if (transitions->state == ROLL_DRAINING)
        observer_tell(observer, (struct news){NEWS_CORDONED, node, .unchanged = transitions->was_cordoned});
    if (transitions->state == ROLL_UPDATING)
        observer_tell(observer, (struct news){NEWS_UPDATING, .name = node});
    if (transitions->state == ROLL_DEGRADED)
        observer_tell(observer, (struct news){NEWS_DEGRADED, .name = node});
    if (transitions->state == ROLL_DONE)
        observer_tell(observer, (struct news){NEWS_UPDATED, node, .unchanged = !transitions->uncordoned});
    if (transitions->state == ROLL_DONE && transitions->uncordoned)
        observer_tell(observer, (struct news){NEWS_UNCORDONED, .name = node});
}

enum progress roll_transition(struct transitions *transitions, atom node, enum roll_state state,
                              const char *reason, struct error *err)
{
    if (state != transitions->state) /* the edit under way, if any, is another */
        errand_free(&transitions->errand);
    transitions->state = state;
    transitions->reason = reason;

    enum progress progress = node_mark(&transitions->errand, node, apply, transitions, err);
    const struct host *host = cluster_host(transitions->errand.runtime->cluster, node);
    if (progress == PROGRESS_DONE && host && state != ROLL_WAITING) {
        write_event(transitions, host->node);
        tell(transitions, node);
    }
    return progress;
}

static enum progress unclaim(void *context, struct marking *marking, struct error *err)
{
    const struct transitions *transitions = context;
    const struct roll_record *record = marking->marks.roll;

    (void)err;
    if (record && record->revision == transitions->revision && record->state == ROLL_WAITING) {
        marking->marks.roll = NULL;
        marking->taints[MARK_OUTDATED] = false;
    }
    return PROGRESS_DONE;
}

enum progress roll_unclaim(struct transitions *transitions, atom node, struct error *err)
{
    return node_mark(&transitions->errand, node, unclaim, transitions, err);
}
