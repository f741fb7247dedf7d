/* reservations.h: publishes, on each node that was bought by price, holds for the pending pods that it is
 * for. Without them a scheduler would spread the pods over the first nodes to come, and the last would not
 * fit. */
#pragma once
#include "control/autoscaler/scaling.h"

/* A zeroed one has none. */
struct reservations {
    struct map by_node;
};

void reservations_update(struct reservations *reservations, const struct scaling *scaling);
void reservations_step(struct reservations *reservations);
void reservations_free(struct reservations *reservations); /* what is published is left to lapse */
