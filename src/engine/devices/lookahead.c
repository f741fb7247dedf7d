#include "engine/devices/lookahead.h"

#include "engine/devices/moves.h"

/* The least that one open goal will take, whichever option it ends with. */
struct want {
    const struct goal *goal;
    int64_t needed;
    bool *units;       /* those that it could take */
    bool is_exclusive; /* none of them could also go to another goal */
    const struct option *live[CLAIM_ALTERNATIVE_LIMIT];
    size_t live_count;
    stored_nanos *charges; /* by kind of meter */
};

struct wants {
    struct want *items;
    size_t count;
};

static void add_by_kind(stored_nanos *totals, struct charges charges)
{
    for (size_t i = 0; i < charges.count; i++)
        totals[charges.items[i].meter->kind] += charges.items[i].amount;
}

/* Lowers `least`, by kind of meter, to what this pick is sure to be charged. */
static void lower_charges(struct problem *problem, const struct pick *pick, stored_nanos *least,
                          stored_nanos *scratch, bool is_first)
{
    size_t kind_count = problem->kinds.count;

    memset(scratch, 0, kind_count * sizeof *scratch);
    add_by_kind(scratch, pick->unit->shareable ? pick->shares : pick->unit->draws);
    for (size_t kind = 0; kind < kind_count; kind++)
        least[kind] = is_first ? scratch[kind] : MIN(least[kind], scratch[kind]);
    problem->work -= (int64_t)kind_count;
}

static void consider_option(struct problem *problem, struct want *want, struct frontier part)
{
    const struct option *option = part.option;
    size_t kind_count = problem->kinds.count, count = 0;
    const struct pick **viable = arena_alloc(problem->arena, option->pick_count * sizeof(struct pick *));
    stored_nanos *least = arena_zeroed(problem->arena, 2 * kind_count, sizeof *least);

    for (size_t i = part.next_pick; i < option->pick_count; i++) {
        if (pick_is_viable(problem, part.goal, option, &option->picks[i]))
            viable[count++] = &option->picks[i];
    }
    if (count == 0 || (int64_t)count < part.needed)
        return;
    for (size_t i = 0; i < count; i++) {
        want->units[viable[i]->unit - problem->units] = true;
        want->is_exclusive &= !viable[i]->unit->shareable && !option->alternative->admin_access;
        if (kind_count > 0)
            lower_charges(problem, viable[i], least, least + kind_count, i == 0);
    }
    for (size_t kind = 0; kind < kind_count; kind++) {
        nanos total = least[kind] * part.needed;
        want->charges[kind] = want->live_count == 0 ? total : MIN(want->charges[kind], total);
    }
    want->needed = MIN(want->needed, part.needed);
    want->live[want->live_count++] = option;
}

/* Returns false if some goal has no option left. */
static bool find_wants(struct problem *problem, struct frontier frontier, struct wants *wants)
{
    struct goal *end = problem->goals + problem->goal_count;

    wants->items = arena_alloc(problem->arena, (size_t)(end - frontier.goal) * sizeof *wants->items);
    for (struct goal *goal = frontier.goal; goal < end && problem->work > 0; goal++) {
        struct want *want = &wants->items[wants->count++];
        *want = (struct want){.goal = goal,
                              .needed = INT64_MAX,
                              .units = arena_zeroed(problem->arena, problem->unit_count, sizeof(bool)),
                              .is_exclusive = true,
                              .charges =
                                  arena_zeroed(problem->arena, problem->kinds.count, sizeof(stored_nanos))};
        problem->work -= 8 + (int64_t)problem->unit_count / 16;
        if (goal == frontier.goal)
            consider_option(problem, want, frontier);
        for (size_t i = 0; goal != frontier.goal && i < goal->option_count; i++)
            consider_option(problem, want,
                            (struct frontier){goal, &goal->options[i], 0, goal->options[i].needed});
        if (want->live_count == 0)
            return false;
    }
    return true;
}

static bool meters_suffice(struct problem *problem, struct wants wants)
{
    stored_nanos *left = arena_zeroed(problem->arena, problem->kinds.count, sizeof *left);

    MAP_EACH (entry, problem->meters) {
        const struct device_meter *meter = entry->value;
        left[meter->kind] += MAX(meter->left, 0);
    }
    problem->work -= (int64_t)problem->meters.count;
    for (const struct want *want = wants.items; want < wants.items + wants.count; want++) {
        for (size_t kind = 0; kind < problem->kinds.count; kind++) {
            if ((left[kind] -= want->charges[kind]) < 0)
                return false;
        }
    }
    return true;
}

/* A bipartite matching of wants to seats, of which each can be had once. A unit takes up one seat. */
struct matching {
    struct problem *problem;
    const size_t *seat_of; /* by unit; NULL if each is its own */
    const struct want **sitter;
    bool *visited;
};

static bool find_seat(struct matching *matching, const struct want *want)
{
    struct problem *problem = matching->problem;

    problem->work -= (int64_t)problem->unit_count;
    for (int evicts = 0; evicts < 2 && problem->work > 0; evicts++) {
        for (size_t unit = 0; unit < problem->unit_count; unit++) {
            size_t seat = matching->seat_of ? matching->seat_of[unit] : unit;
            const struct want *sitter = matching->sitter[seat];
            if (!want->units[unit] || matching->visited[seat] || sitter == want || (sitter && !evicts))
                continue;
            matching->visited[seat] = true;
            if (!sitter || find_seat(matching, sitter)) {
                matching->sitter[seat] = want;
                return true;
            }
        }
    }
    return false;
}

