#include "control/leadership.h"

enum {
    FIRST_READING_MS = 500, /* a list that begins once the lease is seen to be free need not be repeated */
    BLIND_GRACE_MS = 30 * 1000, /* beyond the renew deadline, by which an outage would have cost the lease */
    UNHEALTHY_LEAD_MS = 30 * 1000,
};

struct leadership {
    struct leadership_options options;
    struct loop *loop;
    struct mirror *mirror;
    struct election *election; /* NULL if there is none */
    struct timer *warm_up;
    int64_t listed_ms;      /* when the mirror started, or -1 */
    int64_t blind_since_ms; /* as the leader; INT64_MAX if it is not, and likewise the next */
    int64_t unhealthy_since_ms;
    bool has_won, was_able;
};

static struct fitness fitness_of(const struct leadership *leadership)
{
    return leadership->options.fitness(leadership->options.context);
}

static void warm_up(void *context)
{
    struct leadership *leadership = context;

    if (leadership->listed_ms >= 0)
        return;
    leadership->listed_ms = loop_now_ms(leadership->loop);
    mirror_catch_up(leadership->mirror);
}

static bool is_able(const struct leadership *leadership)
{
    bool lists_later = leadership->options.delay_cache && leadership->listed_ms < 0;

    return is_fit(fitness_of(leadership)) && (lists_later || mirror_is_fresh(leadership->mirror));
}

static bool may_lead(void *context)
{
    struct leadership *leadership = context;

    if (!leadership->options.delay_cache)
        warm_up(leadership);
    if (election_is_leader(leadership->election))
        return loop_now_ms(leadership->loop) - UNHEALTHY_LEAD_MS < leadership->unhealthy_since_ms;
    return leadership->was_able = is_able(leadership);
}

static const char *why_it_cannot_lead(const struct leadership *leadership)
{
    int64_t patience_ms = leadership->options.election.renew_deadline_ms + BLIND_GRACE_MS;
    const char *problem = fitness_of(leadership).problem;

    if (!problem && loop_now_ms(leadership->loop) - patience_ms >= leadership->blind_since_ms)
        return atom_format("the cluster cannot be listed: %s", atom_text(mirror_error(leadership->mirror)));
    return problem;
}

static void note_since(int64_t *since_ms, bool holds, int64_t now_ms)
{
    *since_ms = holds ? MIN(*since_ms, now_ms) : INT64_MAX;
}

static bool review(void *context)
{
    struct leadership *leadership = context;
    bool leads = election_is_leader(leadership->election), able = is_able(leadership);
    int64_t now_ms = loop_now_ms(leadership->loop);

    if (fitness_of(leadership).problem) /* rights that are granted by namespace are found from the mirror */
        warm_up(leadership);
    note_since(&leadership->blind_since_ms, leads && !able && mirror_error(leadership->mirror), now_ms);
    note_since(&leadership->unhealthy_since_ms, leads && why_it_cannot_lead(leadership), now_ms);
    if (able && !leadership->was_able)
        election_try_now(leadership->election);
    leadership->was_able = able;
    return false;
}

static void on_won(void *context)
{
    struct leadership *leadership = context;

    /* The last leader's final writes may not have reached this replica's watches yet. */
    if (leadership->listed_ms < 0)
        warm_up(leadership);
    else if (!election_was_free_by(leadership->election, leadership->listed_ms))
        mirror_catch_up(leadership->mirror);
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
                                        .may_lead = may_lead,
                                        .started = on_won,
                                        .stopped = on_lost,
                                        .context = leadership};

    *leadership = (struct leadership){.options = *options,
                                      .loop = client_loop(client),
                                      .mirror = mirror,
                                      .listed_ms = -1,
                                      .blind_since_ms = INT64_MAX,
                                      .unhealthy_since_ms = INT64_MAX,
                                      .has_won = !lease->enabled};
    if (lease->enabled && !(leadership->election = election_new(client, &campaign, err))) {
        free(leadership);
        return NULL;
    }
    leadership->warm_up = timer_new(leadership->loop, warm_up, leadership);
    if (!lease->enabled) {
        warm_up(leadership);
        return leadership;
    }
    loop_add_hook(leadership->loop, review, leadership);
    if (!options->delay_cache)
        timer_start(leadership->warm_up, FIRST_READING_MS);
    return leadership;
}

void leadership_free(struct leadership *leadership)
{
    if (!leadership)
        return;
    if (leadership->election)
        loop_remove_hook(leadership->loop, review, leadership);
    election_free(leadership->election);
    timer_free(leadership->warm_up);
    free(leadership);
}

bool leadership_holds_lease(const struct leadership *leadership)
{
    return !leadership->election || election_is_leader(leadership->election);
}

const char *leadership_liveness_problem(const struct leadership *leadership)
{
    if (leadership->election && !election_is_healthy(leadership->election))
        return "the election has stalled";
    return leadership_holds_lease(leadership) ? why_it_cannot_lead(leadership) : NULL;
}

const char *leadership_readiness_problem(const struct leadership *leadership)
{
    struct fitness fitness = fitness_of(leadership);

    if (!is_fit(fitness))
        return fitness.problem ? fitness.problem : "the rights have not been checked";
    if (leadership->election && election_refusal(leadership->election))
        return election_refusal(leadership->election);
    if ((leadership->options.delay_cache && !leadership->has_won) || mirror_is_fresh(leadership->mirror))
        return leadership_liveness_problem(leadership);
    return mirror_has_synced(leadership->mirror) ? "the cache is stale" : "the cache has not synced";
}

void leadership_resign(struct leadership *leadership, int64_t timeout_ms)
{
    if (leadership->election)
        election_release(leadership->election, timeout_ms);
}
