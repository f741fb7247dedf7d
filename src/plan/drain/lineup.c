#include "plan/drain/lineup.h"

#include "plan/forfeit.h"
#include "plan/replacement.h"

/* Each of these starts with its link. */
struct ticket {
    struct heap_link link;
    struct evictee *evictee;
    int64_t ordinal; /* in a lane that goes by it, and otherwise 0 */
};

struct lane {
    struct heap_link link;
    struct heap tickets;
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

static struct ticket *head_of(const struct lane *lane)
{
    return (struct ticket *)heap_top(&lane->tickets);
}

static bool lane_is_before(const struct heap_link *a, const struct heap_link *b)
{
    return head_of((const struct lane *)a)->evictee < head_of((const struct lane *)b)->evictee;
}

bool evictee_can_surge(const struct drain *drain, const struct evictee *evictee)
{
    return drain->options->surge && evictee->replaced && !evictee->cannot_surge &&
           pod_may_surge(drain->cluster, evictee->pod);
}

static bool waits(const struct lineup *lineup, const struct evictee *evictee)
{
    return !evictee->gone && (lineup->stranding ? evictee_could_wait(evictee) : !evictee->obstacle.pod);
}

static const void *lane_key(const struct lineup *lineup, const struct evictee *evictee,
                            const struct workload *ordered)
{
    const void *parts[] = {evictee->budget, evictee->replaced ? ordered : NULL,
                           evictee->pod->ready ? ATOM("ready") : NULL,
                           pod_is_critical(evictee->pod) ? ATOM("critical") : NULL,
                           evictee_can_surge(lineup->drain, evictee) ? evictee->workload : NULL};

    return list_from(parts, COUNT_OF(parts));
}

/* Between waves, when every lane that has a ticket is shut. */
static void join(struct lineup *lineup, struct ticket *ticket)
{
    const struct evictee *evictee = ticket->evictee;
    int64_t ordinal;
    const struct workload *ordered = ordered_set_of(lineup->drain->cluster, evictee->pod, &ordinal);
    bool by_ordinal = ordered && lineup->stranding;
    void **slot = map_slot(&lineup->lanes, by_ordinal ? ordered : lane_key(lineup, evictee, ordered), NULL);
    struct lane *lane = *slot;

    if (!lane) {
        *slot = lane = arena_alloc(&lineup->arena, sizeof *lane);
        *lane = (struct lane){.tickets.before = ticket_is_before, .by_ordinal = by_ordinal};
    }
    if (!head_of(lane))
        pointers_add(&lineup->shut, lane);
    ticket->ordinal = by_ordinal ? ordinal : 0;
    heap_push(&lane->tickets, &ticket->link);
}

struct lineup lineup_begin(const struct drain *drain, struct evictees *evictees, bool stranding)
{
    struct lineup lineup = {.drain = drain, .stranding = stranding, .open.before = lane_is_before};

    VEC_EACH (evictee, *evictees) {
        struct ticket *ticket = arena_alloc(&lineup.arena, sizeof *ticket);
        *ticket = (struct ticket){.evictee = evictee};
        pointers_add(&lineup.called, ticket);
        if (pod_gang(evictee->pod))
            pointers_add(&lineup.in_gangs, evictee);
    }
    return lineup;
}

void lineup_free(struct lineup *lineup)
{
    MAP_EACH (entry, lineup->lanes)
        heap_free(&((struct lane *)entry->value)->tickets);
    map_free(&lineup->lanes);
    heap_free(&lineup->open);
    pointers_free(&lineup->shut);
    pointers_free(&lineup->called);
    pointers_free(&lineup->in_gangs);
    arena_free(&lineup->arena);
}

/* A pod may have gone with its gang, as the victim of a preemption elsewhere. */
static void note_gang_victims(struct lineup *lineup)
{
    size_t kept = 0;

    VEC_EACH (item, lineup->in_gangs) {
        struct evictee *evictee = (struct evictee *)*item;
        evictee->gone |= cluster_current(lineup->drain->cluster, evictee->pod) != evictee->pod;
        if (!evictee->gone)
            lineup->in_gangs.items[kept++] = evictee;
    }
    lineup->in_gangs.count = kept;
}

static void open_lane(struct lineup *lineup, struct lane *lane)
{
    while (head_of(lane) && head_of(lane)->evictee->gone)
        heap_remove(&lane->tickets, &head_of(lane)->link);
    if (head_of(lane))
        heap_push(&lineup->open, &lane->link);
}

void lineup_rewind(struct lineup *lineup)
{
    ASSERT(!lineup->last && !heap_top(&lineup->open));
    note_gang_victims(lineup);
    VEC_EACH (item, lineup->called) {
        struct ticket *ticket = (struct ticket *)*item;
        if (waits(lineup, ticket->evictee))
            join(lineup, ticket);
    }
    VEC_EACH (lane, lineup->shut)
        open_lane(lineup, (struct lane *)*lane);
    lineup->called.count = lineup->shut.count = 0;
}

struct evictee *lineup_next(struct lineup *lineup)
{
    if (lineup->last)
        open_lane(lineup, lineup->last);

    struct lane *lane = lineup->last = (struct lane *)heap_top(&lineup->open);
    if (!lane)
        return NULL;

    struct ticket *ticket = head_of(lane);
    heap_remove(&lineup->open, &lane->link);
    heap_remove(&lane->tickets, &ticket->link);
    pointers_add(&lineup->called, ticket);
    if (lane->by_ordinal)
        lineup_shut_lane(lineup);
    return ticket->evictee;
}

void lineup_shut_lane(struct lineup *lineup)
{
    if (lineup->last && head_of(lineup->last))
        pointers_add(&lineup->shut, lineup->last);
    lineup->last = NULL;
}
