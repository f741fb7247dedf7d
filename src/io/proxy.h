/* proxy.h: the proxy that the environment names for a server, by Go's rules, which kubectl follows. curl's
 * differ in which variables count, and in what NO_PROXY's ports, dots and stars mean. */
#pragma once
#include <stdbool.h>

/* The name of the variable that holds the proxy, or NULL to connect directly. `host` is as in a URL. */
const char *proxy_variable_for(bool https, const char *host, const char *port);

bool no_proxy_covers(const char *no_proxy, const char *host, const char *port); /* loopback always is */
