#include "control/autoscaler/swaps.h"

#include "base/clock.h"
#include "base/log.h"
#include "control/autoscaler/grow.h"
#include "control/autoscaler/removal.h"
#include "control/autoscaler/report.h"
#include "wording/scale.h"

/* A saving that has grown by this factor is a new one: the load is still falling, or has only dipped. */
#define STILL_FALLING 1.25
#define NEW_NODE_MS (60 * MINUTE_MS)
#define STALL_MS (10 * MINUTE_MS) /* with no old node that can be emptied */

void swaps_forget(struct scaling *scaling)
{
    VEC_EACH (removal, scaling->removals)
        (*removal)->swapped_price = 0;
    kept_map_free(&scaling->history.swap);
    kept_map_free(&scaling->swap.awaited);
    kept_map_free(&scaling->swap.present);
    scaling->swap = (struct swap_state){.cursor = scaling->swap.cursor + 1, .losses = scaling->swap.losses};
}

static void call_off(struct scaling *scaling, const char *why)
{
    log_warning("Calling off a swap", "reason", why, "nodesLeft",
                number_text((int64_t)scaling->swap.left).text);
    report_event(scaling, NULL, true, "SwapAbandoned", "Consolidation: a swap was called off: %s", why);
    report_swap("abandoned", 0);
    swaps_forget(scaling);
}

/* Once may be chance. Twice, and the new nodes are probably not what the plans take them for. */
static void give_up(struct scaling *scaling, const char *why)
{
    struct swap_state *swap = &scaling->swap;

    swap->losses += swap->saving < 0;
    if (swap->saving < 0 && swap->losses >= 2) {
        MAP_EACH (entry, swap->awaited.map)
            scaling_stamp(scaling, &scaling->history.shunned, entry->value);
    }
    call_off(scaling, why);
}

static void forget_older(const struct scaling *scaling, struct kept_map *times, int64_t age_ms)
{
    for (size_t i = times->map.count; i-- > 0;) {
        const struct map_entry entry = times->map.items[i];
        if (!scaling_is_within(scaling, *(const int64_t *)entry.value, age_ms))
            kept_map_put(times, entry.first, NULL, NULL);
    }
}

enum swapping swaps_prepare(struct scaling *scaling)
{
    forget_older(scaling, &scaling->history.shunned, scaling->options->backoff_reset_ms);
    forget_older(scaling, &scaling->history.swapped_in, NEW_NODE_MS);
    if (scaling->swap.stage == SWAP_LOOKING)
        return scaling_is_quiet(scaling) ? SWAP_NOTHING : SWAP_NEXT;
    return scaling->swap.stage == SWAP_MOVING ? SWAP_CARRY_ON : SWAP_NOTHING;
}

/* A node that has to wait keeps the holds that it had. */
static void remember_moves(struct scaling *scaling, const struct scale_plan *plan)
{
    AUTO(kept_map) before = scaling->history.swap;
    AUTO(map) holds = {0};

    scaling->history.swap = (struct kept_map){0};
    scale_list_holds(scaling->runtime->cluster, scaling->options->scale.config, plan->moves.items,
                     plan->moves.count, &holds);
    VEC_EACH (verdict, plan->verdicts) {
        atom name = verdict->node->meta->name;
        struct hold_list list = {.holds = map_get(&holds, name, NULL)};

        if (verdict->swap)
            kept_map_put(&scaling->history.swap, name, NULL,
                         verdict->kept ? kept_map_get(&before, name, NULL) : hold_list_intern(&list));
    }
}

static bool may_begin(struct scaling *scaling, const struct scale_plan *plan)
{
    VEC_EACH (verdict, plan->verdicts) {
        const struct node_group *group = verdict->group->group;
        if (verdict->swap &&
            (scaling_is_within(scaling, scaling->swap.since_ms, group->options.unneeded_ms) ||
             scaling_is_cooling_down(scaling, &group_state_of(scaling, group)->pauses)))
            return false;
    }
    return scaling->removals.count == 0;
}

