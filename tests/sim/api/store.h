/* store.h: the fake API server's objects and their history. It gives out versions, and checks nothing.
 * Kinds go by their names, such as "Pod". Whatever it returns lasts as long as the store, except lists. */
#pragma once
#include "api/tree.h"
#include "io/loop.h"
#include "model/object.h"

struct store;

struct change {
    atom kind;
    const char *actor;
    const struct tree *before, *after; /* either may be NULL */
    int64_t version, at_ms;
};

struct history {
    struct change *items;
    size_t count, capacity;
};

typedef void store_observer(void *context, const struct change *change); /* must not write */

struct store *store_new(struct loop *loop);
void store_free(struct store *store);
struct loop *store_loop(const struct store *store);
void store_observe(struct store *store, store_observer *observer, void *context);

/* The resource that serves a group's plural, or NULL. */
const struct kind_info *resource_at(const char *group, const char *plural);
atom resource_api_version(const struct kind_info *resource);

const struct tree *store_get(const struct store *store, const char *kind, const char *namespace,
                             const char *name);
LIST(tree) store_list(const struct store *store, const char *kind); /* by namespace and name */
const struct tree *store_current(const struct store *store, const struct tree *object); /* by its UID */

/* Creates or replaces, and returns what is stored. A write that changes nothing gets no version. The
 * namespace is "default" unless it is given. `actor` must outlive the store. */
const struct tree *store_put(struct store *store, const char *actor, const struct tree *object);

/* A strategic patch to the object as it is now. NULL if it has gone. */
const struct tree *store_patch(struct store *store, const char *actor, const struct tree *object,
                               const struct tree *patch);
void store_remove(struct store *store, const char *actor, const struct tree *object);

const struct change *store_last_change(const struct store *store);
int64_t store_version(const struct store *store);
const struct history *store_history(const struct store *store, const char *kind);

/* From now on, no watch can start at an earlier version than the present one. */
void store_compact(struct store *store);
int64_t store_oldest_version(const struct store *store);

struct short_text store_time(const struct store *store, int64_t later_s); /* now, or that much later */
