#include "control/scheduler/group_reports.h"

#include "base/log.h"
#include "control/scheduler/group_phases.h"

#include <sys/queue.h>

enum {
    MOST_IN_FLIGHT = 8,
    GATHERING_MS = 200,      /* a group's pods change together */
    BEHIND_BINDS_MS = 10000, /* at most */
    LOOK_AGAIN_MS = 5000,    /* after a failure, and at a group that is not admitted */
};

struct group_report {
    struct group_reports *reports;
    const struct gang_key *key; /* retained, as are the other values */
    const struct refusal *refusal;
    const struct group_status *written;
    atom uid;
    atom_list idle_fields; /* as last told */
    struct call *call;
    struct report_line *line; /* that it waits in, or NULL */
    TAILQ_ENTRY(group_report) link;
    int64_t since_ms;
    bool changed_meanwhile;
};

/* Each is in the order of `since_ms`. */
TAILQ_HEAD(report_line, group_report);

struct group_reports {
    struct pending *pending;
    int64_t patience_ms;
    struct map by_key;
    struct report_line awaited, changed, later; /* an operator waits for the first */
    size_t in_flight;
};

struct group_reports *group_reports_new(struct pending *pending, int64_t patience_ms)
{
    struct group_reports *reports = NEW(group_reports);

    *reports = (struct group_reports){.pending = pending, .patience_ms = patience_ms};
    TAILQ_INIT(&reports->awaited);
    TAILQ_INIT(&reports->changed);
    TAILQ_INIT(&reports->later);
    return reports;
}

static void line_up(struct group_report *report, struct report_line *line)
{
    if (report->line == line)
        return;
    if (report->line)
        TAILQ_REMOVE(report->line, report, link);
    if ((report->line = line))
        TAILQ_INSERT_TAIL(line, report, link);
    report->since_ms = loop_now_ms(report->reports->pending->runtime->loop);
}

static void cancel(struct group_report *report)
{
    report->reports->in_flight -= report->call != NULL;
    call_cancel(report->call);
    report->call = NULL;
}

static void end(struct group_report *report)
{
    const void *values[] = {report->key, report->refusal, report->written, report->uid, report->idle_fields};

    cancel(report);
    line_up(report, NULL);
    map_remove(&report->reports->by_key, report->key, NULL);
    for (size_t i = 0; i < COUNT_OF(values); i++)
        value_release(values[i]);
    free(report);
}

void group_reports_free(struct group_reports *reports)
{
    while (reports->by_key.count > 0)
        end(reports->by_key.items[0].value);
    free(reports);
}

void group_reports_abandon(struct group_reports *reports)
{
    MAP_EACH (entry, reports->by_key) {
        struct group_report *report = entry->value;
        cancel(report);
        VALUE_ASSIGN(report->written, NULL);
        line_up(report, &reports->changed);
    }
}

static const struct pod_group *group_of(const struct pending *pending, const struct gang_key *key)
{
    return key->kind == KIND_COUNT
               ? NULL
               : cluster_get(pending->runtime->cluster, key->kind, key->namespace, key->name);
}

static bool awaits_admission(const struct pod_group *group, const struct group_status *status)
{
    return group->meta->kind == KIND_VOLCANO_GROUP && (!status->phase || status->phase == ATOM("Pending"));
}

void group_reports_notice(struct group_reports *reports, const struct gang_key *key)
{
    const struct pod_group *group = key->kind == KIND_GANG_WORKLOAD ? NULL : group_of(reports->pending, key);
    struct group_report *report = map_get(&reports->by_key, key, NULL);

    if (report && (!group || group->meta->uid != report->uid)) {
        end(report);
        report = NULL;
    }
    if (!group)
        return;
    if (!report) {
        report = NEW(group_report);
        *report = (struct group_report){
            .reports = reports, .key = value_retain(key), .uid = value_retain(group->meta->uid)};
        map_put(&reports->by_key, key, NULL, report);
    }
    if (report->call)
        report->changed_meanwhile = true;
    else
        line_up(report, awaits_admission(group, group->status) ? &reports->awaited : &reports->changed);
}

void group_reports_refuse(struct group_reports *reports, const struct gang_key *key,
                          const struct refusal *refusal)
{
    struct group_report *report = map_get(&reports->by_key, key, NULL);

    if (!report || report->refusal == refusal)
        return;
    VALUE_ASSIGN(report->refusal, refusal);
    group_reports_notice(reports, key);
}

static void tell(const struct pending *pending, struct object_reference about, atom scheduler_name,
                 bool warning, const char *reason, const char *note)
{
    recorder_add(pending->runtime->recorder, &(struct event_report){.regarding = about,
                                                                    .warning = warning,
                                                                    .unique = !warning,
                                                                    .controller = scheduler_name,
                                                                    .reason = reason,
                                                                    .action = "Scheduling",
                                                                    .note = note});
}

