/* cast.h: the simulation's processes, which are started again when they die or fail. */
#pragma once
#include "programs/maintenance.h"

enum part { PART_SCHEDULER, PART_AUTOSCALER, PART_MAINTENANCE };

struct role {
    enum part part;
    struct maintenance maintenance; /* its strings are retained, as is `flags` */
    atom flags;                     /* of an autoscaler */

    struct instance *instance;
    int64_t start_ms; /* of the next run, or INT64_MAX */
    int calm_runs;    /* that began after the faults had stopped */
    struct verdict verdict;
    int64_t stopped_short_s; /* when a run last ended without succeeding, as Unix time */
};

struct cast {
    struct world *world;
    VEC(struct role) roles;
    int ambush_odds; /* one in so many writes is followed by a strike at its writer; 0 for none */
    bool calm;
};

/* Schedulers, autoscalers, two drains, a roll and a rebalance, which all start within `within_ms`. */
struct cast cast_at_random(struct world *world, int64_t within_ms);
void cast_free(struct cast *cast); /* before its world */

/* Starts and reaps what is due, which may take time. Returns when the next start is due. */
int64_t cast_attend(struct cast *cast);

void cast_kill(struct cast *cast, struct role *role);
void cast_signal(struct cast *cast, struct role *role); /* SIGTERM */
bool cast_is_finished(const struct cast *cast);         /* no drain, roll or rebalance runs, or will again */
