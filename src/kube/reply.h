/* reply.h: what the API server's answer means. For this folder alone; client.h has the rest. */
#pragma once
#include "io/http.h"
#include "kube/client.h"

/* `in_doubt`: an earlier attempt at the same request may have taken effect. */
enum outcome outcome_of(const struct http_reply *answer, bool is_write, bool in_doubt);

/* The reply borrows the answer's text, and adds what it parses to `document`. */
struct reply reply_from(const struct http_reply *answer, enum outcome outcome, struct document *document);
