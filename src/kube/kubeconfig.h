/* kubeconfig.h: how to reach a cluster, from kubeconfig files or the pod's service account. A kubeconfig owns
 * its strings. Those that are not set are NULL, and no error quotes a credential. */
#pragma once
#include "base/error.h"
#include "kube/access.h"

struct kubeconfig *kubeconfig_load(const struct kubeconfig_options *options, struct error *err);

/* Reads one file's text. Its relative paths start from the folder of `options->path`. No file is opened. */
struct kubeconfig *kubeconfig_parse(const char *text, size_t length, const struct kubeconfig_options *options,
                                    struct error *err);
void kubeconfig_free(struct kubeconfig *config);
