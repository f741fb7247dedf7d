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
    [REMEDY_MAKE_ROOM_FOR_SURGE] = "make room and quota for the extra replica, or relax the budget",
    [REMEDY_RELAX_FOR_VOLUME] = "relax the budget: an extra replica could not share its volume",
    [REMEDY_RELAX_BUDGET] = "relax the budget, which allows no eviction even when all its pods are healthy",
    [REMEDY_HEAL_OTHER_PODS] = "get its other pods running and Ready, or relax the budget",
    [REMEDY_DELETE_BY_HAND] = "see for yourself that it can go, and delete it",
    [REMEDY_AWAIT_RIVAL] = "wait until that node is empty, or add a node",
    [REMEDY_MEND_OR_FORCE] = "change that, or wait for it to pass, or pass --force to lose the pod",
    [REMEDY_WAIT_FOR_NODE] = "pass --allow-pending or --force to do without it until then",
    [REMEDY_UNPIN_TEMPLATE] = "take nodeName out of its template",
    [REMEDY_MOVE_TOGETHER] =
        "stop all but one of the pods that use the disk, or let them all go at once to one node",
    [REMEDY_STOP_SHARING_CLAIM] =
        "stop the claim's other pods or drain them with it, or pass --allow-pending to let it wait for them",
    [REMEDY_FREE_DEVICES_OR_WAIT] =
        "free or add devices that suit it, or pass --allow-pending to let it wait",
    [REMEDY_MAKE_ROOM_IN_DOMAIN] =
        "make room in that domain, or stop the job so that it can start elsewhere, or pass --allow-pending",
    [REMEDY_MAKE_ROOM_FOR_GANG] =
        "make room for its whole gang, or pass --allow-pending to let the gang wait",
    [REMEDY_RESTORE_NODE] = "bring it back, or raise --max-unavailable",
};

atom blocker_detail(const struct blocker *blocker)
{
    return blocker->reason == BLOCKER_MAX_UNAVAILABLE
               ? atom_format("%s: --max-unavailable is %zu", blocker->detail, blocker->limit)
               : blocker->detail;
}

atom left_pods_warning(LIST(pod) left)
{
    size_t count = list_count(left);
    AUTO(buffer) names = {0};

    for (size_t i = 0; i < count; i++)
        list_name(&names, atom_format("%s on %s", object_name(left[i]), left[i]->node_name), i, count);
    return atom_format(
        "--pod-selector leaves %zu pod%s running, which no budget protects from the update or a "
        "reboot: %s",
        count, plural(count), names.data);
}

atom blocker_remedy(const struct blocker *blocker)
{
    return atom_from(remedies[blocker->remedy]);
}
