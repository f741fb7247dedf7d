#include "engine/change.h"

#include "engine/holds.h"

static unsigned node_changes(const struct node *before, const struct node *after)
{
    if (!before || !after)
        return after ? CHANGE_NODE_ADDED : CHANGE_NODE_REMOVED;
    return (before->meta->labels != after->meta->labels ? CHANGE_NODE_LABELS : 0) |
           (before->declared_features != after->declared_features ? CHANGE_NODE_FEATURES : 0) |
           (before->taints != after->taints || before->cordoned != after->cordoned ? CHANGE_NODE_TAINTS : 0) |
           (before->allocatable != after->allocatable || before->unreadable != after->unreadable
                ? CHANGE_NODE_ROOM
                : 0);
}

static void note_list_changes(struct change *change, LIST(hold) before, LIST(hold) after)
{
    struct pointers names = {0};

    if (before == after)
        return;
    EACH (hold, before) {
        change->holds_ended_up_to = MAX(change->holds_ended_up_to, hold->priority);
        if (!pointers_has(&names, hold->node_name))
            pointers_add(&names, hold->node_name);
    }
    EACH (hold, after) { /* a new hold lets its pod past the others */
        if (!pointers_has(&names, hold->node_name))
            pointers_add(&names, hold->node_name);
    }
    change->types |= CHANGE_HOLDS;
    change->hold_nodes = pointers_to_list(&names);
}

/* The node on which the pod uses a hold, or NULL. */
static atom hold_node_of(const struct cluster *cluster, const struct pod *pod)
{
    bool uses =
        pod && pod->node_name && !pod_is_finished(pod) && holds_count_on(cluster, pod->node_name, pod);

    return uses ? pod->node_name : NULL;
}

/* A pod may be smaller than the hold that it uses up. */
static void note_hold_use(struct change *change, const struct pod *before, const struct pod *after)
{
    atom used = hold_node_of(change->cluster, before), uses = hold_node_of(change->cluster, after);

    if (used == uses && (!uses || before->meta->controller == after->meta->controller))
        return;
    change->types |= CHANGE_HOLDS;
    change->hold_nodes = used ? list_with(NULL, used) : NULL;
    if (!uses)
        return;
    change->hold_nodes = list_with(change->hold_nodes, uses);

    const struct pointers *room = hold_index_on(&change->cluster->holds, uses);
    VEC_EACH (item, *room) {
        const struct hold *hold = ((const struct held *)*item)->hold;
        EACH (request, hold_is_for(hold, after) ? hold->requests : NULL) {
            if (request->amount > shape_amount(after->shape, request->name))
                change->holds_ended_up_to = MAX(change->holds_ended_up_to, hold->priority);
        }
    }
}

static void note_pod_changes(struct change *change, const struct pod *before, const struct pod *after)
{
    atom was_on = before ? pod_takes_room_on(before) : NULL, is_on = after ? pod_takes_room_on(after) : NULL;
    /* A pod whose binding failed is a nominee again, and keeps its room only against lesser pods. */
    bool replaced = was_on != is_on || (was_on && (before->meta->uid != after->meta->uid ||
                                                   before->shape->requests != after->shape->requests ||
                                                   before->unreadable != after->unreadable ||
                                                   (before->node_name && !after->node_name)));

    if (is_on && after->node_name && (replaced || !before->node_name))
        change->types |= CHANGE_POD_ARRIVED;
    if (was_on && !replaced &&
        (before->meta->labels != after->meta->labels ||
         !before->meta->deletion_s != !after->meta->deletion_s))
        change->types |= CHANGE_POD_IDENTITY;
    if (!was_on || !replaced)
        return;
    change->types |= CHANGE_POD_LEFT;
    if (!(change->host = cluster_host(change->cluster, was_on)))
        return;
    VEC_EACH (item, change->host->pods) {
        const struct pod *pod = *item;
        change->lowest_priority = MIN(change->lowest_priority, pod->shape->priority);
        change->victims_remain |= pod->preempted && pod->meta->deletion_s;
    }
}

