#include "plan/admission/pods.h"

atom admission_refuses_pod(const struct cluster *cluster, const struct pod *pod)
{
    const struct shape *shape = pod->shape;

    if (!shape->has_priority && shape->priority_class &&
        !(cluster->unknown_kinds & KIND_BIT(KIND_PRIORITY_CLASS)))
        return atom_format("forbidden: no PriorityClass with name %s was found", shape->priority_class);
    return NULL;
}

const struct pod *admission_judge_pod(const struct cluster *cluster, const struct pod *pod)
{
    atom why = admission_refuses_pod(cluster, pod);

    if (!pod->shape->spec || why == pod_refused(pod))
        return pod;

    struct pod judged = *pod;
    struct shape shape = *pod->shape;
    struct pod_spec spec = *shape.spec;
    spec.refused = why;
    shape.spec = pod_spec_intern(&spec);
    judged.shape = shape_intern(&shape);
    return pod_intern(&judged);
}
