/* endpoint.h: how to reach one server and whom to trust there, as settings for a curl handle. Certificates
 * are parsed once, not for each connection. For this folder alone. */
#pragma once
#include "base/error.h"
#include "io/http_options.h"

#include <curl/curl.h>

struct endpoint;

struct endpoint *endpoint_new(const struct http_options *options, struct error *err);
void endpoint_free(struct endpoint *endpoint); /* after the handles that it has configured */

void endpoint_configure(struct endpoint *endpoint, CURL *handle);
const char *endpoint_url(const struct endpoint *endpoint);         /* to which a request's path is added */
const char *endpoint_host_header(const struct endpoint *endpoint); /* NULL unless the URL's will not do */

/* Reloads the files that have changed. True if open connections now have stale trust or identity. */
bool endpoint_refresh(struct endpoint *endpoint);
bool endpoint_set_certificate(struct endpoint *endpoint, const char *cert_pem, const char *key_pem,
                              struct error *err);
