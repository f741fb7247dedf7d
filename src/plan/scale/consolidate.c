#include "plan/scale/consolidate.h"

#include "plan/scale/swap.h"
#include "plan/scale/swap_search.h"
#include "plan/scale/verdicts.h"

enum { REGION_NEIGHBOURHOODS = 8 };

/* In the packer's units. A running autoscaler searches at every decision, so it gives each less. */
#define WHOLE_WAY_WORK INT64_C(900000000)
#define NEIGHBOURHOOD_WORK INT64_C(100000000)
#define NEXT_SWAP_WORK INT64_C(25000000)
#define LEAST_WORK INT64_C(1000000)

/* Another node of the swap may be using up a budget, or have just taken a replica down. */
static bool is_kept_for_now(const struct scale_verdict *verdict)
{
    return verdict->kept == KEEP_GROUP_BUSY ||
           (verdict->kept == KEEP_BLOCKED &&
            (verdict->pin.reason == PIN_BUDGET || verdict->pin.reason == PIN_LAST_READY));
}

/* Its pods keep their room meanwhile. */
static void let_wait(const struct scale_planner *planner, struct scale_verdict *verdict)
{
    atom name = verdict->node->meta->name;

    verdict->swap = 1;
    cluster_put(planner->cluster,
                node_with_holds(cluster_host(planner->cluster, name)->node,
                                kept_map_get(&planner->request->history->swap, name, NULL)));
}

/* Returns whether any donor had only to wait, and has been taken off the list. */
static bool excuse_waiting(struct swap_trial *trial)
{
    size_t kept = 0;

    VEC_EACH (refused, trial->refused) {
        if (refused->may_clear) {
            *refused->verdict = refused->as_kept;
            let_wait(trial->shrinkage->planner, refused->verdict);
        }
    }
    VEC_EACH (donor, trial->donors) {
        if (!((const struct scale_verdict *)*donor)->swap)
            trial->donors.items[kept++] = *donor;
    }
    bool any = kept < trial->donors.count;
    trial->donors.count = kept;
    trial->refused.count = 0;
    return any;
}

void consolidation_carry_on(struct shrinkage *shrinkage)
{
    const struct scale_planner *planner = shrinkage->planner;
    AUTO(swap_trial) trial = {.shrinkage = shrinkage, .lists = &planner->request->history->swap};
    AUTO(map) waiting = {0};
    bool made = false;

    if (planner->request->swapping != SWAP_CARRY_ON)
        return;
    VEC_EACH (verdict, planner->plan->verdicts) {
        if (!kept_map_get(trial.lists, verdict->node->meta->name, NULL))
            continue;
        if (verdict_is_open(verdict))
            pointers_add(&trial.donors, verdict);
        else if (is_kept_for_now(verdict))
            let_wait(planner, verdict);
    }
    while (trial.donors.count > 0 && !(made = swap_try(&trial)) && excuse_waiting(&trial))
        continue;
    VEC_EACH (verdict, planner->plan->verdicts) {
        if (verdict->swap && verdict->kept) {
            map_put(&waiting, verdict->node->meta->name, NULL, verdict);
            shrinkage_count_removal(shrinkage, verdict, verdict->leaving);
        }
    }
    if (!made)
        swap_search_among(&(struct swap_search){shrinkage, &waiting, true, NEXT_SWAP_WORK, 0}, &trial.donors);
}

static bool is_candidate(const struct scale_planner *planner, const struct scale_verdict *verdict)
{
    return verdict_is_open(verdict) && verdict->ready && verdict->price > 0 &&
           !kept_map_get(&planner->request->history->shunned, verdict->node->meta->name, NULL) &&
           verdict_has_cargo(planner, verdict);
}

static int compare_addresses(const void *a, const void *b)
{
    const struct scale_verdict *first = *(struct scale_verdict *const *)a,
                               *second = *(struct scale_verdict *const *)b;

    return COMPARE(first, second);
}

static int compare_by_group(const void *a, const void *b)
{
    const struct scale_verdict *first = *(struct scale_verdict *const *)a,
                               *second = *(struct scale_verdict *const *)b;
    int order = COMPARE(first->group, second->group);

    order = order ? order : COMPARE(first->utilization, second->utilization);
    return order ? order : objects_compare(&first->node, &second->node);
}

/* Nodes of one group can most likely take each other's pods, so a region is a run of groups. It is dealt out
 * to its neighbourhoods, which gives each both full and idle nodes. They come in the verdicts' order. */
