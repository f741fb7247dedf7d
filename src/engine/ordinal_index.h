/* ordinal_index.h: which of a StatefulSet's numbered pods are Ready, so that none has to look at all before
 * it. */
#pragma once
#include "engine/counts.h"
#include "model/pod.h"

enum { ORDINAL_BLOCK = 32 };

/* The number in a name like "web-3", or -1 if the pod is not named as a set called `set_name` names its pods.
 */
int64_t pod_ordinal(const struct pod *pod, atom set_name);

/* Only cluster.c counts. The ledger's slots are blocks of ordinals. */
void ordinal_index_count(struct ledger *index, const struct pod *pod, int sign);

/* True only if a block begins at `ordinal`, and the set has a Ready pod for all of it. */
bool ordinal_index_has_block(const struct ledger *index, const struct meta *set, int64_t ordinal);
