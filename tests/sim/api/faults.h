/* faults.h: what goes wrong between berth and the fake API server. */
#pragma once
#include "api/server.h"

enum request_fault {
    FAULT_NONE,
    FAULT_NO_CONNECTION,
    FAULT_LOST_REQUEST, /* of a watch: it stays silent */
    FAULT_LATE_REQUEST,
    FAULT_SERVER_ERROR,
    FAULT_THROTTLED,
    FAULT_CONFLICT, /* someone touches the object first */
    FAULT_ERROR_AFTER_WRITE,
    FAULT_BROKEN_REPLY, /* of a watch: it breaks off after a while */
    FAULT_LOST_REPLY,   /* of a watch: it falls silent after a while */
    FAULT_LATE_REPLY,   /* of a watch: it lags */
    FAULT_COUNT,
};

extern const char *const fault_names[FAULT_COUNT];

/* A fault for requests that match. What is NULL matches any. */
struct fault_rule {
    enum request_fault fault;
    const char *actor, *method;
    const char *path; /* a part of it */
    int times;        /* 0: every time */
    int64_t delay_ms; /* of what is late. 0: at random */
};

/* Zeroed, nothing goes wrong. */
struct faults {
    struct fault_rule rule;
    int per_mille; /* of the other requests, which get any fault */
    bool outage;   /* no connection is made, and watches break */
};

/* The rule that applies to this request, with its delay filled in. */
struct fault_rule faults_choose(struct faults *faults, struct loop *loop, const struct api_request *request);
