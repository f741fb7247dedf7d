/* leadership.h: when a replica may act. It must hold the lease, have caught up with the server since it won
 * it, and have heard from the server lately. Losing any of these pauses it; its mirror keeps following, and
 * it campaigns again. The scheduler and the autoscaler share this.
 *
 * A replica campaigns only while it could act. A leader that cannot is unhealthy, and soon lets the lease go.
 */
#pragma once
#include "control/mirror.h"
#include "kube/election.h"
#include "model/profile.h"

struct leadership;

/* Whether a replica has the rights for its work. A zeroed one has. */
struct fitness {
    bool unchecked;
    const char *problem;
};

static inline bool is_fit(struct fitness fitness)
{
    return !fitness.unchecked && !fitness.problem;
}

struct leadership_options {
    struct election_config election; /* if it is not enabled, the replica leads from the start */
    bool delay_cache;                /* follow nothing until the lease is first won */
    struct fitness (*fitness)(void *context);

    /* Optional. `won` is for catching up on whatever is not in the mirror. `lost` comes once unsent writes
     * have been cancelled, and before the mirror's assumptions are dropped. */
    loop_callback *won, *lost;
    void *context;
};

/* Starts the mirror and the campaign. */
struct leadership *leadership_new(struct client *client, struct mirror *mirror,
                                  const struct leadership_options *options, struct error *err);
void leadership_free(struct leadership *leadership); /* takes NULL */

bool leadership_holds_lease(const struct leadership *leadership);

/* Why the replica is not alive, or not ready to lead, for its health routes. NULL if it is. */
const char *leadership_liveness_problem(const struct leadership *leadership);
const char *leadership_readiness_problem(const struct leadership *leadership);

/* Hands the lease back, running the loop for at most `timeout_ms`. */
void leadership_resign(struct leadership *leadership, int64_t timeout_ms);
