/* runtime.h: what controllers run on: one loop, one mirror, one recorder of events and at most one election.
 *
 * The clock is the loop's and the transport the client's, so a test can play hours in milliseconds. No
 * controller blocks: it looks at the mirror, sends what is missing, and says when to look again.
 *
 *     struct runtime *runtime = runtime_new(client);
 *     struct scheduler *scheduler = scheduler_new(runtime, &options, &err);
 *     loop_run(runtime->loop);
 */
#pragma once
#include "control/leadership.h"
#include "control/mirror.h"
#include "kube/events.h"

/* Its owner fills in the first fields, and keeps it in place until it is removed. */
struct controller {
    struct mirror_needs needs;
    /* Changes to the cluster cause a step at most this often. With 0, every turn of the loop does. */
    int64_t pause_ms;
    /* Returns when the next step is due at the latest, or INT64_MAX. If it takes long, the loop has
     * interludes (loop.h): the mirror stands still, but time passes and the lease may be lost. */
    int64_t (*step)(void *context, int64_t now_ms);

    /* The rest are optional. */
    int64_t (*wait)(void *context, int64_t now_ms); /* in place of `step`, while the runtime may not act */
    mirror_observer *changed;
    struct fitness (*fitness)(void *context); /* without it the runtime neither campaigns nor acts */

    /* When the server goes back in time, `abandon` and then `won` are called too. */
    loop_callback *won;     /* the lease: time to catch up on whatever is not in the mirror */
    loop_callback *abandon; /* the lease is lost, and unsent writes are cancelled: drop the work under way */
    void *context;

    /* Private. */
    int64_t due_ms, stepped_ms;
};

/* Its fields may be read. */
struct runtime {
    struct loop *loop;
    struct client *client;
    struct mirror *mirror;
    struct cluster *cluster; /* the mirror's */
    struct recorder *recorder;
    struct leadership *leadership; /* NULL until runtime_campaign */
    unsigned rewinds;              /* how often the server has gone back in time */

    /* Private. */
    VEC(struct controller *) controllers;
    struct timer *wake;
};

struct runtime *runtime_new(struct client *client); /* borrows the client, and its loop */
void runtime_free(struct runtime *runtime);         /* takes NULL; after its controllers */

/* Follows the release and gates that the user chose. Call it before any pod is read. */
void runtime_choose_features(struct runtime *runtime, const struct features *chosen);

void runtime_add(struct runtime *runtime, struct controller *controller);
void runtime_remove(struct runtime *runtime, const struct controller *controller); /* not from a step */

/* Either starts the mirror. After the second, controllers act only while the lease is held. */
void runtime_follow(struct runtime *runtime);
bool runtime_campaign(struct runtime *runtime, const struct election_config *election, bool delay_cache,
                      struct error *err);

bool runtime_holds_lease(const struct runtime *runtime); /* true if there is no election */
bool runtime_may_act(const struct runtime *runtime); /* and the mirror is fresh, and every controller fit */
void runtime_wake(struct runtime *runtime);          /* every controller steps in this turn or the next */

/* For the end of a process: runs the loop to send the last events and hand the lease back. Each of the two
 * gets `patience_ms`. */
void runtime_wind_down(struct runtime *runtime, int64_t patience_ms);
