#include "plan/simulate/outage.h"

#include "engine/owners.h"
#include "engine/pod_devices.h"
#include "plan/admission/admission.h"
#include "plan/forfeit.h"
#include "plan/replacement.h"
#include "plan/simulate/remains.h"

/* kube-controller-manager's defaults. */
enum { UNHEALTHY_ZONE_PERCENT = 55, LARGE_ZONE_NODES = 50 };

static const struct taint *unreachable(enum effect effect)
{
    return taint_intern(&(struct taint){.key = ATOM("node.kubernetes.io/unreachable"), .effect = effect});
}

static void add_taint(struct cluster *cluster, atom name, enum effect effect)
{
    struct node node = *cluster_host(cluster, name)->node;

    node.ready = false;
    if (!list_has(node.taints, unreachable(effect)))
        node.taints = list_with(node.taints, unreachable(effect));
    cluster_put(cluster, node_intern(&node));
}

/* How many nodes each zone has, and how many of them are down. Nodes without a zone make one together. */
struct census {
    struct map nodes, down;
    bool any_ready;
};

static struct census take_census(const struct cluster *cluster)
{
    struct census census = {0};

    MAP_EACH (entry, cluster->objects[KIND_NODE]) {
        const struct node *node = entry->value;
        map_add(&census.nodes, node_zone(node), NULL, 1);
        if (!node->ready)
            map_add(&census.down, node_zone(node), NULL, 1);
        census.any_ready |= node->ready;
    }
    return census;
}

static void census_free(struct census *census)
{
    map_free(&census->nodes);
    map_free(&census->down);
}

/* Why the node controller would suspect the network and evict nothing from the node, or NULL. */
static atom reason_to_hold_back(const struct census *census, const struct node *node)
{
    intptr_t nodes = map_count_of(&census->nodes, node_zone(node), NULL);
    intptr_t down = map_count_of(&census->down, node_zone(node), NULL);

    if (!census->any_ready)
        return ATOM("Kubernetes evicts nothing while every node is down");
    if (down > 2 && down < nodes && 100 * down >= UNHEALTHY_ZONE_PERCENT * nodes && nodes <= LARGE_ZONE_NODES)
        return ATOM("Kubernetes evicts nothing while most, but not all, of a small zone is down");
    return NULL;
}

static bool stays_for_ever(const struct pod *pod)
{
    return tolerates_for_ever(pod->shape->tolerations, unreachable(EFFECT_NO_EXECUTE));
}

/* Why no other pod would take an evicted one's place, or NULL. */
static atom reason_not_replaced(const struct pod *pod, struct replacement replacement)
{
    if (controller_kind(pod->meta) == KIND_STATEFUL_SET)
        return ATOM("it stays Terminating, and a StatefulSet makes no other until the node is deleted or "
                    "tainted out-of-service");
    return replacement_can_move(replacement) ? NULL : ATOM("its controller would not make another");
}

static const struct pod *not_ready(const struct pod *pod)
{
    struct pod copy = *pod;

    copy.ready = false;
    return pod_intern(&copy);
}

/* An evicted pod still counts for anti-affinity and holds its disks and devices, but once its grace period is
 * over no quota counts it. */
static void replace(struct setting *setting, const struct pod *pod)
{
    struct cluster *cluster = setting->cluster;
    LIST(device_claim) claims = pod_held_claims(cluster, pod);
    struct pod old = *not_ready(pod);
    struct shape shape = *pod->shape;

    shape.spec = NULL;
    old.shape = shape_intern(&shape);
    pod_release_claims(cluster, pod);
    remains_put(cluster, pod_intern(&old), claims, setting->now_s);
    cluster_put(cluster, admission_judge_pod(cluster, replacement_make(cluster, pod, &setting->warnings)));
}

static void strand(struct simulation *simulation, const struct pod *pod, atom from, atom message)
{
    VEC_PUSH(simulation->stranded, (struct placing){.pod = value_retain(pod_on_node(pod, NULL)),
                                                    .message = value_retain(message),
                                                    .from = value_retain(from)});
}

