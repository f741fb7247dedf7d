#include "engine/devices/problem.h"

#include <inttypes.h>

enum { PICK_WORK = 8 }; /* to look up what is known of one device */

static size_t kind_of(struct problem *problem, atom name)
{
    intptr_t number = map_count_of(&problem->kinds, name, NULL);

    return (size_t)(number ? number
                           : map_add(&problem->kinds, name, NULL, (intptr_t)problem->kinds.count + 1)) -
           1;
}

static struct device_meter *meter_of(struct problem *problem, const struct pool_counter *counter)
{
    struct device_meter *meter = map_get(&problem->meters, counter, NULL);

    if (!meter) {
        meter = arena_alloc(problem->arena, sizeof *meter);
        *meter = (struct device_meter){counter->left, kind_of(problem, counter->size->name)};
        map_put(&problem->meters, counter, NULL, meter);
    }
    return meter;
}

/* A device that has shares has drawn on its counters already. */
static void attach_meters(struct problem *problem, struct unit *unit)
{
    const struct offer *offer = unit->offer;
    const struct device *device = offer->device;
    LIST(device_counter) draws = unit->shareable && unit->use == USE_SHARES ? NULL : device->draws;
    LIST(device_capacity) capacities = unit->shareable ? device->traits->capacities : NULL;
    size_t count = 0;

    if (unit->is_metered || (!draws && !capacities))
        return;
    unit->is_metered = true;
    if (draws)
        pools_count_draws(&problem->catalog->pools, offer->pool);
    unit->draws.items = arena_zeroed(problem->arena, list_count(draws), sizeof(struct charge));
    EACH (draw, draws)
        unit->draws.items[unit->draws.count++] = (struct charge){
            meter_of(problem, pool_counter(offer->pool, offer->slice, draw->id)), draw->amount};
    unit->capacities = arena_zeroed(problem->arena, list_count(capacities), sizeof(struct device_meter));
    EACH (capacity, capacities) {
        struct device_meter *meter = &unit->capacities[count++];
        *meter = (struct device_meter){
            capacity->amount->value - pools_consumed(&problem->catalog->pools, device->id, capacity->name),
            kind_of(problem, capacity->name)};
        map_put(&problem->meters, meter, NULL, meter);
    }
    problem->work -= (int64_t)(unit->draws.count + count) * PICK_WORK;
}

const struct device_quantity *option_share(const struct option *option,
                                           const struct device_capacity *capacity)
{
    const struct device_capacity *asked =
        device_capacities_find(option->alternative->capacities, capacity->name);

    return device_capacity_share(capacity, asked ? asked->amount : NULL);
}

static bool has_capacity(const struct option *option, const struct device_traits *traits)
{
    EACH (asked, option->alternative->capacities) {
        const struct device_capacity *capacity = device_capacities_find(traits->capacities, asked->name);
        const struct device_quantity *share =
            capacity ? device_capacity_share(capacity, asked->amount) : NULL;
        if (!share || share->value > capacity->amount->value)
            return false;
    }
    return true;
}

static enum bar meter_bar(struct problem *problem, const struct option *option, struct unit *unit)
{
    size_t position = 0;

    attach_meters(problem, unit);
    EACH (capacity, unit->shareable ? unit->offer->device->traits->capacities : NULL) {
        if (option_share(option, capacity)->value > unit->capacities[position++].left)
            return BAR_SHARED_OUT;
    }
    for (size_t i = 0; i < unit->draws.count; i++) {
        if (unit->offer->pool->overdrawn || unit->draws.items[i].amount > unit->draws.items[i].meter->left)
            return BAR_COUNTERS;
    }
    return BAR_NONE;
}

static bool is_taken(const struct option *option, const struct unit *unit)
{
    return !option->alternative->admin_access &&
           (unit->use == USE_WHOLE || (unit->use == USE_SHARES && !unit->shareable));
}

static struct selection select_by(struct problem *problem, atom_list selectors, const struct unit *unit)
{
    return selectors_apply(&problem->catalog->selectors, selectors, unit->offer->device->traits,
                           &problem->work);
}

