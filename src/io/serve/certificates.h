/* certificates.h: the server's certificates and TLS settings. Changed files are picked up at the next
 * handshake. */
#pragma once
#include "io/pem.h"
#include "io/serve/options.h"

struct server_tls;

struct server_tls *server_tls_new(const struct serving_options *options, struct error *err);
void server_tls_free(struct server_tls *tls);

/* A session for one connection. It takes any client certificate: judging that is left to each request. */
SSL *server_tls_session(struct server_tls *tls);
