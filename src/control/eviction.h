/* eviction.h: asking one pod to leave, and never another of the same name. */
#pragma once
#include "control/errand.h"

struct eviction_options {
    int64_t grace_s;       /* negative: the pod's own */
    bool grace_is_limit;   /* a pod whose own is shorter keeps that */
    bool disable_eviction; /* delete it, whatever its budget says */
};

enum eviction_result {
    EVICTION_ASKED,    /* ask again for the answer */
    EVICTION_ACCEPTED, /* or the pod is going anyway */
    /* With these, `err` says why. */
    EVICTION_LATER,
    EVICTION_UNANSWERED, /* it may yet take effect */
    EVICTION_FAILED,
};

enum eviction_result evict(struct errand *errand, const struct pod *pod, struct eviction_options options,
                           struct error *err);
