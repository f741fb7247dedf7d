#include "plan/scale/plan.h"

#include "plan/drain/drain.h"

const char *const keep_reason_names[KEEP_COUNT] = {
    [KEEP_DISABLED] = "ScaleDownDisabledAnnotation",
    [KEEP_UNREADY] = "ScaleDownUnreadyDisabled",
    [KEEP_UTILIZED] = "NotUnderutilized",
    [KEEP_GROUP_MINIMUM] = "NodeGroupMinSizeReached",
    [KEEP_GROUP_BUSY] = "NodeGroupBusy",
    [KEEP_TOTAL_MINIMUM] = "MinimalResourceLimitExceeded",
    [KEEP_BLOCKED] = "BlockedByPod",
    [KEEP_NO_ROOM] = "NoPlaceToMovePods",
    [KEEP_MAINTENANCE] = "UnderMaintenance",
    [KEEP_NO_SAVING] = "NoCheaperFleet",
    [KEEP_RECEIVING] = "TakesMovedPods",
};

const char *const request_state_names[REQUEST_STATE_COUNT] = {
    [REQUEST_READY] = "Ready",     [REQUEST_COMING] = "Coming",     [REQUEST_NO_ROOM] = "NoRoom",
    [REQUEST_WAITING] = "Waiting", [REQUEST_UNUSABLE] = "Unusable", [REQUEST_OUTLIVED] = "Outlived",
    [REQUEST_BOOKED] = "Booked",   [REQUEST_CONSUMED] = "Consumed", [REQUEST_EXPIRED] = "Expired",
};

void scale_plan_free(struct scale_plan *plan)
{
    VEC_EACH (group, plan->groups)
        pointers_free(&group->stuck);
    VEC_FREE(plan->groups);
    VEC_FREE(plan->needs);
    VEC_FREE(plan->requests);
    VEC_FREE(plan->buffers);
    VEC_FREE(plan->verdicts);
    VEC_FREE(plan->purchases);
    pointers_free(&plan->consignments);
    VEC_FREE(plan->moves);
    VEC_FREE(plan->swaps);
    pointers_free(&plan->warnings);
}

void scale_list_holds(struct cluster *cluster, const struct config *config, const struct scale_move *moves,
                      size_t count, struct map *holds)
{
    AUTO(drain) drain = {.cluster = cluster};

    for (size_t i = 0; i < count; i++) {
        if (config_profile(config, moves[i].pod->shape->scheduler_name))
            VEC_PUSH(drain.moves, (struct move){.pod = moves[i].pod, .replacement = moves[i].replacement});
    }
    drain_list_holds(&drain, holds);
}