static void note_member_changes(struct change *change, const struct pod *before, const struct pod *after)
{
    const struct gang_key *left = before ? pod_gang(before) : NULL, *joined = after ? pod_gang(after) : NULL;

    if (!left && !joined)
        return;
    note_list_changes(change, pod_listed_holds(before), pod_listed_holds(after));
    if (left == joined && before && after && before->meta == after->meta && before->shape == after->shape &&
        before->node_name == after->node_name)
        return;
    change->types |= CHANGE_GANG;
    change->gang = joined ? joined : left;
}

static const struct pod_group *without_status(const struct pod_group *group)
{
    struct pod_group copy = *group;

    copy.status = NULL;
    return pod_group_intern(&copy);
}

static void note_group_changes(struct change *change, const struct pod_group *before,
                               const struct pod_group *after)
{
    if (before && after && without_status(before) == without_status(after))
        return;
    change->types = CHANGE_GANG;
    change->gang = gang_key_of_group(after ? after : before);
}

static const struct selector *selector_of(const void *object)
{
    if (!object)
        return NULL;
    return meta_of(object)->kind == KIND_SERVICE ? ((const struct service *)object)->selector
                                                 : ((const struct workload *)object)->selector;
}

static unsigned claim_changes(const struct device_claim *before, const struct device_claim *after)
{
    bool gave_back =
        before && before->allocation &&
        (!after || !after->allocation || after->allocation->results != before->allocation->results);

    return CHANGE_DEVICE_CLAIM | (gave_back ? CHANGE_DEVICE_SUPPLY : 0);
}

struct change change_between(struct cluster *cluster, const void *before, const void *after)
{
    struct change change = {.cluster = cluster,
                            .before = before,
                            .after = after,
                            .lowest_priority = INT32_MAX,
                            .holds_ended_up_to = INT64_MIN};

    switch (before == after ? KIND_COUNT : meta_of(after ? after : before)->kind) {
    case KIND_NODE:
        change.types = node_changes(before, after);
        note_list_changes(&change, node_listed_holds(before), node_listed_holds(after));
        break;
    case KIND_POD:
        note_pod_changes(&change, before, after);
        if (!hold_index_is_empty(&cluster->holds))
            note_hold_use(&change, before, after);
        note_member_changes(&change, before, after);
        break;
    case KIND_POD_GROUP:
    case KIND_GANG_WORKLOAD:
    case KIND_COSCHEDULING_GROUP:
    case KIND_VOLCANO_GROUP:
        note_group_changes(&change, before, after);
        break;
    case KIND_NAMESPACE:
        change.types = CHANGE_NAMESPACE;
        break;
    case KIND_SERVICE:
    case KIND_REPLICATION_CONTROLLER:
    case KIND_REPLICA_SET:
    case KIND_STATEFUL_SET:
        change.types = selector_of(before) != selector_of(after) ? CHANGE_SELECTOR : 0;
        break;
    case KIND_BUDGET:
        change.types = CHANGE_BUDGET;
        break;
    case KIND_VOLUME:
    case KIND_CLAIM:
    case KIND_STORAGE_CLASS:
    case KIND_CSI_NODE:
    case KIND_CSI_DRIVER:
    case KIND_STORAGE_CAPACITY:
    case KIND_ATTACHMENT:
        change.types = CHANGE_STORAGE;
        break;
    case KIND_DEVICE_SLICE:
    case KIND_DEVICE_TAINT_RULE:
        change.types = CHANGE_DEVICE_SUPPLY;
        break;
    case KIND_DEVICE_CLASS:
        change.types = CHANGE_DEVICE_CLASS;
        break;
    case KIND_DEVICE_CLAIM:
        change.types = claim_changes(before, after);
        break;
    default:
        break;
    }
    return change;
}
