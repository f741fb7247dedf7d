/* kubeconfig.h: how to reach a cluster, from kubeconfig files or the pod's service account. A kubeconfig owns
 * its strings. Those that are not set are NULL, and no error quotes a credential. */
#pragma once
#include "base/arena.h"
#include "base/error.h"
#include "io/tls.h"

struct kubeconfig_options {
    const char *path;    /* --kubeconfig */
    const char *context; /* --context */
    const char *server;  /* --master or --server */
    bool component;      /* never ~/.kube/config, so that no one schedules their usual cluster by accident */
    bool no_variable;    /* a component that never reads $KUBECONFIG either */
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
    struct arena arena;
};

struct kubeconfig *kubeconfig_load(const struct kubeconfig_options *options, struct error *err);

/* Reads one file's text. Its relative paths start from the folder of `options->path`. No file is opened. */
struct kubeconfig *kubeconfig_parse(const char *text, size_t length, const struct kubeconfig_options *options,
                                    struct error *err);
void kubeconfig_free(struct kubeconfig *config);
