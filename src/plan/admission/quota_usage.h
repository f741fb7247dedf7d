/* quota_usage.h: what objects use of one of a quota's limits. */
#pragma once
#include "engine/cluster.h"
#include "model/policy.h"

/* What a limit counts. */
struct meter {
    enum kind kind; /* KIND_COUNT if it is nothing that berth reads */
    enum { METER_OBJECTS, METER_UNFINISHED, METER_REQUESTS, METER_LIMITS } measure;
    atom resource;
    atom class_name; /* of storage or devices; NULL for any */
};

struct meter meter_of(const struct quota_limit *limit);

bool quota_covers(const struct quota *quota, const void *object);    /* by its scopes */
int64_t meter_charge(const struct meter *meter, const void *object); /* 0 for another kind */

/* The sum over what the cluster holds and the quota covers. For pods it visits none. */
nanos meter_read(const struct meter *meter, const struct cluster *cluster, const struct quota *quota);
