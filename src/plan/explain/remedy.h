/* remedy.h: one change to a pod or to the cluster, and what it does. */
#pragma once
#include "plan/setting.h"

enum action {
    ACTION_REMOVE_GATES,
    ACTION_UNCORDON,               /* node */
    ACTION_REMOVE_TAINT,           /* node, key */
    ACTION_TOLERATE,               /* key, value, effect */
    ACTION_SET_NODE_SELECTOR,      /* key, value */
    ACTION_DROP_NODE_SELECTOR,     /* key */
    ACTION_DROP_NODE_AFFINITY,     /* key */
    ACTION_LABEL_NODE,             /* node, key, value */
    ACTION_DROP_HOST_PORT,         /* number */
    ACTION_LOWER_REQUEST,          /* key, number */
    ACTION_HONOUR_TAINTS,          /* key */
    ACTION_DROP_MIN_DOMAINS,       /* key */
    ACTION_RAISE_MAX_SKEW,         /* key, number */
    ACTION_SOFTEN_SPREAD,          /* key */
    ACTION_SOFTEN_AFFINITY,        /* term */
    ACTION_SOFTEN_ANTI_AFFINITY,   /* term */
    ACTION_LOWER_DEVICE_COUNT,     /* entry, the request as key, what it was as value, number */
    ACTION_DROP_DEVICE_SELECTOR,   /* entry, the request as key, value */
    ACTION_DROP_DEVICE_CONSTRAINT, /* entry, the attribute as key */
    ACTION_DELETE_CLAIM,           /* claim */
    ACTION_MOVE_POD,               /* pod */
    ACTION_ADD_NODE,               /* node, as the model; number, if a gang needs several */
    ACTION_PREFER_TOPOLOGY,        /* the gang's labels as key */
    ACTION_LOWER_MINIMUM,          /* what it was as value, number */
    ACTION_COUNT,
};

VALUES_BEGIN
struct remedy {
    atom node, key, value;
    const struct pod_term *term;
    const struct claim_entry *entry;
    const struct device_claim *claim;
    const struct pod *pod;
    int64_t number;
    enum action action;
    enum effect effect;
};
VALUES_END
VALUE_TYPE(remedy, pod);

/* The claim of that entry, unless it is missing or allocated already, so that no change to it would help. */
const struct device_claim *open_claim(const struct cluster *cluster, const struct pod *pod,
                                      const struct claim_entry *entry);

bool remedy_changes_pod(const struct remedy *remedy); /* or its claims, rather than its gang or the cluster */

/* Changes the cluster, or returns a changed pod. Those that change a gang are in gang_suggestions.c. */
const struct pod *remedy_apply(const struct remedy *remedy, struct setting *setting, const struct pod *pod);

/* How drastic it is: about 1 for an everyday change. */
double remedy_cost(const struct remedy *remedy, const struct pod *pod);
