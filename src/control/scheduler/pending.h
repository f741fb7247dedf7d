/* pending.h: the pods that wait for a node, and the ways to give one back to them with a word of why.
 *
 * Work that spans turns keeps the pod's value and looks its entry up again, since the pod can go at any time.
 */
#pragma once
#include "control/runtime.h"
#include "control/scheduler/reports.h"
#include "engine/queue.h"

/* Its owner makes and frees the parts. */
struct pending {
    struct runtime *runtime;
    const struct config *config;
    struct queue queue;
    struct reports *reports;
};

/* For each change to a pod in the mirror. */
void pending_follow(struct pending *pending, const struct pod *before, const struct pod *after);

/* Assumes that the pod waits for this node, or for none. */
void pending_nominate(struct pending *pending, const struct pod *pod, atom node_name);

/* Less important pods that waited for this node must look again. */
void pending_displace_nominees(struct pending *pending, const struct pod *pod, const struct host *host);

bool pending_is_doomed(const struct pending *pending,
                       const struct pod *pod); /* its namespace is terminating */

/* One attempt at a pod, from the queue to its outcome. */
struct cycle {
    struct pending *pending;
    const struct profile *profile;
    int64_t started_us;
};

int64_t cycle_now_us(const struct cycle *cycle);
int64_t cycle_elapsed_us(const struct cycle *cycle);

/* Why no node took the pod. */
struct setback {
    atom message; /* kube-scheduler's */
    unsigned rejectors;
    const struct pod *awaited; /* a victim, or NULL */
    const char *on_devices;    /* what precedes preemption's part of a message; or NULL */
    const char *obstacle;      /* what the message cannot name, for the event; or NULL */
    int64_t wake_ms;           /* when to try again at the latest; or 0 */
};

void cycle_park(const struct cycle *cycle, struct queued *entry, struct setback setback);
void cycle_follow(const struct cycle *cycle, struct queued *entry, atom message); /* its gang is parked */
void cycle_fail(const struct cycle *cycle, struct queued *entry, const char *message); /* it backs off */
