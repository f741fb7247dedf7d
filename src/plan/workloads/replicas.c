#include "plan/workloads/replicas.h"

#include "engine/owners.h"
#include "plan/workloads/pods.h"

/* Ranking all of a large workload's pods again for each one that goes would take quadratic time. */
enum { RANKED_AT_ONCE = 64 };

static const struct pod *next_pod(const struct journal *journal, const struct workload *maker,
                                  unsigned *serial)
{
    return expand_next(journal->cluster, maker, serial, journal->warnings);
}

/* Those that a ReplicaSet deletes first come last: without a node, unready, beside a sibling, the newest. */
static int compare_worth(const void *a, const void *b)
{
    const struct replica *left = *(struct replica *const *)a, *right = *(struct replica *const *)b;
    const struct pod *first = left->pod, *second = right->pod;
    const struct map *crowding = &left->rollout->crowding;
    int order =
        COMPARE((second->node_name != NULL) + right->is_ready, (first->node_name != NULL) + left->is_ready);

    if (!order)
        order = COMPARE(map_count_of(crowding, first->node_name, NULL),
                        map_count_of(crowding, second->node_name, NULL));
    if (!order)
        order = COMPARE(left->is_new_here, right->is_new_here);
    if (!order)
        order = COMPARE(first->meta->created_s, second->meta->created_s);
    return order ? order : objects_compare(&second, &first);
}

static void delete_least_worth(struct replica_list *members, int64_t count, bool rank_all,
                               enum deletion_cause cause)
{
    if (count <= 0 || members->count == 0)
        return;

    size_t ranked = rank_all ? members->count : MIN(members->count, (size_t)count + RANKED_AT_ONCE);
    qsort(members->items + members->count - ranked, ranked, sizeof(struct replica *), compare_worth);
    for (; count > 0 && members->count > 0; count--)
        rollout_delete(members->items[--members->count], cause);
}

static void step(struct rollout *rollout)
{
    int64_t replicas = rollout->workload->replicas;
    int64_t spare = rollout->old.all + rollout->fresh.ready - (replicas - rollout->max_unavailable);

    if (rollout->workload->strategy.type == STRATEGY_RECREATE)
        spare = rollout->old.all;
    delete_least_worth(&rollout->outgoing, spare, rollout->old.ready < rollout->old.all, DELETION_REVISED);
    while (rollout->maker && rollout->fresh.all < replicas &&
           rollout->old.all + rollout->fresh.all < replicas + rollout->max_surge)
        rollout_make(rollout, next_pod(rollout->journal, rollout->maker, &rollout->serial), false);
}

static void resolve_strategy(struct rollout *rollout)
{
    const struct workload *deployment = rollout->workload;
    int32_t count = portion_rounded_down(deployment->strategy.max_unavailable, deployment->replicas);

    rollout->max_surge = portion_of(deployment->strategy.max_surge, deployment->replicas);
    rollout->max_unavailable = MIN(count == 0 && rollout->max_surge == 0 ? 1 : count, deployment->replicas);
}

static bool is_old(const struct cluster *cluster, const struct workload *deployment, const struct pod *pod)
{
    const struct workload *set = controller_of(cluster, pod);

    return set && set->template ? !has_current_template(set, deployment)
                                : deployment->change != TEMPLATE_SAME;
}

/* A new number of replicas goes to the one ReplicaSet that has pods, before the rollout begins. */
static void scale_old_revision(struct rollout *rollout)
{
    const struct cluster *cluster = rollout->journal->cluster;
    const struct workload *deployment = rollout->workload, *set = NULL;
    unsigned serial = 0;

    if (!deployment->previous || deployment->previous->replicas == deployment->replicas ||
        rollout->fresh.all > 0)
        return;
    delete_least_worth(&rollout->outgoing, rollout->old.all - deployment->replicas, true, DELETION_SCALED_IN);
    VEC_EACH (member, rollout->outgoing) {
        const struct workload *own = controller_of(cluster, (*member)->pod);
        if (!own || !own->template || (set && own != set))
            return;
        set = own;
    }
    while (set && rollout->old.all < deployment->replicas) {
        struct replica *member = rollout_make(rollout, next_pod(rollout->journal, set, &serial), true);
        VEC_PUSH(rollout->outgoing, member);
    }
}

/* Sorts the pods into old and fresh, and deletes the fresh ones that are too many. */
static struct rollout *adopt_all(struct journal *journal, const struct workload *workload,
                                 const struct map *pods, bool replaces)
{
    struct rollout *rollout = rollout_new(journal, workload, step);
    struct replica_list fresh = {0};

    MAP_EACH (entry, *pods) {
        if (meta_of(entry->value)->deletion_s)
            continue;
        struct replica *member = rollout_adopt(rollout, entry->value,
                                               replaces && is_old(journal->cluster, workload, entry->value));
        struct replica_list *list = member->is_old ? &rollout->outgoing : &fresh;
        VEC_PUSH(*list, member);
    }
    delete_least_worth(&fresh, rollout->fresh.all - workload->replicas, true, DELETION_SCALED_IN);
    VEC_FREE(fresh);
    return rollout;
}

static struct rollout *roll_out(struct journal *journal, const struct workload *deployment,
                                const struct map *pods)
{
    struct rollout *rollout = adopt_all(journal, deployment, pods, true);

    rollout->maker = value_retain(current_replica_set(journal->cluster, deployment));
    resolve_strategy(rollout);
    scale_old_revision(rollout);
    VEC_SORT(rollout->outgoing, compare_worth);
    step(rollout);
    return rollout;
}

struct rollout *replicas_start(struct journal *journal, const struct workload *workload,
                               const struct map *pods, bool may_replace)
{
    bool is_deployment = workload->meta->kind == KIND_DEPLOYMENT;
    int64_t present = 0;
    unsigned serial = 0;

    MAP_EACH (entry, *pods) {
        if (meta_of(entry->value)->deletion_s)
            continue;
        if (is_deployment && may_replace && !workload->strategy.paused &&
            is_old(journal->cluster, workload, entry->value))
            return roll_out(journal, workload, pods);
        present++;
    }
    if (present > workload->replicas && workload_scales_in(workload))
        return adopt_all(journal, workload, pods, false);
    if (present >= workload->replicas)
        return NULL;
    if (workload->strategy.paused && !workload->meta->created_s && present == 0) {
        warnings_add(journal->warnings, "Deployment %s is paused, so it makes no pods",
                     object_name(workload));
        return NULL;
    }

    const struct workload *maker = is_deployment ? scaled_replica_set(journal->cluster, workload) : workload;
    for (; present < workload->replicas; present++)
        journal_make(journal, next_pod(journal, maker, &serial));
    return NULL;
}

void replicas_held_back(struct rollout *rollout, struct pointers *pods)
{
    for (int64_t count = rollout->fresh.all; rollout->maker && count < rollout->workload->replicas; count++)
        pointers_add(pods, next_pod(rollout->journal, rollout->maker, &rollout->serial));
}
