#include "plan/drain/blocker.h"

const char *const blocker_names[] = {
    [BLOCKER_NO_ROOM] = "NoRoom",
    [BLOCKER_DISRUPTION_BUDGET] = "DisruptionBudget",
    [BLOCKER_OVERLAPPING_BUDGETS] = "OverlappingBudgets",
    [BLOCKER_UNMANAGED] = "Unmanaged",
    [BLOCKER_LOCAL_STORAGE] = "LocalStorage",
    [BLOCKER_DAEMON_SET] = "DaemonSet",
    [BLOCKER_RETURNS_TO_NODE] = "ReturnsToNode",
    [BLOCKER_NO_REPLACEMENT] = "NoReplacement",
    [BLOCKER_UNREADABLE] = "Unreadable",
    [BLOCKER_MAX_UNAVAILABLE] = "MaxUnavailable",
    [BLOCKER_ARRIVED] = "Arrived",
};
