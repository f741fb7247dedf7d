#include "control/roller_parts.h"

#include "control/surge.h"
#include "kube/election.h"
#include "wording/blockers.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#define LEASE_DURATION_MS (8 * SECOND_MS) /* how long a roll that was killed holds up the next */
#define FAREWELL_MS (3 * SECOND_MS)

static bool is_unfinished(const struct roll_record *record)
{
    return record->revision && record->state != ROLL_DONE;
}

static atom digest(const char *text)
{
    return atom_format("%08x", (unsigned)XXH32(text, strlen(text), 0));
}

static bool is_made_up_for(atom revision, const char *command)
{
    const char *dash = strrchr(revision, '-');

    return !command || (dash && atom_from(dash + 1) == digest(command));
}

static bool refuse_collision(atom name, const struct roll_record *record, struct error *err)
{
    return error_set(
        err,
        "node %s is part of roll %s, which has not finished; carry that on with --revision=%s, or "
        "give it up with --abandon",
        name, record->revision, record->revision);
}

static bool choose_revision(const struct cluster *cluster, atom_list pool, const char *command,
                            atom *revision, struct error *err)
{
    struct roll_record record;

    EACH (name, pool) {
        if (!roll_record_read(cluster_get(cluster, KIND_NODE, NULL, name), &record, err))
            return false;
        if (is_unfinished(&record) && is_made_up_for(record.revision, command)) {
            *revision = record.revision;
            return true;
        }
    }
    *revision = atom_format("%s-%s", time_text(unix_s()).text, digest(command ? command : ""));
    return true;
}

bool roll_survey(const struct cluster *cluster, atom_list pool, const char *revision, const char *command,
                 struct roll_survey *survey, struct error *err)
{
    AUTO(pointers) outdated = {0};
    AUTO(pointers) begun = {0};

    *survey = (struct roll_survey){.revision = atom_from(revision)};
    if (!survey->revision && !choose_revision(cluster, pool, command, &survey->revision, err))
        return false;
    EACH (name, pool) {
        const struct node *node = cluster_get(cluster, KIND_NODE, NULL, name);
        struct roll_record record;
        if (!node)
            continue;
        if (!roll_record_read(node, &record, err))
            return false;
        bool ours = record.revision == survey->revision;
        if (!ours && is_unfinished(&record))
            return refuse_collision(name, &record, err);
        if (ours && record.state == ROLL_DONE)
            continue;
        pointers_add(&outdated, name);
        survey->resumes |= ours;
        if (ours && record.state != ROLL_WAITING && (node->cordoned || record.state == ROLL_RETURNING))
            pointers_add(&begun, name);
    }
    survey->outdated = list_from(outdated.items, outdated.count);
    survey->begun = list_from(begun.items, begun.count);
    return true;
}

struct transition {
    const struct roller *roller;
    enum roll_state state;
    const char *reason;
    bool uncordoned;
};

static bool check_ownership(const struct transition *transition, const struct node *node,
                            const struct roll_record *record, struct error *err)
{
    if (record->revision == transition->roller->revision)
        return true;
    if (is_unfinished(record))
        return refuse_collision(node->meta->name, record, err);

    /* The command may have registered the node anew. */
    return (transition->state != ROLL_DRAINING && transition->state != ROLL_UPDATING) ||
           error_set(err, "node %s has been taken out of the roll", node->meta->name);
}

static bool apply_transition(void *context, const struct node *node, struct marks *marks, struct error *err)
{
    struct transition *transition = context;
    struct roll_record record;

    if (!roll_record_read(node, &record, err) || !check_ownership(transition, node, &record, err))
        return false;
    if (record.revision != transition->roller->revision)
        record = (struct roll_record){.revision = transition->roller->revision};
    else if (transition->state == ROLL_WAITING || record.state == ROLL_DONE)
        return true;
    if (transition->state == ROLL_UPDATING && !node->cordoned)
        return error_set(err, "node %s has been uncordoned", node->meta->name);

    if (transition->state == ROLL_DRAINING) {
        record.cordoned |= !node->cordoned;
        marks->cordoned = true;
    } else if (transition->state == ROLL_UPDATING) {
        record.boot_id = node->boot_id;
    } else if (transition->state == ROLL_DEGRADED && record.state != ROLL_DEGRADED) {
        record.failed_step = record.state;
        record.reason = atom_from(transition->reason);
    } else if (transition->state == ROLL_DONE) {
        *marks = (struct marks){.cordoned = marks->cordoned && !record.cordoned};
        transition->uncordoned = record.cordoned;
        record.cordoned = false;
    }
    record.state = transition->state;
    record.since_s = unix_s();
    marks->outdated = record.state != ROLL_DONE;
    marks->roll = roll_record_text(&record);
    return true;
}

