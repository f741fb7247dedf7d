#include "control/leadership.h"

struct leadership {
    struct leadership_options options;
    struct mirror *mirror;
    struct election *election; /* NULL if there is none */
    struct timer *warm_up;
    bool has_won;
};

/* A replica that wins at once would only have to list everything again. */
enum { FIRST_ELECTION_MS = 500 };

static void warm_up(void *mirror)
{
    mirror_catch_up(mirror);
}

static void on_won(void *context)
{
    struct leadership *leadership = context;

    /* The last leader's final writes may not have reached this replica's watches yet. */
    mirror_catch_up(leadership->mirror);
    timer_stop(leadership->warm_up);
    leadership->has_won = true;
    if (leadership->options.won)
        leadership->options.won(leadership->options.context);
}

static void on_lost(void *context)
{
    struct leadership *leadership = context;

    if (leadership->options.lost)
        leadership->options.lost(leadership->options.context);
    mirror_forget_all(leadership->mirror);
}

struct leadership *leadership_new(struct client *client, struct mirror *mirror,
                                  const struct leadership_options *options, struct error *err)
{
    const struct election_config *lease = &options->election;
    struct leadership *leadership = NEW(leadership);
    struct election_options campaign = {.namespace = lease->namespace,
                                        .name = lease->name,
                                        .lease_duration_ms = lease->lease_duration_ms,
                                        .renew_deadline_ms = lease->renew_deadline_ms,
                                        .retry_period_ms = lease->retry_period_ms,
                                        .started = on_won,
                                        .stopped = on_lost,
                                        .context = leadership};

    leadership->options = *options;
    leadership->mirror = mirror;
    if (lease->enabled && !(leadership->election = election_new(client, &campaign, err))) {
        free(leadership);
        return NULL;
    }
    leadership->warm_up = timer_new(client_loop(client), warm_up, mirror);
    leadership->has_won = !lease->enabled;
    if (!lease->enabled)
        mirror_catch_up(mirror);
    else if (!options->delay_cache)
        timer_start(leadership->warm_up, FIRST_ELECTION_MS);
    return leadership;
}

void leadership_free(struct leadership *leadership)
{
    if (!leadership)
        return;
    election_free(leadership->election);
    timer_free(leadership->warm_up);
    free(leadership);
}

bool leadership_holds_lease(const struct leadership *leadership)
{
    return !leadership->election || election_is_leader(leadership->election);
}

bool leadership_may_act(const struct leadership *leadership)
{
    return leadership_holds_lease(leadership) && mirror_is_fresh(leadership->mirror);
}

const char *leadership_liveness_problem(const struct leadership *leadership)
{
    return leadership->election && !election_is_healthy(leadership->election) ? "the election has stalled"
                                                                              : NULL;
}

const char *leadership_readiness_problem(const struct leadership *leadership)
{
    if ((leadership->options.delay_cache && !leadership->has_won) || mirror_is_fresh(leadership->mirror))
        return leadership_liveness_problem(leadership);
    return mirror_has_synced(leadership->mirror) ? "the cache is stale" : "the cache has not synced";
}

void leadership_resign(struct leadership *leadership, int64_t timeout_ms)
{
    if (leadership->election)
        election_release(leadership->election, timeout_ms);
}
