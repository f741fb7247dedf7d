/* upgrade_listing.h: lists OpenShift's ClusterVersion and MachineConfigPools, where a server has them. */
#pragma once
#include "codec/objects/objects.h"
#include "kube/client.h"
#include "plan/warnings.h"

/* What cannot be read costs only a warning. `snapshot` is optional, and gets each object too. It sweeps
 * values. */
void upgrade_list(struct upgrade *upgrade, struct client *client, struct snapshot *snapshot,
                  struct warnings *warnings);
