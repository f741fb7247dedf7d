/* cluster.h: every object that placement needs, and the indexes over them.
 *
 * Objects are immutable values, so the only change there is replaces one: a pod is placed by putting a copy
 * that names its node. The cluster retains what it holds. Its fields may be read, but only these functions
 * change them. */
#pragma once
#include "engine/admission_index.h"
#include "engine/budget_accounts.h"
#include "engine/devices/devices.h"
#include "engine/gang_index.h"
#include "engine/hold_index.h"
#include "engine/node_tests.h"
#include "engine/owner_index.h"
#include "engine/pod_index.h"
#include "engine/storage_index.h"
#include "model/features.h"
#include "model/workload.h"

struct undo {
    const void *before, *after;
};

struct changes {
    struct undo *items;
    size_t count, capacity;
};

struct cluster {
    /* By (namespace, name). Any change may reorder a map, even one that is undone: see cluster_list. */
    struct map objects[KIND_COUNT];
    uint64_t
        unknown_kinds; /* KIND_BITs of those that may have objects that are not here; its loader sets it */
    struct features features; /* its loader sets these too, at any time between attempts */
    struct nodes nodes;
    struct node_views views;
    struct pod_index pods;
    struct owner_index owned;
    struct storage_index storage;
    struct device_index *devices;
    struct hold_index holds;
    struct gang_index gangs;
    struct admission_index admission;
    struct ledger ports;    /* by the port as it would be on all addresses */
    struct ledger ordinals; /* ordinal_index.h */
    struct map priorities;  /* how many placed pods have each */
    struct query_index services, budgets;
    struct budget_accounts accounts;
    struct cache lineups; /* lineup.h */
    struct cache lesser;  /* lesser.h */
    struct arena scratch; /* for attempts, which nest */
    size_t open_attempts;

    struct changes undo_log;
    size_t open_whatifs;
};

struct cluster *cluster_new(void);
void cluster_free(struct cluster *cluster); /* takes NULL */

/* Adds an object, or replaces the one of the same kind, namespace and name. */
void cluster_put(struct cluster *cluster, const void *object);

/* Removes whichever object has the kind, namespace and name of this one, if any does. */
void cluster_remove(struct cluster *cluster, const void *object);

const void *cluster_get(const struct cluster *cluster, enum kind kind, atom namespace,
                        atom name); /* or NULL */

static inline bool cluster_knows(const struct cluster *cluster, enum kind kind)
{
    return !(cluster->unknown_kinds & KIND_BIT(kind));
}

/* The present version of an object: whichever has its kind, namespace and name. Or NULL. */
const void *cluster_current(const struct cluster *cluster, const void *object);

/* objects_prefetch, for a pass that also looks each object up. */
void cluster_prefetch(const struct cluster *cluster, const void *items, size_t item_size, size_t count);

/* Adds all objects of a kind to `objects`, sorted by namespace and name. */
void cluster_list(const struct cluster *cluster, enum kind kind, struct pointers *objects);

/* The host of a node that exists, or NULL. */
const struct host *cluster_host(const struct cluster *cluster, atom node_name);

/* Adds the objects in `services` or `budgets` that select the pod. */
void cluster_find_selecting(const struct query_index *index, const struct pod *pod, struct pointers *found);

/* Whether the mount's disk can be attached to only one node at a time, and outlives the pod. */
bool cluster_mount_is_exclusive(const struct cluster *cluster, const struct pod *pod,
                                const struct mount *mount);

/* How many placed pods answer a query. */
int64_t cluster_count_pods(struct cluster *cluster, const struct query *query);
/* Adds the placed pods of a namespace that the selector matches, terminating ones too. */
void cluster_find_placed(struct cluster *cluster, atom namespace, const struct selector *selector,
                         struct pointers *pods);
bool cluster_has_pod_below(const struct cluster *cluster, int32_t priority);
/* Adds the pods that pod_counted_by changes, as it changes them. For when the release has just been set. */
void cluster_find_recounted(const struct cluster *cluster, struct pointers *pods);

void cluster_trim_caches(struct cluster *cluster);   /* to their limits; each attempt does it */
void cluster_expire_caches(struct cluster *cluster); /* drops what has been idle since the last call */

/* A what-if: changes that are undone from a log. Preemption, draining and scaling are all what-ifs. They
 * nest, end in reverse order, and never outlive a turn of the event loop.
 *
 *     AUTO(whatif) whatif = whatif_begin(cluster);
 */
struct whatif {
    struct cluster *cluster; /* NULL once it has ended */
    size_t start;
};

struct whatif whatif_begin(struct cluster *cluster);
void whatif_keep(struct whatif *whatif); /* ends it, and leaves its changes to any what-if around it */
void whatif_free(struct whatif *whatif); /* undoes it, unless it has ended */

/* What it has changed so far, to be done again after it has been undone. The objects are not retained. */
struct changes whatif_changes(const struct whatif *whatif);
void cluster_redo(struct cluster *cluster, const struct changes *changes);
