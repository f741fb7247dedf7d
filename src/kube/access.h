/* access.h: how to reach a cluster and as whom: what the user asks for, and what that comes to. */
#pragma once
#include "base/arena.h"
#include "base/value.h"
#include "io/tls.h"

struct kubeconfig_options {
    const char *path;    /* --kubeconfig */
    const char *context; /* --context */
    const char *server;  /* --master or --server */
    bool component;      /* never ~/.kube/config, so that no one schedules their usual cluster by accident */
    bool no_variable;    /* a component that never reads $KUBECONFIG either */

    /* The rest of kubectl's flags. Each takes the place of what the kubeconfig says. */
    const char *cluster, *user;
    const char *as, *as_uid;
    atom_list as_groups;
    const char *token, *username, *password, *cert_file, *key_file;
    const char *ca_file, *tls_server_name;
    bool insecure;
    const char *request_timeout;
};

enum exec_interaction { EXEC_IF_AVAILABLE, EXEC_NEVER, EXEC_ALWAYS };

struct exec_plugin {
    const char *api_version, *install_hint;
    const char *const *arguments;   /* the command first; ends with NULL */
    const char *const *environment; /* NAME=value; ends with NULL */
    const char *cluster_config;     /* JSON from the cluster's exec extension */
    enum exec_interaction interaction;
    bool provide_cluster_info;
};

struct kubeconfig {
    const char *server;    /* with a scheme, and without a final slash */
    const char *namespace; /* never NULL */
    const char *proxy_url;
    struct tls_settings tls;
    const char *token, *token_file, *username, *password;
    const char *const *impersonation; /* whole header lines; ends with NULL, or is NULL */
    const struct exec_plugin *exec;
    int64_t request_timeout_ms; /* in place of the usual limits; or 0 */
    struct arena arena;
};
