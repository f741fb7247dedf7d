#include "plan/simulate/simulate.h"

#include "plan/relocate.h"
#include "plan/simulate/helm_hooks.h"
#include "plan/simulate/outage.h"
#include "plan/simulate/remedies.h"
#include "plan/simulate/simulator.h"
#include "plan/simulate/unfinished.h"

/* Each wave tries every pending pod again. */
enum { LINGERING_WAVES = 100 };

static size_t count_unfinished(const struct cluster *cluster)
{
    size_t count = 0;

    MAP_EACH (entry, cluster->objects[KIND_POD])
        count += !pod_is_finished(entry->value);
    return count;
}

/* `origins` gets, by (namespace, name), the node of each pod that is replaced. */
static void lose_nodes(struct setting *setting, LIST(node) nodes, struct simulation *simulation,
                       struct map *origins)
{
    AUTO(casualties) casualties =
        relocate_lose_nodes(setting->cluster, (struct node_loss){.nodes = nodes,
                                                                 .unknown_kinds = setting->unknown_kinds,
                                                                 .pending_daemons_too = true,
                                                                 .warnings = &setting->warnings});

    EACH (node, nodes)
        pointers_add(&simulation->lost_nodes, value_retain(node));
    VEC_EACH (casualty, casualties) {
        const struct pod *pod = casualty->pod;
        if (casualty->successor)
            map_put(origins, pod->meta->namespace, pod->meta->name, pod->node_name);
        else if (casualty->replacement.absence == ABSENCE_NO_CONTROLLER || casualty->replacement.why)
            pointers_add(&simulation->lost_pods, value_retain(pod));
    }
}

static bool is_chosen(const struct cluster *cluster, const struct simulate_options *options,
                      const struct pod *pod)
{
    if (options->among)
        return map_get(options->among, workload_of(cluster, pod), NULL) != NULL;
    return !options->only || pod_belongs_to(cluster, pod, options->only);
}

static void queue_pending(struct simulator *simulator, const struct simulate_options *options,
                          const struct map *origins)
{
    const struct cluster *cluster = simulator->setting->cluster;
    bool has_victims = simulator->simulation->preempted.count > 0; /* of hooks, and queued already */

    MAP_EACH (entry, cluster->objects[KIND_POD]) {
        const struct pod *pod = entry->value;
        if (pod_is_pending(pod) && is_chosen(cluster, options, pod) &&
            !(has_victims && simulator_has(simulator, pod)))
            simulator_add(simulator, pod, map_get(origins, pod->meta->namespace, pod->meta->name));
    }
    simulator_sort(simulator);
}

static bool place_all(struct setting *setting, struct simulate_options options, struct simulation *simulation,
                      struct error *err)
{
    bool is_whole = !options.only && !options.among && !options.makes_no_pods;
    AUTO(expansion) expansion = {
        .only = options.only, .pods_unknown = !setting_knows(setting, KIND_POD), .without_hooks = is_whole};
    AUTO(simulator) simulator = {.setting = setting,
                                 .simulation = simulation,
                                 .expansion = &expansion,
                                 .changes = 1,
                                 .freed_at = 1,
                                 .lingering = {.waves_left = options.pods_linger ? LINGERING_WAVES : 0}};
    AUTO(map) origins = {0};

    simulation->node_count = setting->cluster->nodes.count;
    simulation->pod_count = count_unfinished(setting->cluster);
    if (options.without)
        lose_nodes(setting, options.without, simulation, &origins);
    if (options.unreachable)
        outage_begin(setting, options.unreachable, simulation, &origins);

    AUTO(helm_hooks) hooks = is_whole ? helm_hooks_take(setting->cluster) : (struct helm_hooks){0};
    if (!helm_hooks_within_limit(&hooks, err))
        return false;
    helm_hooks_run(&hooks, &simulator, HOOK_BEFORE);
    if (!options.makes_no_pods && !expand_workloads(setting->cluster, &expansion, &setting->warnings, err))
        return false;
    simulator_note_deletions(&simulator);
    journal_clear(&expansion.journal);
    queue_pending(&simulator, &options, &origins);
    simulator_run(&simulator);
    if (options.add_like)
        simulator_add_nodes(&simulator, options.add_like);
    helm_hooks_run(&hooks, &simulator, HOOK_AFTER);
    simulator_run(&simulator);
    VEC_EACH (rollout, expansion.rollouts) {
        if (!options.among || map_get(options.among, (*rollout)->workload, NULL))
            unfinished_report(&simulator, *rollout);
    }
    return true;
}

static bool try_alone(struct setting *setting, const struct workload *workload, struct simulation *simulation)
{
    struct error err;

    return place_all(setting, (struct simulate_options){.only = workload}, simulation, &err);
}

bool simulate(struct setting *setting, struct simulate_options options, struct simulation *simulation,
              struct error *err)
{
    if (!place_all(setting, options, simulation, err))
        return false;
    if (!options.among && !options.pods_linger)
        remedies_find(setting, simulation, try_alone);
    if (options.unreachable)
        outage_finish(setting->cluster, simulation);
    return true;
}