static struct pointers neighbourhood(const struct pointers *candidates, size_t count, size_t number)
{
    size_t first = number - number % REGION_NEIGHBOURHOODS, width = MIN(REGION_NEIGHBOURHOODS, count - first);
    size_t end = candidates->count * (first + width) / count;
    struct pointers members = {0};

    for (size_t i = candidates->count * first / count + number - first; i < end; i += width) {
        if (verdict_is_open(candidates->items[i])) /* or else an earlier swap's pods have gone there */
            pointers_add(&members, candidates->items[i]);
    }
    VEC_SORT(members, compare_addresses);
    return members;
}

static void drop_settled(struct pointers *members)
{
    size_t kept = 0;

    VEC_EACH (member, *members) {
        const struct scale_verdict *verdict = *member;
        if (verdict_is_open(verdict) && !verdict->swap)
            members->items[kept++] = verdict;
    }
    members->count = kept;
}

/* Of the groups with a price that a limit keeps from growing; or NULL. */
static const struct supply *cheapest_at_ceiling(const struct scale_planner *planner)
{
    const struct supply *found = NULL;

    VEC_EACH (supply, planner->supplies) {
        if (supply->plan->price > 0 && (!found || supply->plan->price < found->plan->price) &&
            supply_ceiling(planner, supply) != CEILING_NONE &&
            supply_ceiling(planner, supply) != CEILING_CLOSED)
            found = supply;
    }
    return found;
}

static void explain_staying(const struct shrinkage *shrinkage, const struct pointers *members)
{
    const struct supply *capped = cheapest_at_ceiling(shrinkage->planner);

    VEC_EACH (member, *members) {
        struct scale_verdict *verdict = (struct scale_verdict *)*member;

        if (verdict->kept != KEEP_UTILIZED || shrinkage_is_at_minimum(shrinkage, verdict))
            continue;
        verdict_keep(
            verdict, KEEP_NO_SAVING,
            capped && capped->plan->price < verdict->price
                ? atom_format("no swap was found that saves enough, and a limit keeps %s from growing",
                              capped->plan->group->name)
                : ATOM("no swap was found that saves enough to be worth moving its pods"));
    }
}

/* A swap may make way for another, as under a limit on nodes. A running autoscaler finds that next time.
 * Without holds, the pods that have just moved would only move again. */
static void search_neighbourhood(struct swap_search *search, struct map *reserved, struct pointers *members)
{
    const struct scale_request *request = search->shrinkage->planner->request;
    bool goes_on = request->swapping == SWAP_WHOLE_WAY && request->holds_kept;
    int64_t enough = search->work + search->work_limit;

    VEC_EACH (member, *members)
        map_remove(reserved, ((const struct scale_verdict *)*member)->node->meta->name, NULL);
    while (swap_search_among(search, members) && goes_on && search->work < enough)
        drop_settled(members);
    explain_staying(search->shrinkage, members);
}

static bool is_growing(const struct scale_plan *plan)
{
    VEC_EACH (group, plan->groups) {
        if (group->increase > 0 || group->upcoming > 0)
            return true;
    }
    return false;
}

void consolidation_search(struct shrinkage *shrinkage)
{
    const struct scale_planner *planner = shrinkage->planner;
    bool whole_way = planner->request->swapping == SWAP_WHOLE_WAY;
    AUTO(pointers) candidates = {0};
    AUTO(map) reserved = {0};
    struct swap_search search = {.shrinkage = shrinkage, .reserved = &reserved, .work_limit = NEXT_SWAP_WORK};

    if (!whole_way && (planner->request->swapping != SWAP_NEXT || is_growing(planner->plan)))
        return;
    VEC_EACH (verdict, planner->plan->verdicts) {
        if (is_candidate(planner, verdict))
            pointers_add(&candidates, verdict);
    }
    VEC_SORT(candidates, compare_by_group);

    size_t most = (size_t)planner->options->max_swap_nodes, count = (candidates.count + most - 1) / most;
    for (size_t i = 0; whole_way && i < candidates.count; i++)
        map_put(&reserved, ((const struct scale_verdict *)candidates.items[i])->node->meta->name, NULL,
                planner);
    for (size_t i = 0; i < (whole_way ? count : MIN(count, 1)); i++) {
        AUTO(pointers) members =
            neighbourhood(&candidates, count, (planner->request->swap_cursor + i) % count);

        if (whole_way)
            search.work_limit = MAX(
                LEAST_WORK, MIN(NEIGHBOURHOOD_WORK, (WHOLE_WAY_WORK - search.work) / (int64_t)(count - i)));
        search_neighbourhood(&search, &reserved, &members);
    }
}