/* `held_back` says why nothing is evicted from its node, if that is so. */
static void cut_off(struct setting *setting, const struct pod *pod, atom held_back,
                    struct simulation *simulation, struct map *origins)
{
    struct cluster *cluster = setting->cluster;
    struct replacement replacement = replacement_judge(pod, setting->unknown_kinds);
    atom stays = held_back ? held_back
                 : stays_for_ever(pod)
                     ? ATOM("it tolerates an unreachable node without a time limit, so it is never evicted")
                     : NULL;
    atom why = stays ? stays : reason_not_replaced(pod, replacement);

    if (!why && controller_kind(pod->meta) == KIND_JOB) {
        why = replacement_foresee(cluster, &(struct exodus){0}, pod, setting->unknown_kinds).why;
        forfeit_charge(cluster, &(struct exodus){0}, pod);
    }
    if (pod->meta->deletion_s || replacement.maker == MAKER_DAEMON_SET ||
        replacement.maker == MAKER_KUBELET) {
        cluster_put(cluster, not_ready(pod));
    } else if (why) {
        cluster_put(cluster, not_ready(pod)); /* so that nothing is made in its place */
        if (replacement.maker == MAKER_NONE)
            pointers_add(&simulation->lost_pods, value_retain(pod));
        else
            strand(simulation, pod, pod->node_name, atom_format("not replaced: %s", why));
    } else {
        replace(setting, pod);
        map_put(origins, pod->meta->namespace, pod->meta->name, pod->node_name);
    }
}

void outage_begin(struct setting *setting, LIST(node) nodes, struct simulation *simulation,
                  struct map *origins)
{
    struct cluster *cluster = setting->cluster;

    EACH (node, nodes) {
        pointers_add(&simulation->unreachable_nodes, value_retain(node));
        add_taint(cluster, node->meta->name, EFFECT_NO_SCHEDULE);
    }

    AUTO(census) census = take_census(cluster);
    EACH (node, nodes) {
        atom held_back = reason_to_hold_back(&census, node);
        AUTO(pointers) pods = {0};
        if (!held_back)
            add_taint(cluster, node->meta->name, EFFECT_NO_EXECUTE);
        VEC_EACH (pod, cluster_host(cluster, node->meta->name)->pods)
            pointers_add(&pods, *pod);
        VEC_SORT(pods, objects_compare);
        VEC_EACH (pod, pods)
            cut_off(setting, *pod, held_back, simulation, origins);
    }
}

/* `held` gets, by (namespace, claim), the node that each of the pod's single-node disks is attached to. */
static void note_disks(const struct cluster *cluster, const struct pod *pod, struct map *held)
{
    EACH (mount, pod->shape->mounts) {
        if (cluster_mount_is_exclusive(cluster, pod, mount))
            map_put(held, pod->meta->namespace, mount->claim_name, pod->node_name);
    }
}

static atom reason_not_started(const struct pod *pod, const struct map *down, const struct map *held)
{
    if (map_get(down, pod->node_name, NULL))
        return atom_format(
            "does not start: it tolerates the taints of %s, which is down, and may be sent there",
            pod->node_name);
    EACH (mount, pod->shape->mounts) {
        atom holder = mount->ephemeral_claim ? NULL : map_get(held, pod->meta->namespace, mount->claim_name);
        if (holder)
            return atom_format("does not start: the disk of claim %s stays attached to %s until that is "
                               "deleted or tainted out-of-service",
                               mount->claim_name, holder);
    }
    return NULL;
}

void outage_finish(const struct cluster *cluster, struct simulation *simulation)
{
    AUTO(map) down = {0};
    AUTO(map) held = {0};
    size_t kept = 0;

    VEC_EACH (node, simulation->unreachable_nodes) {
        map_put(&down, meta_of(*node)->name, NULL, *node);
        VEC_EACH (pod, cluster_host(cluster, meta_of(*node)->name)->pods)
            note_disks(cluster, *pod, &held);
    }
    VEC_EACH (placing, simulation->placed) {
        atom why = reason_not_started(placing->pod, &down, &held);
        if (!why) {
            simulation->placed.items[kept++] = *placing;
            continue;
        }
        if (!pod_is_daemon(placing->pod))
            strand(simulation, placing->pod, placing->from, why);
        placing_release(placing);
    }
    simulation->placed.count = kept;
}
