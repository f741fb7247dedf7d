/* blocker.h: what stands in the way of a drain or a roll. wording/blockers.h makes the sentences. */
#pragma once
#include "model/pod.h"

enum blocker_reason {
    BLOCKER_NO_ROOM,
    BLOCKER_DISRUPTION_BUDGET,
    BLOCKER_OVERLAPPING_BUDGETS,
    BLOCKER_UNMANAGED,
    BLOCKER_LOCAL_STORAGE,
    BLOCKER_DAEMON_SET,
    BLOCKER_RETURNS_TO_NODE,
    BLOCKER_NO_REPLACEMENT,
    BLOCKER_UNREADABLE,
    BLOCKER_MAX_UNAVAILABLE, /* a roll's, about a node */
    BLOCKER_ARRIVED,         /* a scale-down's: the pod came after the node was judged */
};

extern const char *const blocker_names[]; /* "NoRoom" */

enum blocker_remedy {
    REMEDY_NONE,
    REMEDY_IGNORE_DAEMON_SETS,
    REMEDY_DELETE_LOCAL_DATA_AND_FORCE,
    REMEDY_DELETE_LOCAL_DATA,
    REMEDY_FORCE,
    REMEDY_MAKE_ROOM_OR_WAIT,
    REMEDY_MOVE_VOLUME_OR_WAIT,
    REMEDY_MAKE_ROOM_OR_FORCE,
    REMEDY_MAKE_ROOM_OR_RAISE_PRIORITY,
    REMEDY_MAKE_ROOM_OR_TOLERATE_LESS,
    REMEDY_NARROW_SELECTORS,
    REMEDY_WHOLE_MIN_AVAILABLE,
    REMEDY_EVICT_UNHEALTHY,
    REMEDY_SURGE,
    REMEDY_MAKE_ROOM_FOR_SURGE,
    REMEDY_RELAX_FOR_VOLUME,
    REMEDY_RELAX_BUDGET,
    REMEDY_HEAL_OTHER_PODS,
    REMEDY_RESTORE_NODE,
    REMEDY_AWAIT_RIVAL,
    REMEDY_DELETE_BY_HAND,
    REMEDY_MEND_OR_FORCE,
    REMEDY_WAIT_FOR_NODE,
    REMEDY_UNPIN_TEMPLATE,
    REMEDY_MOVE_TOGETHER,
    REMEDY_STOP_SHARING_CLAIM,
    REMEDY_FREE_DEVICES_OR_WAIT,
    REMEDY_MAKE_ROOM_IN_DOMAIN,
    REMEDY_MAKE_ROOM_FOR_GANG,
    REMEDY_COUNT,
};

struct blocker {
    const struct pod *pod; /* NULL if it is about the node itself */
    atom node;
    enum blocker_reason reason;
    enum blocker_remedy remedy;
    atom detail;    /* people are shown blocker_detail(), which adds the limit */
    size_t limit;   /* of BLOCKER_MAX_UNAVAILABLE */
    bool may_clear; /* by itself, as a budget does once all its pods are healthy */
    bool undecided; /* a search reached its limit, so there may be room that it did not find */
};
