/* outage.h: nodes that stop answering but stay in the cluster. No kubelet confirms that their pods have
 * stopped, so those never go. The picture is the one that lasts once the tolerations have run out. */
#pragma once
#include "plan/setting.h"
#include "plan/simulate/simulation.h"

/* Taints the nodes, and puts in the cluster the replacements that controllers would make. `origins` gets, by
 * (namespace, name), the node of each pod that is replaced. */
void outage_begin(struct setting *setting, LIST(node) nodes, struct simulation *simulation,
                  struct map *origins);

/* Once pods are placed: those that got a node but cannot start there are stranded instead. */
void outage_finish(const struct cluster *cluster, struct simulation *simulation);
