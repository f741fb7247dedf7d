#include "render/autoscale/words.h"

#include "plan/scale_forecast.h"
#include "render/terminal.h"

enum { NAMES_SHOWN = 5 };

atom counted(size_t count, const char *noun)
{
    return atom_format("%zu %s%s", count, noun, plural(count));
}

atom scale_headline(const struct scale_plan *plan)
{
    size_t removed = 0, upcoming = 0, unhelped = scale_plan_unhelped(plan);
    AUTO(buffer) text = {0};

    VEC_EACH (verdict, plan->verdicts)
        removed += !verdict->kept;
    VEC_EACH (need, plan->needs)
        upcoming += need->upcoming;
    buffer_format(
        &text, "%s: %s to add, %zu to remove.",
        counted(plan->groups.count, scale_plan_is_inferred(plan) ? "inferred node group" : "node group"),
        counted(plan->purchases.count, "node"), removed);
    if (upcoming)
        buffer_format(&text, " %s will fit nodes that are on their way.", counted(upcoming, "pod"));
    if (unhelped)
        buffer_format(&text, " %s cannot be helped.", counted(unhelped, "pod"));
    return atom_from(text.data);
}

atom name_some(const struct pointers *pods)
{
    AUTO(buffer) text = {0};

    for (size_t i = 0; i < MIN(pods->count, NAMES_SHOWN); i++) {
        buffer_separate(&text, ", ");
        buffer_add(&text, object_name(pods->items[i]));
    }
    if (pods->count > NAMES_SHOWN)
        buffer_format(&text, " and %zu more", pods->count - NAMES_SHOWN);
    return atom_from(buffer_text(&text));
}

atom reason_to_grow(const struct scale_plan *plan, const struct group_plan *group)
{
    AUTO(pointers) pods = {0};
    int32_t swapped = 0;
    atom reason;

    VEC_EACH (purchase, plan->purchases)
        swapped += purchase->group == group && purchase->swap;
    if (swapped >= group->increase)
        return ATOM("to replace dearer nodes");
    VEC_EACH (need, plan->needs) {
        if (need->group == group && !need->upcoming)
            pointers_add(&pods, need->pod);
    }
    if (pods.count > 0)
        reason = atom_format("for %s", name_some(&pods));
    else if (group->group->target < group->group->min_size)
        reason = ATOM("to reach its minimum size");
    else
        reason = ATOM("to add a domain that a spread rule needs");
    return swapped ? atom_format("%s; %d to replace dearer nodes", reason, swapped) : reason;
}

atom reason_to_go(const struct scale_verdict *verdict)
{
    const char *state = verdict->leaving ? "already being removed, " : verdict->ready ? "" : "unready, ";

    if (verdict->pod_count == 0)
        return atom_format("%sempty", state);
    return atom_format("%s%.3g%% requested, %s to move", state, 100 * verdict->utilization,
                       counted(verdict->pod_count, "pod"));
}

static int compare_idle_costs(const void *a, const void *b)
{
    const struct scale_verdict *first = *(const struct scale_verdict *const *)a,
                               *second = *(const struct scale_verdict *const *)b;
    int order = COMPARE(second->idle_cost, first->idle_cost);

    return order ? order : COMPARE(first, second);
}

struct pointers kept_by_idle_cost(const struct scale_plan *plan)
{
    struct pointers kept = {0};

    VEC_EACH (verdict, plan->verdicts) {
        if (verdict->kept)
            pointers_add(&kept, verdict);
    }
    VEC_SORT(kept, compare_idle_costs);
    return kept;
}
