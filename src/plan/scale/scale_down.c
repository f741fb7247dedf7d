#include "plan/scale/scale_down.h"

#include "plan/scale/consolidate.h"
#include "plan/scale/idle_cost.h"
#include "plan/scale/taints.h"
#include "plan/scale/verdicts.h"

/* Where pods may go. Havens are tried first: a pod that went to the next candidate would have to move again.
 * They are the nodes that stay, which the scheduler also prefers once the others have their soft taint. */
struct destinations {
    struct bitset ready, havens;
    struct bitset tried; /* the one or the other, as the drain's options point at it */
    size_t candidates;   /* the verdicts from this position on are havens too */
    bool scarce; /* the last candidate could not be emptied even with all of them, so havens are not tried */
    size_t pods_tried;
};

static void count_as_haven(const struct scale_planner *planner, struct destinations *destinations,
                           const struct scale_verdict *verdict, bool haven)
{
    size_t slot = cluster_host(planner->cluster, verdict->node->meta->name)->slot;

    bitset_set(destinations->havens, slot, haven && bitset_has(destinations->ready, slot));
}

static bool drain_to(const struct scale_planner *planner, struct drain *drain,
                     struct destinations *destinations, atom name)
{
    bool tries_havens = !destinations->scarce;

    destinations->pods_tried += cluster_host(planner->cluster, name)->pods.count;
    destinations->tried = destinations->havens;
    if (tries_havens && drain_try(drain, list_with(NULL, name)))
        return true;
    destinations->tried = destinations->ready;
    destinations->scarce = !drain_try(drain, list_with(NULL, name));
    if (destinations->scarce || !tries_havens)
        return !destinations->scarce;
    /* The havens are full, so the last candidates will probably stay. */
    size_t still = destinations->candidates * 15 / 16;
    while (destinations->candidates > still)
        count_as_haven(planner, destinations, &planner->plan->verdicts.items[--destinations->candidates],
                       true);
    return true;
}

/* Such a node can seldom be emptied and is the dearest to try, so a plan that is already long lets it be. */
static bool has_filled_up(const struct scale_planner *planner, const struct destinations *destinations,
                          struct scale_verdict *verdict)
{
    enum { LONG_PLAN_PODS = 5000 };
    struct scale_verdict now = *verdict;

    return destinations->pods_tried > LONG_PLAN_PODS && verdict_is_well_used(planner, &now) &&
           verdict_keep(verdict, KEEP_UTILIZED, ATOM("it is to take the pods of nodes that go"));
}

static bool try_emptying(const struct scale_planner *planner, struct drain *drain,
                         struct destinations *destinations, struct scale_verdict *verdict)
{
    AUTO(whatif) whatif = whatif_begin(drain->cluster);
    atom name = verdict->node->meta->name;

    scale_taint(drain->cluster, cluster_host(drain->cluster, name)->node, TAINT_TO_BE_DELETED);
    if (drain_to(planner, drain, destinations, name)) {
        whatif_keep(&whatif);
        return true;
    }
    verdict_blame(verdict, &drain->blockers.items[0]);
    return false;
}

static bool is_leaving(const struct scale_verdict *verdict)
{
    return verdict->leaving && !verdict->swap;
}

static bool is_staying_so_far(const struct scale_verdict *verdict)
{
    return !verdict->leaving && !verdict->swap;
}

static bool is_any(const struct scale_verdict *verdict)
{
    return verdict != NULL;
}

/* Takes away the chosen nodes that nothing keeps, one by one, as long as their pods fit on the rest. */
static void remove_unneeded(struct shrinkage *shrinkage, bool (*chosen)(const struct scale_verdict *verdict))
{
    struct scale_planner *planner = shrinkage->planner;
    struct destinations destinations = {.ready = shrinkage_open_nodes(shrinkage),
                                        .havens = shrinkage_open_nodes(shrinkage),
                                        .candidates = planner->plan->verdicts.count};
    struct drain_options options = shrinkage->options;
    AUTO(drain) drain = drain_begin(planner->cluster, &options);

    options.among = &destinations.tried;
    VEC_EACH (verdict, planner->plan->verdicts)
        count_as_haven(planner, &destinations, verdict, verdict->kept);
    VEC_EACH (verdict, planner->plan->verdicts) {
        if (!chosen(verdict))
            continue;
        bool goes = !verdict->kept && !shrinkage_is_at_minimum(shrinkage, verdict) &&
                    !has_filled_up(planner, &destinations, verdict) &&
                    try_emptying(planner, &drain, &destinations, verdict);
        count_as_haven(planner, &destinations, verdict, !goes);
        if (goes || verdict->leaving)
            shrinkage_count_removal(shrinkage, verdict, 1);
    }
    shrinkage_adopt(shrinkage, &drain);
}

void scale_down(struct scale_planner *planner)
{
    AUTO(shrinkage) shrinkage = shrinkage_begin(planner);

    if (planner->options->consolidate) {
        consolidation_carry_on(&shrinkage);
        remove_unneeded(&shrinkage, is_leaving);
        consolidation_search(&shrinkage);
        remove_unneeded(&shrinkage, is_staying_so_far);
    } else {
        remove_unneeded(&shrinkage, is_any);
    }
    if (planner->request->swapping == SWAP_WHOLE_WAY) /* a running autoscaler shows none */
        scale_find_idle_costs(planner);
    VEC_SORT(planner->plan->moves, objects_compare); /* a move starts with its pod */
}
