/* drainer.h: carries a drain out. It looks at the cluster, plans, evicts one wave, waits for the replacements
 * and looks again, so it needs little memory of its own, and keeps that on the nodes.
 *
 * A failure leaves the nodes cordoned and every surge ended. Nothing here ever uncordons. */
#pragma once
#include "control/cordon.h"
#include "plan/drain/drain.h"

#define DRAINER_KINDS (KIND_BIT(KIND_COUNT) - 1 - KIND_BIT(KIND_LEASE))

struct drainer;

struct drainer_options {
    struct drain_options plan;
    int64_t grace_s;     /* negative: each pod's own */
    int64_t skip_wait_s; /* pods that are this far past their deletion time are not waited for; 0 for never */
    int64_t timeout_ms;  /* 0 for none */
    bool already_marked; /* the caller has cordoned the nodes, and said so */
};

/* `link` follows DRAINER_KINDS. Both are borrowed. */
struct drainer *drainer_new(struct link *link, const struct drainer_options *options);
void drainer_free(struct drainer *drainer);

/* Makes the cluster what it is about to be, inside the caller's what-if: without its terminating pods. */
void drainer_anticipate(struct cluster *cluster, atom_list spared_nodes, int64_t now_s);

/* Cordons and empties the nodes, or carries on where an earlier drain of them stopped. */
bool drainer_run(struct drainer *drainer, atom_list node_names, struct error *err);

atom drainer_failed_node(
    const struct drainer *drainer); /* after a failure; NULL if no one node is at fault */

/* Once the nodes are back: waits for the pods that were left pending, unless they still have no room. */
bool drainer_settle(struct drainer *drainer, struct error *err);
