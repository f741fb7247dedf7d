#include "model/pod.h"

const struct request *shape_request(const struct shape *shape, atom resource)
{
    EACH (request, shape->requests) {
        if (request->resource == resource)
            return request;
    }
    return NULL;
}

int64_t shape_amount(const struct shape *shape, atom resource)
{
    const struct request *request = shape_request(shape, resource);

    return request ? request->amount : 0;
}

bool pod_is_finished(const struct pod *pod)
{
    return pod->phase == PHASE_SUCCEEDED || pod->phase == PHASE_FAILED;
}

bool pod_is_mirror(const struct pod *pod)
{
    return labels_find(pod->meta->annotations, ATOM("kubernetes.io/config.mirror")) != NULL;
}

atom pod_claim_name(const struct pod *pod, const struct mount *mount)
{
    if (!mount->ephemeral_claim)
        return mount->claim_name;
    return atom_format("%s-%s", atom_text(pod->meta->name), atom_text(mount->claim_name));
}

const struct pod *pod_on_node(const struct pod *pod, atom node_name)
{
    struct pod copy = *pod;

    copy.node_name = node_name;
    copy.nominated_node = NULL;
    return pod_intern(&copy);
}

const struct pod *pod_nominated(const struct pod *pod, atom node_name)
{
    struct pod copy = *pod;

    copy.nominated_node = node_name;
    return pod_intern(&copy);
}
