#include "plan/workloads/stateful_set.h"

#include "plan/workloads/pods.h"

static atom slot_name(const struct workload *set, size_t slot)
{
    return atom_format("%s-%s", set->meta->name, number_text(set->first_ordinal + (int64_t)slot).text);
}

static const struct pod *pod_for(const struct rollout *rollout, size_t slot)
{
    const struct journal *journal = rollout->journal;

    return pod_from_template(journal->cluster, rollout->workload, slot_name(rollout->workload, slot),
                             journal->warnings);
}

static void fill(struct rollout *rollout, size_t slot)
{
    if (!rollout->slots.items[slot])
        rollout->slots.items[slot] = rollout_make(rollout, pod_for(rollout, slot), false);
}

static int64_t count_unavailable(const struct rollout *rollout)
{
    return (int64_t)rollout->slots.count - rollout->old.ready - rollout->fresh.ready;
}

/* Makes the next pod if all before it are Ready. Returns whether all are. */
static bool start_in_order(struct rollout *rollout)
{
    for (; count_unavailable(rollout) > 0 && rollout->started < rollout->slots.count; rollout->started++) {
        fill(rollout, rollout->started);
        if (!rollout->slots.items[rollout->started]->is_ready)
            return false;
    }
    return true;
}

/* One at a time it waits only for the pod that it replaced last. With more, every unready pod counts. */
static void replace_downwards(struct rollout *rollout)
{
    bool singly = rollout->max_unavailable == 1;

    while (rollout->old.all > 0 && rollout->unrevised > 0) {
        size_t slot = rollout->unrevised - 1;
        struct replica *member = rollout->slots.items[slot];
        if (member && member->is_old) {
            if (!singly && count_unavailable(rollout) >= rollout->max_unavailable)
                return;
            rollout_delete(member, DELETION_REVISED);
            rollout->slots.items[slot] = NULL;
            rollout->started = MIN(rollout->started, slot);
            if (rollout->workload->strategy.parallel)
                fill(rollout, slot);
        }
        if (singly && (!rollout->slots.items[slot] || !rollout->slots.items[slot]->is_ready))
            return;
        rollout->unrevised--;
    }
}

static void step(struct rollout *rollout)
{
    bool in_order = !rollout->workload->strategy.parallel;

    if (in_order && !start_in_order(rollout))
        return;
    VEC_EACH (surplus, rollout->outgoing)
        journal_delete(rollout->journal, (*surplus)->pod, DELETION_SCALED_IN);
    rollout->outgoing.count = 0;
    replace_downwards(rollout);
    if (in_order)
        start_in_order(rollout);
}

static bool is_old(const struct workload *set, const struct pod *pod, size_t slot)
{
    atom revision = labels_get(pod->meta->labels, LABEL_REVISION_HASH), wanted = new_revision(set);

    if (set->strategy.type != STRATEGY_ROLLING || slot < (size_t)set->strategy.partition ||
        pod->meta->deletion_s)
        return false;
    return wanted && revision != wanted && (revision || set->change != TEMPLATE_SAME);
}

/* Pods beyond the set's ordinals count for nothing, so they are members in name only. */
static void find_surplus(struct rollout *rollout, const struct map *pods)
{
    MAP_EACH (entry, *pods) {
        const struct meta *meta = meta_of(entry->value);
        if (meta->deletion_s || map_get(&rollout->journal->members, meta->namespace, meta->name))
            continue;
        struct replica *member = NEW(replica);
        *member = (struct replica){.pod = value_retain(entry->value), .rollout = rollout, .is_gone = true};
        VEC_PUSH(rollout->members, member);
        VEC_PUSH(rollout->outgoing, member);
    }
}

struct rollout *stateful_set_start(struct journal *journal, const struct workload *set,
                                   const struct map *pods, bool may_replace)
{
    struct rollout *rollout = rollout_new(journal, set, step);

    rollout->max_unavailable = MAX(1, portion_rounded_down(set->strategy.max_unavailable, set->replicas));
    rollout->unrevised = (size_t)set->replicas;
    for (size_t slot = 0; slot < (size_t)set->replicas; slot++) {
        const struct pod *pod =
            cluster_get(journal->cluster, KIND_POD, set->meta->namespace, slot_name(set, slot));
        struct replica *member = pod && !pod_is_finished(pod)
                                     ? rollout_adopt(rollout, pod, may_replace && is_old(set, pod, slot))
                                     : NULL;
        VEC_PUSH(rollout->slots, member);
        if (set->strategy.parallel)
            fill(rollout, slot);
    }
    if (workload_scales_in(set) || (set->previous && set->previous->first_ordinal != set->first_ordinal))
        find_surplus(rollout, pods);
    step(rollout);
    return rollout;
}

void stateful_set_held_back(const struct rollout *rollout, struct pointers *pods)
{
    for (size_t slot = 0; slot < rollout->slots.count; slot++) {
        if (!rollout->slots.items[slot])
            pointers_add(pods, pod_for(rollout, slot));
    }
}
