#include "control/autoscaler/grow.h"

#include "base/clock.h"
#include "base/log.h"
#include "control/autoscaler/removal.h"
#include "control/autoscaler/report.h"
#define PATIENCE_MS (5 * SECOND_MS) /* with a write, or with the watch that should show it */

enum { UNANSWERED_LIMIT = 3 };

/* A node that is being given back may be just what the pending pods need. */
static bool is_giving_back_a_node(const struct scaling *scaling)
{
    VEC_EACH (removal, scaling->removals) {
        if ((*removal)->step == STEP_UNDO && scaling_now_ms(scaling) - (*removal)->step_ms < PATIENCE_MS)
            return true;
    }
    return false;
}

/* A decision made before the cache shows the last one would make it again. */
bool growth_is_unsettled(const struct scaling *scaling, const struct node_groups *groups)
{
    int64_t now_ms = scaling_now_ms(scaling);

    VEC_EACH (group, *groups) {
        const struct group_state *state = map_get(&scaling->groups, group->id, NULL);
        if (state && (state->resize || (state->outdated_version == group->source->meta->resource_version &&
                                        now_ms - state->outdated_ms < MINUTE_MS)))
            return true;
    }
    return is_giving_back_a_node(scaling);
}

static void note_growth(struct group_state *state)
{
    struct scaling *scaling = state->scaling;

    log_info("Scaled up", "group", state->name, "from", number_text(state->from).text, "to",
             number_text(state->to).text, "pods", number_text((int64_t)list_count(state->waiting)).text);
    report_event(scaling, NULL, false, "ScaledUpGroup",
                 "Scale-up: group %s size set to %d instead of %d (max: %d)", state->id, state->to,
                 state->from, state->max_size);
    EACH (subject, state->waiting)
        report_event(scaling, subject, false, "TriggeredScaleUp",
                     "pod triggered scale-up: [{%s %d->%d (max: %d)}]", state->id, state->from, state->to,
                     state->max_size);
    report_scaled_up(state->to - state->from);
    scaling->pauses.added_ms = state->pauses.added_ms = scaling_now_ms(scaling);
}

static void on_resized(void *context, const struct reply *reply)
{
    struct group_state *state = context;
    struct scaling *scaling = state->scaling;
    bool grows = state->to > state->from, replaced = reply->outcome == OUTCOME_OK || reply->status == 409;

    state->resize = NULL;
    state->outdated_ms = scaling_now_ms(scaling);
    state->unanswered = reply->outcome == OUTCOME_UNKNOWN || reply->status == 429 ? state->unanswered + 1 : 0;
    if (!replaced) {
        VALUE_ASSIGN(state->outdated_version, NULL);
        log_warning("Cannot resize a group", "group", state->name, "to", number_text(state->to).text, "err",
                    reply->message);
        report_failure("apiCallError");
    }
    if (reply->outcome == OUTCOME_OK) {
        state->own_increase = grows ? state->own_increase + state->to - state->from : 0;
        state->short_since_ms = scaling_now_ms(scaling);
        kept_map_put(&scaling->history.stalled, state->id, NULL, NULL);
        if (grows)
            note_growth(state);
    } else if (grows && !replaced && reply->outcome != OUTCOME_NOT_SENT &&
               (state->unanswered == 0 || state->unanswered >= UNANSWERED_LIMIT)) {
        report_event(scaling, NULL, true, "FailedToScaleUpGroup", "Scale-up failed for group %s: %s",
                     state->id, reply->message);
        group_back_off(state, "cloudProviderError",
                       atom_from(*reply->message ? reply->message : "no answer"));
    }
    VALUE_ASSIGN(state->waiting, NULL);
    if (grows)
        scaling_scan_within(scaling, reply->outcome == OUTCOME_REFUSED && !state->unanswered ? 0 : SECOND_MS);
}

static void resize(struct group_state *state, const struct node_group *group, int32_t to)
{
    state->from = group->target;
    state->to = to;
    state->max_size = group->max_size;
    VALUE_ASSIGN(state->outdated_version, group->source->meta->resource_version);
    state->resize = provider_resize(state->scaling->provider, group->source, to, on_resized, state);
}

void growth_order(struct scaling *scaling, const struct node_group *group, int32_t count)
{
    struct group_state *state = group_state_of(scaling, group);

    if (!state->resize)
        resize(state, group, group->target + count);
}

