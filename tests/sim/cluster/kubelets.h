/* kubelets.h: every node's kubelet, and the controller that taints nodes and notices their silence.
 *
 * A pod takes a few seconds to be Ready and to stop, unless its annotation sim/start or sim/stop says how
 * long: "90s", "3h". */
#pragma once
#include "cluster/reconciler.h"

struct kubelets;

struct kubelets *kubelets_new(struct store *store);
void kubelets_free(struct kubelets *kubelets);

const struct tree *node_new(const struct store *store, const char *name,
                            int millicpu);                        /* Ready; not stored */
void pod_make_ready(struct store *store, const struct tree *pod); /* at once */

void kubelets_crash_pod(struct kubelets *kubelets, const struct tree *pod, int64_t down_ms);
void kubelets_reboot(struct kubelets *kubelets, const char *node_name, int64_t down_ms);
bool kubelets_is_down(const struct kubelets *kubelets, const char *node_name);