enum bar problem_bar(struct problem *problem, const struct option *option, struct unit *unit)
{
    enum cel_verdict verdict = select_by(problem, option->class->selectors, unit).verdict;

    if (verdict == CEL_FALSE)
        return BAR_CLASS;
    if (verdict == CEL_TRUE)
        verdict = select_by(problem, option->alternative->selectors, unit).verdict;
    if (verdict == CEL_FALSE)
        return BAR_SELECTOR;
    problem->is_wide |= !unit->offer->pool->home;
    if (verdict == CEL_FAILED) /* a count never asks about a device that is in use */
        return is_taken(option, unit) && !option_wants_all(option) ? BAR_IN_USE : BAR_FAILED_SELECTOR;
    if (!has_capacity(option, unit->offer->device->traits))
        return BAR_CAPACITY;
    if (is_taken(option, unit))
        return BAR_IN_USE;

    enum bar bar = meter_bar(problem, option, unit);
    if (bar)
        return bar;
    if (untolerated_device_taint(option->alternative->tolerations, unit->offer->taints))
        return BAR_TAINT;
    for (size_t i = 0; i < option->rule_count; i++) {
        if (!rule_values(problem, option->rules[i], unit))
            return BAR_ATTRIBUTE;
    }
    return BAR_NONE;
}

void problem_fail_selector(struct problem *problem, const struct goal *goal, const struct option *option,
                           const struct unit *unit)
{
    bool is_class = select_by(problem, option->class->selectors, unit).verdict == CEL_FAILED;
    atom_list selectors = is_class ? option->class->selectors : option->alternative->selectors;
    size_t position = select_by(problem, selectors, unit).position;
    const struct device *device = unit->offer->device;

    problem->error = atom_format(
        "%s %s: selector #%zu: %s (on device %s)", is_class ? "class" : "claim",
        is_class ? option->class->meta->name : object_name(problem->claims[goal->claim]), position,
        selectors_explain(&problem->catalog->selectors, selectors[position], device->traits),
        device_id_text(device->id));
}

static struct charges shares_of(const struct problem *problem, const struct option *option,
                                const struct unit *unit)
{
    LIST(device_capacity) capacities = unit->offer->device->traits->capacities;
    struct charges shares = {arena_zeroed(problem->arena, list_count(capacities), sizeof(struct charge)), 0};

    EACH (capacity, capacities) {
        shares.items[shares.count] =
            (struct charge){&unit->capacities[shares.count], option_share(option, capacity)->value};
        shares.count++;
    }
    return shares;
}

/* "All" means every device that is selected and has the capacity, so one that cannot be had spoils it. */
static bool is_pick(const struct option *option, enum bar bar)
{
    if (bar == BAR_NONE || bar == BAR_FAILED_SELECTOR)
        return true;
    return option_wants_all(option) && bar >= BAR_IN_USE && bar != BAR_SHARED_OUT;
}

static void find_picks(struct problem *problem, const struct goal *goal, struct option *option)
{
    option->picks = arena_alloc(problem->arena, problem->unit_count * sizeof *option->picks);
    for (size_t i = 0; i < problem->unit_count && !problem->error && problem->work > 0; i++) {
        struct unit *unit = &problem->units[i];
        struct pick pick = {.unit = unit, .bar = problem_bar(problem, option, unit)};
        problem->work -= PICK_WORK;
        if (!is_pick(option, pick.bar))
            continue;
        if (pick.bar == BAR_FAILED_SELECTOR && option_wants_all(option))
            problem_fail_selector(problem, goal, option, unit);
        problem->may_fail |= pick.bar == BAR_FAILED_SELECTOR;
        if (unit->shareable && (pick.bar == BAR_NONE || pick.bar == BAR_ATTRIBUTE))
            pick.shares = shares_of(problem, option, unit);
        option->picks[option->pick_count++] = pick;
    }
}

