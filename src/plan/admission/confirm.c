#include "plan/admission/confirm.h"

#include "engine/owners.h"
#include "plan/admission/draft.h"

static const struct pod *confirmed(const struct pod *pod, const struct pod *stored, atom refusal)
{
    struct draft draft = draft_of(pod);

    draft.spec.server_answer = stored ? stored->shape : NULL;
    draft.spec.server_refusal = refusal;
    return draft_finish(&draft, pod);
}

static void confirm_template(struct cluster *cluster, struct workload workload, const struct pod *stored,
                             atom refusal)
{
    if (!workload.template)
        return;
    workload.template = confirmed(workload.template, stored, refusal);
    cluster_put(cluster, workload_intern(&workload));
}

void admission_confirm(struct cluster *cluster, const void *manifest, const struct pod *stored, atom refusal)
{
    const void *applied = cluster_current(cluster, manifest);

    if (meta_of(manifest)->kind == KIND_POD) {
        cluster_put(cluster, confirmed(applied, stored, refusal));
        return;
    }
    /* A Deployment that only grows makes its pods from the ReplicaSet that it has. */
    MAP_EACH (entry, cluster->objects[KIND_REPLICA_SET]) {
        const struct workload *set = entry->value;
        if (controller_of(cluster, set) == applied && templates_compare(set, applied) != TEMPLATE_CHANGED)
            confirm_template(cluster, *set, stored, refusal);
    }
    confirm_template(cluster, *(const struct workload *)applied, stored, refusal);
}
