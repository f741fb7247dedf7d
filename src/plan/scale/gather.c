#include "plan/scale/gather.h"

#include "engine/gang/gang.h"
#include "plan/scale/stand_ins.h"

/* Coscheduling's group looks new again once its pods have been deleted, and no operator waits for it. */
enum { PODS_EXPECTED_WITHIN_S = 15 * 60 };

static int64_t wait_left_ms(const struct scale_planner *planner, const struct pod *pod)
{
    atom own =
        labels_get(pod->meta->annotations, ATOM("cluster-autoscaler.kubernetes.io/pod-scale-up-delay"));
    int64_t delay_ms = 0;

    if (planner->options->ignore_timers)
        return 0;
    if (!own || !duration_parse(own, &delay_ms))
        delay_ms = 0;
    delay_ms = MAX(delay_ms, planner->options->new_pod_delay_ms);
    return delay_ms > 0 ? delay_ms - MAX(0, planner->request->now_s - pod->meta->created_s) * SECOND_MS : 0;
}

static int compare_in_queue(const void *a, const void *b)
{
    const struct pod *first = *(const struct pod *const *)a, *second = *(const struct pod *const *)b;
    int order = COMPARE(second->shape->priority, first->shape->priority);

    order = order ? order : COMPARE(first->meta->created_s, second->meta->created_s);
    return order ? order : objects_compare(a, b);
}

static struct pointers find_pending(struct scale_planner *planner)
{
    struct scale_plan *plan = planner->plan;
    struct pointers pods = {0};

    MAP_EACH (entry, planner->cluster->objects[KIND_POD]) {
        if (!scale_is_demand(planner->options, entry->value))
            continue;
        int64_t wait_ms = wait_left_ms(planner, entry->value);
        if (wait_ms <= 0)
            pointers_add(&pods, entry->value);
        else if (!plan->retry_in_ms || wait_ms < plan->retry_in_ms)
            plan->retry_in_ms = wait_ms;
        plan->pending_count++;
    }
    VEC_SORT(pods, compare_in_queue);
    return pods;
}

/* Of all the gang's pods that wait, even those that the scheduler has yet to mark. NULL if they go alone. */
static struct lot *gather_gang(struct scale_planner *planner, const struct pod *pod)
{
    if (!gang_is_forming(planner->cluster, pod))
        return NULL;

    AUTO(gang_plan) plan = gang_decide(
        planner->cluster, config_profile_or_first(planner->options->config, pod->shape->scheduler_name), pod,
        (struct decision_options){0}, false, planner->request->random);
    bool has_begun = gang_pods(planner->cluster, &plan.gang, STANDING_PLACED)->count > 0;
    LIST(resource) rest = has_begun ? NULL : resources_beyond(&plan.gang, &plan.waiting);
    if (plan.may_split || !pointers_has(&plan.waiting, pod) ||
        (plan.gang.minimum == 1 && !plan.gang.required && !rest))
        return NULL;

    struct lot *lot =
        lot_new(planner, atom_format("gang %s", gang_name(plan.gang.key)), RANK_FIRST, pod->meta->created_s);
    VEC_EACH (member, plan.waiting) {
        const struct pod *added = lot_add(planner, lot, *member)->pod;
        lot->rank = MIN(lot->rank, added->shape->priority);
    }
    lot->may_buy = plan.result != GANG_INCOMPLETE;
    if (lot->may_buy)
        stand_ins_for_rest(planner, lot, &plan.gang, rest);
    return lot;
}

/* Kueue has yet to admit a group whose pods are gated. */
static bool is_starting(const struct scale_planner *planner, const struct gang *gang)
{
    const struct meta *meta = gang->group->meta;
    const struct group_status *status = gang->group->status;
    bool follows_its_pods = controller_kind(meta) != KIND_COUNT && controller_kind(meta) != KIND_JOB;

    MAP_EACH (entry, *gang_pods(planner->cluster, gang, STANDING_WAITING)) {
        if (((const struct pod *)entry->value)->shape->gates)
            return false;
    }
    if (gang->problem || meta->deletion_s || follows_its_pods ||
        status->running + status->succeeded + status->failed > 0 ||
        gang_pods(planner->cluster, gang, STANDING_PLACED)->count +
                gang_pods(planner->cluster, gang, STANDING_SUCCEEDED)->count >
            0)
        return false;
    if (meta->kind == KIND_COSCHEDULING_GROUP && meta->created_s &&
        planner->request->now_s - meta->created_s > PODS_EXPECTED_WITHIN_S)
        return false;
    return !status->phase || status->phase == ATOM("Pending") || status->phase == ATOM("Inqueue") ||
           status->phase == ATOM("Scheduling");
}

/* `served` has the gangs whose own pods are demands. */
static void gather_groups(struct scale_planner *planner, enum kind kind, const struct map *served)
{
    AUTO(pointers) groups = {0};

    cluster_list(planner->cluster, kind, &groups);
    VEC_EACH (item, groups) {
        const struct pod_group *group = *item;
        const struct gang gang = gang_of_group(planner->cluster, group);

        if (!gang.min_resources || map_get(served, gang.key, NULL) || !is_starting(planner, &gang) ||
            planner->stand_in_count >= STAND_IN_LIMIT)
            continue;

        struct lot *lot =
            lot_new(planner, atom_format("gang %s", gang_name(gang.key)), RANK_LAST, group->meta->created_s);
        lot->subject = group;
        /* Once its pods exist, it only keeps their room until they are demands. */
        lot->may_buy = (int64_t)gang_pods(planner->cluster, &gang, STANDING_WAITING)->count < gang.minimum;
        stand_ins_for_group(planner, lot, &gang);
    }
}

static bool is_left_to_its_request(struct scale_planner *planner, const struct pod *pod)
{
    atom name = planner->options->serves_requests ? pod_consumed_request(pod) : NULL;

    if (name)
        VEC_PUSH(planner->plan->needs,
                 (struct scale_need){
                     .pod = pod,
                     .subject = pod,
                     .note = atom_format(
                         "it consumes ProvisioningRequest %s/%s, and nodes are bought only for that",
                         pod->meta->namespace, name)});
    return name != NULL;
}

void scale_gather(struct scale_planner *planner)
{
    AUTO(pointers) pods = find_pending(planner);
    AUTO(map) judged = {0};
    AUTO(map) lots = {0};
    AUTO(map) served = {0};

    VEC_EACH (item, pods) {
        const struct gang_key *key = pod_gang(*item);

        if (is_left_to_its_request(planner, *item)) {
            map_put(&served, key, NULL, key);
            continue;
        }
        if (key && map_add(&judged, key, NULL, 1) == 1)
            map_put(&lots, key, NULL, gather_gang(planner, *item));

        const struct lot *lot = key ? map_get(&lots, key, NULL) : NULL;
        if (!lot)
            demand_add(planner, &planner->demands, *item);
        if (key && (!lot || lot->may_buy))
            map_put(&served, key, NULL, key);
    }
    gather_groups(planner, KIND_COSCHEDULING_GROUP, &served);
    gather_groups(planner, KIND_VOLCANO_GROUP, &served);
}