static void write_event(const struct roller *roller, atom name, enum roll_state state, const char *reason)
{
    static const char *const notes[] = {[ROLL_DRAINING] = "draining the node",
                                        [ROLL_UPDATING] = "running the command",
                                        [ROLL_RETURNING] = "waiting for the node to be back",
                                        [ROLL_DONE] = "the node is updated"};
    const struct node *node = cluster_get(roller->link->cluster, KIND_NODE, NULL, name);

    if (node && state != ROLL_WAITING)
        recorder_add(
            roller->recorder,
            &(struct event_report){.regarding = reference_to(node),
                                   .warning = state == ROLL_DEGRADED,
                                   .unique = true,
                                   .controller = "berth-roll",
                                   .reason = atom_format("Roll%s", roll_state_names[state]),
                                   .action = "Roll",
                                   .note = atom_format("Roll %s: %s", roller->revision,
                                                       state == ROLL_DEGRADED ? reason : notes[state])});
}

bool roller_set_state(struct roller *roller, atom name, enum roll_state state, const char *reason,
                      struct error *err)
{
    struct transition transition = {.roller = roller, .state = state, .reason = reason};

    if (!node_mark(roller->link, name, apply_transition, &transition, err))
        return false;
    write_event(roller, name, state, reason);
    if (state == ROLL_DONE)
        say("node/%s updated%s", name, transition.uncordoned ? "" : ", and left cordoned as it was found");
    if (transition.uncordoned)
        say("node/%s uncordoned", name);
    if (state == ROLL_DEGRADED)
        say("node/%s degraded", name);
    return true;
}

static bool remove_roll(void *context, const struct node *node, struct marks *marks, struct error *err)
{
    struct roll_record record;

    if (!roll_record_read(node, &record, err))
        return false;
    if (!is_unfinished(&record) || (context && record.revision != context))
        return true;
    *marks =
        record.state == ROLL_WAITING
            ? (struct marks){.cordoned = marks->cordoned, .draining = marks->draining, .drain = marks->drain}
            : (struct marks){.cordoned = marks->cordoned && !record.cordoned};
    return true;
}

bool roller_abandon(struct link *link, atom_list pool, struct error *err)
{
    EACH (name, pool) {
        const struct node *node = cluster_get(link->cluster, KIND_NODE, NULL, name);
        struct roll_record record = {0};
        if (node && !roll_record_read(node, &record, err))
            return false;
        if (!node || !is_unfinished(&record))
            continue;
        if ((record.state != ROLL_WAITING && !surge_end_all(link, node->meta->uid, err)) ||
            !node_mark(link, name, remove_roll, NULL, err))
            return false;
        say("node/%s released%s", name, record.cordoned ? " and uncordoned" : "");
    }
    return true;
}

/* Every roll claims nodes in the order of their names, so of two that start together one gets them all. */
static bool claim(struct roller *roller, struct error *err)
{
    struct roll_survey survey;

    if (!roll_survey(roller->link->cluster, roller->pool, roller->revision, NULL, &survey, err))
        return false;
    AUTO(retained) outdated = retain(survey.outdated);
    EACH (name, survey.outdated) {
        if (roller_set_state(roller, name, ROLL_WAITING, NULL, err))
            continue;
        for (atom_list claimed = survey.outdated; !survey.resumes && *claimed != name; claimed++)
            node_mark(roller->link, *claimed, remove_roll, (void *)roller->revision, &(struct error){0});
        return false;
    }
    return true;
}

static bool is_returning(const struct roller *roller, atom name)
{
    const struct node *node = cluster_get(roller->link->cluster, KIND_NODE, NULL, name);
    struct roll_record record;

    return node && roll_record_read(node, &record, &(struct error){0}) && record.state == ROLL_RETURNING;
}

static bool drain_wave(struct roller *roller, atom_list names, struct error *err)
{
    struct error unrecorded;

    EACH (name, names) {
        const struct node *node = cluster_get(roller->link->cluster, KIND_NODE, NULL, name);
        bool was_cordoned = node && node->cordoned;
        if (!roller_set_state(roller, name, ROLL_DRAINING, NULL, err))
            return false;
        say("node/%s %s", name, was_cordoned ? "already cordoned" : "cordoned");
    }
    if (drainer_run(roller->drainer, names, err))
        return true;
    if (roller->link->interrupted)
        return false;

    atom culprit = drainer_failed_node(roller->drainer);
    link_set_timeout(roller->link, MINUTE_MS);
    EACH (name, names) {
        if ((!culprit || name == culprit) &&
            !roller_set_state(roller, name, ROLL_DEGRADED, err->text, &unrecorded))
            say_aside("Warning: cannot mark node %s degraded: %s", name, unrecorded.text);
    }
    return error_wrap(err, "node %s is degraded: its drain failed", culprit ? culprit : names[0]);
}

static atom_list still_present(const struct cluster *cluster, atom_list names)
{
    struct pointers present = {0};

    EACH (name, names) {
        if (cluster_host(cluster, name))
            pointers_add(&present, name);
    }
    return pointers_to_list(&present);
}

static bool run_wave(struct roller *roller, atom_list names, struct error *err)
{
    AUTO(retained) wave = retain(names);
    struct pointers undrained = {0};

    EACH (name, names) {
        if (!is_returning(roller, name))
            pointers_add(&undrained, name);
    }
    AUTO(retained) to_drain = retain(pointers_to_list(&undrained));
    if (to_drain.value && !drain_wave(roller, to_drain.value, err))
        return false;
    AUTO(retained) to_update = retain(still_present(roller->link->cluster, names));
    return roller_update(roller, to_update.value, err) && drainer_settle(roller->drainer, err);
}

