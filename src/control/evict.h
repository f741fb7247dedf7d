/* evict.h: asking one pod to leave, and never another of the same name. It prints kubectl's lines. */
#pragma once
#include "control/drain_link.h"

#define EVICTION_RETRY_MS (5 * SECOND_MS)

struct eviction_options {
    int64_t grace_s;       /* negative: the pod's own */
    bool disable_eviction; /* delete it, whatever its budget says */
};

enum eviction {
    EVICTION_ACCEPTED, /* or the pod is going anyway */
    EVICTION_LATER,    /* `err` says why not now */
    EVICTION_FAILED,
};

/* `pod` must be retained. */
enum eviction evict(struct link *link, const struct pod *pod, struct eviction_options options,
                    struct error *err);
