/* compare.h: equality, order and membership. Numbers of different types compare by value. */
#pragma once
#include "cel/datum.h"

/* A bool, or an error where one of Kubernetes' types is on the left of another type. */
struct datum datum_equal(struct cel_run *run, struct datum a, struct datum b);
struct datum datum_order(struct cel_run *run, struct datum a, struct datum b); /* -1, 0, 1 or an error */

bool datum_list_has(struct cel_run *run, struct datum list, struct datum item);
const struct datum *datum_lookup(struct cel_run *run, struct datum map, struct datum key); /* or NULL */

/* Kubernetes hashes keys, and the items of a constant list that `in` searches. Some types make it give up. */
void datum_require_hashable(struct cel_run *run, struct datum key);

/* Returns false if it replaced a value. */
bool datum_put(struct cel_run *run, struct datum_builder *map, struct datum key, struct datum content);