/* Without a wave, `why` says what stands in the way, and `*may_clear` whether waiting might help. */
static atom_list plan_wave(const struct roller *roller, const struct roll_survey *survey, bool *may_clear,
                           struct error *why)
{
    struct cluster *cluster = roller->link->cluster;
    atom_list pool = still_present(cluster, roller->pool);
    struct roll_options options = {
        .drain = roller->options->drain.plan,
        .pool = pool,
        .outdated = survey->outdated,
        .max_unavailable = roll_max_unavailable(roller->options->max_unavailable, list_count(pool)),
        .wave_limit = 1};
    AUTO(whatif) whatif = whatif_begin(cluster);

    options.drain.now_s = unix_s();
    drainer_anticipate(cluster, NULL, options.drain.now_s);
    AUTO(roll) roll = roll_plan(cluster, &options);
    if (roll.waves.count > 0)
        return roll.waves.items[0].nodes;
    *may_clear = false;
    error_set(why, "no node can be drained");
    VEC_EACH (blocker, roll.blockers) {
        error_set(why, "node %s%s%s (%s): %s; %s", blocker->node, blocker->pod ? ", pod " : "",
                  blocker->pod ? object_name(blocker->pod) : "", blocker_names[blocker->reason],
                  blocker_detail(blocker), blocker_remedy(blocker));
        if ((*may_clear = blocker->may_clear))
            break;
    }
    return NULL;
}

static bool run_waves(struct roller *roller, struct error *err)
{
    struct link *link = roller->link;

    link_set_timeout(link, roller->options->drain.timeout_ms);
    for (;;) {
        struct roll_survey survey;
        struct error why;
        bool may_clear = false;
        if (!link_await_mirror(link, err) ||
            !roll_survey(link->cluster, roller->pool, roller->revision, NULL, &survey, err))
            return false;
        if (!survey.outdated)
            return true;
        if (link->interrupted)
            return error_set(err, "interrupted");
        atom_list wave = survey.begun ? survey.begun : plan_wave(roller, &survey, &may_clear, &why);
        if (!wave && !may_clear)
            return error_set(err, "no other node can be drained: %s", why.text);
        if (!wave && !link_wait(link, err, "the next wave: %s", why.text))
            return false;
        if (!wave)
            continue;
        link_end_wait(link);
        link_set_timeout(link, 0);
        if (!run_wave(roller, wave, err))
            return false;
        link_set_timeout(link, roller->options->drain.timeout_ms);
    }
}

static bool await_lease(struct roller *roller, const struct election *election, const char *path,
                        struct error *err)
{
    struct doc *lease;

    if (!link_get(roller->link, path, &lease, err)) /* an election would only keep trying */
        return error_wrap(err, "cannot read the roll's Lease");
    link_set_timeout(roller->link, LEASE_DURATION_MS * 3 / 2);
    while (!election_is_leader(election)) {
        if (!link_wait(roller->link, err, "the last run of this roll to give up its Lease"))
            return roller->link->interrupted
                       ? false
                       : error_set(
                             err,
                             "roll %s is being run by another process, or its Lease in %s cannot be written",
                             roller->revision, roller->options->lease_namespace);
    }
    link_set_timeout(roller->link, 0);

    /* The last run's last writes must not be missed. */
    mirror_catch_up(roller->link->mirror);
    return link_await_mirror(roller->link, err);
}

bool roller_run(struct link *link, const struct roller_options *options, atom_list pool, atom revision,
                struct error *err)
{
    AUTO(retained) name = retain(atom_format("berth-roll-%s", digest(revision)));
    AUTO(retained) path =
        retain(api_path(api_resource_of(KIND_LEASE), options->lease_namespace, name.value, NULL));
    struct election *election =
        election_new(link->client,
                     &(struct election_options){.namespace = options->lease_namespace,
                                                .name = name.value,
                                                .lease_duration_ms = LEASE_DURATION_MS,
                                                .renew_deadline_ms = 6 * SECOND_MS,
                                                .retry_period_ms = SECOND_MS},
                     err);
    if (!election)
        return false;

    struct roller roller = {.link = link,
                            .options = options,
                            .pool = pool,
                            .revision = revision,
                            .drainer = drainer_new(link, &options->drain),
                            .recorder = recorder_new(link->client)};
    bool leads = await_lease(&roller, election, path.value, err);
    bool done = leads && claim(&roller, err) && run_waves(&roller, err);
    recorder_flush(roller.recorder, FAREWELL_MS);
    leads = election_is_leader(election);
    election_release(election, FAREWELL_MS);
    if (leads && done)
        link_send(link, (struct request){.method = "DELETE", .path = path.value, .lane = LANE_LEASE});
    recorder_free(roller.recorder);
    drainer_free(roller.drainer);
    election_free(election);
    return done;
}
