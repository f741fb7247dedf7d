/* election.h: leadership through a Lease, by client-go's protocol. Losing the lease starts a new campaign.
 *
 * An election becomes its client's write guard, and cancels the client's unsent writes when it loses. A
 * leader renews during interludes too (loop.h). If it fails to, its writes stop at once and the rest waits.
 */
#pragma once
#include "kube/client.h"

struct election;

struct election_options {
    const char *namespace, *name; /* of the Lease */
    const char *identity;         /* NULL: <hostname>_<uuid> */
    int64_t lease_duration_ms, renew_deadline_ms, retry_period_ms;

    /* Optional. Asked before each claim and each renewal. While it says no, the lease is only read. */
    bool (*may_lead)(void *context);

    /* They alternate, and either may be NULL. `stopped` comes after the unsent writes have been cancelled. */
    loop_callback *started, *stopped;
    void *context;
};

/* Starts campaigning at once. Fails only for timings that cannot work. */
struct election *election_new(struct client *client, const struct election_options *options,
                              struct error *err);

/* True until the renew deadline has passed since the last successful renewal was sent. It reads the clock,
 * so it turns false before `stopped` is called in a process that was frozen. */
bool election_is_leader(const struct election *election);

void election_try_now(struct election *election); /* for when `may_lead` has turned true */

/* Whether the lease was seen to have no holder by that time, and nobody else has held it since. */
bool election_was_free_by(const struct election *election, int64_t time_ms);

const char *election_identity(const struct election *election);

/* Why the server turned down its last attempt to lead, as for lack of a right or of the namespace; or NULL.
 */
const char *election_refusal(const struct election *election);

/* False only if the election has made no attempt for far longer than it should: for /healthz. */
bool election_is_healthy(const struct election *election);

/* Stops campaigning and hands the lease back if it is held, running the loop for at most `timeout_ms`.
 * `stopped` is not called, and the client's writes are refused from then on. */
void election_release(struct election *election, int64_t timeout_ms);
void election_free(struct election *election);
