/* reply.h: what the API server's answer means. */
#pragma once
#include "codec/format/format.h"

enum outcome {
    OUTCOME_OK,       /* 2xx */
    OUTCOME_REFUSED,  /* the server answered, and changed nothing */
    OUTCOME_NOT_SENT, /* the write guard, no connection or no credentials; nothing was changed */
    OUTCOME_UNKNOWN,  /* it was sent and may have taken effect: no whole reply came, or a 5xx to a write */
};

/* It ends with the callback, and so does all that it points at. */
struct reply {
    enum outcome outcome;
    int status;       /* 0 if there was no whole reply */
    const char *body; /* with a NUL after it */
    size_t length;
    const char *reason;     /* of a failure's Status, such as "Conflict"; otherwise "" */
    const char *message;    /* why it failed, for people; "" if it did not */
    struct doc *causes;     /* of a failure's Status, for DOC_EACH: each has a "reason" and a "message" */
    bool lasting;           /* as in io/http.h */
    int64_t retry_after_ms; /* -1 if the server gave none */
    struct document *document;
};

/* The body, whether JSON or protobuf, for fields.h. NULL if it is neither. */
struct doc *reply_doc(const struct reply *reply);
struct reply reply_copy(const struct reply *reply, struct document *document); /* lasts as long as that */
bool reply_has_cause(const struct reply *reply, const char *reason);           /* "NamespaceTerminating" */

/* The rest is for the client. */

struct http_reply;

/* `in_doubt`: an earlier attempt at the same request may have taken effect. */
enum outcome outcome_of(const struct http_reply *answer, bool is_write, bool in_doubt);

/* The reply borrows the answer's text, and adds what it parses to `document`. */
struct reply reply_from(const struct http_reply *answer, enum outcome outcome, struct document *document);
