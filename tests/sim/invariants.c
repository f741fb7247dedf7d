#include "invariants.h"

#include "base/clock.h"
#include "base/map.h"
#include "cluster/disruption.h"
#include "cluster/workloads.h"
#include "trace.h"

/* Nobody can react to a crash at once: this covers a reply that is as late as faults.c makes any. */
#define EXCUSE_MS (45 * SECOND_MS)

/* The maps are keyed by UID. */
struct invariants {
    struct store *store;
    struct map wanted;          /* workloads' replicas as the operator set them, so without any surge */
    struct map excused_ms;      /* workloads that have lost pods to a crash or the operator: until when */
    struct map lost_from;       /* workloads: the one node where they have lost pods since they were whole */
    struct map most_serving;    /* workloads: what counts as whole, since the operator scaled them */
    struct map crashed;         /* pods */
    struct map foreign_cordons; /* nodes */
    struct map busy_ms;         /* nodes that are being updated: until when */
    bool breached;
    struct error breach;
};

PRINTF(2) static void breach(struct invariants *invariants, const char *format, ...)
{
    AUTO(buffer) text = {0};
    va_list args;

    va_start(args, format);
    buffer_vformat(&text, format, args);
    va_end(args);
    trace("BREACH", "%s", text.data);
    if (!invariants->breached)
        error_set(&invariants->breach, "%s", text.data);
    invariants->breached = true;
}

static int64_t number_for(const struct map *map, const struct tree *object)
{
    return map_count_of(map, uid_of(object), NULL);
}

static void set_number(struct map *map, const struct tree *object, int64_t number)
{
    map_add(map, uid_of(object), NULL, number - number_for(map, object));
}

static bool is_by(const struct change *change, const char *actor)
{
    return strcmp(change->actor, actor) == 0;
}

static void excuse(struct invariants *invariants, const struct tree *workload)
{
    set_number(&invariants->excused_ms, workload, loop_now_ms(store_loop(invariants->store)) + EXCUSE_MS);
}

static void note_replicas(struct invariants *invariants, const struct change *change)
{
    int64_t replicas = tree_integer(change->after, "spec.replicas"),
            before = tree_integer(change->before, "spec.replicas");

    if (!change->after || !is_by(change, OPERATOR) || replicas == before)
        return;
    if (change->before)
        excuse(invariants, change->after);
    set_number(&invariants->wanted, change->after, replicas);
    set_number(&invariants->most_serving, change->after, 0);
}

static int64_t serving_count(const struct store *store, const struct tree *selecting)
{
    int64_t count = 0;

    EACH (pod, store_list(store, "Pod"))
        count += selects(selecting, pod) && is_serving(pod);
    return count;
}

static bool has_crashed_pod(const struct invariants *invariants, const struct tree *workload)
{
    EACH (pod, store_list(invariants->store, "Pod")) {
        if (number_for(&invariants->crashed, pod) && selects(workload, pod))
            return true;
    }
    return false;
}

static bool are_others_refused(const struct store *store, const struct tree *workload, int64_t least_age_s)
{
    bool refused = false;

    EACH (pod, store_list(store, "Pod")) {
        if (!selects(workload, pod) || is_terminating(pod))
            continue;
        int64_t created_s = 0;
        time_parse(tree_text(pod, "metadata.creationTimestamp"), &created_s);
        if (!tree_find(pod, "status.conditions", "reason", "Unschedulable") ||
            loop_unix_s(store_loop(store)) - created_s < least_age_s)
            return false;
        refused = true;
    }
    return refused;
}

/* A roll lets pods wait for their node. If every replica was on one node and the scheduler has found no room
 * for any that has left, no order of work could keep one running. Nor could any if the others have had no
 * room for five minutes. */
static bool has_nowhere_to_go(const struct invariants *invariants, const struct tree *last,
                              const struct tree *workload)
{
    bool all_from_one = map_get(&invariants->lost_from, uid_of(workload), NULL) == node_of(last);

    return are_others_refused(invariants->store, workload, all_from_one ? 0 : 300);
}

static void note_loss(struct invariants *invariants, const struct tree *pod, const struct tree *workload)
{
    void **node = map_slot(&invariants->lost_from, uid_of(workload), NULL);
    int64_t serving = serving_count(invariants->store, workload) + 1,
            most = number_for(&invariants->most_serving, workload);
    /* The loss of the last pod is no fresh start: those that wait were not left without room by it. */
    bool was_whole = serving >= MAX(2, MIN(number_for(&invariants->wanted, workload), most));

    set_number(&invariants->most_serving, workload, MAX(most, serving));
    *node = was_whole || *node == node_of(pod) ? (void *)node_of(pod) : NULL;
}

