#include "plan/drain/wave_queue.h"

#include "plan/forfeit.h"
#include "plan/replacement.h"

/* Each of these starts with its link. */
struct ticket {
    struct heap_link link;
    struct evictee *evictee;
    int64_t ordinal; /* in a lane that goes by it, and otherwise 0 */
};

struct wave_lane {
    struct heap_link link;
    struct heap tickets;
    struct wave_lane *next_parked;
    /* Once a pod is pending, an ordered StatefulSet makes none of its later pods. So those must be stranded
     * first, and a wave is offered only the latest. */
    bool by_ordinal;
};

static bool ticket_is_before(const struct heap_link *a, const struct heap_link *b)
{
    const struct ticket *first = (const struct ticket *)a, *second = (const struct ticket *)b;

    return first->ordinal != second->ordinal ? first->ordinal > second->ordinal
                                             : first->evictee < second->evictee;
}

static struct ticket *head_of(const struct wave_lane *lane)
{
    return (struct ticket *)heap_top(&lane->tickets);
}

static bool lane_is_before(const struct heap_link *a, const struct heap_link *b)
{
    return head_of((const struct wave_lane *)a)->evictee < head_of((const struct wave_lane *)b)->evictee;
}

bool evictee_can_surge(const struct drain *drain, const struct evictee *evictee)
{
    return drain->options->surge && evictee->replaced && !evictee->cannot_surge &&
           pod_may_surge(drain->cluster, evictee->pod);
}

static bool waits(const struct wave_queue *queue, const struct evictee *evictee)
{
    return !evictee->gone && (queue->stranding ? evictee_could_wait(evictee) : !evictee->obstacle.pod);
}

static const void *lane_key(const struct wave_queue *queue, const struct evictee *evictee,
                            const struct workload *ordered)
{
    const void *parts[] = {evictee->budget, evictee->replaced ? ordered : NULL,
                           evictee->pod->ready ? ATOM("ready") : NULL,
                           pod_is_critical(evictee->pod) ? ATOM("critical") : NULL,
                           evictee_can_surge(queue->drain, evictee) ? evictee->workload : NULL};

    return list_from(parts, COUNT_OF(parts));
}

/* Between waves, when every lane that has a ticket is shut or parked. */
static void join(struct wave_queue *queue, struct ticket *ticket)
{
    const struct evictee *evictee = ticket->evictee;
    int64_t ordinal;
    const struct workload *ordered = ordered_set_of(queue->drain->cluster, evictee->pod, &ordinal);
    bool by_ordinal = ordered && queue->stranding;
    void **slot = map_slot(&queue->lanes, by_ordinal ? ordered : lane_key(queue, evictee, ordered), NULL);
    struct wave_lane *lane = *slot;

    if (!lane) {
        *slot = lane = arena_alloc(&queue->arena, sizeof *lane);
        *lane = (struct wave_lane){.tickets.before = ticket_is_before, .by_ordinal = by_ordinal};
    }
    if (!head_of(lane))
        pointers_add(&queue->shut, lane);
    ticket->ordinal = by_ordinal ? ordinal : 0;
    heap_push(&lane->tickets, &ticket->link);
}

struct wave_queue wave_queue_begin(const struct drain *drain, struct evictees *evictees, bool stranding)
{
    struct wave_queue queue = {.drain = drain,
                               .stranding = stranding,
                               .open.before = lane_is_before,
                               .moves_seen = drain->moves.count,
                               .revisions_seen = drain->revisions.count};

    VEC_EACH (evictee, *evictees) {
        struct ticket *ticket = arena_alloc(&queue.arena, sizeof *ticket);
        *ticket = (struct ticket){.evictee = evictee};
        pointers_add(&queue.called, ticket);
        if (pod_gang(evictee->pod))
            pointers_add(&queue.in_gangs, evictee);
    }
    return queue;
}