static void order_nodes(struct scaling *scaling, const struct scale_plan *plan)
{
    AUTO(map) counts = {0};

    VEC_EACH (purchase, plan->purchases) {
        map_add(&counts, purchase->group->group, NULL, 1);
        kept_map_put(&scaling->swap.awaited, purchase->node->meta->name, NULL, purchase->group->group->id);
    }
    MAP_EACH (entry, counts) {
        const struct node_group *group = entry->first;
        VEC_EACH (member, group->members) {
            if (member->node)
                kept_map_add(&scaling->swap.present, member->node->meta->name);
        }
        growth_order(scaling, group, (int32_t)(intptr_t)entry->value);
    }
}

static void begin(struct scaling *scaling, const struct scale_plan *plan)
{
    const struct scale_swap *swap = &plan->swaps.items[0];
    size_t old_count = list_count(swap->old_nodes), new_count = list_count(swap->new_nodes);
    atom saving = money_text(swap->old_price - swap->new_price);

    log_info(scaling->options->watch_only ? "Would swap nodes" : "Swapping nodes", "remove",
             number_text((int64_t)old_count).text, "add", number_text((int64_t)new_count).text, "pods",
             number_text((int64_t)swap->pod_count).text, "saving", saving);
    if (scaling->options->watch_only) {
        swaps_forget(scaling);
        return;
    }
    report_event(scaling, NULL, false, "SwapStarted",
                 "Consolidation: replacing %zu node(s) with %zu new one(s), to save %s an hour", old_count,
                 new_count, saving);
    scaling->swap.stage = new_count > 0 ? SWAP_BUYING : SWAP_MOVING;
    scaling->swap.since_ms = scaling_now_ms(scaling);
    scaling->swap.left = old_count;
    scaling->swap.saving = -swap->new_price;
    remember_moves(scaling, plan);
    order_nodes(scaling, plan);
    scaling_scan_within(scaling, 0);
}

/* The nodes of a swap differ from one decision to the next, so it is the saving that has to last. */
static void look(struct scaling *scaling, const struct scale_plan *plan)
{
    if (plan->swaps.count == 0) {
        swaps_forget(scaling);
        return;
    }

    double saving = plan->swaps.items[0].old_price - plan->swaps.items[0].new_price;
    if (!scaling->swap.since_ms || saving > scaling->swap.saving * STILL_FALLING) {
        scaling->swap.since_ms = scaling_now_ms(scaling);
        scaling->swap.saving = saving;
    }
    if (may_begin(scaling, plan))
        begin(scaling, plan);
}

/* Puts in `names` a ready node for each that was ordered, as far as they have come. */
static void find_arrivals(const struct swap_state *swap, const struct scale_plan *plan, struct map *names)
{
    VEC_EACH (verdict, plan->verdicts) {
        if (!verdict->ready || kept_map_has(&swap->present, verdict->node->meta->name))
            continue;
        MAP_EACH (entry, swap->awaited.map) {
            if (entry->value == verdict->group->group->id && !map_get(names, entry->first, NULL)) {
                map_put(names, entry->first, NULL, verdict->node->meta->name);
                break;
            }
        }
    }
}

/* Why the group will not deliver, or NULL. */
static atom why_not_coming(const struct scaling *scaling, const struct scale_plan *plan, atom group_id)
{
    atom failure = kept_map_get(&scaling->history.backed_off, group_id, NULL);

    if (failure)
        return atom_format("group %s has failed: %s", group_id, failure);
    VEC_EACH (group, plan->groups) {
        if (group->group->id == group_id && group->upcoming > 0)
            return NULL;
    }
    return atom_format("group %s has no more nodes on their way", group_id);
}

