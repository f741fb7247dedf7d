/* client.h: requests to the API server, with credentials, rate limits, Retry-After and a guard on writes.
 *
 * Nothing here blocks, except client_wait(). A request's `done` is called exactly once, never from inside
 * client_send(), unless the call is cancelled or the client is freed. Callers bound how much they queue.
 * Requests also leave during an interlude (loop.h), but replies wait for the next turn. */
#pragma once
#include "codec/format/format.h"
#include "io/loop.h"
#include "kube/kubeconfig.h"
#include "kube/request.h"
#include "kube/resource.h"
#include "kube/shares.h"

struct client;
struct call;
struct transport;

struct client_options {
    double qps;            /* negative: no limit. 0: 50 */
    int burst;             /* 0: 100 */
    int connections;       /* ordinary requests in flight, at first. 0: 32 */
    const char *component; /* for the User-Agent, after berth's version: "scheduler". May be NULL */

    /* NULL: HTTP, as the kubeconfig says. client_new() takes it (transport.h). */
    struct transport *transport;
};

/* Takes `config`, and frees it on failure too. Nothing is sent yet. */
struct client *client_new(struct loop *loop, struct kubeconfig *config, const struct client_options *options,
                          struct error *err);

/* kubeconfig_load(), then client_new(). */
struct client *client_open(struct loop *loop, const struct kubeconfig_options *where,
                           const struct client_options *options, struct error *err);
void client_free(struct client *client); /* after its informers, election and recorder; not from a callback */

struct loop *client_loop(const struct client *client);
const struct kubeconfig *client_config(const struct client *client);
int64_t client_timeout_ms(const struct client *client, int64_t usual_ms); /* unless the user chose another */

/* Copies the request. The handle ends just before `done` is called. */
struct call *client_send(struct client *client, const struct request *request);
void call_cancel(struct call *call);         /* takes NULL; a write that has left may still take effect */
bool call_has_left(const struct call *call); /* so it may take effect */

/* Runs the loop, and so sweeps values, until the reply has come. `request->done` is not used. The reply lasts
 * until the next client_wait(). */
const struct reply *client_wait(struct client *client, const struct request *request);

/* `allows` is asked just before each write outside LANE_LEASE is put on the wire, and must do nothing but
 * answer. A write that it refuses ends as OUTCOME_NOT_SENT. */
void client_guard_writes(struct client *client, bool (*allows)(void *context), void *context);

/* Writes are refused in the same way while anyone doubts what it has seen of the server. Calls come in pairs.
 */
void client_doubt(struct client *client, bool begins);

/* Ends every guarded write that has not left yet. Their callbacks run before this returns. */
void client_cancel_unsent_writes(struct client *client);

size_t client_waiting(const struct client *client, enum lane lane); /* queued, or waiting to be retried */
size_t client_waiting_in_line(const struct client *client, enum lane lane); /* but not stalled */
size_t client_in_flight(const struct client *client, enum lane lane);

/* `kind` is a method and a resource: "POST pods/binding". */
struct flow_state client_flow(const struct client *client, enum lane lane, atom namespace, atom kind);

/* Whoever keeps a backlog of its own should hand over no more of this flow for now. */
static inline bool flow_is_full(struct flow_state flow)
{
    return flow.is_held_up && flow.waiting >= 4;
}
