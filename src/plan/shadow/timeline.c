#include "plan/shadow/timeline.h"

static bool only_runs_on(const struct pod *before, const struct pod *after)
{
    return before && after && before->node_name && before->node_name == after->node_name &&
           before->meta == after->meta && before->shape == after->shape &&
           pod_is_finished(before) == pod_is_finished(after);
}

void timeline_add(struct timeline *timeline, const void *before, const void *after, int64_t at_ms)
{
    struct timeline_entry entry = {before, after, at_ms};

    if (before == after || (entry_is_of_pod(&entry) && only_runs_on(before, after)))
        return;
    value_retain(before);
    value_retain(after);
    VEC_PUSH(*timeline, entry);
}

void timeline_drop_oldest(struct timeline *timeline, size_t count)
{
    if (count == 0)
        return;
    for (size_t i = 0; i < count; i++) {
        value_release(timeline->items[i].before);
        value_release(timeline->items[i].after);
    }
    timeline->count -= count;
    memmove(timeline->items, timeline->items + count, timeline->count * sizeof *timeline->items);
}

void timeline_free(struct timeline *timeline)
{
    timeline_drop_oldest(timeline, timeline->count);
    VEC_FREE(*timeline);
}

void entry_apply(const struct timeline_entry *entry, struct cluster *cluster)
{
    if (entry->after)
        cluster_put(cluster, entry->after);
    else
        cluster_remove(cluster, entry->before);
}

struct timeline_entry entry_reversed(const struct timeline_entry *entry)
{
    return (struct timeline_entry){entry->after, entry->before, entry->at_ms};
}

bool entry_is_of_pod(const struct timeline_entry *entry)
{
    return meta_of(entry->after ? entry->after : entry->before)->kind == KIND_POD;
}

bool entry_is_bind(const struct timeline_entry *entry)
{
    const struct pod *before = entry->before, *after = entry->after;

    return before && after && entry_is_of_pod(entry) && !before->node_name && after->node_name;
}

bool pod_is_unschedulable(const struct pod *pod)
{
    return pod_is_pending(pod) && pod->refusal && pod->refusal->reason == ATOM("Unschedulable");
}

bool entry_is_refusal(const struct timeline_entry *entry)
{
    const struct pod *before = entry->before, *after = entry->after;

    return before && after && entry_is_of_pod(entry) && pod_is_unschedulable(after) &&
           before->refusal != after->refusal;
}

static size_t first_since(const struct moment *moment, size_t position, int64_t since_ms)
{
    while (position > 0 && moment->timeline->items[position - 1].at_ms >= since_ms)
        position--;
    return position;
}

/* A bind can wait for minutes behind a rate limit or a volume, so the decision is only known to have come
 * after the pod was made, freed of its gates or last refused. */
struct horizon moment_horizon_of(const struct moment *moment, const struct pod *pod)
{
    for (size_t i = moment->position; i-- > 0;) {
        const struct timeline_entry *entry = &moment->timeline->items[i];
        const struct pod *before = entry->before, *after = entry->after;

        if (!after || meta_of(after)->uid != pod->meta->uid || !entry_is_of_pod(entry))
            continue;
        if (before && before->shape->gates == after->shape->gates && !entry_is_refusal(entry))
            continue;
        size_t others = first_since(moment, i, entry->at_ms - moment->lag_ms);
        return (struct horizon){entry_is_refusal(entry) ? others : i + 1, others};
    }
    return (struct horizon){0};
}

struct horizon moment_recent_horizon(const struct moment *moment)
{
    size_t first = first_since(moment, moment->position, moment->at_ms - moment->lag_ms);

    return (struct horizon){first, first};
}

size_t moment_end_of_lag(const struct moment *moment)
{
    size_t end = moment->position;

    while (end < moment->timeline->count &&
           moment->timeline->items[end].at_ms <= moment->at_ms + moment->lag_ms)
        end++;
    return end;
}

bool moment_shares_scheduler(const struct moment *moment, const struct pod *a, const struct pod *b)
{
    atom first = a->shape->scheduler_name, second = b->shape->scheduler_name;

    return first == second ||
           (config_profile(moment->config, first) && config_profile(moment->config, second));
}

void moment_find_rivals(const struct moment *moment, const struct pod *pod, struct pointers *rivals)
{
    MAP_EACH (entry, moment->cluster->objects[KIND_POD]) {
        const struct pod *other = entry->value;
        if (!other->node_name && !other->shape->gates && other->meta->uid != pod->meta->uid &&
            moment_shares_scheduler(moment, pod, other))
            pointers_add(rivals, other);
    }
}

const struct profile *moment_profile(const struct moment *moment, const struct pod *pod)
{
    return config_profile_or_first(moment->config, pod->shape->scheduler_name);
}
