#include "control/scheduler/group_phases.h"

#include "codec/format/format.h"

struct census {
    struct group_status counts;
    int32_t placed, waiting, minimum;
};

static struct census take_census(const struct cluster *cluster, const struct gang *gang)
{
    const struct map *placed = gang_pods(cluster, gang, STANDING_PLACED);
    struct census census = {
        .counts = {.succeeded = (int32_t)gang_pods(cluster, gang, STANDING_SUCCEEDED)->count,
                   .failed = (int32_t)gang_pods(cluster, gang, STANDING_FAILED)->count},
        .placed = (int32_t)placed->count,
        .waiting = (int32_t)gang_pods(cluster, gang, STANDING_WAITING)->count,
        .minimum = gang->minimum};

    MAP_EACH (entry, *placed)
        census.counts.running += ((const struct pod *)entry->value)->phase == PHASE_RUNNING;
    return census;
}

/* As its own controller has it, so that the two can run side by side. */
static atom coscheduling_phase(struct census census)
{
    const struct group_status *counts = &census.counts;

    if (census.placed + census.waiting + counts->succeeded + counts->failed < census.minimum)
        return ATOM("Pending");
    if (counts->succeeded >= census.minimum)
        return ATOM("Finished");
    if (counts->failed > 0 && counts->failed + counts->running + counts->succeeded >= census.minimum)
        return ATOM("Failed");
    return counts->running + counts->succeeded >= census.minimum ? ATOM("Running") : ATOM("Scheduling");
}

/* Some operators make no pod until the group has left Pending. */
static void judge_volcano(struct cluster *cluster, const struct gang *gang, struct census census,
                          struct group_facts facts, struct group_status *status)
{
    atom phase = gang->group->status->phase;
    bool is_admitted = (phase && phase != ATOM("Pending")) || census.placed > 0;
    atom lack = is_admitted || gang->problem
                    ? gang->problem
                    : gang_resources_lacking(cluster, gang, facts.has_waited_long ? INT64_MAX : INT64_MIN);

    if (status->scheduled)
        status->phase = census.placed + census.waiting == 0 ? ATOM("Completed") : ATOM("Running");
    else if (census.counts.running > 0 && facts.refusal)
        status->phase = ATOM("Unknown");
    else if (phase == ATOM("Completed") && census.placed + census.waiting == 0)
        *status = *gang->group->status;
    else
        status->phase = is_admitted || !lack ? ATOM("Inqueue") : ATOM("Pending");
    if (lack && !status->scheduled && !status->reason) {
        status->reason = ATOM("NotEnoughResources");
        status->message = gang->problem ? lack : ATOM("the cluster has no room for minResources");
    }
}

const struct group_status *group_status_wanted(struct cluster *cluster, const struct pod_group *group,
                                               struct group_facts facts)
{
    struct gang gang = gang_of_group(cluster, group);
    struct census census = take_census(cluster, &gang);
    struct group_status status = census.counts;

    if (group->meta->kind == KIND_COSCHEDULING_GROUP) {
        status.phase = coscheduling_phase(census);
        return group_status_intern(&status);
    }
    status.scheduled = gang_lacking(cluster, &gang) == 0;
    if (!status.scheduled && facts.refusal && census.waiting > 0) {
        status.reason = facts.refusal->reason;
        status.message = facts.refusal->message;
    }
    if (group->meta->kind == KIND_VOLCANO_GROUP) {
        judge_volcano(cluster, &gang, census, facts, &status);
        return group_status_intern(&status);
    }
    if (group->status->scheduled || (!status.scheduled && !status.reason)) /* it never goes back */
        return group->status;
    return group_status_intern(&(struct group_status){.scheduled = status.scheduled,
                                                      .reason = status.reason ? ATOM("Unschedulable") : NULL,
                                                      .message = status.message});
}

static void write_condition(struct json *json, const char *type, bool holds, const char *reason,
                            const struct group_status *status, int64_t now_s)
{
    json_begin_object(json, NULL);
    json_string(json, "type", type);
    json_string(json, "status", holds ? "True" : "False");
    json_string(json, "reason", status->reason ? status->reason : reason);
    json_string(json, "message", atom_text(status->message));
    json_string(json, "lastTransitionTime", time_text(now_s).text);
    json_end_object(json);
}

static void write_conditions(struct json *json, struct api_resource resource, enum kind kind,
                             const struct group_status *status, int64_t now_s)
{
    json_begin_array(json, "conditions");
    if (kind == KIND_POD_GROUP)
        write_condition(json,
                        strcmp(resource.version, "v1alpha2") == 0 ? "PodGroupScheduled"
                                                                  : "PodGroupInitiallyScheduled",
                        status->scheduled, "Scheduled", status, now_s);
    else if (status->scheduled || status->reason)
        write_condition(json, status->scheduled ? "Scheduled" : "Unschedulable", true,
                        "tasks in gang are ready to be scheduled", status, now_s);
    json_end_array(json);
}

/* Kubernetes' group has other writers' conditions, which applying leaves alone. Volcano's has no status
 * subresource. */
struct request group_status_request(const struct mirror *mirror, const struct pod_group *group,
                                    const struct group_status *status, int64_t now_s, struct buffer *body)
{
    const struct meta *meta = group->meta;
    struct api_resource resource = mirror_resource(mirror, meta->kind);
    bool is_applied = meta->kind == KIND_POD_GROUP;
    atom path =
        api_path(resource, meta->namespace, meta->name, meta->kind == KIND_VOLCANO_GROUP ? NULL : "status");
    struct json json = {.out = body};

    json_begin_object(&json, NULL);
    json_string(&json, "apiVersion", api_version_of(resource));
    json_string(&json, "kind", kinds[meta->kind].name);
    json_begin_object(&json, "metadata");
    json_string(&json, "name", meta->name);
    json_string(&json, "uid", meta->uid);
    json_end_object(&json);
    json_begin_object(&json, "status");
    if (!is_applied) {
        json_string(&json, "phase", status->phase);
        json_integer(&json, "running", status->running);
        json_integer(&json, "succeeded", status->succeeded);
        json_integer(&json, "failed", status->failed);
    }
    if (meta->kind != KIND_COSCHEDULING_GROUP)
        write_conditions(&json, resource, meta->kind, status, now_s);
    json_end_object(&json);
    json_end_object(&json);
    return (struct request){.method = "PATCH",
                            .path = is_applied ? atom_format("%s?fieldManager=berth&force=true", path) : path,
                            .content_type = is_applied ? CONTENT_APPLY_PATCH : CONTENT_MERGE_PATCH,
                            .body = body->data};
}
