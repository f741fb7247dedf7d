#include "plan/scale_outcome.h"

static const enum kind recorded_kinds[] = {KIND_DEVICE_SLICE, KIND_DEVICE_CLAIM, KIND_POD};

void growth_record(void *context, const struct cluster *cluster)
{
    struct growth *growth = context;

    MAP_EACH (entry, cluster->objects[KIND_NODE])
        kept_map_add(&growth->nodes, entry->value);
    for (size_t i = 0; i < COUNT_OF(recorded_kinds); i++) {
        MAP_EACH (entry, cluster->objects[recorded_kinds[i]])
            kept_map_add(&growth->objects, entry->value);
    }
}

void growth_free(struct growth *growth)
{
    kept_map_free(&growth->nodes);
    kept_map_free(&growth->objects);
}

/* A node that is there already stays as it is, without the taints that planning gave it. */
static void grow(struct cluster *cluster, const struct growth *growth)
{
    AUTO(pointers) pods = {0};

    cluster_list(cluster, KIND_POD, &pods);
    VEC_EACH (pod, pods) {
        if (!kept_map_has(&growth->objects, *pod))
            cluster_remove(cluster, *pod);
    }
    MAP_EACH (entry, growth->nodes.map) {
        if (!cluster_current(cluster, entry->first))
            cluster_put(cluster, entry->first);
    }
    MAP_EACH (entry, growth->objects.map)
        cluster_put(cluster, entry->first);
}

static void add_swapped_in(struct cluster *cluster, const struct purchase *purchase)
{
    atom name = purchase->node->meta->name;
    size_t number = 0;

    cluster_put(cluster, purchase->node);
    EACH (resident, purchase->group->residents) {
        struct pod pod = *pod_on_node(resident, name);
        struct meta meta = *pod.meta;
        meta.name = atom_format("%s/%zu", name, ++number);
        pod.meta = meta_intern(&meta);
        cluster_put(cluster, pod_intern(&pod));
    }
}

static void remove_with_pods(struct cluster *cluster, const struct node *node)
{
    const struct host *host = cluster_host(cluster, node->meta->name);
    LIST(pod) pods = list_from(host->pods.items, host->pods.count);

    EACH (pod, pods)
        cluster_remove(cluster, pod);
    cluster_remove(cluster, host->node);
}

void scale_plan_carry_out(struct cluster *cluster, const struct scale_plan *plan, const struct growth *growth)
{
    grow(cluster, growth);
    VEC_EACH (purchase, plan->purchases) {
        if (!cluster_current(cluster, purchase->node))
            add_swapped_in(cluster, purchase);
    }
    VEC_EACH (move, plan->moves) {
        if (move->to)
            cluster_put(cluster, pod_on_node(move->pod, move->to));
    }
    VEC_EACH (verdict, plan->verdicts) {
        if (!verdict->kept)
            remove_with_pods(cluster, verdict->node);
    }
}
