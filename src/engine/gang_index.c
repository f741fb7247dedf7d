#include "engine/gang_index.h"

static void file_under(struct gang_index *index, const struct gang_key *key, enum standing standing,
                       const struct pod *pod, int sign)
{
    multimap_change(&index->members, key, (const void *)(uintptr_t)standing, pod, sign);
    if (sign > 0)
        value_retain(key);
    else
        value_release(key);
}

void gang_index_count(struct gang_index *index, const struct pod *pod, int sign)
{
    const struct gang_key *key = pod_gang(pod);

    if (!key)
        return;
    if (pod_is_finished(pod)) {
        file_under(index, key, pod->phase == PHASE_FAILED ? STANDING_FAILED : STANDING_SUCCEEDED, pod, sign);
    } else if (!pod->meta->deletion_s) {
        file_under(index, key, pod->node_name ? STANDING_PLACED : STANDING_WAITING, pod, sign);
        if (labels_find(pod->meta->annotations, ANNOTATION_TOPOLOGY_REQUIRED))
            file_under(index, key, STANDING_REQUIRES_TOPOLOGY, pod, sign);
        if (labels_find(pod->meta->annotations, ANNOTATION_TOPOLOGY_PREFERRED))
            file_under(index, key, STANDING_PREFERS_TOPOLOGY, pod, sign);
    }
}

const struct map *gang_index_get(const struct gang_index *index, const struct gang_key *key,
                                 enum standing standing)
{
    return multimap_get(&index->members, key, (const void *)(uintptr_t)standing);
}

void gang_index_list(const struct gang_index *index, enum standing standing, struct pointers *keys)
{
    MAP_EACH (entry, index->members.sets) {
        if ((uintptr_t)entry->second == standing)
            pointers_add(keys, entry->first);
    }
}
