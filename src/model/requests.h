/* requests.h: what a pod asks for, from what its containers do. */
#pragma once
#include "model/pod.h"

struct quantity {
    atom resource;
    nanos value;
};

/* A zeroed one is empty. */
struct quantities {
    struct quantity *items;
    size_t count, capacity;
};

const struct quantity *quantities_find(const struct quantities *quantities, atom resource);
void quantities_raise(struct quantities *quantities, atom resource, nanos at_least);
void quantities_free(struct quantities *quantities);

struct container_needs {
    enum container_role role;
    struct quantities requests, limits;
    atom name;
};

struct pod_needs {
    VEC(struct container_needs) containers; /* init containers and sidecars in the order that they start */
    struct quantities pod_requests, pod_limits, overhead;
};

LIST(pod_request) pod_needs_total(const struct pod_needs *needs);
void pod_needs_free(struct pod_needs *needs);

LIST(pod_request) pod_requests_max(LIST(pod_request) a, LIST(pod_request) b); /* of each resource */

LIST(pod_request) pod_spec_total(const struct pod_spec *spec);
