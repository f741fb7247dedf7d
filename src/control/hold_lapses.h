/* hold_lapses.h: when each hold list (model/hold.h) lapses, for a mirror. Time is counted from when the list
 * was first seen, so one whose owner's clock is ahead lapses all the same. A list is known by its carrier's
 * namespace and name: a node has no namespace, and a pod has one. */
#pragma once
#include "io/loop.h"
#include "model/pod.h"

struct hold_lapses;

typedef void lapse_observer(void *context, atom namespace, atom name);

struct hold_lapses *hold_lapses_new(struct loop *loop, lapse_observer *lapsed, void *context);
void hold_lapses_free(struct hold_lapses *lapses);

/* Notes the list, if any, of an object as the server reports it. Logs what is wrong with a new one. */
void hold_lapses_note(struct hold_lapses *lapses, const void *object);
void hold_lapses_forget(struct hold_lapses *lapses, const void *object); /* it was deleted */

/* The object, without its list if that has lapsed. */
const void *hold_lapses_apply(const struct hold_lapses *lapses, const void *object);
