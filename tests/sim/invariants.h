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

/* A roll's command is about to run, and the node is of no use for `busy_ms`. */
void invariants_note_update(struct invariants *invariants, const char *node_name, int64_t busy_ms);

/* A drain says that the node is empty. Its cordon is the operator's from now on. */
void invariants_note_drained(struct invariants *invariants, const char *node_name);

bool invariants_owe_cordon(const struct invariants *invariants,
                           const struct tree *node); /* to the operator */
int64_t invariants_wanted_replicas(const struct invariants *invariants, const struct tree *workload);

/* By berth's records on a node. */
bool is_in_mid_roll(const struct tree *node);
const char *node_holder(const struct tree *node); /* "a roll", "a drain" or NULL */
