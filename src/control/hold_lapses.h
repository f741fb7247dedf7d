/* hold_lapses.h: when each node's hold list (model/hold.h) lapses, for a mirror. Time is counted from when
 * the list was first seen, so one whose owner's clock is ahead lapses all the same. */
#pragma once
#include "io/loop.h"
#include "model/node.h"

struct hold_lapses;

typedef void lapse_observer(void *context, atom node_name);

struct hold_lapses *hold_lapses_new(struct loop *loop, lapse_observer *lapsed, void *context);
void hold_lapses_free(struct hold_lapses *lapses);

/* Notes the list that the server reports for a node, or NULL. Logs what is wrong with a new one. */
void hold_lapses_note(struct hold_lapses *lapses, atom node_name, const struct hold_list *list);

/* The node, without its list if that has lapsed. */
const struct node *hold_lapses_apply(const struct hold_lapses *lapses, const struct node *node);
