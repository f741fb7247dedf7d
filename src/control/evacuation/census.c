#include "control/evacuation/census.h"

#include "engine/owners.h"

const struct awaited *workload_key(const struct cluster *cluster, const struct pod *pod)
{
    const struct workload *workload = workload_of(cluster, pod);
    const struct owner *owner = pod->meta->controller;

    if (!owner)
        return NULL;
    /* Whether or not this process may read Deployments. */
    if (workload && controller_kind(workload->meta) == KIND_DEPLOYMENT) {
        owner = workload->meta->controller;
        workload = NULL;
    }
    return awaited_intern(
        &(struct awaited){.kind = workload ? atom_from(kinds[workload->meta->kind].name) : owner->kind,
                          .namespace = pod->meta->namespace,
                          .name = workload ? workload->meta->name : owner->name});
}

const struct awaited *awaited_key(const struct awaited *awaited)
{
    return awaited_intern(&(struct awaited){awaited->kind, awaited->namespace, awaited->name, 0, 0});
}

enum kind awaited_kind(const struct awaited *awaited)
{
    for (enum kind kind = KIND_REPLICATION_CONTROLLER; kind <= KIND_JOB; kind++) {
        if (strcmp(kinds[kind].name, awaited->kind) == 0)
            return kind;
    }
    return KIND_COUNT;
}

const struct workload *awaited_workload(const struct cluster *cluster, const struct awaited *awaited)
{
    enum kind kind = awaited_kind(awaited);

    return kind == KIND_COUNT ? NULL : cluster_get(cluster, kind, awaited->namespace, awaited->name);
}

atom awaited_title(const struct awaited *awaited)
{
    return atom_format("%s %s/%s", awaited->kind, awaited->namespace, awaited->name);
}

void census_want(struct census *census, const struct awaited *awaited)
{
    map_put(&census->wanted, awaited_key(awaited), NULL, awaited);
    map_put(&census->namespaces, awaited->namespace, NULL, awaited);
}

static void file_under(struct census *census, const struct awaited *key, const struct pod *pod)
{
    if (map_get(&census->wanted, key, NULL) && !pod_is_finished(pod))
        multimap_put(&census->pods, key, NULL, pod);
}

void census_offer(struct census *census, const struct cluster *cluster, const struct pod *pod)
{
    file_under(census, workload_key(cluster, pod), pod);
}

void census_take(struct census *census, const struct cluster *cluster)
{
    AUTO(map) keys = {0}; /* by namespace and controller */

    if (census->wanted.count == 0)
        return;
    MAP_EACH (entry, cluster->objects[KIND_POD]) {
        if (!map_get(&census->namespaces, entry->first, NULL) || !meta_of(entry->value)->controller)
            continue;
        void **key = map_slot(&keys, entry->first, meta_of(entry->value)->controller);
        if (!*key)
            *key = (void *)workload_key(cluster, entry->value);
        file_under(census, *key, entry->value);
    }
}

const struct map *census_pods(const struct census *census, const struct awaited *awaited)
{
    return multimap_get(&census->pods, awaited_key(awaited), NULL);
}

bool census_still_has(const struct census *census, const struct awaited *awaited, atom_list uids)
{
    MAP_EACH (entry, *census_pods(census, awaited)) {
        if (!meta_of(entry->value)->deletion_s && list_has(uids, meta_of(entry->value)->uid))
            return true;
    }
    return false;
}

void census_free(struct census *census)
{
    map_free(&census->wanted);
    map_free(&census->namespaces);
    multimap_free(&census->pods);
}

static const struct pod *newer(const struct pod *known, const struct pod *pod)
{
    return known && known->meta->created_s >= pod->meta->created_s ? known : pod;
}

struct head_count census_count(const struct census *census, const struct awaited *awaited,
                               const struct kept_map *departing)
{
    struct head_count heads = {0};

    MAP_EACH (entry, *census_pods(census, awaited)) {
        const struct pod *pod = entry->value;

        if (pod->meta->deletion_s || pod->preempted || kept_map_has(departing, pod->meta->uid)) {
            heads.leaving++;
            if (!heads.newest_leaving || pod->meta->deletion_s > heads.newest_leaving->meta->deletion_s)
                heads.newest_leaving = pod;
        } else if (!pod->node_name) {
            heads.pending++;
            heads.newest_pending = newer(heads.newest_pending, pod);
        } else {
            heads.placed++;
            heads.ready += pod->ready;
            if (!pod->ready)
                heads.newest_unready = newer(heads.newest_unready, pod);
        }
    }
    return heads;
}

int32_t workload_scale(const struct workload *workload)
{
    if (workload && workload->meta->deletion_s)
        return 0;
    return workload && workload->meta->kind != KIND_DAEMON_SET ? workload->replicas : INT32_MAX;
}

bool head_count_regains(const struct head_count *heads, const struct awaited *awaited,
                        const struct workload *workload)
{
    int32_t most = workload_scale(workload);

    return heads->placed >= MIN(awaited->placed, most) && heads->ready >= MIN(awaited->ready, most);
}
