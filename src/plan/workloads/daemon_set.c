#include "plan/workloads/daemon_set.h"

#include "plan/workloads/pods.h"

static bool is_old(const struct workload *set, const struct pod *pod)
{
    if (set->strategy.type != STRATEGY_ROLLING || pod->meta->deletion_s)
        return false;
    if (set->change != TEMPLATE_SAME)
        return labels_get(pod->meta->labels, LABEL_REVISION_HASH) != new_revision(set);

    atom generation = labels_get(pod->meta->labels, ATOM("pod-template-generation"));
    return set->is_updating && set->update_revision && generation && generation != set->update_revision;
}

static const struct pod *pod_for(const struct journal *journal, const struct workload *set, atom node_name)
{
    return daemon_for(journal->cluster, set, node_name, journal->warnings);
}

static void replace(struct rollout *rollout, struct replica *old)
{
    bool surges = rollout->max_surge > 0 && old->is_ready;

    if (!surges)
        rollout_delete(old, DELETION_REVISED);

    struct replica *member =
        rollout_make(rollout, pod_for(rollout->journal, rollout->workload, daemon_node(old->pod)), false);
    if (surges) {
        member->replaces = old;
        VEC_PUSH(rollout->surging, member);
    }
}

static bool may_take_another(const struct rollout *rollout)
{
    return rollout->max_surge > 0 ? (int64_t)rollout->surging.count < rollout->max_surge
                                  : rollout->fresh.all - rollout->fresh.ready < rollout->max_unavailable;
}

static void step(struct rollout *rollout)
{
    for (size_t i = rollout->surging.count; i-- > 0;) {
        const struct replica *member = rollout->surging.items[i];
        if (member->is_ready || !member->replaces->is_ready || rollout->max_surge == 0) {
            rollout_delete(member->replaces, DELETION_REVISED);
            VEC_SWAP_OUT(rollout->surging, i);
        }
    }
    while (rollout->outgoing.count > 0 && may_take_another(rollout))
        replace(rollout, rollout->outgoing.items[--rollout->outgoing.count]);
}

/* An old pod beside a new one is in mid-surge. One that is not Ready is replaced whatever the limits. */
static void line_up(struct rollout *rollout, const struct pointers *old_pods, const struct map *fresh_by_node)
{
    for (size_t i = old_pods->count; i-- > 0;) {
        struct replica *old = rollout_adopt(rollout, old_pods->items[i], true);
        struct replica *fresh = map_get(fresh_by_node, daemon_node(old->pod), NULL);
        if (fresh && !fresh->replaces) {
            fresh->replaces = old;
            VEC_PUSH(rollout->surging, fresh);
        } else if (fresh) {
            rollout_delete(old, DELETION_REVISED);
        } else if (!old->is_ready) {
            replace(rollout, old);
        } else {
            VEC_PUSH(rollout->outgoing, old);
        }
    }
}

static struct rollout *roll_out(struct journal *journal, const struct workload *set, size_t node_count,
                                const struct pointers *old_pods, const struct pointers *fresh_pods)
{
    struct rollout *rollout = rollout_new(journal, set, step);
    AUTO(map) fresh_by_node = {0};

    rollout->max_surge = portion_of(set->strategy.max_surge, (int32_t)node_count);
    rollout->max_unavailable = MAX(1, portion_of(set->strategy.max_unavailable, (int32_t)node_count));
    VEC_EACH (pod, *fresh_pods)
        map_put(&fresh_by_node, daemon_node(*pod), NULL, rollout_adopt(rollout, *pod, false));
    line_up(rollout, old_pods, &fresh_by_node);
    step(rollout);
    return rollout;
}

/* Even under OnDelete, a pod goes when its node is no longer selected. */
static bool is_deselected(const struct cluster *cluster, const struct workload *set, const struct pod *pod)
{
    const struct node *node = cluster_get(cluster, KIND_NODE, NULL, daemon_node(pod));

    return node && !node_selector_matches(set->template->shape->node_selector, node);
}

struct rollout *daemon_set_start(struct journal *journal, const struct workload *set, const struct map *pods,
                                 bool may_replace)
{
    LIST(toleration) tolerations = daemon_tolerations(set);
    AUTO(map) wanted = {0};
    AUTO(map) served = {0};
    AUTO(pointers) old_pods = {0};
    AUTO(pointers) fresh_pods = {0};
    AUTO(pointers) lacking = {0};

    MAP_EACH (entry, journal->cluster->objects[KIND_NODE]) {
        if (daemon_wants(set, tolerations, entry->value))
            map_put(&wanted, meta_of(entry->value)->name, NULL, entry->value);
    }
    MAP_EACH (entry, *pods) {
        const struct pod *pod = entry->value;
        bool old = may_replace && is_old(set, pod);
        map_put(&served, daemon_node(pod), NULL, pod);
        if (map_get(&wanted, daemon_node(pod), NULL))
            pointers_add(old ? &old_pods : &fresh_pods, pod);
        else if (old || (set->change != TEMPLATE_SAME && is_deselected(journal->cluster, set, pod)))
            journal_delete(journal, pod, DELETION_SCALED_IN);
    }
    MAP_EACH (entry, wanted) {
        if (!map_get(&served, entry->first, NULL))
            pointers_add(&lacking, entry->value);
    }
    VEC_SORT(lacking, objects_compare);
    VEC_EACH (node, lacking)
        pointers_add(&fresh_pods, journal_make(journal, pod_for(journal, set, meta_of(*node)->name)));
    VEC_SORT(old_pods, objects_compare);
    return old_pods.count > 0 ? roll_out(journal, set, wanted.count, &old_pods, &fresh_pods) : NULL;
}
