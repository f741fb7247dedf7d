#include "wording/blockers.h"

static const char *const remedies[REMEDY_COUNT] = {
    [REMEDY_IGNORE_DAEMON_SETS] = "pass --ignore-daemonsets to leave it running",
    [REMEDY_DELETE_LOCAL_DATA_AND_FORCE] =
        "pass --delete-emptydir-data, and --force because it has no controller",
    [REMEDY_DELETE_LOCAL_DATA] = "pass --delete-emptydir-data",
    [REMEDY_FORCE] = "pass --force to delete it for good",
    [REMEDY_MAKE_ROOM_OR_WAIT] = "add or free a node that suits it, or pass --allow-pending to let it wait",
    [REMEDY_MOVE_VOLUME_OR_WAIT] = "move its volume, or pass --allow-pending to let it wait for the node",
    [REMEDY_MAKE_ROOM_OR_FORCE] = "add or free a node, or pass --force to lose it",
    [REMEDY_MAKE_ROOM_OR_RAISE_PRIORITY] = "add or free a node, or raise its priority",
    [REMEDY_MAKE_ROOM_OR_TOLERATE_LESS] = "make room for it on another node, or narrow its tolerations",
    [REMEDY_NARROW_SELECTORS] = "narrow their selectors until only one selects it",
    [REMEDY_WHOLE_MIN_AVAILABLE] = "give the budget a whole number as its minAvailable",
    [REMEDY_EVICT_UNHEALTHY] =
        "repair its pods, or set the budget's unhealthyPodEvictionPolicy to AlwaysAllow",
    [REMEDY_SURGE] = "pass --surge to start an extra replica first, or relax the budget",
    [REMEDY_MAKE_ROOM_FOR_SURGE] = "make room for the extra replica, or relax the budget",
    [REMEDY_RELAX_FOR_VOLUME] = "relax the budget: an extra replica could not share its volume",
    [REMEDY_RELAX_BUDGET] = "relax the budget, which allows no eviction even when all its pods are healthy",
    [REMEDY_HEAL_OTHER_PODS] = "get its other pods running and Ready, or relax the budget",
    [REMEDY_DELETE_BY_HAND] = "see for yourself that it can go, and delete it",
    [REMEDY_AWAIT_RIVAL] = "wait until that node is empty, or add a node",
    [REMEDY_RESTORE_NODE] = "bring it back, or raise --max-unavailable",
};

atom blocker_detail(const struct blocker *blocker)
{
    return blocker->reason == BLOCKER_MAX_UNAVAILABLE
               ? atom_format("%s: --max-unavailable is %zu", blocker->detail, blocker->limit)
               : blocker->detail;
}

atom blocker_remedy(const struct blocker *blocker)
{
    return atom_from(remedies[blocker->remedy]);
}
