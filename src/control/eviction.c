#include "control/eviction.h"

#include "kube/resource.h"

static void write_delete_options(struct json *json, const struct pod *pod, struct eviction_options options,
                                 bool dry_run)
{
    json_begin_object(json, "preconditions"); /* a StatefulSet's replacement has the same name */
    json_string(json, "uid", pod->meta->uid);
    json_end_object(json);
    if (options.grace_s >= 0)
        json_integer(json, "gracePeriodSeconds",
                     options.grace_is_limit ? MIN(options.grace_s, pod->shape->grace_s) : options.grace_s);
    if (dry_run) /* the server ignores the query of a DELETE that has a body */
        json_raw(json, "dryRun", "[\"All\"]");
}

static const struct reply *ask(struct errand *errand, const struct pod *pod, struct eviction_options options)
{
    AUTO(buffer) body = {0};
    struct json json = {.out = &body};

    json_begin_object(&json, NULL);
    if (options.disable_eviction) {
        write_delete_options(&json, pod, options, errand->dry_run);
    } else {
        json_string(&json, "apiVersion", "policy/v1");
        json_string(&json, "kind", "Eviction");
        json_begin_object(&json, "metadata");
        json_string(&json, "namespace", pod->meta->namespace);
        json_string(&json, "name", pod->meta->name);
        json_end_object(&json);
        json_begin_object(&json, "deleteOptions");
        write_delete_options(&json, pod, options, errand->dry_run);
        json_end_object(&json);
    }
    json_end_object(&json);
    return errand_send(
        errand, (struct request){.method = options.disable_eviction ? "DELETE" : "POST",
                                 .path = object_path(pod, options.disable_eviction ? NULL : "eviction"),
                                 .body = body.data});
}

enum eviction_result evict(struct errand *errand, const struct pod *pod, struct eviction_options options,
                           struct error *err)
{
    const struct reply *reply = ask(errand, pod, options);
    AUTO(buffer) why = {0};

    if (!reply)
        return EVICTION_ASKED;
    if (reply->outcome == OUTCOME_OK || reply->status == 404 ||
        reply_has_cause(reply, "NamespaceTerminating"))
        return EVICTION_ACCEPTED;
    buffer_add(&why, reply->message);
    DOC_EACH (cause, reply->causes)
        buffer_format(&why, " %s", atom_text(doc_get_text(cause, "message")));
    if (reply->outcome == OUTCOME_REFUSED && reply->status != 429 && reply->status != 409) {
        error_set(err, "error when %s pods/\"%s\" -n \"%s\": %s",
                  options.disable_eviction ? "deleting" : "evicting", pod->meta->name, pod->meta->namespace,
                  buffer_text(&why));
        return EVICTION_FAILED;
    }
    error_set(err, "%s", buffer_text(&why));
    return reply->outcome == OUTCOME_UNKNOWN ? EVICTION_UNANSWERED : EVICTION_LATER;
}
