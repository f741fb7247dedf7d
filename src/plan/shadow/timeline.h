/* timeline.h: the changes to a cluster in the order that they were seen, and a moment among them. */
#pragma once
#include "engine/cluster.h"
#include "model/profile.h"

struct timeline_entry {
    const void *before, *after; /* one may be NULL */
    int64_t at_ms;
};

/* It retains its objects. A zeroed one is empty. */
struct timeline {
    struct timeline_entry *items;
    size_t count, capacity;
};

/* Leaves out what cannot bear on a placement, such as a pod turning Ready. */
void timeline_add(struct timeline *timeline, const void *before, const void *after, int64_t at_ms);
void timeline_drop_oldest(struct timeline *timeline, size_t count);
void timeline_free(struct timeline *timeline);

void entry_apply(const struct timeline_entry *entry, struct cluster *cluster);
struct timeline_entry entry_reversed(const struct timeline_entry *entry);
bool entry_is_of_pod(const struct timeline_entry *entry);
bool entry_is_bind(const struct timeline_entry *entry);
bool entry_is_refusal(const struct timeline_entry *entry); /* a scheduler has just found no node */

/* The cluster shows the entries before `position`, and none of the others. */
struct moment {
    struct cluster *cluster;
    const struct config *config;
    const struct timeline *timeline;
    size_t position;
    int64_t at_ms;
    int64_t lag_ms; /* how far any watch may trail the API server */
};

/* The first entries that a scheduler may not have seen when it decided. Pods come through one watch, so it
 * had seen all that happened to them before the pod in question was made. */
struct horizon {
    size_t pods, others;
};

struct horizon moment_horizon_of(const struct moment *moment, const struct pod *pod);
struct horizon moment_recent_horizon(const struct moment *moment); /* of a decision made at that moment */

/* Where the entries end that the scheduler may have seen already, though berth had not. */
size_t moment_end_of_lag(const struct moment *moment);

/* Whether one process places both, and so counts each as soon as it has chosen its node. */
bool moment_shares_scheduler(const struct moment *moment, const struct pod *a, const struct pod *b);

/* Adds the pod's rivals: the others that its scheduler has yet to bind, and may have chosen nodes for. */
void moment_find_rivals(const struct moment *moment, const struct pod *pod, struct pointers *rivals);

const struct profile *moment_profile(const struct moment *moment, const struct pod *pod);

bool pod_is_unschedulable(const struct pod *pod); /* by its scheduler's last word */
