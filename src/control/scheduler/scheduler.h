/* scheduler.h: the controller that binds pending pods.
 *
 *     struct scheduler *scheduler = scheduler_new(runtime, &options, &err);
 *     runtime_campaign(runtime, &config->election, config->delay_cache_until_active, &err);
 *     loop_run(runtime->loop);
 */
#pragma once
#include "control/scheduler/blind_spots.h"
#include "control/scheduler/checkup.h"
#include "control/scheduler/extenders.h"
#include "control/scheduler/routes.h"

struct scheduler;

struct scheduler_options {
    const struct config *config; /* borrowed */
    int64_t max_parked_ms;
    int64_t drift_interval_ms;  /* as in informer.h */
    int64_t hold_room_after_ms; /* how long a gang waits before room is held for it */
    uint64_t seed;
};

struct mirror_needs scheduler_needs(const struct scheduler_options *options);

struct scheduler *scheduler_new(struct runtime *runtime, const struct scheduler_options *options,
                                struct error *err);

/* Stops deciding, and runs the loop to give binds a few seconds to finish. Follow with runtime_wind_down. */
void scheduler_wind_down(struct scheduler *scheduler);
void scheduler_free(struct scheduler *scheduler); /* takes NULL; before its runtime */

struct mirror_needs scheduler_placement_needs(void); /* what it follows, for whoever decides as it does */
struct scheduler_status *scheduler_status(struct scheduler *scheduler);
