/* implied.h: objects that the input lacks, though the rest of it shows that they exist. */
#pragma once
#include "engine/cluster.h"
#include "plan/warnings.h"

/* `created` has the manifests that no server holds yet, by (kind's name, object_name). */
void add_implied_objects(struct cluster *cluster, const struct kept_map *created, struct warnings *warnings);
