#include "plan/scale/unhelped.h"

#include "engine/attempt.h"
#include "plan/scale/lot.h"

static atom misfit(struct scale_planner *planner, const struct demand *demand, const struct host *host)
{
    AUTO(attempt) attempt = attempt_begin(planner->cluster, demand->profile, demand->pod);
    AUTO(buffer) text = {0};

    attempt.thorough = true;
    attempt_only(&attempt, host);
    if (attempt_filter(&attempt) || attempt.refusal || attempt.error)
        return atom_from(attempt.refusal ? attempt.refusal : attempt.error);
    for (const struct rejection *rejection = attempt.rejections; rejection; rejection = rejection->next) {
        if (rejection->summary_only && rejection->next)
            continue;
        buffer_separate(&text, " and ");
        buffer_add(&text, rejection_reason(rejection));
        if (rejection->describe) {
            buffer_add(&text, " (");
            rejection->describe(&attempt, rejection->context, host, &text);
            buffer_add_char(&text, ')');
        }
    }
    return atom_from(buffer_text(&text));
}

/* Fills one column of `refusals`, which has a row for each demand and a column for each supply. */
static void ask_supply(struct scale_planner *planner, struct supply *supply, const struct pointers *demands,
                       const void **refusals)
{
    AUTO(whatif) whatif = whatif_begin(planner->cluster);
    size_t before = planner->imagined.count;
    const struct group_refusal limited = supply_refusal(planner, supply);
    const struct host *host =
        supply->plan->template && !supply->barred ? supply_add_node(planner, supply, false) : NULL;

    for (size_t i = 0; i < demands->count; i++) {
        struct group_refusal refusal = {.detail = host ? misfit(planner, demands->items[i], host) : NULL};
        if (!refusal.detail)
            refusal = limited;
        planner->plan->at_max_nodes |= refusal.ceiling == CEILING_NODES;
        if (refusal.ceiling == CEILING_TOTAL)
            planner->plan->ceiling_resource = refusal.resource;
        refusals[i * planner->supplies.count + supply->index] = group_refusal_intern(&refusal);
    }
    supply_forget_nodes(planner, before);
}

LIST(group_refusal) scale_refusals_of(struct scale_planner *planner, const struct demand *demand)
{
    const void **refusals = arena_zeroed(&planner->arena, planner->supplies.count, sizeof *refusals);
    AUTO(pointers) one = {0};

    pointers_add(&one, demand);
    VEC_EACH (supply, planner->supplies)
        ask_supply(planner, supply, &one, refusals);
    return list_from(refusals, planner->supplies.count);
}

static bool waits_with_its_lot(const struct demand *demand)
{
    return demand->lot && !demand->lot->placed;
}

static void explain_unhelped(struct scale_planner *planner)
{
    AUTO(pointers) samples = {0};
    AUTO(map) seen = {0};

    VEC_EACH (demand, planner->demands) {
        if (!demand->node_name && !waits_with_its_lot(demand) &&
            map_add(&seen, demand->likeness, NULL, 1) == 1)
            pointers_add(&samples, demand);
    }
    if (samples.count == 0 || planner->plan->halted)
        return;
    const void **refusals =
        arena_zeroed(&planner->arena, samples.count * planner->supplies.count, sizeof *refusals);
    VEC_EACH (supply, planner->supplies)
        ask_supply(planner, supply, &samples, refusals);
    for (size_t i = 0; i < samples.count; i++) {
        const struct demand *demand = samples.items[i];
        demand->likeness->refusals =
            list_from(refusals + i * planner->supplies.count, planner->supplies.count);
    }
}

static struct scale_need need_of(const struct demand *demand, const struct imagined *node)
{
    struct scale_need need = {.pod = demand->pod,
                              .subject = !demand->stands_in ? demand->pod
                                         : demand->lot      ? demand->lot->subject
                                                            : NULL};

    if (node) {
        need.group = node->supply->plan;
        need.node = node->host->name;
        need.upcoming = node->upcoming;
    } else if (waits_with_its_lot(demand)) {
        need.note = demand->lot->note;
        need.refusals = demand->lot->refusals;
    } else {
        need.refusals = demand->likeness->refusals;
    }
    return need;
}

void scale_list_needs(struct scale_planner *planner)
{
    struct scale_plan *plan = planner->plan;
    AUTO(map) by_name = {0};

    explain_unhelped(planner);
    VEC_EACH (node, planner->imagined) {
        map_put(&by_name, node->host->name, NULL, node);
        if (!node->upcoming)
            VEC_PUSH(plan->purchases, (struct purchase){node->host->node, node->supply->plan, 0});
    }
    VEC_EACH (demand, planner->demands) {
        const struct imagined *node = map_get(&by_name, demand->node_name, NULL);
        bool only_keeps_room = demand->stands_in && demand->lot && !demand->lot->may_buy;
        if (node || (!demand->node_name && !only_keeps_room && !demand->extra))
            VEC_PUSH(plan->needs, need_of(demand, node));
    }
    VEC_SORT(plan->needs, objects_compare); /* a need starts with its pod */
}
