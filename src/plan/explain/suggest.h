/* suggest.h: the smallest changes that would make a pod fit. Each suggestion is tried in a what-if, and none
 * of its remedies can be left out. Its values last until the next sweep. */
#pragma once
#include "plan/explain/explain.h"

enum action {
    ACTION_REMOVE_GATES,
    ACTION_UNCORDON,             /* node */
    ACTION_REMOVE_TAINT,         /* node, key */
    ACTION_TOLERATE,             /* key, value, effect */
    ACTION_SET_NODE_SELECTOR,    /* key, value */
    ACTION_DROP_NODE_SELECTOR,   /* key */
    ACTION_DROP_NODE_AFFINITY,   /* key */
    ACTION_LABEL_NODE,           /* node, key, value */
    ACTION_DROP_HOST_PORT,       /* number */
    ACTION_LOWER_REQUEST,        /* key, number */
    ACTION_HONOUR_TAINTS,        /* key */
    ACTION_DROP_MIN_DOMAINS,     /* key */
    ACTION_RAISE_MAX_SKEW,       /* key, number */
    ACTION_SOFTEN_SPREAD,        /* key */
    ACTION_SOFTEN_AFFINITY,      /* term */
    ACTION_SOFTEN_ANTI_AFFINITY, /* term */
    ACTION_MOVE_POD,             /* pod */
    ACTION_ADD_NODE,             /* node, as the model */
    ACTION_COUNT,
};

VALUES_BEGIN
struct remedy {
    atom node, key, value;
    const struct pod_term *term;
    const struct pod *pod;
    int64_t number;
    enum action action;
    enum effect effect;
};
VALUES_END
VALUE_TYPE(remedy, pod);

struct suggestion {
    LIST(remedy) remedies; /* all of them are needed */
    atom node;             /* one that the pod then fits; NULL if it is the added one */
    size_t fit_count;
    double cost;
};

struct suggestions {
    struct suggestion *items;
    size_t count, capacity;
};

/* The least drastic first, for a full explanation of a pending pod. With `only`, those that open that node.
 */
struct suggestions suggest(struct setting *setting, const struct explanation *explanation, atom only);
void suggestions_free(struct suggestions *suggestions);

/* Changes the cluster, or returns a changed pod. */
const struct pod *remedy_apply(const struct remedy *remedy, struct setting *setting, const struct pod *pod);

/* "lower its cpu request from 2 to 500m" */
atom remedy_describe(const struct remedy *remedy, const struct pod *pod);
atom suggestion_describe(const struct suggestion *suggestion, const struct pod *pod);