static void check_availability(struct invariants *invariants, const struct change *change,
                               const struct tree *workload)
{
    const struct tree *pod = change->before;
    const struct store *store = invariants->store;
    int64_t wanted = number_for(&invariants->wanted, workload);

    if (number_for(&invariants->excused_ms, workload) > loop_now_ms(store_loop(store)))
        return;
    EACH (budget, store_list(store, "PodDisruptionBudget")) {
        if (selects(budget, pod) && serving_count(store, budget) < desired_healthy(budget, wanted))
            breach(invariants, "budget %s is broken by the loss of pod %s", name_of(budget), name_of(pod));
    }
    if (wanted >= 2 && serving_count(store, workload) == 0 && !has_crashed_pod(invariants, workload) &&
        !(is_by(change, "roll") && has_nowhere_to_go(invariants, pod, workload)))
        breach(invariants, "%s has no Ready replica after %s took pod %s%s", name_of(workload), change->actor,
               name_of(pod), are_others_refused(store, workload, 0) ? ", while another has no room" : "");
}

static void check_room(struct invariants *invariants, const struct tree *node)
{
    int64_t millicpu = 0;

    EACH (pod, store_list(invariants->store, "Pod"))
        millicpu += node_of(pod) == name_of(node) ? millicpu_of(pod) : 0;
    if (node && millicpu > tree_integer(node, "status.allocatable.cpu"))
        breach(invariants, "node %s is overcommitted, at %dm", name_of(node), (int)millicpu);
}

static void check_arrival(struct invariants *invariants, const struct tree *pod)
{
    const struct tree *node = store_get(invariants->store, "Node", NULL, node_of(pod));

    check_room(invariants, node);
    if (!is_daemon(pod) &&
        number_for(&invariants->busy_ms, node) > loop_now_ms(store_loop(invariants->store)))
        breach(invariants, "pod %s is bound to node %s in the middle of its update", name_of(pod),
               name_of(node));
}

static bool is_in_gang(const struct tree *pod)
{
    return tree_get(tree_at(pod, "metadata.annotations"), ATOM("berth/gang-size")) ||
           tree_get(tree_at(pod, "metadata.labels"), ATOM("scheduling.x-k8s.io/pod-group"));
}

static void check_pod(struct invariants *invariants, const struct change *change)
{
    const struct tree *before = change->before, *after = change->after;
    const struct tree *workload = top_owner_of(invariants->store, before);

    if (node_of(after) && !node_of(before))
        check_arrival(invariants, after);
    if (is_by(change, "crash"))
        set_number(&invariants->crashed, before, true);
    else if (number_for(&invariants->crashed, before) && (!after || is_serving(after)))
        set_number(&invariants->crashed, before, false);
    if ((is_by(change, "autoscaler") || is_by(change, "rebalance")) && is_in_gang(before) &&
        node_of(before) && !is_terminating(before) && (!after || is_terminating(after)))
        breach(invariants, "%s took pod %s from its gang", change->actor, name_of(before));
    if (!workload || !is_serving(before) || is_serving(after))
        return;
    note_loss(invariants, before, workload);
    if (is_by(change, "crash") || is_by(change, OPERATOR) ||
        is_by(change, "scheduler")) /* it gave up on a gang */
        excuse(invariants, workload);
    else
        check_availability(invariants, change, workload);
}

static bool is_berths(const char *key)
{
    return strncmp(key, "berth/", strlen("berth/")) == 0 || strstr(key, "ClusterAutoscaler");
}

static void check_kept(struct invariants *invariants, const struct change *change, const char *path)
{
    const struct tree *before = tree_at(change->before, path), *after = tree_at(change->after, path);

    EACH (key, before ? before->keys : NULL) {
        if (!is_berths(key) && tree_get(before, key) != tree_get(after, key))
            breach(invariants, "%s lifted the foreign mark %s from node %s", change->actor, key,
                   name_of(change->before));
    }
}

static void check_marks(struct invariants *invariants, const struct change *change)
{
    const struct tree *before = change->before, *after = change->after;

    if (!after || is_by(change, "lifecycle") || is_by(change, "bystander"))
        return;
    if (is_by(change,
              OPERATOR)) { /* a cordon on top of berth's leaves no trace, so nothing could respect it */
        if (has_cordon(before) != has_cordon(after))
            set_number(&invariants->foreign_cordons, after, has_cordon(after));
        return;
    }
    if (number_for(&invariants->foreign_cordons, after) && !has_cordon(after))
        breach(invariants, "%s lifted the foreign cordon from node %s", change->actor, name_of(after));
    if (has_cordon(before) && !has_cordon(after) && number_for(&invariants->busy_ms, after) > change->at_ms)
        breach(invariants, "%s uncordoned node %s in the middle of its update", change->actor,
               name_of(after));
    EACH (taint, tree_items(before, "spec.taints")) {
        atom key = tree_text(taint, "key");
        if (!is_berths(key) && !list_has(tree_items(after, "spec.taints"), taint))
            breach(invariants, "%s lifted the foreign mark %s from node %s", change->actor, key,
                   name_of(after));
    }
    check_kept(invariants, change, "metadata.annotations");
    check_kept(invariants, change, "metadata.labels");
}