static bool notice_stuck_machines(struct group_state *state, const struct group_plan *plan)
{
    struct pointers names = {0};
    bool news = false;

    VEC_EACH (item, plan->stuck) {
        const struct machine *machine = *item;
        pointers_add(&names, machine->meta->name);
        if (list_has(state->blamed, machine->meta->name))
            continue;
        atom why = machine->failure
                       ? atom_format("machine %s failed: %s", machine->meta->name, machine->failure)
                       : atom_format("machine %s did not register within %s", machine->meta->name,
                                     duration_text(plan->group->options.provision_ms).text);
        report_event(state->scaling, NULL, true,
                     machine->failure ? "FailedToScaleUpGroup" : "ScaleUpTimedOut",
                     "Scale-up failed for group %s: %s", state->id, why);
        group_back_off(state, machine->failure ? "cloudProviderError" : "timeout", why);
        news = true;
    }
    VALUE_ASSIGN(state->blamed, pointers_to_list(&names));
    return news;
}

static bool notice_missing_machines(struct group_state *state, const struct group_plan *plan)
{
    struct kept_map *stalled = &state->scaling->history.stalled;

    if (plan->missing == 0) {
        state->short_since_ms = state->own_increase = 0;
        kept_map_put(stalled, state->id, NULL, NULL);
        return false;
    }
    if (!state->short_since_ms)
        state->short_since_ms = scaling_now_ms(state->scaling);
    if (kept_map_get(stalled, state->id, NULL) ||
        scaling_now_ms(state->scaling) - state->short_since_ms <= plan->group->options.provision_ms)
        return false;

    atom why = atom_format("%d of its machines did not appear within %s", plan->missing,
                           duration_text(plan->group->options.provision_ms).text);
    report_event(state->scaling, NULL, true, "ScaleUpTimedOut", "Scale-up failed for group %s: %s", state->id,
                 why);
    group_back_off(state, "timeout", why);
    kept_map_put(stalled, state->id, NULL, state->id);
    return true;
}

bool growth_notice_failures(struct scaling *scaling, const struct scale_plan *plan)
{
    bool news = false;

    VEC_EACH (group, plan->groups) {
        struct group_state *state = group_state_of(scaling, group->group);
        news |= notice_stuck_machines(state, group);
        news |= notice_missing_machines(state, group);
    }
    return news;
}

/* Takes back what berth asked for and never got, so that it does not arrive after others have stood in. */
static void repair_target(struct group_state *state, const struct group_plan *plan)
{
    const struct node_group *group = plan->group;
    int32_t to = group->target - MIN(plan->missing, state->own_increase);

    to = MAX(to, MAX(group->min_size, (int32_t)list_count(group->source->provider_ids)));
    if (to < group->target && !group->rolling_out && !group->inert && !state->shrinker) {
        log_info("Lowering a target that was never met", "group", state->name, "to", number_text(to).text);
        resize(state, group, to);
    }
}

static void grow(struct group_state *state, const struct scale_plan *plan, const struct group_plan *group)
{
    struct scaling *scaling = state->scaling;
    int32_t to = group->group->target + group->increase;
    struct pointers subjects = {0};
    AUTO(map) seen = {0};

    if (scaling->options->watch_only) {
        log_info("Would scale up", "group", state->name, "from", number_text(group->group->target).text, "to",
                 number_text(to).text);
        return;
    }
    VEC_EACH (need, plan->needs) {
        if (need->group == group && !need->upcoming && need->subject &&
            map_add(&seen, need->subject, NULL, 1) == 1)
            pointers_add(&subjects, need->subject);
    }
    VALUE_ASSIGN(state->waiting, pointers_to_list(&subjects));
    resize(state, group->group, to);
}

/* Its controller should first act on the last change. The other groups wait too, or a gang might get a part
 * of its nodes. */
static bool would_grow_a_shrinking_group(struct scaling *scaling, const struct scale_plan *plan)
{
    VEC_EACH (group, plan->groups) {
        const struct removal *shrinker = group_state_of(scaling, group->group)->shrinker;
        if (group->increase > 0 && shrinker && scaling_now_ms(scaling) - shrinker->step_ms < PATIENCE_MS)
            return true;
    }
    return false;
}

void growth_apply(struct scaling *scaling, const struct scale_plan *plan)
{
    if (is_giving_back_a_node(scaling)) {
        scaling_scan_within(scaling, 0);
        return;
    }
    if (would_grow_a_shrinking_group(scaling, plan)) {
        scaling_scan_within(scaling, SECOND_MS);
        return;
    }
    VALUE_ASSIGN(scaling->history.consignments,
                 list_from(plan->consignments.items, plan->consignments.count));
    kept_map_free(&scaling->history.meant_for);
    VEC_EACH (need, plan->needs) {
        const struct meta *meta = need->pod->meta;
        if (need->group)
            kept_map_put(&scaling->history.meant_for, meta->namespace, meta->name, need->group->group->id);
    }
    VEC_EACH (group, plan->groups) {
        struct group_state *state = group_state_of(scaling, group->group);
        if (group->increase > 0)
            grow(state, plan, group);
        else if (!plan->halted && kept_map_get(&scaling->history.stalled, state->id, NULL))
            repair_target(state, group);
    }
}
