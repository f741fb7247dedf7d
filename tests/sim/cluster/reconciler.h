/* reconciler.h: what the pretend controllers share. Each looks at the whole store, a moment after any change
 * to its kinds, and again when it says so. */
#pragma once
#include "api/objects.h"
#include "api/store.h"

struct reconciler;

/* Returns when to run again at the latest, or INT64_MAX. */
typedef int64_t reconcile_function(struct store *store, void *context);

/* `watched` names kinds, and ends with NULL. Free it only when the store will change no more. */
struct reconciler *reconciler_new(struct store *store, const char *const *watched,
                                  reconcile_function *reconcile, void *context);
void reconciler_free(struct reconciler *reconciler);
void reconciler_wake(struct reconciler *reconciler);
