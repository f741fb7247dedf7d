#include "engine/devices/diagnosis.h"

#include "engine/devices/search.h"

#include <inttypes.h>

enum { CAUSES_SHOWN = 4 };

static void add_holders(const struct problem *problem, const struct unit *unit, struct pointers *holders)
{
    MAP_EACH (entry, *multimap_get(&problem->catalog->pools.holders, unit->offer->device->id, NULL)) {
        const struct device_claim *claim = entry->value;
        if (!claim->reserved_for)
            pointers_add(holders, atom_format("claim %s (no pod)", object_name(claim)));
        EACH (consumer, claim->reserved_for)
            pointers_add(
                holders,
                atom_format("%s %s/%s",
                            consumer->resource == RESOURCE_PODS ? "pod" : atom_text(consumer->resource),
                            atom_text(claim->meta->namespace), atom_text(consumer->name)));
    }
}

/* Those who have other parts of what this device is a part of. */
static void add_rivals(const struct problem *problem, const struct unit *unit, struct pointers *holders)
{
    for (const struct unit *other = problem->units; other < problem->units + problem->unit_count; other++) {
        bool competes = false;
        EACH (draw,
              other->use && other->offer->pool == unit->offer->pool ? other->offer->device->draws : NULL) {
            EACH (own, unit->offer->device->draws)
                competes |= own->id == draw->id;
        }
        if (competes)
            add_holders(problem, other, holders);
    }
}

static void list_holders(struct pointers *holders, struct buffer *out)
{
    size_t count = 0;

    VEC_SORT(*holders, atoms_compare);
    for (size_t i = 0; i < holders->count; i++) {
        if (count == 0 || holders->items[count - 1] != holders->items[i])
            holders->items[count++] = holders->items[i];
    }
    for (size_t i = 0; i < count; i++) {
        buffer_add(out, i == 0 ? " by " : "");
        list_name(out, holders->items[i], i, count);
    }
}

static atom selector_cause(struct problem *problem, atom_list selectors, const struct unit *unit)
{
    const struct device_traits *traits = unit->offer->device->traits;
    struct selectors *cache = &problem->catalog->selectors;

    return selectors_explain(
        cache, selectors[selectors_apply(cache, selectors, traits, &problem->work).position], traits);
}

static atom capacity_cause(const struct option *option)
{
    AUTO(buffer) asked = {0};

    EACH (capacity, option->alternative->capacities) {
        buffer_separate(&asked, " and ");
        buffer_format(&asked, "%s of %s", capacity->amount->text, atom_text(capacity->name));
    }
    return atom_format("unable to give %s", buffer_text(&asked));
}

static atom missing_attribute(const struct problem *problem, const struct option *option,
                              const struct unit *unit)
{
    size_t i = 0;

    while (rule_values(problem, option->rules[i], unit))
        i++;
    return option->rules[i]->constraint->attribute;
}

/* Words that follow a count of devices. */
static atom cause_of(struct problem *problem, const struct option *option, const struct unit *unit,
                     enum bar bar)
{
    const struct device_taint *taint =
        untolerated_device_taint(option->alternative->tolerations, unit->offer->taints);

    switch (bar) {
    case BAR_SELECTOR:
        return atom_format("ruled out by `%s`",
                           selector_cause(problem, option->alternative->selectors, unit));
    case BAR_FAILED_SELECTOR:
        return ATOM("on which a selector fails");
    case BAR_CAPACITY:
        return capacity_cause(option);
    case BAR_IN_USE:
        return ATOM("in use");
    case BAR_SHARED_OUT:
        return ATOM("with too much capacity taken");
    case BAR_COUNTERS:
        return ATOM("overlapping partitions in use");
    case BAR_TAINT:
        return atom_format("tainted %s%s%s:%s", atom_text(taint->key), taint->value ? "=" : "",
                           atom_text(taint->value), taint->effect);
    case BAR_ATTRIBUTE:
        return atom_format("without attribute %s", atom_text(missing_attribute(problem, option, unit)));
    default:
        return NULL;
    }
}

