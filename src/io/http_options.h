/* http_options.h: where a client's server is, and how to reach it. */
#pragma once
#include "io/tls.h"

struct http_options {
    const char *url;       /* http:// or https://, perhaps with a path that prefixes every request's */
    const char *proxy_url; /* NULL: as the environment says, except for loopback */
    struct tls_settings tls;
};
