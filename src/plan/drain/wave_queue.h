/* wave_queue.h: the evictees that wait for a wave, in their order. Those that the same things hold back share
 * a lane, so that a wave which refuses one need not look at the rest. */
#pragma once
#include "base/heap.h"
#include "plan/drain/place.h"

struct wave_queue {
    const struct drain *drain;
    bool stranding; /* it has the pods that found no room, and not those that have yet to try */

    struct map lanes;
    struct heap open;         /* lanes, by the evictee at their head */
    struct pointers shut;     /* lanes, until the next wave */
    struct pointers called;   /* the tickets of this wave */
    struct pointers in_gangs; /* evictees that have not gone */
    struct wave_lane *last;   /* of the evictee that was called last, unless it is open or shut */
    struct map parked;        /* by budget: the first of its lanes */
    size_t moves_seen, revisions_seen;
    struct arena arena;
};

struct wave_queue wave_queue_begin(const struct drain *drain, struct evictees *evictees, bool stranding);
void wave_queue_free(struct wave_queue *queue);

/* Before each wave. Those that were called for the last one, and still wait, get their places back. */
void wave_queue_rewind(struct wave_queue *queue);

struct evictee *wave_queue_next(struct wave_queue *queue); /* NULL at the end */

/* Passes over the lane of the last evictee for the rest of the wave. A lane's pods have one budget and one
 * ordered StatefulSet, and are alike in being Ready and being critical. If they can surge they have one
 * workload. */
void wave_queue_shut_lane(struct wave_queue *queue);

/* The same, but until a pod is placed that the lane's budget selects. */
void wave_queue_park_lane(struct wave_queue *queue);

bool evictee_can_surge(const struct drain *drain, const struct evictee *evictee);