static void rename_destinations(struct kept_map *lists, const struct map *names)
{
    MAP_EACH (entry, lists->map) {
        struct hold_list list = *(const struct hold_list *)entry->value;
        struct pointers holds = {0};

        EACH (old, list.holds) {
            struct hold hold = *old;
            atom name = map_get(names, hold.node_name, NULL);
            hold.node_name = name ? name : hold.node_name;
            pointers_add(&holds, hold_intern(&hold));
        }
        list.holds = pointers_to_list(&holds);
        kept_map_put(lists, entry->first, NULL, hold_list_intern(&list));
    }
}

static void await_nodes(struct scaling *scaling, const struct scale_plan *plan)
{
    struct swap_state *swap = &scaling->swap;
    AUTO(map) names = {0};

    find_arrivals(swap, plan, &names);
    MAP_EACH (entry, swap->awaited.map) {
        atom why = map_get(&names, entry->first, NULL) ? NULL : why_not_coming(scaling, plan, entry->value);
        if (why) {
            scaling_stamp(scaling, &scaling->history.shunned, entry->value);
            call_off(scaling, why);
            return;
        }
    }
    if (names.count < swap->awaited.map.count)
        return;
    MAP_EACH (entry, names)
        scaling_stamp(scaling, &scaling->history.swapped_in, entry->value);
    rename_destinations(&scaling->history.swap, &names);
    swap->stage = SWAP_MOVING;
    swap->since_ms = scaling_now_ms(scaling);
    scaling_scan_within(scaling, 0);
}

static void finish(struct scaling *scaling)
{
    atom saving = money_text(scaling->swap.saving);

    log_info("Swapped nodes", "saving", saving);
    report_event(scaling, NULL, false, "Swapped", "Consolidation: the swap is done, and saves %s an hour",
                 saving);
    report_swap("done", scaling->swap.saving);
    scaling->swap.losses = 0;
    swaps_forget(scaling);
}

static void carry_on(struct scaling *scaling, const struct scale_plan *plan)
{
    struct swap_state *swap = &scaling->swap;
    bool busy = false;

    VEC_EACH (removal, scaling->removals)
        busy |= (*removal)->swapped_price > 0;
    if (busy)
        swap->since_ms = scaling_now_ms(scaling);
    remember_moves(scaling, plan);
    if (swap->has_failed)
        give_up(scaling, "a node could not be removed");
    else if (swap->left == 0)
        finish(scaling);
    else if (!busy && scaling->history.swap.map.count == 0)
        give_up(scaling, "the cluster has changed, and the rest of its nodes can no longer go");
    else if (!busy && scaling_is_quiet(scaling))
        call_off(scaling, "quiet hours have begun");
    else if (!scaling_is_within(scaling, swap->since_ms, STALL_MS))
        give_up(scaling, "the rest of its nodes have been blocked for too long");
}

void swaps_review(struct scaling *scaling, const struct scale_plan *plan)
{
    if (!scaling->options->scale.consolidate)
        return;
    if (scaling->swap.stage == SWAP_LOOKING)
        look(scaling, plan);
    else if (plan->halted)
        call_off(scaling, plan->halted);
    else if (scaling->swap.stage == SWAP_BUYING)
        await_nodes(scaling, plan);
    else
        carry_on(scaling, plan);
}

static bool has_its_turn(const struct scale_plan *plan, const struct scale_verdict *verdict)
{
    for (const struct scale_verdict *earlier = plan->verdicts.items; earlier < verdict; earlier++) {
        if (verdict->in_turn && earlier->in_turn)
            return false;
    }
    return true;
}

bool swaps_allow(const struct scaling *scaling, const struct scale_plan *plan,
                 const struct scale_verdict *verdict)
{
    if (verdict->swap)
        return kept_map_get(&scaling->history.swap, verdict->node->meta->name, NULL) &&
               has_its_turn(plan, verdict);
    return scaling->swap.stage == SWAP_LOOKING || verdict->pod_count == 0;
}