static bool is_bound_by(const struct want *want, const struct rule *rule)
{
    size_t bound = 0;

    for (size_t i = 0; i < want->live_count; i++) {
        for (size_t r = 0; r < want->live[i]->rule_count; r++)
            bound += want->live[i]->rules[r] == rule;
    }
    return bound == want->live_count;
}

/* Units whose first values are equal share a seat. */
static const size_t *seats_by_value(struct problem *problem, const struct rule *rule)
{
    size_t *seat_of = arena_zeroed(problem->arena, problem->unit_count, sizeof *seat_of);
    AUTO(map) seats = {0};

    for (size_t unit = 0; unit < problem->unit_count; unit++) {
        const void *value = rule->values[unit] ? rule->values[unit][0] : NULL;
        intptr_t known = map_count_of(&seats, value, NULL);
        seat_of[unit] = (size_t)(known ? known : map_add(&seats, value, NULL, (intptr_t)unit + 1)) - 1;
    }
    problem->work -= 4 * (int64_t)problem->unit_count;
    return seat_of;
}

/* Whether there are enough devices to go round or, given a rule, enough distinct values. */
static bool can_seat_all(struct problem *problem, struct wants wants, const struct rule *distinct)
{
    struct matching matching = {problem, distinct ? seats_by_value(problem, distinct) : NULL,
                                arena_zeroed(problem->arena, problem->unit_count, sizeof(struct want *)),
                                arena_alloc(problem->arena, problem->unit_count * sizeof(bool))};

    for (const struct want *want = wants.items; want < wants.items + wants.count; want++) {
        bool takes_part = distinct ? is_bound_by(want, distinct) : want->is_exclusive;
        for (int64_t i = 0; takes_part && i < want->needed; i++) {
            memset(matching.visited, 0, problem->unit_count * sizeof(bool));
            if (!find_seat(&matching, want))
                return false;
        }
    }
    return true;
}

static bool has_enough(struct problem *problem, struct frontier frontier)
{
    struct arena_mark mark = arena_mark(problem->arena);
    struct wants wants = {0};
    bool enough = find_wants(problem, frontier, &wants) && meters_suffice(problem, wants) &&
                  (wants.count < 2 || can_seat_all(problem, wants, NULL));

    for (size_t i = 0; enough && i < problem->rule_count && problem->work > 0; i++)
        enough = !problem->rules[i].constraint->distinct || can_seat_all(problem, wants, &problem->rules[i]);
    arena_rewind(problem->arena, mark);
    return enough;
}

/* For a rule to match that no device has settled yet. */
static bool some_value_serves(struct problem *problem, struct frontier frontier, struct rule *rule)
{
    AUTO(map) tried = {0};
    bool serves = false;

    rule->taken_count = 1;
    for (size_t unit = 0; unit < problem->unit_count && !serves && problem->work > 0; unit++) {
        problem->work -= 4;
        EACH (value, rule->values[unit]) {
            if (serves || map_add(&tried, value, NULL, 1) > 1)
                continue;
            rule->taken[0] = list_with(NULL, value);
            serves = has_enough(problem, frontier);
        }
    }
    rule->taken_count = 0;
    return serves || tried.count == 0;
}

bool frontier_is_promising(struct problem *problem, struct frontier frontier)
{
    if (!has_enough(problem, frontier))
        return false;
    for (struct rule *rule = problem->rules; rule < problem->rules + problem->rule_count; rule++) {
        if (!rule->constraint->distinct && rule->taken_count == 0 &&
            !some_value_serves(problem, frontier, rule))
            return false;
    }
    return true;
}

/* Lists are interned, so a chain of them stands for all that has gone into it. */
static const void *chain(const void *so_far, const void *next)
{
    return list_from((const void *[]){so_far, next}, 2);
}

static void mark_picks(struct problem *problem, const struct option *option, const void **marks, atom name)
{
    for (size_t i = 0; i < option->pick_count; i++) {
        const void **mark = &marks[option->picks[i].unit - problem->units];
        *mark = chain(*mark, name);
    }
    problem->work -= 8 * (int64_t)option->pick_count;
}

void problem_find_twins(struct problem *problem)
{
    const void **marks = arena_zeroed(problem->arena, problem->unit_count, sizeof *marks);
    AUTO(map) latest = {0};

    for (size_t goal = 0; goal < problem->goal_count; goal++) {
        for (size_t i = 0; i < problem->goals[goal].option_count; i++)
            mark_picks(problem, &problem->goals[goal].options[i], marks, atom_format("%zu/%zu", goal, i));
    }
    for (struct unit *unit = problem->units; unit < problem->units + problem->unit_count; unit++) {
        const struct offer *offer = unit->offer;
        const void *mark = marks[unit - problem->units];
        if (!mark || unit->shareable)
            continue;
        for (size_t i = 0; i < problem->rule_count; i++)
            mark = chain(mark, rule_values(problem, &problem->rules[i], unit));
        const void *draws = offer->device->draws ? chain(offer->slice, offer->device->draws) : NULL;
        unit->twin = map_get(&latest, mark, draws);
        map_put(&latest, mark, draws, unit);
        problem->work -= 8 * (int64_t)(1 + problem->rule_count);
    }
}
