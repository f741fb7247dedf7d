/* reservation.h: the volumes and claims reserved for one pod, from being assumed until the volume controller
 * has bound them. A zeroed one reserves nothing. */
#pragma once
#include "control/mirror.h"
#include "engine/reserve.h"

struct reservation {
    LIST(object) awaited;   /* volumes and claims, as reserved */
    LIST(object) unwritten; /* those that no other pod had reserved already */
    size_t written;
};

struct reservation reservation_assume(struct mirror *mirror, const struct takings *takings);

/* Fills in the next write that it needs, and returns false if there is none. */
bool reservation_next_write(struct reservation *reservation, const struct mirror *mirror,
                            struct request *request, struct buffer *body);

enum reservation_state { RESERVATION_WAITING, RESERVATION_BOUND, RESERVATION_FAILED };

enum reservation_state reservation_check(const struct reservation *reservation, const struct cluster *cluster,
                                         const struct pod *placed, struct error *err);

/* Drops whatever is still only assumed. */
void reservation_release(const struct reservation *reservation, struct mirror *mirror);
void reservation_free(struct reservation *reservation);
