#include "engine/extended_claims.h"

static bool lacks_entry(const void *resource, const struct node *node)
{
    return !resources_find(node->allocatable, resource);
}

static bool lacks_amount(const void *resource, const struct node *node)
{
    return resources_get(node->allocatable, resource) == 0;
}

/* Up to Kubernetes 1.34, a node that lists none of the resource still keeps the class from serving it. */
static const struct node_test *lack_test(const struct cluster *cluster)
{
    static const struct node_test entry = {.passes = lacks_entry}, amount = {.passes = lacks_amount};

    return features_release(&cluster->features) < 35 ? &entry : &amount;
}

static bool has_class(const struct cluster *cluster, atom resource)
{
    return cluster->objects[KIND_DEVICE_CLASS].count > 0 &&
           device_index_class_for(cluster->devices, resource);
}

bool extended_is_asked(const struct cluster *cluster, const struct pod *pod)
{
    EACH (request, cluster->objects[KIND_DEVICE_CLASS].count > 0 ? pod->shape->requests : NULL) {
        if (request->amount > 0 && has_class(cluster, request->resource))
            return true;
    }
    return false;
}

struct bitset extended_nodes(struct cluster *cluster, atom resource)
{
    return has_class(cluster, resource) ? node_views_set(&cluster->views, lack_test(cluster), resource)
                                        : (struct bitset){0};
}

bool extended_is_served(const struct cluster *cluster, atom resource, const struct node *node)
{
    return has_class(cluster, resource) && lack_test(cluster)->passes(resource, node);
}

struct draft {
    const struct cluster *cluster;
    const struct shape *shape;
    struct pointers requests, mappings;
};

static atom request_name(const struct extended_request *asked)
{
    return atom_format("container-%d-request-%d", asked->position, asked->rank);
}

static void add_request(struct draft *draft, atom name, atom resource, int64_t count)
{
    const struct device_alternative *exactly = device_alternative_intern(&(struct device_alternative){
        .name = name,
        .class_name = device_index_class_for(draft->cluster->devices, resource)->meta->name,
        .count = count});

    pointers_add(&draft->requests,
                 device_request_intern(&(struct device_request){name, list_with(NULL, exactly)}));
}

static void add_mapping(struct draft *draft, const struct extended_request *asked, atom request)
{
    pointers_add(&draft->mappings, extended_mapping_intern(&(struct extended_mapping){
                                       asked->container, asked->resource, request}));
}

/* An init container borrows the devices of containers that start after it. Returns how many more it needs. */
static int64_t borrow(struct draft *draft, const struct extended_request *init)
{
    int64_t lacking = init->amount;

    EACH (later, draft->shape->extended_requests) {
        if (lacking > 0 && later->resource == init->resource && later->role != CONTAINER_INIT &&
            later->position > init->position) {
            add_mapping(draft, init, request_name(later));
            lacking -= later->amount;
        }
    }
    return MAX(lacking, 0);
}

/* From Kubernetes 1.35, init containers share one request for what they cannot borrow. Returns its size. */
static int64_t add_shared_request(struct draft *draft, atom resource)
{
    const struct extended_request *neediest = NULL;
    AUTO(pointers) needy = {0};
    int64_t most = 0;

    EACH (asked, draft->shape->extended_requests) {
        int64_t lacking =
            asked->resource == resource && asked->role == CONTAINER_INIT ? borrow(draft, asked) : 0;
        if (lacking > 0)
            pointers_add(&needy, asked);
        neediest = lacking > most ? asked : neediest;
        most = MAX(most, lacking);
    }
    if (!neediest)
        return 0;
    add_request(draft, request_name(neediest), resource, most);
    VEC_EACH (asked, needy)
        add_mapping(draft, *asked, request_name(neediest));
    return most;
}

static void add_resource(struct draft *draft, const struct pod_request *whole)
{
    bool inits_share = features_release(&draft->cluster->features) >= 35;
    nanos lacking = whole->amount;

    EACH (asked, draft->shape->extended_requests) {
        if (asked->resource != whole->resource || (inits_share && asked->role == CONTAINER_INIT))
            continue;
        add_request(draft, request_name(asked), asked->resource, asked->amount);
        add_mapping(draft, asked, request_name(asked));
        lacking -= asked->amount;
    }
    if (inits_share)
        lacking -= add_shared_request(draft, whole->resource);
    if (lacking > 0) /* a plan has added to its requests, as admission would */
        add_request(draft, atom_format("pod-request-%zu", draft->requests.count), whole->resource,
                    (int64_t)lacking);
}

static int compare_requests(const void *a, const void *b)
{
    return atom_compare((*(const struct device_request *const *)a)->name,
                        (*(const struct device_request *const *)b)->name);
}

/* Up to Kubernetes 1.34, a pod that has any claim on a node also claims what that node has by itself. */
static bool claims_everything(const struct cluster *cluster, const struct pod *pod, const struct node *node)
{
    bool has_claim = pod->shape->device_claims;

    EACH (request, pod->shape->requests)
        has_claim |= request->amount > 0 && extended_is_served(cluster, request->resource, node);
    return has_claim && features_release(&cluster->features) < 35;
}

struct extended_claim extended_claim_on(const struct cluster *cluster, const struct pod *pod,
                                        const struct node *node)
{
    struct draft draft = {.cluster = cluster, .shape = pod->shape};
    bool everything = claims_everything(cluster, pod, node);

    EACH (request, pod->shape->requests) {
        if (request->amount > 0 && (everything ? has_class(cluster, request->resource)
                                               : extended_is_served(cluster, request->resource, node)))
            add_resource(&draft, request);
    }
    if (draft.requests.count == 0)
        return (struct extended_claim){0};
    VEC_SORT(draft.requests, compare_requests);

    const struct device_claim_spec *spec =
        device_claim_spec_intern(&(struct device_claim_spec){.requests = pointers_to_list(&draft.requests)});
    return (struct extended_claim){
        device_claim_for_pod(pod, ATOM("extended-resources"), spec,
                             labels_with(NULL, ANNOTATION_EXTENDED_CLAIM, ATOM("true"))),
        pointers_to_list(&draft.mappings)};
}

const struct device_claim *extended_claim_of(const struct cluster *cluster, const struct pod *pod)
{
    MAP_EACH (entry, *device_index_claims_of(cluster->devices, pod->meta->namespace, pod->meta->name)) {
        if (device_claim_is_for_extended_resources(entry->value) &&
            device_claim_is_owned_by(entry->value, pod))
            return entry->value;
    }
    return NULL;
}
