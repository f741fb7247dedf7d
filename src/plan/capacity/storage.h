/* storage.h: what a count of pods must know of volumes, beyond what a scheduler asks. */
#pragma once
#include "plan/setting.h"

/* A scheduler leaves it to a driver to report less free storage once it has made a volume. These do so in its
 * place, inside a what-if, for claims that have been given a node. `charged` has the claims that are counted
 * already, by (namespace, name). */
void storage_charge_all(struct cluster *cluster, struct map *charged);

/* Returns false if its volumes cannot all be made, though each alone could. */
bool storage_charge_pod(struct cluster *cluster, struct map *charged, const struct pod *pod);

/* Warns of claims that no pod uses now, and whose volumes only the nodes named can reach. */
void storage_warn_of_stranded(struct setting *setting, const struct pointers *names);
