#include "control/autoscaler/groups.h"

#include "base/clock.h"
#include "base/log.h"
#include "control/autoscaler/report.h"
struct group_state *group_state_of(struct scaling *scaling, const struct node_group *group)
{
    void **slot = map_slot(&scaling->groups, group->id, NULL);

    if (!*slot) {
        struct group_state *state = NEW(group_state);
        *state = (struct group_state){
            .scaling = scaling, .id = value_retain(group->id), .name = value_retain(group->name)};
        *slot = state;
    }
    return *slot;
}

void group_states_prune(struct scaling *scaling, const struct node_groups *groups)
{
    for (size_t i = scaling->groups.count; i-- > 0;) {
        struct group_state *state = scaling->groups.items[i].value;
        if ((groups && node_groups_get(groups, state->id)) || state->removal_count > 0)
            continue;
        kept_map_put(&scaling->history.templates, state->id, NULL, NULL);
        kept_map_put(&scaling->history.backed_off, state->id, NULL, NULL);
        kept_map_put(&scaling->history.stalled, state->id, NULL, NULL);
        map_remove(&scaling->groups, state->id, NULL);
        call_cancel(state->resize);
        const void *held[] = {state->id, state->name, state->waiting, state->outdated_version, state->blamed};
        for (size_t j = 0; j < COUNT_OF(held); j++)
            value_release(held[j]);
        free(state);
    }
}

void group_back_off(struct group_state *state, const char *metric_reason, atom why)
{
    struct scaling *scaling = state->scaling;
    const struct autoscaler_options *options = scaling->options;
    int64_t now_ms = scaling_now_ms(scaling);

    /* Machines that were ordered together fail together, and that is one failure. */
    if (!state->failed_ms || now_ms - state->failed_ms > options->backoff_reset_ms)
        state->backoff_ms = options->first_backoff_ms;
    else if (!kept_map_get(&scaling->history.backed_off, state->id, NULL))
        state->backoff_ms = MIN(state->backoff_ms, options->max_backoff_ms / 2) * 2;
    state->failed_ms = now_ms;
    state->failure_code = metric_reason;
    kept_map_put(&scaling->history.backed_off, state->id, NULL, why);
    scaling_stamp(scaling, &scaling->history.shunned, state->id);
    report_failed_scale_up(metric_reason);
    log_warning("Backing off from a group", "group", state->name, "for",
                duration_text(state->backoff_ms).text, "reason", why);
}

void groups_end_backoffs(struct scaling *scaling)
{
    MAP_EACH (entry, scaling->groups) {
        const struct group_state *state = entry->value;
        int64_t left_ms = state->backoff_ms - (scaling_now_ms(scaling) - state->failed_ms);
        if (!state->failed_ms || left_ms <= 0)
            kept_map_put(&scaling->history.backed_off, state->id, NULL, NULL);
        else
            scaling_scan_within(scaling, MIN(left_ms, MINUTE_MS));
    }
}
