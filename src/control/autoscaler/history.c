/* What is remembered about each group from one decision to the next. */
#include "control/autoscaler/parts.h"

void history_put(struct map *map, const void *first, const void *second, const void *value)
{
    const void *old = map_remove(map, first, second);

    if (value)
        map_put(map, value_retain(first), value_retain(second), value_retain(value));
    if (old) {
        value_release(first);
        value_release(second);
        value_release(old);
    }
}

void history_clear(struct map *map)
{
    MAP_EACH (entry, *map) {
        value_release(entry->first);
        value_release(entry->second);
        value_release(entry->value);
    }
    map_free(map);
}

struct group_state *group_state_of(struct autoscaler *autoscaler, const struct node_group *group)
{
    void **slot = map_slot(&autoscaler->groups, group->id, NULL);

    if (!*slot) {
        struct group_state *state = NEW(group_state);
        *state = (struct group_state){
            .autoscaler = autoscaler, .id = value_retain(group->id), .name = value_retain(group->name)};
        *slot = state;
    }
    return *slot;
}

static bool has_removal(const struct group_state *state)
{
    VEC_EACH (removal, state->autoscaler->removals) {
        if ((*removal)->group == state)
            return true;
    }
    return false;
}

void group_states_prune(struct autoscaler *autoscaler, const struct node_groups *groups)
{
    for (size_t i = autoscaler->groups.count; i-- > 0;) {
        struct group_state *state = autoscaler->groups.items[i].value;
        if ((groups && node_groups_get(groups, state->id)) || has_removal(state))
            continue;
        history_put(&autoscaler->history.templates, state->id, NULL, NULL);
        history_put(&autoscaler->history.backed_off, state->id, NULL, NULL);
        history_put(&autoscaler->history.stalled, state->id, NULL, NULL);
        map_remove(&autoscaler->groups, state->id, NULL);
        call_cancel(state->resize);
        const void *held[] = {state->id, state->name, state->waiting, state->outdated_version, state->blamed};
        for (size_t j = 0; j < COUNT_OF(held); j++)
            value_release(held[j]);
        free(state);
    }
}

void group_back_off(struct group_state *state, const char *metric_reason, atom why)
{
    struct autoscaler *autoscaler = state->autoscaler;
    const struct autoscaler_options *options = autoscaler->options;
    int64_t now_ms = monotonic_ms();

    /* Machines that were ordered together fail together, and that is one failure. */
    if (!state->failed_ms || now_ms - state->failed_ms > options->backoff_reset_ms)
        state->backoff_ms = options->first_backoff_ms;
    else if (!map_get(&autoscaler->history.backed_off, state->id, NULL))
        state->backoff_ms = MIN(state->backoff_ms, options->max_backoff_ms / 2) * 2;
    state->failed_ms = now_ms;
    state->failure_code = metric_reason;
    history_put(&autoscaler->history.backed_off, state->id, NULL, why);
    report_failed_scale_up(metric_reason);
    log_warning("Backing off from a group", "group", state->name, "for",
                duration_text(state->backoff_ms).text, "reason", why);
}

void groups_end_backoffs(struct autoscaler *autoscaler)
{
    MAP_EACH (entry, autoscaler->groups) {
        const struct group_state *state = entry->value;
        int64_t left_ms = state->backoff_ms - (monotonic_ms() - state->failed_ms);
        if (!state->failed_ms || left_ms <= 0)
            history_put(&autoscaler->history.backed_off, state->id, NULL, NULL);
        else
            autoscaler_scan_within(autoscaler, MIN(left_ms, MINUTE_MS));
    }
}
