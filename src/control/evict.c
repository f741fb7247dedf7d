#include "control/evict.h"

static void write_delete_options(struct json *json, const struct link *link, const struct pod *pod,
                                 int64_t grace_s)
{
    json_begin_object(json, "preconditions");
    json_string(json, "uid", pod->meta->uid);
    json_end_object(json);
    if (grace_s >= 0)
        json_integer(json, "gracePeriodSeconds", grace_s);
    if (link->dry_run) /* the server ignores the query of a DELETE that has a body */
        json_raw(json, "dryRun", "[\"All\"]");
}

static const struct reply *send_request(struct link *link, const struct pod *pod,
                                        struct eviction_options options)
{
    AUTO(buffer) body = {0};
    struct json json = {.out = &body};

    json_begin_object(&json, NULL);
    if (options.disable_eviction) {
        write_delete_options(&json, link, pod, options.grace_s);
    } else {
        json_string(&json, "apiVersion", "policy/v1");
        json_string(&json, "kind", "Eviction");
        json_begin_object(&json, "metadata");
        json_string(&json, "namespace", pod->meta->namespace);
        json_string(&json, "name", pod->meta->name);
        json_end_object(&json);
        json_begin_object(&json, "deleteOptions");
        write_delete_options(&json, link, pod, options.grace_s);
        json_end_object(&json);
    }
    json_end_object(&json);
    return link_send(link,
                     (struct request){.method = options.disable_eviction ? "DELETE" : "POST",
                                      .path = object_path(pod, options.disable_eviction ? NULL : "eviction"),
                                      .body = body.data});
}

enum eviction evict(struct link *link, const struct pod *pod, struct eviction_options options,
                    struct error *err)
{
    const char *verb = options.disable_eviction ? "deleting" : "evicting";

    if (!options.disable_eviction || link->dry_run)
        say("%s pod %s%s", verb, object_name(pod), link->dry_run ? " (server dry run)" : "");
    const struct reply *reply = send_request(link, pod, options);
    if (reply->outcome == OUTCOME_OK || reply->status == 404 ||
        reply_has_cause(reply, "NamespaceTerminating"))
        return EVICTION_ACCEPTED;

    AUTO(buffer) why = {0};
    buffer_add(&why, reply->message);
    DOC_EACH (cause, reply->causes)
        buffer_format(&why, " %s", atom_text(doc_get_text(cause, "message")));
    if (reply->outcome == OUTCOME_REFUSED && reply->status != 429 && reply->status != 409) {
        error_set(err, "error when %s pods/\"%s\" -n \"%s\": %s", verb, pod->meta->name, pod->meta->namespace,
                  buffer_text(&why));
        return EVICTION_FAILED;
    }
    if (!link->dry_run)
        say_aside("error when %s pods/\"%s\" -n \"%s\" (will retry after %s): %s", verb, pod->meta->name,
                  pod->meta->namespace, duration_text(EVICTION_RETRY_MS).text, buffer_text(&why));
    error_set(err, "%s", buffer_text(&why));
    return EVICTION_LATER;
}
