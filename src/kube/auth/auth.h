/* auth.h: decides whether a request to the server may be answered, by asking the API server who holds a token
 * (TokenReview) and what they may do (SubjectAccessReview). For this folder alone. */
#pragma once
#include "kube/auth/client_certs.h"

struct evhttp_request;
struct gate;

/* `status` is 200 if the request may be answered. Otherwise `why` is for whoever sent it. */
typedef void gate_verdict(void *context, struct evhttp_request *request, int status, const char *why);

struct gate *gate_new(struct loop *loop, const struct serving_options *options, gate_verdict *verdict,
                      void *context, struct error *err);
void gate_free(struct gate *gate); /* refuses the requests that still wait */

/* Gives exactly one verdict, perhaps before it returns. */
void gate_check(struct gate *gate, struct evhttp_request *request, SSL *session, const char *path);

bool path_matches(const char *pattern, const char *path); /* a final * matches any ending */
