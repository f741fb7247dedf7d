#include "engine/devices/search.h"

#include "engine/devices/lookahead.h"
#include "engine/devices/moves.h"

enum { PATIENT_DEAD_ENDS = 16 }; /* before looking ahead is worth its cost */

struct search {
    struct problem *problem;
    bool looks_ahead;
    int64_t dead_ends_left;
};

static enum device_outcome meet_goal(struct search *search, struct goal *goal, int64_t in_claim);
static enum device_outcome fill(struct search *search, struct frontier frontier, int64_t in_claim);

static enum device_outcome try_pick(struct search *search, struct frontier frontier, int64_t in_claim)
{
    const struct pick *pick = &frontier.option->picks[frontier.next_pick];
    size_t taken = pick_take(search->problem, frontier.goal, frontier.option, pick);

    frontier.goal->taken[frontier.option->needed - frontier.needed] = pick;
    frontier.next_pick++;
    frontier.needed--;

    enum device_outcome outcome = fill(search, frontier, in_claim + 1);
    pick_give_back(frontier.option, pick, taken);
    return outcome == DEVICES_LACKING && --search->dead_ends_left < 0 ? DEVICES_UNDECIDED : outcome;
}

static enum device_outcome take_next_of_all(struct search *search, struct frontier frontier, int64_t in_claim)
{
    struct problem *problem = search->problem;
    const struct option *option = frontier.option;
    const struct pick *pick = &option->picks[frontier.next_pick];

    if (pick_is_viable(problem, frontier.goal, option, pick))
        return try_pick(search, frontier, in_claim);
    if ((pick->bar && pick->bar != BAR_ATTRIBUTE) || !unit_is_open(pick->unit, frontier.goal, option) ||
        !pick_fits_meters(pick))
        return DEVICES_LACKING;
    problem->error = atom_format(
        "claim %s, request %s: cannot add device %s because a claim constraint would not be satisfied",
        object_name(problem->claims[frontier.goal->claim]), option->alternative->name,
        device_id_text(pick->unit->offer->device->id));
    return DEVICES_ERROR;
}

/* Whether a device just like it has been tried in its place, from `first` on. */
static bool repeats_twin(const struct unit *unit, const struct unit *first)
{
    for (const struct unit *twin = unit->twin; unit->takers == 0 && twin && twin >= first;
         twin = twin->twin) {
        if (twin->takers == 0)
            return true;
    }
    return false;
}

static enum device_outcome take_one_of(struct search *search, struct frontier frontier, int64_t in_claim)
{
    struct problem *problem = search->problem;
    const struct option *option = frontier.option;
    size_t start = frontier.next_pick;
    enum device_outcome outcome = DEVICES_LACKING;

    for (; frontier.next_pick < option->pick_count && outcome == DEVICES_LACKING; frontier.next_pick++) {
        const struct pick *pick = &option->picks[frontier.next_pick];
        if (!problem->may_fail && (int64_t)(option->pick_count - frontier.next_pick) < frontier.needed)
            break;
        if (pick->bar == BAR_FAILED_SELECTOR && unit_is_open(pick->unit, frontier.goal, option)) {
            problem_fail_selector(problem, frontier.goal, option, pick->unit);
            return DEVICES_ERROR;
        }
        if (pick_is_viable(problem, frontier.goal, option, pick) &&
            !repeats_twin(pick->unit, option->picks[start].unit))
            outcome = try_pick(search, frontier, in_claim);
    }
    return outcome;
}

/* `in_claim` counts the devices that the goal's claim has so far. */
static enum device_outcome fill(struct search *search, struct frontier frontier, int64_t in_claim)
{
    struct problem *problem = search->problem;
    struct goal *next = frontier.goal + 1;

    if (frontier.needed == 0 && next == problem->goals + problem->goal_count)
        return DEVICES_FOUND;
    if (frontier.needed == 0)
        return meet_goal(search, next, next->claim == frontier.goal->claim ? in_claim : 0);

    bool is_promising = !search->looks_ahead || frontier_is_promising(problem, frontier);
    if ((problem->work -= 4) <= 0)
        return DEVICES_UNDECIDED;
    if (!is_promising)
        return DEVICES_LACKING;
    return option_wants_all(frontier.option) ? take_next_of_all(search, frontier, in_claim)
                                             : take_one_of(search, frontier, in_claim);
}

static enum device_outcome meet_goal(struct search *search, struct goal *goal, int64_t in_claim)
{
    enum device_outcome outcome = DEVICES_LACKING;

    for (size_t i = 0; i < goal->option_count && outcome == DEVICES_LACKING; i++) {
        const struct option *option = goal->chosen = &goal->options[i];
        if (option->needed > 0 && option->needed <= CLAIM_DEVICE_LIMIT - in_claim)
            outcome = fill(search, (struct frontier){goal, option, 0, option->needed}, in_claim);
    }
    return outcome;
}

static enum device_outcome search_all(struct problem *problem)
{
    struct search search = {.problem = problem, .dead_ends_left = PATIENT_DEAD_ENDS};
    enum device_outcome outcome = meet_goal(&search, problem->goals, 0);

    if (outcome != DEVICES_UNDECIDED || problem->work <= 0)
        return outcome;

    /* Where an error waits, look for it as kube-scheduler would, but not for ever. */
    search.dead_ends_left = INT64_MAX;
    if (problem->may_fail) {
        int64_t kept = problem->work / 2;
        problem->work -= kept;
        outcome = meet_goal(&search, problem->goals, 0);
        problem->work += kept;
        if (outcome != DEVICES_UNDECIDED)
            return outcome;
    } else {
        problem_find_twins(problem);
    }
    search.looks_ahead = true;
    return meet_goal(&search, problem->goals, 0);
}

enum device_outcome problem_solve(struct problem *problem)
{
    if (problem->error)
        return DEVICES_ERROR;
    if (problem->work <= 0)
        return DEVICES_UNDECIDED;
    if (problem->goal_count == 0)
        return DEVICES_FOUND;

    const struct pool *invalid = problem->inventory->invalid;
    enum device_outcome outcome = invalid && problem->wants_all ? DEVICES_LACKING : search_all(problem);
    return outcome == DEVICES_LACKING && invalid ? DEVICES_POOL_INVALID : outcome;
}
