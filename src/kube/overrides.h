/* overrides.h: lays a command line's settings over those of a kubeconfig or a service account. */
#pragma once
#include "base/error.h"
#include "kube/access.h"

bool kubeconfig_override(struct kubeconfig *config, const struct kubeconfig_options *options,
                         struct error *err);
