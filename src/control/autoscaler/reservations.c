#include "control/autoscaler/reservations.h"

#include "base/clock.h"
#include "base/log.h"
#include "control/node_holders.h"

enum { LIFE_S = 45, RENEW_MS = 20 * 1000 };

/* Its values are retained. */
struct reservation {
    atom node;
    LIST(hold) wanted;
    LIST(hold) shown; /* or being written */
    int64_t shown_ms;
    bool writing;
    struct errand errand;
};

static void list_holds(const struct scaling *scaling, struct map *holds)
{
    VEC(struct scale_move) arrivals = {0};

    EACH (consignment, scaling->history.consignments) {
        EACH (pod, consignment->node ? consignment->pods : NULL) {
            const struct pod *placed = pod_on_node(pod, consignment->node);
            VEC_PUSH(arrivals, (struct scale_move){placed, consignment->node, placed});
        }
    }
    scale_list_holds(scaling->runtime->cluster, scaling->options->scale.config, arrivals.items,
                     arrivals.count, holds);
    VEC_FREE(arrivals);
}

void reservations_update(struct reservations *reservations, const struct scaling *scaling)
{
    AUTO(map) holds = {0};

    if (scaling_holds_are_kept(scaling) && !scaling->options->watch_only)
        list_holds(scaling, &holds);
    MAP_EACH (entry, holds) {
        if (map_get(&reservations->by_node, entry->first, NULL))
            continue;
        struct reservation *reservation = NEW(reservation);
        *reservation =
            (struct reservation){.node = value_retain(entry->first), .errand = {.runtime = scaling->runtime}};
        map_put(&reservations->by_node, reservation->node, NULL, reservation);
    }
    MAP_EACH (entry, reservations->by_node) {
        struct reservation *reservation = entry->value;
        VALUE_ASSIGN(reservation->wanted, map_get(&holds, reservation->node, NULL));
    }
}

/* A drain that has taken the node since has better use for its list. */
static enum progress post(void *context, struct marking *marking, struct error *err)
{
    struct reservation *reservation = context;
    struct hold_list list = {
        .owner = HOLD_FOR_SCALE_UP, .holds = reservation->wanted, .until_s = marking->now_s + LIFE_S};

    (void)err;
    if (!marking->holds || marking->holds->owner == list.owner)
        marking->holds = list.holds ? hold_list_intern(&list) : NULL;
    VALUE_ASSIGN(reservation->shown, reservation->wanted);
    return PROGRESS_DONE;
}

/* Returns whether there is more to do for it, now or later. */
static bool keep_up(struct reservation *reservation)
{
    int64_t now_ms = loop_now_ms(reservation->errand.runtime->loop);
    struct error err;

    reservation->writing |= reservation->wanted != reservation->shown ||
                            (reservation->wanted && now_ms - reservation->shown_ms >= RENEW_MS);
    if (!reservation->writing)
        return reservation->wanted != NULL;

    enum progress progress = node_mark(&reservation->errand, reservation->node, post, reservation, &err);
    if (progress == PROGRESS_FAILED)
        log_warning("Cannot hold room on a new node", "node", reservation->node, "err", err.text);
    if (progress == PROGRESS_DONE) {
        reservation->writing = false;
        reservation->shown_ms = now_ms;
    }
    return progress != PROGRESS_FAILED &&
           cluster_host(reservation->errand.runtime->cluster, reservation->node) != NULL;
}

static void drop(struct reservations *reservations, struct reservation *reservation)
{
    map_remove(&reservations->by_node, reservation->node, NULL);
    errand_free(&reservation->errand);
    value_release(reservation->node);
    value_release(reservation->wanted);
    value_release(reservation->shown);
    free(reservation);
}

void reservations_step(struct reservations *reservations)
{
    for (size_t i = reservations->by_node.count; i-- > 0;) {
        if (!keep_up(reservations->by_node.items[i].value))
            drop(reservations, reservations->by_node.items[i].value);
    }
}

void reservations_free(struct reservations *reservations)
{
    while (reservations->by_node.count > 0)
        drop(reservations, reservations->by_node.items[0].value);
    map_free(&reservations->by_node);
}