static struct object_reference reference_to_group(const struct pending *pending,
                                                  const struct pod_group *group)
{
    struct object_reference reference = reference_to(group);

    reference.api_version = api_version_of(mirror_resource(pending->runtime->mirror, group->meta->kind));
    return reference;
}

void gang_tell(const struct pending *pending, const struct pod *member, bool warning, const char *reason,
               const char *note)
{
    const struct pod_group *group = group_of(pending, pod_gang(member));
    const struct owner *owner = member->meta->controller;

    if (group || owner)
        tell(pending,
             group ? reference_to_group(pending, group)
                   : (struct object_reference){owner->api_version, owner->kind, member->meta->namespace,
                                               owner->name, owner->uid},
             member->shape->scheduler_name, warning, reason, note);
}

static void tell_idle_fields(struct group_report *report, const struct pod_group *group)
{
    const struct pending *pending = report->reports->pending;
    AUTO(buffer) names = {0};

    if (report->idle_fields == group->idle_fields)
        return;
    VALUE_ASSIGN(report->idle_fields, group->idle_fields);
    EACH (name, group->idle_fields) {
        buffer_separate(&names, ", ");
        buffer_add(&names, name);
    }
    if (names.length > 0)
        tell(pending, reference_to_group(pending, group), pending->config->profiles.items[0].scheduler_name,
             true, "FieldsIgnored", atom_format("berth does not act on %s", names.data));
}

/* A group without pods names no scheduler. Whoever lets berth see it has chosen. */
static bool is_ours(const struct pending *pending, const struct gang_key *key)
{
    for (enum standing standing = STANDING_WAITING; standing <= STANDING_FAILED; standing++) {
        const struct map *pods = gang_index_get(&pending->runtime->cluster->gangs, key, standing);
        if (pods->count > 0)
            return config_profile(pending->config,
                                  ((const struct pod *)pods->items[0].value)->shape->scheduler_name);
    }
    return true;
}

static void on_written(void *context, const struct reply *reply)
{
    struct group_report *report = context;
    struct group_reports *reports = report->reports;

    report->call = NULL;
    reports->in_flight--;
    if (reply->outcome != OUTCOME_OK) {
        if (reply->status != 404 && reply->outcome != OUTCOME_NOT_SENT)
            log_warning("Cannot update a group's status", "kind", kind_title(report->key->kind), "err",
                        reply->message);
        VALUE_ASSIGN(report->written, NULL);
    }
    line_up(report, report->changed_meanwhile && report->written ? &reports->changed : &reports->later);
    report->changed_meanwhile = false;
}

static void review(struct group_report *report)
{
    struct group_reports *reports = report->reports;
    struct runtime *runtime = reports->pending->runtime;
    const struct pod_group *group = group_of(reports->pending, report->key);
    int64_t now_s = loop_unix_s(runtime->loop);
    AUTO(buffer) body = {0};

    line_up(report, NULL);
    if (!is_ours(reports->pending, report->key) || group->meta->deletion_s)
        return;
    tell_idle_fields(report, group);

    const struct group_status *wanted = group_status_wanted(
        runtime->cluster, group,
        (struct group_facts){report->refusal,
                             (now_s - group->meta->created_s) * SECOND_MS >= reports->patience_ms});
    if (wanted == group->status || wanted == report->written) {
        line_up(report, awaits_admission(group, wanted) ? &reports->later : NULL);
        return;
    }

    struct request request = group_status_request(runtime->mirror, group, wanted, now_s, &body);
    request.done = on_written;
    request.context = report;
    VALUE_ASSIGN(report->written, wanted);
    report->call = client_send(runtime->client, &request);
    reports->in_flight++;
}

static int64_t serve(struct group_reports *reports, struct report_line *line, int64_t delay_ms)
{
    int64_t now_ms = loop_now_ms(reports->pending->runtime->loop);
    struct group_report *report;

    while ((report = TAILQ_FIRST(line)) && reports->in_flight < MOST_IN_FLIGHT) {
        if (report->since_ms + delay_ms > now_ms)
            return report->since_ms + delay_ms;
        review(report);
    }
    return INT64_MAX;
}

int64_t group_reports_send(struct group_reports *reports, bool binds_are_waiting)
{
    int64_t awaited_ms = serve(reports, &reports->awaited, GATHERING_MS);
    int64_t changed_ms =
        serve(reports, &reports->changed, binds_are_waiting ? BEHIND_BINDS_MS : GATHERING_MS);
    int64_t later_ms = serve(reports, &reports->later, LOOK_AGAIN_MS);

    return MIN(awaited_ms, MIN(changed_ms, later_ms));
}
