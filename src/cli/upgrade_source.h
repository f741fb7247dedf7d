/* upgrade_source.h: has a source read what OpenShift says of its upgrade, from the files and the live
 * cluster. */
#pragma once
#include "cli/source.h"
#include "model/upgrade.h"

/* Call it before source_load. It takes the source's hooks. */
void source_read_upgrade(struct source *source, struct upgrade *upgrade);
