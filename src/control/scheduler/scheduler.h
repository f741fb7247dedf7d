/* scheduler.h: the loop that binds pending pods. It runs in the turns of its client's event loop. */
#pragma once
#include "io/serve/serve.h"
#include "kube/client.h"
#include "model/profile.h"

struct scheduler;

struct scheduler_options {
    const struct config *config; /* borrowed */
    int64_t max_parked_ms;
    int64_t drift_interval_ms; /* as in informer.h */
    uint64_t seed;
};

struct scheduler *scheduler_new(struct client *client, const struct scheduler_options *options,
                                struct error *err);

/* Stops deciding, gives binds and events a few seconds to finish, and hands the lease back. Runs the loop. */
void scheduler_wind_down(struct scheduler *scheduler);
void scheduler_free(struct scheduler *scheduler); /* takes NULL; before its client */

/* Health, configuration and metrics. Their context is the scheduler. */
extern const struct route scheduler_routes[];
