#include "plan/audit/one_zone.h"

#include "engine/owners.h"
#include "engine/placement.h"
#include "plan/replacement.h"

static atom zone_of(const struct cluster *cluster, const struct pod *pod)
{
    const struct host *host = cluster_host(cluster, pod->node_name);

    return host ? node_zone(host->node) : NULL;
}

/* NULL unless all of them run in it. */
static atom only_zone(const struct cluster *cluster, const struct map *replicas)
{
    atom zone = zone_of(cluster, replicas->items[0].value);

    MAP_EACH (entry, *replicas) {
        if (zone_of(cluster, entry->value) != zone)
            return NULL;
    }
    return zone;
}

/* Another zone in which the pod's replacement fits as things are, or NULL. */
static atom other_zone(const struct auditor *auditor, const struct pod *pod, atom zone)
{
    AUTO(whatif) whatif = whatif_begin(auditor->cluster);
    const struct pod *successor = replacement_make(auditor->cluster, pod, NULL);

    cluster_put(auditor->cluster, successor);

    AUTO(attempt) attempt =
        attempt_begin(auditor->cluster, setting_profile(auditor->setting, successor), successor);
    if (!attempt_filter(&attempt))
        return NULL;
    BITSET_EACH (slot, attempt.candidates) {
        const struct node *node = attempt_host(&attempt, slot)->node;
        if (node->ready && !node->cordoned && node_zone(node) && node_zone(node) != zone)
            return node_zone(node);
    }
    return NULL;
}

static void check_workload(const struct auditor *auditor, const struct map *replicas)
{
    const struct pod *first = replicas->items[0].value;
    atom zone = replicas->count >= 2 ? only_zone(auditor->cluster, replicas) : NULL, other = NULL;
    AUTO(map) tried = {0};

    if (!zone)
        return;
    MAP_EACH (entry, *replicas) {
        const struct pod *pod = entry->value;
        if (!other && map_add(&tried, pod->shape, NULL, 1) == 1)
            other = other_zone(auditor, pod, zone);
    }
    if (!other)
        return;

    atom detail = atom_format(
        "All its %zu replicas run in zone %s, so they would stop together. Zone %s could take one.",
        replicas->count, zone, other);
    auditor_report(auditor,
                   (struct finding){.severity = SEVERITY_WARNING,
                                    .kind = workload_kind(auditor->cluster, first),
                                    .name = workload_name(auditor->cluster, first),
                                    .detail = detail,
                                    .advice = "Add a topology spread constraint on "
                                              "topology.kubernetes.io/zone, and restart the workload."});
}

void check_one_zone(const struct auditor *auditor)
{
    AUTO(multimap) by_workload = {0};
    AUTO(pointers) titles = {0};

    VEC_EACH (item, auditor->pods) {
        const struct pod *pod = *item;
        if (auditor_covers(auditor, pod) && controller_kind(pod->meta) != KIND_JOB &&
            replacement_can_move(replacement_judge(pod, auditor->setting->unknown_kinds)))
            multimap_put(&by_workload, workload_title(auditor->cluster, pod), NULL, pod);
    }
    MAP_EACH (entry, by_workload.sets)
        pointers_add(&titles, entry->first);
    VEC_SORT(titles, atoms_compare);
    VEC_EACH (title, titles)
        check_workload(auditor, multimap_get(&by_workload, *title, NULL));
}
