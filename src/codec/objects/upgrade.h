/* upgrade.h: reads OpenShift's ClusterVersion and MachineConfigPools, from JSON or YAML. */
#pragma once
#include "codec/format/format.h"
#include "model/upgrade.h"

/* It replaces one of the same name. On failure the document has the error. */
bool upgrade_read(struct upgrade *upgrade, enum upgrade_kind kind, struct doc *doc);