static const struct tree *pod_that_had_to_move(const struct store *store, const char *node_name)
{
    EACH (pod, store_list(store, "Pod")) {
        if (tree_is(pod, "spec.nodeName", node_name) && !is_daemon(pod))
            return pod;
    }
    return NULL;
}

static atom roll_state_of(const struct tree *node)
{
    return tree_text(tree_parse(tree_text(node, "metadata.annotations.berth/roll")), "state");
}

static bool awaits_roll(const struct tree *node)
{
    return roll_state_of(node) == ATOM("Waiting");
}

bool is_in_mid_roll(const struct tree *node)
{
    return roll_state_of(node) && roll_state_of(node) != ATOM("Done") && !awaits_roll(node);
}

const char *node_holder(const struct tree *node)
{
    if (is_in_mid_roll(node))
        return "a roll";
    return has_cordon(node) && tree_at(node, "metadata.annotations.berth/drain") ? "a drain" : NULL;
}

static void check_machine(struct invariants *invariants, const struct change *change)
{
    const struct tree *node = store_get(invariants->store, "Node", NULL, name_of(change->after));

    if (!node || is_terminating(change->before) || !is_terminating(change->after))
        return;

    const struct tree *pod = pod_that_had_to_move(invariants->store, name_of(node));
    const char *holder = awaits_roll(node) ? "a roll" : node_holder(node);
    if (holder)
        breach(invariants, "machine %s is deleted while %s has its node", name_of(node), holder);
    if (pod)
        breach(invariants, "machine %s is deleted with pod %s on it", name_of(node), name_of(pod));
}

void invariants_note_update(struct invariants *invariants, const char *node_name, int64_t busy_ms)
{
    const struct tree *pod = pod_that_had_to_move(invariants->store, node_name);
    const struct tree *node = store_get(invariants->store, "Node", NULL, node_name);

    if (pod)
        breach(invariants, "the roll's command runs on node %s with pod %s on it", node_name, name_of(pod));
    if (node && busy_ms > 0)
        set_number(&invariants->busy_ms, node, loop_now_ms(store_loop(invariants->store)) + busy_ms);
}

void invariants_note_drained(struct invariants *invariants, const char *node_name)
{
    const struct tree *pod = pod_that_had_to_move(invariants->store, node_name);
    const struct tree *node = store_get(invariants->store, "Node", NULL, node_name);

    if (pod)
        breach(invariants, "node %s is said to be drained with pod %s on it", node_name, name_of(pod));
    if (node && !has_cordon(node))
        breach(invariants, "node %s is said to be drained, and is not cordoned", node_name);
    if (node)
        set_number(&invariants->foreign_cordons, node, true);
}

bool invariants_owe_cordon(const struct invariants *invariants, const struct tree *node)
{
    return number_for(&invariants->foreign_cordons, node);
}

int64_t invariants_wanted_replicas(const struct invariants *invariants, const struct tree *workload)
{
    return number_for(&invariants->wanted, workload);
}

static void on_change(void *context, const struct change *change)
{
    if (change->kind == ATOM("Pod"))
        check_pod(context, change);
    else if (change->kind == ATOM("Node"))
        check_marks(context, change);
    else if (change->kind == ATOM("Machine"))
        check_machine(context, change);
    else if (change->kind == ATOM("Deployment") || change->kind == ATOM("StatefulSet"))
        note_replicas(context, change);
}

struct invariants *invariants_new(struct store *store)
{
    struct invariants *invariants = NEW(invariants);

    invariants->store = store;
    store_observe(store, on_change, invariants);
    return invariants;
}

void invariants_free(struct invariants *invariants)
{
    map_free(&invariants->wanted);
    map_free(&invariants->excused_ms);
    map_free(&invariants->crashed);
    map_free(&invariants->lost_from);
    map_free(&invariants->most_serving);
    map_free(&invariants->busy_ms);
    map_free(&invariants->foreign_cordons);
    free(invariants);
}

const char *invariants_breach(const struct invariants *invariants)
{
    return invariants->breached ? invariants->breach.text : NULL;
}
