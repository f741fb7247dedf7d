#include "plan/replacement.h"
#include "plan/simulate/simulator.h"
#include "plan/workloads/pods.h"

static size_t count_unfinished(const struct cluster *cluster)
{
    size_t count = 0;

    MAP_EACH (entry, cluster->objects[KIND_POD])
        count += !pod_is_finished(entry->value);
    return count;
}

/* `origins` gets, by (namespace, name), the node of each pod that is replaced. */
static void lose_pod(struct setting *setting, const struct pod *pod, struct simulation *simulation,
                     struct map *origins)
{
    if (pod_is_daemon(pod) || pod_is_mirror(pod) || pod->meta->deletion_s) {
        cluster_remove(setting->cluster, pod);
    } else if (!pod->meta->controller) {
        pointers_add(&simulation->lost_pods, value_retain(pod));
        cluster_remove(setting->cluster, pod);
    } else {
        map_put(origins, pod->meta->namespace, pod->meta->name, pod->node_name);
        cluster_put(setting->cluster, replacement_make(setting->cluster, pod, &setting->warnings));
    }
}

static void lose_nodes(struct setting *setting, LIST(node) nodes, struct simulation *simulation,
                       struct map *origins)
{
    AUTO(map) lost = {0};
    AUTO(pointers) pods = {0};

    EACH (node, nodes) {
        map_put(&lost, node->meta->name, NULL, node);
        pointers_add(&simulation->lost_nodes, value_retain(node));
    }
    cluster_list(setting->cluster, KIND_POD, &pods);
    VEC_EACH (item, pods) {
        const struct pod *pod = *item;
        if (!pod_is_finished(pod) &&
            map_get(&lost, pod_is_daemon(pod) ? daemon_node(pod) : pod->node_name, NULL))
            lose_pod(setting, pod, simulation, origins);
        else if (map_get(&lost, pod->nominated_node, NULL))
            cluster_put(setting->cluster, pod_nominated(pod, NULL));
    }
    EACH (node, nodes)
        cluster_remove(setting->cluster, node);
}

static void queue_pending(struct simulator *simulator, const struct workload *only, const struct map *origins)
{
    const struct cluster *cluster = simulator->setting->cluster;

    MAP_EACH (entry, cluster->objects[KIND_POD]) {
        const struct pod *pod = entry->value;
        if (pod_is_pending(pod) && (!only || pod_belongs_to(cluster, pod, only)))
            simulator_add(simulator, pod, map_get(origins, pod->meta->namespace, pod->meta->name));
    }
    simulator_sort(simulator);
}

bool simulate(struct setting *setting, struct simulate_options options, struct simulation *simulation,
              struct error *err)
{
    AUTO(expansion) expansion = {.only = options.only, .pods_unknown = !setting_knows(setting, KIND_POD)};
    AUTO(simulator) simulator = {.setting = setting, .simulation = simulation, .changes = 1, .freed_at = 1};
    AUTO(map) origins = {0};

    simulation->node_count = setting->cluster->nodes.count;
    simulation->pod_count = count_unfinished(setting->cluster);
    if (options.without)
        lose_nodes(setting, options.without, simulation, &origins);
    if (!expand_workloads(setting->cluster, &expansion, &setting->warnings, err))
        return false;
    VEC_EACH (pod, expansion.replaced)
        pointers_add(&simulation->retired, value_retain(*pod));
    queue_pending(&simulator, options.only, &origins);
    VEC_EACH (rollout, expansion.rollouts)
        simulator_start_rollout(&simulator, rollout);
    simulator_run(&simulator);
    if (options.add_like)
        simulator_add_nodes(&simulator, options.add_like);
    return true;
}

static void placings_free(struct placings *placings)
{
    VEC_EACH (placing, *placings)
        placing_release(placing);
    VEC_FREE(*placings);
}

void simulation_free(struct simulation *simulation)
{
    placings_free(&simulation->placed);
    placings_free(&simulation->pending);
    VEC_EACH (victim, simulation->preempted) {
        value_release(victim->pod);
        value_release(victim->by);
        value_release(victim->moved_to);
    }
    VEC_FREE(simulation->preempted);
    pointers_release(&simulation->lost_nodes);
    pointers_release(&simulation->added_nodes);
    pointers_release(&simulation->lost_pods);
    pointers_release(&simulation->retired);
}

static int64_t capped_sum(int64_t a, int64_t b)
{
    return a > INT64_MAX - b ? INT64_MAX : a + b;
}

struct utilisations cluster_utilisation(const struct cluster *cluster)
{
    struct utilisations all = {0};
    AUTO(map) seen = {0};
    AUTO(pointers) others = {0};

    VEC_PUSH(all, (struct utilisation){.resource = RESOURCE_CPU});
    VEC_PUSH(all, (struct utilisation){.resource = RESOURCE_MEMORY});
    VEC_PUSH(all, (struct utilisation){.resource = RESOURCE_PODS});
    VEC_EACH (each, all)
        map_add(&seen, each->resource, NULL, 1);
    BITSET_EACH (slot, cluster->nodes.present) {
        VEC_EACH (usage, cluster->nodes.hosts[slot]->usage) {
            if (usage->requested > 0 && map_add(&seen, usage->resource, NULL, 1) == 1)
                pointers_add(&others, usage->resource);
        }
    }
    VEC_SORT(others, atoms_compare);
    VEC_EACH (resource, others)
        VEC_PUSH(all, (struct utilisation){.resource = *resource});
    VEC_EACH (each, all) {
        BITSET_EACH (slot, cluster->nodes.present) {
            const struct host *host = cluster->nodes.hosts[slot];
            each->requested = capped_sum(each->requested, host_requested(host, each->resource));
            each->allocatable = capped_sum(each->allocatable, host_allocatable(host, each->resource));
        }
    }
    return all;
}

void utilisations_free(struct utilisations *utilisations)
{
    VEC_FREE(*utilisations);
}
