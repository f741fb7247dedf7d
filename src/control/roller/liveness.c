#include "control/roller/liveness.h"

#include "control/roller/survey.h"

enum {
    POLL_MS = 250,
    CLOCK_SLACK_S = 120, /* by which the clock of the roll's machine may be behind this one's */
};

/* Its values are retained. */
struct lease_reading {
    atom holder, renewal;
    int64_t renewed_s;
    bool exists;
};

static void lease_reading_free(struct lease_reading *reading)
{
    value_release(reading->holder);
    value_release(reading->renewal);
}

atom roll_lease_name(atom revision)
{
    return atom_format("berth-roll-%s", roll_digest(revision));
}

static bool read_lease(struct client *client, const char *namespace, atom revision,
                       struct lease_reading *reading, struct error *err)
{
    atom path = api_path(api_resource_of(KIND_LEASE), namespace, roll_lease_name(revision), NULL);
    const struct reply *reply = client_wait(client, &(struct request){.path = path});

    if (reply->outcome != OUTCOME_OK && reply->status != 404)
        return error_set(err, "its Lease cannot be read: %s", reply->message);
    reading->exists = reply->outcome == OUTCOME_OK;

    struct doc *spec = reading->exists ? field_object(reply_doc(reply), "spec", 0) : NULL;
    VALUE_ASSIGN(reading->holder, field_atom(spec, "holderIdentity", 0));
    VALUE_ASSIGN(reading->renewal, field_atom(spec, "renewTime", 0));
    reading->renewed_s = field_time(spec, "renewTime", 0);
    return true;
}

/* A roll that was killed still holds its Lease. So this watches for a renewal, as the next run would. */
static bool watch_lease(struct roll_status *status, struct client *client, const char *namespace,
                        struct error *err)
{
    struct loop *loop = client_loop(client);
    AUTO(lease_reading) first = {0};
    AUTO(lease_reading) latest = {0};

    if (!read_lease(client, namespace, status->revision, &first, err))
        return false;
    if (!first.exists)
        return status->run == RUN_FINISHED ||
               error_set(err, "it has no Lease in %s, and may keep it in another namespace", namespace);

    bool may_live = first.holder && loop_unix_s(loop) - first.renewed_s < CLOCK_SLACK_S;
    for (int64_t end_ms = loop_now_ms(loop) + ROLL_LEASE_DURATION_MS;
         may_live && loop_now_ms(loop) < end_ms;) {
        loop_run_until(loop, &(bool){false}, POLL_MS);
        if (!read_lease(client, namespace, status->revision, &latest, err))
            return false;
        if (latest.renewal !=
            first.renewal) { /* or it has just let go, having lived when the nodes were read */
            status->run = RUN_RUNNING;
            status->runner = value_retain(latest.holder ? latest.holder : first.holder);
            return true;
        }
    }
    if (status->run != RUN_FINISHED)
        status->run = first.holder ? RUN_DEAD : RUN_STOPPED;
    status->last_seen_s = first.renewed_s;
    return true;
}

void roll_status_ask_lease(struct roll_status *status, struct client *client, const char *namespace,
                           struct warnings *warnings)
{
    struct error err;

    if (status->run != RUN_NONE && !watch_lease(status, client, namespace, &err) &&
        status->run == RUN_UNKNOWN)
        warnings_add(warnings, "whether roll %s is running is unknown: %s", status->revision, err.text);
}