static void set_option(struct problem *problem, const struct goal *goal, struct option *option,
                       const struct device_alternative *alternative, struct rule *rules)
{
    const struct device_claim *claim = problem->claims[goal->claim];
    const struct pool *incomplete = problem->inventory->incomplete;
    size_t constraint_count = list_count(claim->spec->constraints);

    *option = (struct option){
        .alternative = alternative,
        .class = map_get(&problem->catalog->objects[KIND_DEVICE_CLASS], NULL, alternative->class_name),
        .rules = arena_alloc(problem->arena, constraint_count * sizeof(struct rule *))};
    ASSERT(option->class);
    for (struct rule *rule = rules; rule < rules + constraint_count; rule++) {
        if (device_requests_cover(rule->constraint->requests, goal->request, alternative))
            option->rules[option->rule_count++] = rule;
    }
    if (option_wants_all(option) && incomplete && !problem->error)
        problem->error = atom_format(
            "claim %s, request %s: asks for all devices, but resource pool %s/%s is currently being updated",
            object_name(claim), alternative->name, incomplete->driver, incomplete->name);
    find_picks(problem, goal, option);
    option->needed = option_wants_all(option) ? (int64_t)option->pick_count : alternative->count;
    problem->wants_all |= option_wants_all(option);
    problem->may_fail |= option_wants_all(option) && option->rule_count > 0;
}

static void add_rule(struct problem *problem, const struct device_constraint *constraint)
{
    struct rule *rule = &problem->rules[problem->rule_count++];

    rule->constraint = constraint;
    rule->taken_count = 0;
    rule->values = arena_alloc(problem->arena, problem->unit_count * sizeof *rule->values);
    for (size_t i = 0; i < problem->unit_count; i++)
        rule->values[i] =
            device_attribute_values(problem->units[i].offer->device->traits, constraint->attribute);
    problem->work -= (int64_t)problem->unit_count * PICK_WORK;
}

static void add_claim(struct problem *problem, size_t position)
{
    const struct device_claim *claim = problem->claims[position];
    struct rule *rules = &problem->rules[problem->rule_count];
    int64_t fewest = 0;

    EACH (constraint, claim->spec->constraints)
        add_rule(problem, constraint);
    EACH (request, claim->spec->requests) {
        struct goal *goal = &problem->goals[problem->goal_count++];
        int64_t least = INT32_MAX;
        goal->claim = position;
        goal->request = request;
        goal->option_count = list_count(request->alternatives);
        goal->options = arena_alloc(problem->arena, goal->option_count * sizeof *goal->options);
        for (size_t i = 0; i < goal->option_count; i++) {
            set_option(problem, goal, &goal->options[i], request->alternatives[i], rules);
            least = MIN(least, goal->options[i].needed);
        }
        fewest += least;
    }
    if (fewest > CLAIM_DEVICE_LIMIT && !problem->error)
        problem->error =
            atom_format("claim %s: number of requested devices %" PRId64 " exceeds the claim limit of %d",
                        object_name(claim), fewest, CLAIM_DEVICE_LIMIT);
}

struct problem problem_of(struct catalog *catalog, struct arena *arena, LIST(device_claim) claims,
                          const struct host *host, int64_t work)
{
    const struct device_inventory *inventory = catalog_inventory(catalog, host);
    struct problem problem = {
        .catalog = catalog, .arena = arena, .claims = claims, .inventory = inventory, .work = work};
    size_t goal_count = 0, rule_count = 0;

    problem.units = arena_alloc(arena, inventory->offers.count * sizeof *problem.units);
    VEC_EACH (offer, inventory->offers)
        problem.units[problem.unit_count++] =
            (struct unit){.offer = offer,
                          .use = pools_use_of(&catalog->pools, offer->device->id),
                          .shareable = offer->device->traits->shareable &&
                                       catalog_honours(catalog, FEATURE_DRA_CONSUMABLE_CAPACITY)};
    EACH (claim, claims) {
        goal_count += list_count(claim->spec->requests);
        rule_count += list_count(claim->spec->constraints);
    }
    problem.goals = arena_alloc(arena, goal_count * sizeof *problem.goals);
    problem.rules = arena_alloc(arena, rule_count * sizeof *problem.rules);
    problem.work -= (int64_t)(goal_count + rule_count) * PICK_WORK;
    for (size_t i = 0; i < list_count(claims) && !problem.error && problem.work > 0; i++)
        add_claim(&problem, i);
    return problem;
}

void problem_free(struct problem *problem)
{
    map_free(&problem->meters);
    map_free(&problem->kinds);
}
