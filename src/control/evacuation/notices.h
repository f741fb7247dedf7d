/* notices.h: what an evacuation keeps on its nodes for others to see: the workloads whose turn it has, and
 * the room that its plan counts on. Both lapse unless they are renewed. */
#pragma once
#include "control/evacuation/awaited_replacements.h"
#include "control/node_holders.h"

/* Zero it, and set the first fields. */
struct notices {
    struct scope *scope;
    const struct shortfalls *shortfalls;
    struct kept_map holds; /* a LIST(hold) by the name of the node whose pods they are for */
    bool drained;          /* so the drain's record is no longer kept up, and the cordon may go */

    struct map boards; /* private */
};

void notices_free(struct notices *notices); /* stops writing; it can be used again */

void notices_set_holds(struct notices *notices, const struct map *holds);

/* Writes what has changed or is due. DONE while every node shows what it should, and will for long enough to
 * evict a pod. */
enum progress notices_step(struct notices *notices, struct error *err);

/* Fails if someone has taken the node back. */
enum progress notices_check_node(const struct scope *scope, const struct node *node, struct error *err);

/* Takes the holds and turns off a node, and others' turns that are over. A turn stays, until it lapses, if
 * one of its evictions is in doubt. */
void notices_take_down(const struct notices *notices, struct marking *marking);

/* The workloads with a pod that waits for a rolled node. On its record they outlast the roll's process. */
LIST(awaited) notices_stranded_on(const struct notices *notices, atom node);
