/* invariants.h: what must hold after every write to the fake cluster, whatever berth is doing.
 *
 * They go by the store alone. What OPERATOR does, and what crashes, is not berth's doing. */
#pragma once
#include "api/store.h"

#define OPERATOR "operator"

struct invariants;

struct invariants *invariants_new(struct store *store);
void invariants_free(struct invariants *invariants);

/* The first breach, or NULL. */
const char *invariants_breach(const struct invariants *invariants);

/* For a roll's command, which is about to run. */
void invariants_check_update(struct invariants *invariants, const char *node_name);
