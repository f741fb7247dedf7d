/* options.h: kube-scheduler's authentication and authorisation flags, a field for each. A string that is not
 * set is NULL or empty. Nothing here is owned. */
#pragma once
#include "base/value.h"

struct auth_options {
    const char *authentication_kubeconfig;
    bool authentication_skip_lookup, authentication_tolerate_lookup_failure;
    int64_t authentication_token_webhook_cache_ttl_ms;
    const char *client_ca_file, *requestheader_client_ca_file;
    atom_list requestheader_allowed_names, requestheader_username_headers, requestheader_uid_headers;
    atom_list requestheader_group_headers, requestheader_extra_headers_prefix;

    const char *authorization_kubeconfig;
    atom_list authorization_always_allow_paths; /* a final * matches any ending */
    int64_t authorization_webhook_cache_authorized_ttl_ms, authorization_webhook_cache_unauthorized_ttl_ms;
};
