#include "model/pod.h"

const struct pod_request *shape_request(const struct shape *shape, atom resource)
{
    EACH (request, shape->requests) {
        if (request->resource == resource)
            return request;
    }
    return NULL;
}

int64_t shape_amount(const struct shape *shape, atom resource)
{
    const struct pod_request *request = shape_request(shape, resource);

    return request ? request->amount : 0;
}

bool shapes_place_alike(const struct shape *a, const struct shape *b)
{
    struct shape other = *b;

    other.spec = a->spec;
    return memcmp(a, &other, sizeof other) == 0;
}

bool pod_shows_admission(const struct pod *pod)
{
    const struct pod_spec *spec = pod->shape->spec;

    return spec && !spec->predicted &&
           (pod->meta->created_s || pod->meta->uid || pod->node_name || pod->refusal);
}

bool pod_is_finished(const struct pod *pod)
{
    return pod->phase == PHASE_SUCCEEDED || pod->phase == PHASE_FAILED;
}

bool pod_is_pending(const struct pod *pod)
{
    return !pod->node_name && !pod->meta->deletion_s && !pod_is_finished(pod);
}

bool pod_is_mirror(const struct pod *pod)
{
    return labels_find(pod->meta->annotations, ATOM("kubernetes.io/config.mirror")) != NULL;
}

bool pod_is_guard(const struct pod *pod)
{
    const struct meta *meta = pod->meta;

    return !meta->controller && pod->node_name && labels_get(meta->labels, ATOM("app")) == ATOM("guard") &&
           text_starts_with(meta->namespace, "openshift-") &&
           text_ends_with(meta->name, atom_format("-guard-%s", pod->node_name));
}

const struct label *wish_to_stay(const struct meta *meta)
{
    EACH (annotation, meta->annotations) {
        atom key = annotation->key, value = annotation->value;
        bool is_karpenters =
            key == ATOM("karpenter.sh/do-not-disrupt") || key == ATOM("karpenter.sh/do-not-evict");

        if (key == ANNOTATION_SAFE_TO_EVICT ? value == ATOM("false") || value == ATOM("on-completion")
                                            : is_karpenters && value && value != ATOM("false"))
            return annotation;
    }
    return NULL;
}

atom pod_takes_room_on(const struct pod *pod)
{
    if (pod_is_finished(pod))
        return NULL;
    return pod->node_name || pod->meta->deletion_s ? pod->node_name : pod->nominated_node;
}

bool nominee_goes_first(const struct pod *nominee, const struct pod *pod)
{
    return nominee->shape->priority >= pod->shape->priority &&
           (nominee->meta->name != pod->meta->name || nominee->meta->namespace != pod->meta->namespace);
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

const struct pod *pod_counted_by(const struct pod *pod, const struct features *features)
{
    if (!pod->shape->pooled_requests || features_release(features) < 37)
        return pod;

    struct pod copy = *pod;
    struct shape shape = *pod->shape;
    shape.requests = shape.pooled_requests;
    shape.pooled_requests = NULL;
    copy.shape = shape_intern(&shape);
    return pod_intern(&copy);
}

const struct host_port *port_on_all_addresses(const struct host_port *port)
{
    return port->address ? host_port_intern(&(struct host_port){port->protocol, NULL, port->number}) : port;
}

LIST(hold) pod_listed_holds(const struct pod *pod)
{
    return pod && pod->holds && pod_is_pending(pod) ? pod->holds->holds : NULL;
}

const struct pod *pod_with_holds(const struct pod *pod, const struct hold_list *holds)
{
    struct pod copy = *pod;

    copy.holds = holds;
    return pod_intern(&copy);
}

LIST(resource) hold_requests_of(const struct pod *pod)
{
    struct pointers requests = {0};

    EACH (request, pod->shape->requests) {
        if (request->amount > 0)
            pointers_add(&requests, resource_intern(&(struct resource){request->resource, request->amount}));
    }
    return pointers_to_list(&requests);
}
