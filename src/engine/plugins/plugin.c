#include "engine/plugins/plugin.h"

bool change_concerns(const struct change *change, const struct query *query)
{
    const struct pod_index *index = &change->cluster->pods;

    return (change->before && pod_index_answers(index, change->before, query)) ||
           (change->after && pod_index_answers(index, change->after, query));
}

bool storage_change_may_help(const struct change *change, const struct pod *pod)
{
    const struct meta *changed = meta_of(change->before ? change->before : change->after);

    if (changed->kind == KIND_POD && change->before) {
        const struct shape *left = ((const struct pod *)change->before)->shape;
        return left->mounts || left->disks;
    }
    return changed->kind != KIND_CLAIM || changed->namespace == pod->meta->namespace;
}

const struct claim *attempt_claim(const struct attempt *attempt, const struct mount *mount)
{
    return cluster_get(attempt->cluster, KIND_CLAIM, attempt->pod->meta->namespace,
                       pod_claim_name(attempt->pod, mount));
}

const char *attempt_not_found(const struct attempt *attempt, const char *resource, atom name)
{
    return arena_format(attempt->arena, "%s \"%s\" not found", resource, atom_text(name));
}
