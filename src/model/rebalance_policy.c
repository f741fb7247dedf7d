#include "model/rebalance_policy.h"

const struct rebalance_policy *rebalance_policy_empty(void)
{
    return rebalance_policy_intern(
        &(struct rebalance_policy){.protections = protections_intern(&(struct protections){0}),
                                   .grace_s = -1,
                                   .most_per_node = NO_MOVE_LIMIT,
                                   .most_per_namespace = NO_MOVE_LIMIT,
                                   .most_in_all = NO_MOVE_LIMIT});
}

const struct rebalance_policy *rebalance_policy_with(const struct rebalance_policy *policy,
                                                     enum rebalance_goal goal)
{
    struct rebalance_policy wider = *policy;

    wider.mandates = list_with(
        wider.mandates, mandate_intern(&(struct mandate){.protections = policy->protections, .goal = goal}));
    return rebalance_policy_intern(&wider);
}

const char *goal_reason(enum rebalance_goal goal)
{
    static const char *const reasons[GOAL_COUNT] = {
        [GOAL_TAINTS] = "Taint",
        [GOAL_NODE_AFFINITY] = "NodeAffinity",
        [GOAL_POD_ANTI_AFFINITY] = "PodAffinity",
        [GOAL_POD_AFFINITY] = "PodAffinity",
        [GOAL_SPREAD] = "TopologySpread",
        [GOAL_ROOM] = "MakeRoom",
        [GOAL_SOFT_TAINTS] = "Taint",
        [GOAL_PREFERRED_NODES] = "NodeAffinity",
        [GOAL_SOFT_SPREAD] = "TopologySpread",
        [GOAL_NO_DUPLICATES] = "TopologySpread",
        [GOAL_RELIEF] = "Utilization",
    };

    return reasons[goal];
}
