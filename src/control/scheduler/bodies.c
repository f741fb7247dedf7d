#include "control/scheduler/bodies.h"

#include "codec/format/format.h"
#include "kube/resource.h"

static struct json begin_typed(const char *kind, struct buffer *out)
{
    struct json json = {.out = out};

    json_begin_object(&json, NULL);
    json_string(&json, "apiVersion", "v1");
    json_string(&json, "kind", kind);
    return json;
}

static void write_single(struct json *json, const char *object, const char *key, const char *text)
{
    json_begin_object(json, object);
    json_string(json, key, text);
    json_end_object(json);
}

void body_for_binding(const struct pod *placed, bool into_hold, struct buffer *out)
{
    struct json json = begin_typed("Binding", out);

    json_begin_object(&json, "metadata");
    json_string(&json, "name", placed->meta->name);
    json_string(&json, "uid", placed->meta->uid);
    if (into_hold) /* the API server copies it to the pod */
        write_single(&json, "annotations", ANNOTATION_HOLD_KEPT, "v1");
    json_end_object(&json);
    json_begin_object(&json, "target");
    json_string(&json, "kind", "Node");
    json_string(&json, "name", placed->node_name);
    json_end_object(&json);
    json_end_object(&json);
}

void body_for_deletion(const void *object, struct buffer *out)
{
    struct json json = begin_typed("DeleteOptions", out);

    write_single(&json, "preconditions", "uid", meta_of(object)->uid);
    json_end_object(&json);
}

static struct json begin_status(const struct pod *pod, struct buffer *out)
{
    struct json json = {.out = out};

    json_begin_object(&json, NULL);
    write_single(&json, "metadata", "uid", pod->meta->uid);
    json_begin_object(&json, "status");
    return json;
}

static void write_condition(struct json *json, const struct pod *pod, const char *type, const char *status,
                            const struct refusal *words, int64_t transition_s)
{
    json_begin_array(json, "conditions");
    json_begin_object(json, NULL);
    json_string(json, "type", type);
    json_string(json, "status", status);
    json_string(json, "reason", words->reason);
    json_string(json, "message", words->message);
    if (pod->generation > 0)
        json_integer(json, "observedGeneration", pod->generation);
    if (transition_s)
        json_string(json, "lastTransitionTime", time_text(transition_s).text);
    json_end_object(json);
    json_end_array(json);
}

void body_for_refusal(const struct pod *pod, int64_t transition_s, struct buffer *out)
{
    struct json json = begin_status(pod, out);

    json_string(&json, "nominatedNodeName", pod->nominated_node);
    if (pod->refusal)
        write_condition(&json, pod, "PodScheduled", "False", pod->refusal, transition_s);
    json_end_object(&json);
    json_end_object(&json);
}

void body_for_disruption(const struct pod *victim, atom scheduler_name, int64_t now_s, struct buffer *out)
{
    struct json json = begin_status(victim, out);
    struct refusal words = {
        "PreemptionByScheduler",
        atom_format("%s: preempting to accommodate a higher priority pod", scheduler_name)};

    write_condition(&json, victim, "DisruptionTarget", "True", &words, now_s);
    json_end_object(&json);
    json_end_object(&json);
}

void body_for_holds(const struct pod *carrier, atom list, struct buffer *out)
{
    struct json json = begin_status(carrier, out);

    if (list)
        write_condition(&json, carrier, CONDITION_ROOM_HELD, "True", &(struct refusal){"GangWaits", list}, 0);
    else
        json_raw(&json, "conditions", "[{\"type\":\"" CONDITION_ROOM_HELD "\",\"$patch\":\"delete\"}]");
    json_end_object(&json);
    json_end_object(&json);
}

struct request status_patch(const struct pod *pod, const struct buffer *body, reply_callback *done,
                            void *context)
{
    return (struct request){.method = "PATCH",
                            .path = object_path(pod, "status"),
                            .content_type = CONTENT_STRATEGIC_PATCH,
                            .accept = CONTENT_PROTOBUF "," CONTENT_JSON,
                            .body = body->data,
                            .done = done,
                            .context = context};
}

static struct json begin_patch(atom resource_version, atom annotation, const char *value, struct buffer *out)
{
    struct json json = {.out = out};

    json_begin_object(&json, NULL);
    json_begin_object(&json, "metadata");
    json_string(&json, "resourceVersion", resource_version);
    if (value)
        write_single(&json, "annotations", annotation, value);
    json_end_object(&json);
    return json;
}

void body_for_volume(const struct volume *volume, bool was_promised, struct buffer *out)
{
    struct json json = begin_patch(volume->resource_version, ANNOTATION_BOUND_BY_CONTROLLER,
                                   was_promised ? NULL : "yes", out);

    json_begin_object(&json, "spec");
    json_begin_object(&json, "claimRef");
    json_string(&json, "apiVersion", "v1");
    json_string(&json, "kind", kinds[KIND_CLAIM].name);
    json_string(&json, "namespace", volume->claim_namespace);
    json_string(&json, "name", volume->claim_name);
    json_string(&json, "uid", volume->claim_uid);
    json_end_object(&json);
    json_end_object(&json);
    json_end_object(&json);
}

void body_for_claim(const struct claim *claim, struct buffer *out)
{
    struct json json = begin_patch(claim->resource_version, ANNOTATION_SELECTED_NODE,
                                   labels_get(claim->meta->annotations, ANNOTATION_SELECTED_NODE), out);

    json_end_object(&json);
}

void body_for_extended_status(const struct pod *pod, atom claim_name, LIST(extended_mapping) mappings,
                              struct buffer *out)
{
    struct json json = begin_status(pod, out);

    if (claim_name) {
        json_begin_object(&json, "extendedResourceClaimStatus");
        json_string(&json, "resourceClaimName", claim_name);
        json_begin_array(&json, "requestMappings");
        EACH (mapping, mappings) {
            json_begin_object(&json, NULL);
            json_string(&json, "containerName", mapping->container);
            json_string(&json, "resourceName", mapping->resource);
            json_string(&json, "requestName", mapping->request);
            json_end_object(&json);
        }
        json_end_array(&json);
        json_end_object(&json);
    } else {
        json_string(&json, "extendedResourceClaimStatus", NULL);
    }
    json_end_object(&json);
    json_end_object(&json);
}