struct cause {
    atom words;
    size_t devices;
    struct pointers holders;
};

/* An option's devices, by what keeps them from it. */
struct tally {
    size_t in_class, matching, open;
    VEC(struct cause) causes;
};

static void tally_free(struct tally *tally)
{
    VEC_EACH (cause, tally->causes)
        pointers_free(&cause->holders);
    VEC_FREE(tally->causes);
}

static struct cause *tally_cause(struct tally *tally, atom words)
{
    VEC_EACH (cause, tally->causes) {
        if (cause->words == words)
            return cause;
    }
    VEC_PUSH(tally->causes, (struct cause){.words = words});
    return &tally->causes.items[tally->causes.count - 1];
}

static void tally_bar(struct problem *problem, const struct option *option, struct unit *unit, enum bar bar,
                      struct tally *tally)
{
    struct cause *cause = tally_cause(tally, cause_of(problem, option, unit, bar));
    cause->devices++;
    if (bar == BAR_IN_USE || bar == BAR_SHARED_OUT)
        add_holders(problem, unit, &cause->holders);
    if (bar == BAR_COUNTERS)
        add_rivals(problem, unit, &cause->holders);
}

static struct tally tally_of(struct problem *problem, const struct option *option, bool with_causes)
{
    struct tally tally = {0};

    for (struct unit *unit = problem->units; unit < problem->units + problem->unit_count; unit++) {
        enum bar bar = problem_bar(problem, option, unit);
        tally.in_class += bar != BAR_CLASS;
        tally.matching += bar == BAR_NONE || bar >= BAR_IN_USE;
        tally.open += bar == BAR_NONE;
        if (with_causes && bar != BAR_NONE && bar != BAR_CLASS)
            tally_bar(problem, option, unit, bar, &tally);
    }
    return tally;
}

struct device_gap problem_gap(struct problem *problem)
{
    struct device_gap gap = {0};

    for (const struct goal *goal = problem->goals; goal < problem->goals + problem->goal_count; goal++) {
        double least = 2;
        bool has_class = false;
        for (size_t i = 0; i < goal->option_count; i++) {
            AUTO(tally) tally = tally_of(problem, &goal->options[i], false);
            size_t needed = (size_t)MAX(goal->options[i].needed, 1);
            least = MIN(least,
                        2 - (double)(MIN(tally.matching, needed) + MIN(tally.open, needed)) / (double)needed);
            has_class |= tally.in_class > 0;
        }
        gap.shortfall += least;
        gap.lacks_class |= !has_class;
    }
    return gap;
}

/* "request gpu needs 2 of class gpu: 3 of 8 match, 1 is free (5 ruled out by `...`; 2 in use by pod a/b)" */
static void describe_option(struct problem *problem, const struct option *option, bool brief,
                            struct buffer *out)
{
    AUTO(tally) tally = tally_of(problem, option, !brief);

    buffer_format(out, "request %s needs %s of class %s: ", option->alternative->name,
                  option_wants_all(option) ? "all" : number_text(option->needed).text,
                  option->class->meta->name);
    if (tally.in_class == 0) {
        buffer_add(out, "the node has none");
        return;
    }
    buffer_format(out, "%zu of %zu match%s", tally.matching, tally.in_class, tally.matching == 1 ? "es" : "");
    if (tally.matching > 0)
        buffer_format(out, ", %zu %s available", tally.open, tally.open == 1 ? "is" : "are");
    for (size_t i = 0; i < MIN(tally.causes.count, CAUSES_SHOWN); i++) {
        struct cause *cause = &tally.causes.items[i];
        buffer_format(out, "%s%zu %s", i == 0 ? " (" : "; ", cause->devices, cause->words);
        list_holders(&cause->holders, out);
    }
    if (tally.causes.count > 0)
        buffer_add(out, tally.causes.count > CAUSES_SHOWN ? "; and more)" : ")");
}

