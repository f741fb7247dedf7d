#include "plan/capacity/capacity.h"

#include "plan/admission/admission.h"
#include "plan/capacity/storage.h"
#include "plan/forfeit.h"
#include "plan/simulate/simulate.h"

static size_t count_missing(const struct setting *setting, const struct workload *except)
{
    struct cluster *cluster = setting->cluster;
    AUTO(whatif) whatif = whatif_begin(cluster);
    AUTO(expansion) expansion = {.pods_unknown = !setting_knows(setting, KIND_POD), .without_hooks = true};
    size_t count = 0;

    if (!expand_workloads(cluster, &expansion, NULL, &(struct error){0}))
        return NEW_POD_LIMIT;
    expansion_run_to_end(&expansion);
    VEC_EACH (pod, expansion.journal.made)
        count += !except || !pod_belongs_to(cluster, *pod, except);
    return count;
}

/* A StatefulSet makes a successor only once the pod has gone, so nothing else shows that it needs room. */
static void await_successors(struct setting *setting)
{
    struct cluster *cluster = setting->cluster;
    AUTO(pointers) leaving = {0};

    MAP_EACH (entry, cluster->objects[KIND_POD]) {
        if (meta_of(entry->value)->deletion_s && stateful_set_wants(cluster, entry->value))
            pointers_add(&leaving, entry->value);
    }
    VEC_EACH (pod, leaving)
        cluster_put(cluster,
                    admission_judge_pod(cluster, replacement_make(cluster, *pod, &setting->warnings)));
}

static bool measure_after_placing(struct setting *setting, struct capacity *capacity, struct error *err)
{
    const struct capacity_options *options = &capacity->options;
    AUTO(whatif) whatif = whatif_begin(setting->cluster);
    AUTO(simulation) simulation = {0};

    await_successors(setting);
    if (!simulate(setting, (struct simulate_options){.makes_no_pods = !options->with_missing}, &simulation,
                  err))
        return false;
    capacity->placed = simulation.placed.count;
    capacity->pending = simulation.pending.count;
    capacity->groups = room_groups_measure(setting, options->by);
    if (options->workload)
        capacity->more = more_count(setting, options->workload);
    capacity->spare = spare_find(setting, options->spare);
    return true;
}

bool capacity_measure(struct setting *setting, struct capacity_options options, struct capacity *capacity,
                      struct error *err)
{
    capacity->options = options;
    if (!options.with_missing)
        capacity->missing = count_missing(setting, options.workload);
    if (!measure_after_placing(setting, capacity, err))
        return false;
    if (capacity->placed > 0) /* a drain that began now would not find those pods on their nodes */
        spare_confirm(setting, options.spare, &capacity->spare);
    storage_warn_of_stranded(setting, &capacity->spare.names);
    VEC_EACH (group, capacity->groups) {
        VEC_EACH (node, group->nodes) {
            group->spare += !kept_map_get(&capacity->spare.kept, meta_of(*node)->name, NULL);
            group->more += map_count_of(&capacity->more.by_node, meta_of(*node)->name, NULL);
        }
    }
    return true;
}

void capacity_free(struct capacity *capacity)
{
    room_groups_free(&capacity->groups);
    spare_free(&capacity->spare);
    more_free(&capacity->more);
}
