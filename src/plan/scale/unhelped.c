/* Says which group takes each pod that needs a node, or why none does. */
#include "plan/scale/planner.h"

static atom misfit(struct planner *planner, const struct demand *demand, const struct host *host)
{
    AUTO(attempt) attempt = attempt_begin(planner->cluster, demand->profile, demand->pod);
    AUTO(buffer) text = {0};

    attempt.thorough = true;
    attempt_only(&attempt, host);
    if (attempt_filter(&attempt) || attempt.refusal)
        return atom_from(attempt.refusal);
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

/* Fills one column of `reasons`, which has a row for each demand and a column for each supply. */
static void ask_supply(struct planner *planner, struct supply *supply, const struct pointers *demands,
                       atom *reasons)
{
    AUTO(whatif) whatif = whatif_begin(planner->cluster);
    size_t before = planner->imagined.count;
    atom limit = supply_describe_ceiling(planner, supply);
    enum ceiling ceiling = supply_ceiling(planner, supply);
    const struct total_limit *total =
        ceiling == CEILING_TOTAL ? supply_exceeded_limit(planner, supply) : NULL;
    const struct host *host = supply->plan->template ? supply_add_node(planner, supply, false) : NULL;

    for (size_t i = 0; i < demands->count; i++) {
        atom reason = host ? misfit(planner, demands->items[i], host) : NULL;
        if (!reason) {
            reason = limit ? limit : ATOM("no lasting place was found for it beside the other pending pods");
            planner->plan->at_max_nodes |= ceiling == CEILING_NODES;
            if (total)
                planner->plan->ceiling_resource = total->resource;
        }
        reasons[i * planner->supplies.count + supply->index] = reason;
    }
    supply_forget_nodes(planner, before);
}

/* "a, b: one reason; c: another" */
static atom join_reasons(const struct planner *planner, atom *reasons)
{
    AUTO(buffer) text = {0};

    for (size_t i = 0; i < planner->supplies.count; i++) {
        atom reason = reasons[i];
        if (!reason)
            continue;
        buffer_separate(&text, "; ");
        for (size_t same = i; same < planner->supplies.count; same++) {
            if (reasons[same] == reason) {
                buffer_add(&text, same > i ? ", " : "");
                buffer_add(&text, planner->plan->groups.items[same].group->name);
                reasons[same] = NULL;
            }
        }
        buffer_add(&text, ": ");
        buffer_add(&text, reason);
    }
    return text.length ? atom_from(text.data) : ATOM("there is no node group to scale");
}

static void explain_unhelped(struct planner *planner)
{
    AUTO(pointers) samples = {0};
    AUTO(map) seen = {0};

    VEC_EACH (demand, planner->demands) {
        if (!demand->node_name && map_add(&seen, demand->likeness, NULL, 1) == 1) {
            demand->likeness->message = planner->plan->halted;
            pointers_add(&samples, demand);
        }
    }
    if (samples.count == 0 || planner->plan->halted)
        return;
    atom *reasons = arena_zeroed(&planner->arena, samples.count * planner->supplies.count, sizeof *reasons);
    VEC_EACH (supply, planner->supplies)
        ask_supply(planner, supply, &samples, reasons);
    for (size_t i = 0; i < samples.count; i++) {
        const struct demand *demand = samples.items[i];
        demand->likeness->message = join_reasons(planner, reasons + i * planner->supplies.count);
    }
}

void scale_list_needs(struct planner *planner)
{
    struct scale_plan *plan = planner->plan;
    AUTO(map) by_name = {0};

    explain_unhelped(planner);
    VEC_EACH (node, planner->imagined) {
        map_put(&by_name, node->host->name, NULL, node);
        if (!node->upcoming)
            pointers_add(&plan->new_nodes, node->host->node);
    }
    VEC_EACH (demand, planner->demands) {
        const struct imagined *node = map_get(&by_name, demand->node_name, NULL);
        if (node)
            VEC_PUSH(plan->needs, (struct scale_need){demand->pod, node->supply->plan, node->upcoming, NULL});
        else if (!demand->node_name)
            VEC_PUSH(plan->needs,
                     (struct scale_need){.pod = demand->pod, .message = demand->likeness->message});
    }
    VEC_SORT(plan->needs, objects_compare); /* a need starts with its pod */
}