static void describe_goal(struct problem *problem, const struct goal *goal, bool brief, struct buffer *out)
{
    for (size_t i = 0; i < goal->option_count; i++) {
        buffer_add(out, i == 0 ? "" : "; or else ");
        describe_option(problem, &goal->options[i], brief, out);
    }
}

static bool has_enough_picks(const struct goal *goal)
{
    for (const struct option *option = goal->options; option < goal->options + goal->option_count; option++) {
        int64_t open = 0;
        for (size_t i = 0; i < option->pick_count; i++)
            open += option->picks[i].bar == BAR_NONE;
        if (open > 0 && open >= option->needed)
            return true;
    }
    return false;
}

/* Whether the goals from `first` to `last` cannot be met together. */
static bool are_hopeless(const struct problem *problem, struct goal *first, const struct goal *last)
{
    struct problem part = *problem;

    part.goals = first;
    part.goal_count = (size_t)(last - first) + 1;
    part.work = NODE_WORK / (int64_t)(problem->goal_count + problem->rule_count);
    part.inventory = &(struct device_inventory){0};
    for (size_t i = 0; i < part.unit_count; i++)
        part.units[i].twin = NULL; /* they depend on the goals and the rules */
    return problem_solve(&part) == DEVICES_LACKING;
}

/* Returns whether any option had the rule. */
static bool lift_rule(struct goal *first, const struct goal *last, const struct rule *rule)
{
    bool lifted = false;

    for (struct goal *goal = first; goal <= last; goal++) {
        for (struct option *option = goal->options; option < goal->options + goal->option_count; option++) {
            for (size_t i = option->rule_count; i-- > 0;) {
                if (option->rules[i] == rule) {
                    option->rules[i] = option->rules[--option->rule_count];
                    lifted = true;
                }
            }
        }
    }
    return lifted;
}

/* Lifts the constraints one by one, and names the one without which the goals can be met. */
static void describe_conflict(struct problem *problem, struct goal *first, const struct goal *last,
                              struct buffer *out)
{
    for (const struct rule *rule = problem->rules; rule < problem->rules + problem->rule_count; rule++) {
        if (lift_rule(first, last, rule) && !are_hopeless(problem, first, last)) {
            buffer_format(out, "too few of them have %s %s",
                          rule->constraint->distinct ? "a distinct" : "the same",
                          atom_text(rule->constraint->attribute));
            return;
        }
    }
    if (first == last)
        buffer_add(out, "they overlap, as partitions of the same hardware");
    else
        buffer_format(out, "too few are left after request %s%s", first->request->name,
                      last - first > 1 ? " and those that follow it" : "");
}

/* The first goal that lacks devices by itself, or else the first that cannot join those before it. */
static struct goal *failing_goal(const struct problem *problem)
{
    struct goal *goal, *last = problem->goals + problem->goal_count - 1;

    for (goal = problem->goals; goal <= last; goal++) {
        if (!has_enough_picks(goal))
            return goal;
    }
    for (goal = problem->goals; goal < last && !are_hopeless(problem, problem->goals, goal);)
        goal++;
    return goal;
}

void problem_diagnose(struct problem *problem, bool brief, struct buffer *out)
{
    const struct pool *incomplete = problem->inventory->incomplete, *invalid = problem->inventory->invalid;
    struct goal *last = failing_goal(problem), *first = last;
    const struct device_claim *claim = problem->claims[last->claim];

    if (device_claim_is_for_extended_resources(claim))
        buffer_add(out, "for extended resources, ");
    else if (!brief)
        buffer_format(out, "claim %s, ", object_name(claim));
    describe_goal(problem, last, brief, out);
    if (has_enough_picks(last) && !(invalid && problem->wants_all)) {
        while (first > problem->goals && !are_hopeless(problem, first, last))
            first--;
        buffer_add(out, ", but ");
        describe_conflict(problem, first, last, out);
    }
    if (invalid)
        buffer_format(out, "; pool %s/%s is invalid: %s", invalid->driver, invalid->name, invalid->flaw);
    if (incomplete && !incomplete->complete)
        buffer_format(out, "; pool %s/%s lacks some of its slices", incomplete->driver, incomplete->name);
}
