/* options.h: kube-scheduler's serving flags, a field for each. A
 * string that is not set is NULL or empty. Nothing here is owned, and server_new() copies what it needs. */
#pragma once
#include "base/value.h"

struct serving_options {
    const char *bind_address;
    int64_t secure_port;
    bool permit_address_sharing, permit_port_sharing;
    bool disable_http2_serving; /* these two change nothing, since only HTTP/1.1 is served */
    int64_t http2_max_streams_per_connection;

    const char *cert_dir, *tls_cert_file, *tls_private_key_file;
    atom_list tls_sni_cert_keys; /* each as the flag gives it: "a.crt,a.key" or "a.crt,a.key:*.a.com,a.com" */
    const char *tls_min_version; /* "VersionTLS12" */
    atom_list tls_cipher_suites; /* Go's names */

    bool plain_http; /* not a flag: no TLS, and open to all, as cluster-autoscaler's --address is */
};

static inline struct serving_options serving_defaults(void)
{
    return (struct serving_options){.bind_address = "0.0.0.0", .secure_port = 10259};
}
