/* request.h: what to ask of the API server, and how. client.h sends it. */
#pragma once
#include "kube/reply.h"

#define CONTENT_JSON "application/json"
#define CONTENT_PROTOBUF "application/vnd.kubernetes.protobuf"
#define CONTENT_MERGE_PATCH "application/merge-patch+json"
#define CONTENT_STRATEGIC_PATCH "application/strategic-merge-patch+json"
#define CONTENT_APPLY_PATCH "application/apply-patch+yaml"
#define CONTENT_JSON_PATCH "application/json-patch+json"

/* The first two lanes share their slots among flows (shares.h). The others send at once. */
enum lane {
    LANE_ORDINARY, /* rate-limited */
    LANE_EVENTS,  /* has a rate limit of its own, and trickles while ordinary requests keep the server busy */
    LANE_WATCHES, /* lists and watches, of which each informer has one or two; no rate limit */
    LANE_LEASE,   /* no rate limit and no write guard */
    LANE_COUNT,
};

typedef void reply_callback(void *context, const struct reply *reply);

struct request {
    const char *method;       /* NULL: GET. Any other is a write */
    const char *path;         /* see resource.h */
    const char *content_type; /* NULL: JSON */
    const char *accept;       /* NULL: JSON */
    const char *body;
    size_t length; /* 0: strlen(body) */
    enum lane lane;
    int64_t timeout_ms; /* from when it leaves the queue. 0: 30 s */
    bool no_retry;      /* report a 429 or 5xx at once, instead of obeying Retry-After up to ten times */
    bool only_asks;     /* a POST that stores nothing, so it is no write */
    bool urgent;        /* goes ahead of the lane's requests that are not */
    bool vital;         /* `done` may be called in an interlude */
    uint32_t rank;      /* of one flow's requests that wait, the lowest goes first */

    /* Optional. Asked as the request's turn comes, perhaps in an interlude; false ends it as
     * OUTCOME_NOT_SENT. It must only answer. */
    bool (*is_wanted)(void *context);
    void (*stream)(void *context, struct buffer *received); /* as in http.h */
    reply_callback *done;                                   /* may be NULL */
    void *context;
};
