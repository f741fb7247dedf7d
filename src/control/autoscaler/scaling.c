#include "control/autoscaler/scaling.h"

#include "control/hold_keeper.h"
#include "model/prices.h"

int64_t scaling_now_ms(const struct scaling *scaling)
{
    return loop_now_ms(scaling->runtime->loop);
}

bool scaling_is_within(const struct scaling *scaling, int64_t since_ms, int64_t pause_ms)
{
    return since_ms && scaling_now_ms(scaling) - since_ms < pause_ms;
}

void scaling_scan_within(struct scaling *scaling, int64_t delay_ms)
{
    int64_t due_ms = scaling_now_ms(scaling) + delay_ms;

    if (due_ms < scaling->scan_due_ms) {
        scaling->scan_due_ms = due_ms;
        runtime_wake(scaling->runtime);
    }
}

struct node_groups scaling_find_groups(const struct scaling *scaling)
{
    const struct cluster *cluster = scaling->runtime->cluster;
    struct node_groups groups = node_groups_find(provider_inventory(scaling->provider),
                                                 &cluster->objects[KIND_NODE], &scaling->options->search);

    if (prices_are_given(scaling->options->scale.prices))
        scale_note_gpu_devices(&groups, cluster);
    return groups;
}

bool scaling_is_cooling_down(const struct scaling *scaling, const struct pauses *group_pauses)
{
    const struct autoscaler_options *options = scaling->options;
    const struct pauses *pauses = options->delays_are_local ? group_pauses : &scaling->pauses;

    return pauses && (scaling_is_within(scaling, pauses->added_ms, options->after_add_ms) ||
                      scaling_is_within(scaling, pauses->deleted_ms, options->after_delete_ms) ||
                      scaling_is_within(scaling, pauses->failed_ms, options->after_failure_ms));
}

bool scaling_is_quiet(const struct scaling *scaling)
{
    return quiet_hours_include(&scaling->options->quiet_hours, loop_unix_s(scaling->runtime->loop));
}

bool scaling_holds_are_kept(const struct scaling *scaling)
{
    return scaling->hold_keeper && hold_keeper_is_berth(scaling->hold_keeper);
}

void scaling_stamp(const struct scaling *scaling, struct kept_map *times, atom key)
{
    int64_t now_ms = scaling_now_ms(scaling);

    kept_map_put(times, key, NULL, value_intern(&now_ms, sizeof now_ms, 0));
}
