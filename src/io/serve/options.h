/* options.h: kube-scheduler's serving, authentication and authorisation flags, a field for each. A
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

    const char *authentication_kubeconfig;
    bool authentication_skip_lookup, authentication_tolerate_lookup_failure;
    int64_t authentication_token_webhook_cache_ttl_ms;
    const char *client_ca_file, *requestheader_client_ca_file;
    atom_list requestheader_allowed_names, requestheader_username_headers, requestheader_uid_headers;
    atom_list requestheader_group_headers, requestheader_extra_headers_prefix;

    const char *authorization_kubeconfig;
    atom_list authorization_always_allow_paths; /* a final * matches any ending */
    int64_t authorization_webhook_cache_authorized_ttl_ms, authorization_webhook_cache_unauthorized_ttl_ms;

    bool plain_http; /* not a flag: no TLS, and open to all, as cluster-autoscaler's --address is */
};

/* kube-scheduler's defaults. Their lists are never swept. */
struct serving_options serving_defaults(void);