void wave_queue_free(struct wave_queue *queue)
{
    MAP_EACH (entry, queue->lanes)
        heap_free(&((struct wave_lane *)entry->value)->tickets);
    map_free(&queue->lanes);
    map_free(&queue->parked);
    heap_free(&queue->open);
    pointers_free(&queue->shut);
    pointers_free(&queue->called);
    pointers_free(&queue->in_gangs);
    arena_free(&queue->arena);
}

/* A pod may have gone with its gang, as the victim of a preemption elsewhere. */
static void note_gang_victims(struct wave_queue *queue)
{
    size_t kept = 0;

    VEC_EACH (item, queue->in_gangs) {
        struct evictee *evictee = (struct evictee *)*item;
        evictee->gone |= cluster_current(queue->drain->cluster, evictee->pod) != evictee->pod;
        if (!evictee->gone)
            queue->in_gangs.items[kept++] = evictee;
    }
    queue->in_gangs.count = kept;
}

static void open_lane(struct wave_queue *queue, struct wave_lane *lane)
{
    while (head_of(lane) && head_of(lane)->evictee->gone)
        heap_remove(&lane->tickets, &head_of(lane)->link);
    if (head_of(lane))
        heap_push(&queue->open, &lane->link);
}

static void unpark_for(struct wave_queue *queue, const struct move *move)
{
    AUTO(pointers) budgets = {0};

    if (queue->parked.count > 0 && move_destination(move))
        cluster_find_selecting(&queue->drain->cluster->budgets, move->replacement, &budgets);
    VEC_EACH (budget, budgets) {
        for (struct wave_lane *lane = map_remove(&queue->parked, *budget, NULL); lane;
             lane = lane->next_parked)
            pointers_add(&queue->shut, lane);
    }
}

static void unpark(struct wave_queue *queue)
{
    const struct drain *drain = queue->drain;

    while (queue->moves_seen < drain->moves.count)
        unpark_for(queue, &drain->moves.items[queue->moves_seen++]);
    while (queue->revisions_seen < drain->revisions.count)
        unpark_for(queue, &drain->moves.items[drain->revisions.items[queue->revisions_seen++].position]);
}

void wave_queue_rewind(struct wave_queue *queue)
{
    ASSERT(!queue->last && !heap_top(&queue->open));
    note_gang_victims(queue);
    unpark(queue);
    VEC_EACH (item, queue->called) {
        struct ticket *ticket = (struct ticket *)*item;
        if (waits(queue, ticket->evictee))
            join(queue, ticket);
    }
    VEC_EACH (lane, queue->shut)
        open_lane(queue, (struct wave_lane *)*lane);
    queue->called.count = queue->shut.count = 0;
}

struct evictee *wave_queue_next(struct wave_queue *queue)
{
    if (queue->last)
        open_lane(queue, queue->last);

    struct wave_lane *lane = queue->last = (struct wave_lane *)heap_top(&queue->open);
    if (!lane)
        return NULL;

    struct ticket *ticket = head_of(lane);
    heap_remove(&queue->open, &lane->link);
    heap_remove(&lane->tickets, &ticket->link);
    pointers_add(&queue->called, ticket);
    if (lane->by_ordinal)
        wave_queue_shut_lane(queue);
    return ticket->evictee;
}

void wave_queue_shut_lane(struct wave_queue *queue)
{
    if (queue->last && head_of(queue->last))
        pointers_add(&queue->shut, queue->last);
    queue->last = NULL;
}

void wave_queue_park_lane(struct wave_queue *queue)
{
    struct wave_lane *lane = queue->last;

    if (!lane) /* it goes by ordinal, so its pods may differ in their budgets */
        return;

    struct ticket *ticket = (struct ticket *)queue->called.items[--queue->called.count];
    void **first = map_slot(&queue->parked, ticket->evictee->budget, NULL);
    heap_push(&lane->tickets, &ticket->link);
    lane->next_parked = *first;
    *first = lane;
    queue->last = NULL;
}
