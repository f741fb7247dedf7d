#include "engine/devices/moves.h"

/* Admin access shares a device with other claims, but not within its own. */
bool unit_is_open(const struct unit *unit, const struct goal *goal, const struct option *option)
{
    return unit->shareable || unit->takers == 0 ||
           (option->alternative->admin_access && unit->last_claim != goal->claim);
}

static struct charges draws_due(const struct unit *unit)
{
    return unit->shareable && unit->takers > 0 ? (struct charges){0} : unit->draws;
}

static bool can_pay(struct charges charges)
{
    for (size_t i = 0; i < charges.count; i++) {
        if (charges.items[i].amount > charges.items[i].meter->left)
            return false;
    }
    return true;
}

static void pay(struct charges charges, int sign)
{
    for (size_t i = 0; i < charges.count; i++)
        charges.items[i].meter->left -= sign * charges.items[i].amount;
}

bool pick_fits_meters(const struct pick *pick)
{
    return can_pay(draws_due(pick->unit)) && can_pay(pick->shares);
}

static bool overlap(LIST(attribute_value) a, LIST(attribute_value) b)
{
    EACH (value, a) {
        if (list_has(b, value))
            return true;
    }
    return false;
}

static LIST(attribute_value) common_to(LIST(attribute_value) a, LIST(attribute_value) b)
{
    struct pointers common = {0};

    if (a == b)
        return a;
    EACH (value, a) {
        if (list_has(b, value))
            pointers_add(&common, value);
    }
    return pointers_to_list(&common);
}

static bool rule_allows(const struct rule *rule, LIST(attribute_value) values)
{
    if (!values || rule->taken_count == 0)
        return values != NULL;
    if (!rule->constraint->distinct)
        return overlap(rule->taken[rule->taken_count - 1], values);
    for (size_t i = 0; i < rule->taken_count; i++) {
        if (overlap(rule->taken[i], values))
            return false;
    }
    return true;
}

bool pick_keeps_rules(const struct problem *problem, const struct option *option, const struct pick *pick)
{
    for (size_t i = 0; i < option->rule_count; i++) {
        if (!rule_allows(option->rules[i], rule_values(problem, option->rules[i], pick->unit)))
            return false;
    }
    return true;
}

bool pick_is_viable(struct problem *problem, const struct goal *goal, const struct option *option,
                    const struct pick *pick)
{
    problem->work -= (int64_t)(1 + pick->unit->draws.count / 2 + pick->shares.count + 2 * option->rule_count);
    return pick->bar == BAR_NONE && unit_is_open(pick->unit, goal, option) && pick_fits_meters(pick) &&
           pick_keeps_rules(problem, option, pick);
}

size_t pick_take(struct problem *problem, const struct goal *goal, const struct option *option,
                 const struct pick *pick)
{
    struct unit *unit = pick->unit;
    size_t earlier_claim = unit->last_claim;

    pay(draws_due(unit), 1);
    pay(pick->shares, 1);
    unit->takers++;
    unit->last_claim = goal->claim;
    for (size_t i = 0; i < option->rule_count; i++) {
        struct rule *rule = option->rules[i];
        LIST(attribute_value) values = rule_values(problem, rule, unit);
        if (!rule->constraint->distinct && rule->taken_count > 0)
            values = common_to(rule->taken[rule->taken_count - 1], values);
        rule->taken[rule->taken_count++] = values;
    }
    return earlier_claim;
}

void pick_give_back(const struct option *option, const struct pick *pick, size_t taken)
{
    for (size_t i = 0; i < option->rule_count; i++)
        option->rules[i]->taken_count--;
    pick->unit->last_claim = taken;
    pick->unit->takers--;
    pay(pick->shares, -1);
    pay(draws_due(pick->unit), -1);
}
