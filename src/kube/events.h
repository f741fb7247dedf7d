/* events.h: writes events.k8s.io/v1 events from a bounded backlog, behind the client's other writes.
 *
 * Repeats of an event form a series, which is written at the second and then every half hour. An event with
 * another note is another event. Failed writes are retried for an hour. What does not fit the backlog is
 * dropped, and counted in berth_events_dropped_total. */
#pragma once
#include "kube/client.h"

#define RECORDER_BACKLOG 150000 /* one for each pod of the largest supported cluster */

struct recorder;

struct object_reference {
    atom api_version, kind, namespace, name, uid;
};

struct object_reference reference_to(const void *object); /* of the model */

struct event_report {
    struct object_reference regarding;
    struct object_reference related; /* if it has a name */
    bool warning;
    bool unique;            /* it will not repeat, as "Scheduled" does not, so it need not be remembered */
    const char *controller; /* reportingController: a scheduler's profile name */
    const char *reason, *action;
    const char *note; /* cut to 1024 bytes */
};

struct recorder *recorder_new(struct client *client);
void recorder_free(struct recorder *recorder);

void recorder_add(struct recorder *recorder, const struct event_report *report); /* copies */
size_t recorder_backlog(const struct recorder *recorder);

/* Runs the loop until the backlog is empty or `timeout_ms` has passed. Call it before election_release(). */
void recorder_flush(struct recorder *recorder, int64_t timeout_ms);
