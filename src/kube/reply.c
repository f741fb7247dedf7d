#include "kube/reply.h"

#include "io/http.h"

enum outcome outcome_of(const struct http_reply *answer, bool is_write, bool in_doubt)
{
    if (answer->status >= 200 && answer->status < 300)
        return OUTCOME_OK;
    if (answer->error)
        return answer->sends > 0 || in_doubt ? OUTCOME_UNKNOWN : OUTCOME_NOT_SENT;

    /* A server that timed out on etcd may still commit, and a repeat can be refused because the first worked.
     */
    if (is_write && (in_doubt || answer->sends > 1 || answer->status >= 500))
        return OUTCOME_UNKNOWN;
    return OUTCOME_REFUSED;
}

struct doc *reply_doc(const struct reply *reply)
{
    struct bytes message;
    struct error ignored;

    if (protobuf_unwrap((struct bytes){reply->body, reply->length}, &message))
        return protobuf_doc(reply->document, message);
    return json_parse(reply->document, reply->body, reply->length, &ignored);
}

bool reply_has_cause(const struct reply *reply, const char *reason)
{
    DOC_EACH (cause, reply->causes) {
        if (strcmp(atom_text(field_text(cause, "reason", 1)), reason) == 0)
            return true;
    }
    return false;
}

static void read_status(struct reply *reply)
{
    struct doc *status = reply_doc(reply);
    const char *message = field_text(status, "message", 3);

    reply->reason = atom_text(field_text(status, "reason", 4));
    reply->causes = field_objects(field_object(status, "details", 5), "causes", 4);
    if (message) {
        reply->message = message;
        return;
    }

    int first_line = (int)MIN(strcspn(reply->body, "\r\n"), 200); /* of what a proxy said, perhaps */
    reply->message = arena_format(&reply->document->arena, "the server answered %d%s%.*s", reply->status,
                                  first_line > 0 ? ": " : "", first_line, reply->body);
}

struct reply reply_from(const struct http_reply *answer, enum outcome outcome, struct document *document)
{
    struct reply reply = {
        .outcome = outcome,
        .status = answer->status,
        .lasting = answer->lasting,
        .body = atom_text(answer->body),
        .length = answer->length,
        .reason = "",
        .message = atom_text(answer->error),
        .retry_after_ms = answer->error ? -1 : answer->retry_after_ms,
        .document = document,
    };

    if (outcome != OUTCOME_OK && !answer->error)
        read_status(&reply);
    document->failed = false;
    return reply;
}

struct reply reply_copy(const struct reply *reply, struct document *document)
{
    struct arena *arena = &document->arena;
    struct http_reply copy = {
        .error = reply->status ? NULL : arena_copy(arena, reply->message, strlen(reply->message)),
        .lasting = reply->lasting,
        .status = reply->status,
        .retry_after_ms = reply->retry_after_ms,
        .body = arena_copy(arena, reply->body, reply->length),
        .length = reply->length,
    };

    return reply_from(&copy, reply->outcome, document);
}
