#include "model/requests.h"

const struct quantity *quantities_find(const struct quantities *quantities, atom resource)
{
    VEC_EACH (quantity, *quantities) {
        if (quantity->resource == resource)
            return quantity;
    }
    return NULL;
}

void quantities_raise(struct quantities *quantities, atom resource, nanos at_least)
{
    struct quantity *known = (struct quantity *)quantities_find(quantities, resource);

    if (known)
        known->value = MAX(known->value, at_least);
    else
        VEC_PUSH(*quantities, (struct quantity){resource, at_least});
}

void quantities_free(struct quantities *quantities)
{
    VEC_FREE(*quantities);
}

static nanos value_or(const struct quantities *quantities, atom resource, nanos fallback)
{
    const struct quantity *quantity = quantities_find(quantities, resource);

    return quantity ? quantity->value : fallback;
}

enum measure { REQUESTS, LIMITS };

/* The most that the containers need at once, counting `unnamed` for each that does not name the resource. */
static nanos peak(const struct pod_needs *needs, enum measure measure, atom resource, nanos unnamed)
{
    nanos main = 0, sidecars = 0, starting = 0;

    VEC_EACH (container, needs->containers) {
        nanos value =
            value_or(measure == LIMITS ? &container->limits : &container->requests, resource, unnamed);
        if (container->role == CONTAINER_MAIN)
            main += value;
        else if (container->role == CONTAINER_SIDECAR)
            sidecars += value;
        else
            starting = MAX(starting, sidecars + value);
    }
    return MAX(main + sidecars, starting);
}

static bool some_container_names(const struct pod_needs *needs, atom resource)
{
    VEC_EACH (container, needs->containers) {
        if (quantities_find(&container->requests, resource))
            return true;
    }
    return false;
}

/* What spec.resources says for the whole pod, if anything. The API server fills a missing request from the
 * containers, and failing that from the limit. */
static const struct quantity *pod_level(const struct pod_needs *needs, atom resource)
{
    const struct quantity *request = quantities_find(&needs->pod_requests, resource);
    bool huge_pages = resource_is_huge_pages(resource);

    if (resource != RESOURCE_CPU && resource != RESOURCE_MEMORY && !huge_pages)
        return NULL;
    if (request || (!huge_pages && some_container_names(needs, resource)))
        return request;
    return quantities_find(&needs->pod_limits, resource);
}

static nanos scoring_default(atom resource)
{
    if (resource == RESOURCE_CPU)
        return NANOS_PER_UNIT / 10;
    return resource == RESOURCE_MEMORY ? (nanos)(200 << 20) * NANOS_PER_UNIT : 0;
}

static const struct pod_request *total(const struct pod_needs *needs, atom resource)
{
    const struct quantity *whole = pod_level(needs, resource),
                          *overhead = quantities_find(&needs->overhead, resource);
    bool has_pod_level = needs->pod_requests.count > 0 || needs->pod_limits.count > 0;
    bool named = whole || overhead || some_container_names(needs, resource);
    nanos extra = overhead ? overhead->value : 0;
    nanos asked = (whole ? whole->value : peak(needs, REQUESTS, resource, 0)) + extra;
    nanos defaulted = peak(needs, REQUESTS, resource, scoring_default(resource)) + extra;
    nanos limit = value_or(&needs->pod_limits, resource, peak(needs, LIMITS, resource, 0));

    return pod_request_intern(&(struct pod_request){
        .resource = resource,
        .amount = quantity_amount(resource, asked),
        .scored_incoming = quantity_amount(resource, defaulted),
        .scored_placed = quantity_amount(resource, has_pod_level && named ? asked : defaulted),
        .limit = quantity_amount(resource, limit > 0 ? limit + extra : 0),
    });
}

static void note_resources(struct quantities *named, const struct quantities *more)
{
    VEC_EACH (quantity, *more)
        quantities_raise(named, quantity->resource, 0);
}

static int compare_resources(const void *a, const void *b)
{
    return atom_compare(((const struct quantity *)a)->resource, ((const struct quantity *)b)->resource);
}

LIST(pod_request) pod_needs_total(const struct pod_needs *needs)
{
    AUTO(quantities) named = {0};
    struct pointers requests = {0};

    quantities_raise(&named, RESOURCE_CPU, 0);
    quantities_raise(&named, RESOURCE_MEMORY, 0);
    VEC_EACH (container, needs->containers)
        note_resources(&named, &container->requests);
    note_resources(&named, &needs->pod_requests);
    note_resources(&named, &needs->pod_limits);
    note_resources(&named, &needs->overhead);
    VEC_SORT(named, compare_resources);
    VEC_EACH (quantity, named) {
        if (quantity->resource != RESOURCE_PODS) /* a pod counts as one, whatever it asks */
            pointers_add(&requests, total(needs, quantity->resource));
    }
    return pointers_to_list(&requests);
}

void pod_needs_free(struct pod_needs *needs)
{
    VEC_EACH (container, needs->containers) {
        quantities_free(&container->requests);
        quantities_free(&container->limits);
    }
    VEC_FREE(needs->containers);
    quantities_free(&needs->pod_requests);
    quantities_free(&needs->pod_limits);
    quantities_free(&needs->overhead);
}

static const struct pod_request *larger(const struct pod_request *a, const struct pod_request *b)
{
    return pod_request_intern(
        &(struct pod_request){.resource = a->resource,
                              .amount = MAX(a->amount, b->amount),
                              .scored_incoming = MAX(a->scored_incoming, b->scored_incoming),
                              .scored_placed = MAX(a->scored_placed, b->scored_placed),
                              .limit = MAX(a->limit, b->limit)});
}

LIST(pod_request) pod_requests_max(LIST(pod_request) a, LIST(pod_request) b)
{
    struct pointers merged = {0};
    size_t i = 0, j = 0;

    while (i < list_count(a) && j < list_count(b)) {
        int order = atom_compare(a[i]->resource, b[j]->resource);
        pointers_add(&merged, order == 0 ? larger(a[i], b[j]) : order < 0 ? a[i] : b[j]);
        i += order <= 0;
        j += order >= 0;
    }
    for (; i < list_count(a); i++)
        pointers_add(&merged, a[i]);
    for (; j < list_count(b); j++)
        pointers_add(&merged, b[j]);
    return pointers_to_list(&merged);
}

static struct quantities quantities_of(LIST(resource) resources)
{
    struct quantities quantities = {0};

    EACH (resource, resources) {
        nanos unit = resource->name == RESOURCE_CPU ? NANOS_PER_UNIT / 1000 : NANOS_PER_UNIT;
        quantities_raise(&quantities, resource->name, resource->amount * unit);
    }
    return quantities;
}

LIST(pod_request) pod_spec_total(const struct pod_spec *spec)
{
    AUTO(pod_needs) needs = {.pod_requests = quantities_of(spec->requests),
                             .pod_limits = quantities_of(spec->limits),
                             .overhead = quantities_of(spec->overhead)};

    EACH (container, spec->containers)
        VEC_PUSH(needs.containers,
                 (struct container_needs){container->role, quantities_of(container->requests),
                                          quantities_of(container->limits), container->name});
    return pod_needs_total(&needs);
}
