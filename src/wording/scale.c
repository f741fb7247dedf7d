#include "wording/scale.h"

static const struct {
    const char *before, *after; /* its subject */
} pin_phrases[PIN_COUNT] = {
    [PIN_NOT_SAFE_TO_EVICT] = {"is annotated ", ""},
    [PIN_UNREADABLE] = {"cannot be read: ", ""},
    [PIN_GANG] = {"is in gang ", ", which its eviction could stop"},
    [PIN_DEVICES] = {"uses devices, and some kinds of resource.k8s.io are unknown", ""},
    [PIN_UNKNOWN_VOLUMES] = {"has volumes that are unknown", ""},
    [PIN_NO_CONTROLLER] = {"has no controller", ""},
    [PIN_CUSTOM_CONTROLLER] = {"is controlled by a ", ", which may not replace it"},
    [PIN_LOCAL_STORAGE] = {"has local storage in volume ", ""},
    [PIN_UNKNOWN_BUDGETS] = {"may have a disruption budget: they are unknown", ""},
    [PIN_SYSTEM_POD] = {"is a system pod without a disruption budget", ""},
    [PIN_BUDGET] = {"has budget ", ", which allows no eviction now"},
    [PIN_LAST_READY] = {"is the only Ready replica of several", ""},
    [PIN_FEW_REPLICAS] = {"has fewer replicas than --min-replica-count", ""},
};

atom scale_verdict_detail(const struct scale_verdict *verdict)
{
    const struct scale_pin *pin = &verdict->pin;

    if (verdict->kept == KEEP_DISABLED)
        return atom_format("it is annotated %s", verdict->note);
    if (verdict->kept == KEEP_UNREADY)
        return ATOM("it is unready, and --scale-down-unready-enabled is off");
    if (verdict->kept == KEEP_BLOCKED && pin->reason)
        return atom_format("pod %s %s%s%s", object_name(pin->pod), pin_phrases[pin->reason].before,
                           atom_text(pin->subject), pin_phrases[pin->reason].after);
    return verdict->note;
}

static atom refusal_text(const struct group_refusal *refusal)
{
    switch (refusal->ceiling) {
    case CEILING_FROM_ZERO:
        return ATOM("--scale-up-from-zero is off");
    case CEILING_GROUP:
        return atom_format("max node group size reached (%s)", number_text(refusal->limit).text);
    case CEILING_STEP:
        return atom_format("--max-nodes-per-scaleup reached (%s)", number_text(refusal->limit).text);
    case CEILING_NODES:
        return atom_format("--max-nodes-total reached (%s)", number_text(refusal->limit).text);
    case CEILING_TOTAL:
        return atom_format("max cluster %s limit reached (%s)", refusal->resource,
                           amount_text(refusal->resource, refusal->limit).text);
    case CEILING_NONE:
    case CEILING_CLOSED:
        break;
    }
    return refusal->detail ? refusal->detail
                           : ATOM("no lasting place was found for it beside the other pending pods");
}

/* Every pod gets such a message, so with many groups it gives examples. */
enum { FEW_GROUPS = 12, EXAMPLE_REFUSALS = 4, EXAMPLE_GROUPS = 3 };

/* Names up to `most` of the groups that refuse as the one at `first` does. Returns how many there are. */
static size_t add_refusal(const struct scale_plan *plan, LIST(group_refusal) refusals, size_t first,
                          size_t most, struct buffer *text)
{
    size_t count = 0;

    buffer_separate(text, "; ");
    for (size_t i = first; i < list_count(refusals); i++) {
        if (refusals[i] == refusals[first] && count++ < most)
            buffer_format(text, "%s%s", i > first ? ", " : "", plan->groups.items[i].group->name);
    }
    if (count > most)
        buffer_format(text, " and %zu more", count - most);
    buffer_format(text, ": %s", refusal_text(refusals[first]));
    return count;
}

static atom join_refusals(const struct scale_plan *plan, LIST(group_refusal) refusals)
{
    size_t count = list_count(refusals), left = count;
    bool is_brief = count > FEW_GROUPS;
    AUTO(buffer) text = {0};
    AUTO(map) said = {0};

    /* A group that only a limit holds back is the one to know of, so the first of two passes takes those. */
    for (int limits_only = is_brief; limits_only >= 0; limits_only--) {
        for (size_t i = 0; i < count && !(is_brief && said.count == EXAMPLE_REFUSALS); i++) {
            if ((!limits_only || refusals[i]->ceiling != CEILING_NONE) &&
                map_add(&said, refusals[i], NULL, 1) == 1)
                left -= add_refusal(plan, refusals, i, is_brief ? EXAMPLE_GROUPS : count, &text);
        }
    }
    if (left > 0)
        buffer_format(&text, "; %zu more group%s cannot help either", left, plural(left));
    return atom_from(text.data);
}

atom scale_need_message(const struct scale_plan *plan, const struct scale_need *need, struct map *worded)
{
    if (plan->halted)
        return plan->halted;
    if (!need->refusals)
        return need->note ? need->note : ATOM("there is no node group to scale");
    if (!map_get(worded, need->refusals, need->note))
        map_put(worded, need->refusals, need->note,
                atom_format("%s%s%s", atom_text(need->note), need->note ? "; " : "",
                            join_refusals(plan, need->refusals)));
    return map_get(worded, need->refusals, need->note);
}

atom scale_request_message(const struct scale_plan *plan, const struct request_verdict *verdict)
{
    static const char *const phrases[REQUEST_STATE_COUNT] = {
        [REQUEST_READY] = "all its pods fit on ready nodes",
        [REQUEST_COMING] = "the nodes that it needs are on their way",
        [REQUEST_OUTLIVED] = "it found no room within 7 days",
        [REQUEST_BOOKED] = "room is kept for its pods",
        [REQUEST_CONSUMED] = "all its pods have their nodes",
        [REQUEST_EXPIRED] = "room was kept for it for 10 minutes",
    };
    AUTO(map) worded = {0};

    if (phrases[verdict->state])
        return atom_from(phrases[verdict->state]);
    return verdict->state == REQUEST_NO_ROOM ? scale_need_message(plan, &verdict->lack, &worded)
                                             : verdict->lack.note;
}

atom scale_buffer_message(const struct buffer_verdict *verdict)
{
    int64_t lacking = verdict->count - verdict->ready - verdict->coming;
    AUTO(buffer) text = {0};

    if (verdict->problem)
        return verdict->problem;
    buffer_format(&text, "room for %d of %d pod%s is ready", (int)verdict->ready, (int)verdict->count,
                  plural((size_t)verdict->count));
    if (verdict->coming > 0)
        buffer_format(&text, ", for %d it is on its way", (int)verdict->coming);
    if (lacking > 0)
        buffer_format(&text, ", for %d there is none", (int)lacking);
    if (verdict->quota)
        buffer_format(&text, "; ResourceQuota %s allows no more", verdict->quota);
    return atom_from(text.data);
}

atom money_text(double amount)
{
    return atom_format("%.*f",
                       amount >= 1000               ? 0
                       : amount >= 1 || amount == 0 ? 2
                       : amount >= 0.1              ? 3
                                                    : 4,
                       amount);
}
