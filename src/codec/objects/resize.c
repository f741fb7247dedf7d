#include "codec/objects/resize.h"

#include "codec/objects/conditions.h"
#include "codec/objects/resources.h"

/* What a status says of a container or of a whole pod. */
struct holding {
    struct doc *allocated, *actual; /* maps of quantities */
    bool is_reported;               /* it has `resources`, even empty ones */
};

struct resize {
    struct doc *statuses, *init_statuses;
    struct holding whole;
    bool infeasible; /* the kubelet has refused the spec, which then does not count */
};

static struct holding read_holding(struct doc *status, uint32_t allocated_number)
{
    struct doc *resources = field_object(status, "resources", allocated_number + 1);

    return (struct holding){field_quantities(status, "allocatedResources", allocated_number),
                            field_quantities(resources, "requests", 2), resources != NULL};
}

static struct holding holding_of(const struct resize *resize, const struct container_needs *container)
{
    DOC_EACH (status, container->role == CONTAINER_MAIN ? resize->statuses : resize->init_statuses) {
        if (field_atom(status, "name", 1) == container->name)
            return read_holding(status, 10);
    }
    return (struct holding){0};
}

static bool exceeds(struct doc *quantities, const struct quantities *asked)
{
    DOC_EACH (entry, quantities) {
        const struct quantity *known = quantities_find(asked, atom_from(entry->key));
        if (!known || doc_quantity(entry) > known->value)
            return true;
    }
    return false;
}

/* The usual case, in which no status adds to the spec. */
static bool is_settled(const struct resize *resize, const struct pod_needs *needs)
{
    if (resize->infeasible || resize->whole.is_reported)
        return false;
    VEC_EACH (container, needs->containers) {
        struct holding held = holding_of(resize, container);
        if (exceeds(held.allocated, &container->requests) || exceeds(held.actual, &container->requests))
            return false;
    }
    return true;
}

static void raise_to(struct quantities *requests, struct holding held, bool infeasible)
{
    if (!held.is_reported)
        return;
    if (infeasible)
        requests->count = 0;
    quantities_read(requests, held.actual);
    quantities_read(requests, held.allocated);
}

/* Only the resources that the spec names at that level. */
static void raise_pod_level(const struct resize *resize, struct pod_needs *needs)
{
    AUTO(quantities) held = {0};

    if (!resize->whole.is_reported)
        return;
    raise_to(&held, resize->whole, false);
    VEC_EACH (request, needs->pod_requests) {
        const struct quantity *its = quantities_find(&held, request->resource);
        request->value = MAX(its ? its->value : 0, resize->infeasible ? 0 : request->value);
    }
}

static void copy_into(struct quantities *into, const struct quantities *from)
{
    VEC_EACH (quantity, *from)
        VEC_PUSH(*into, *quantity);
}

static void add_container(struct pod_needs *needs, enum container_role role, struct doc *reported,
                          const struct quantities *otherwise)
{
    struct container_needs container = {.role = role};

    quantities_read(&container.requests, reported);
    if (!reported && otherwise)
        copy_into(&container.requests, otherwise);
    VEC_PUSH(needs->containers, container);
}

/* The pod's total by one of its two reports. */
static LIST(pod_request) total_reported(const struct resize *resize, const struct pod_needs *asked,
                                        bool actual)
{
    AUTO(pod_needs) needs = {0};

    copy_into(&needs.pod_requests, &asked->pod_requests);
    copy_into(&needs.pod_limits, &asked->pod_limits);
    copy_into(&needs.overhead, &asked->overhead);
    if (resize->whole.allocated && resize->whole.actual) {
        add_container(&needs, CONTAINER_MAIN, actual ? resize->whole.actual : resize->whole.allocated, NULL);
        return pod_needs_total(&needs);
    }
    VEC_EACH (container, asked->containers) {
        struct holding held = holding_of(resize, container);
        add_container(&needs, container->role, actual && held.actual ? held.actual : held.allocated,
                      resize->infeasible ? NULL : &container->requests);
    }
    return pod_needs_total(&needs);
}

/* Up to 1.36 each container counts at its largest. From 1.37 the largest of three totals counts. */
static void total_resized(struct shape *shape, const struct resize *resize, struct pod_needs *needs)
{
    raise_pod_level(resize, needs);

    LIST(pod_request) pooled =
        pod_requests_max(total_reported(resize, needs, false), total_reported(resize, needs, true));
    if (!resize->infeasible)
        pooled = pod_requests_max(pooled, pod_needs_total(needs));
    VEC_EACH (container, needs->containers) {
        if (container->role != CONTAINER_INIT)
            raise_to(&container->requests, holding_of(resize, container), resize->infeasible);
    }
    shape->requests = pod_needs_total(needs);
    shape->pooled_requests = pooled == shape->requests ? NULL : pooled;
}

static void add_to(struct quantities *sums, atom resource, nanos more)
{
    const struct quantity *known = quantities_find(sums, resource);

    if (resource && sums->count <= RESOURCE_LIMIT)
        quantities_raise(sums, resource, (known ? known->value : 0) + more);
}

/* Device claims may take a node's own cpu and memory. 1.36 gives a map of them, and 1.37 two lists. */
static void add_claimed(struct quantities *overhead, struct doc *status)
{
    DOC_EACH (claim, field_objects(status, "nodeAllocatableResourceClaimStatuses", 21)) {
        size_t containers = doc_count(field_strings(claim, "containers", 2));
        DOC_EACH (entry, field_quantities(claim, "resources", 3))
            add_to(overhead, atom_from(entry->key), doc_quantity(entry));
        DOC_EACH (item, field_objects(claim, "mapping", 4)) {
            nanos quantity = 0;
            field_quantity(item, "quantity", 2, &quantity);
            add_to(overhead, field_required_atom(item, "name", 1), quantity);
        }
        DOC_EACH (item, field_objects(claim, "overhead", 5)) {
            nanos once = 0, each = 0;
            field_quantity(item, "perPod", 2, &once);
            field_quantity(item, "perContainer", 3, &each);
            add_to(overhead, field_required_atom(item, "name", 1), once + each * (nanos)containers);
        }
        if (overhead->count > RESOURCE_LIMIT)
            doc_fail(claim, NULL, "more than %d resources", RESOURCE_LIMIT);
    }
}

void decode_held_requests(struct shape *shape, struct pod_needs *needs, struct doc *status,
                          struct doc *conditions)
{
    struct doc *pending = find_condition(conditions, "PodResizePending", "True");
    struct resize resize = {.statuses = field_objects(status, "containerStatuses", 8),
                            .init_statuses = field_objects(status, "initContainerStatuses", 10),
                            .whole = read_holding(status, 19),
                            .infeasible = field_atom(pending, "reason", 5) == ATOM("Infeasible")};

    add_claimed(&needs->overhead, status);
    if (is_settled(&resize, needs))
        shape->requests = pod_needs_total(needs);
    else
        total_resized(shape, &resize, needs);
}
