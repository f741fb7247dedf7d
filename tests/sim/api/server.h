/* server.h: the fake API server's answer to any request but a watch. tests/sim/exchanges.yaml holds it to the
 * real one's behaviour. It speaks only JSON, gives lists in one page, and has no authorization or admission.
 */
#pragma once
#include "api/answer.h"
#include "api/store.h"

struct api_request {
    const char *actor, *method, *path, *content_type, *body;
};

struct answer server_answer(struct store *store, const struct api_request *request);
