/* quantity.h: resources, and the amounts of them that placement counts. */
#pragma once
#include "base/clock.h"
#include "base/quantity.h"
#include "base/value.h"

/* An amount is what placement counts: millicores of cpu and whole units of anything else, rounded up. */
int64_t quantity_amount(atom resource, nanos quantity);
struct short_text amount_text(atom resource, int64_t amount); /* exact: 500m, 2, 1536Mi */

#define RESOURCE_CPU ATOM("cpu")
#define RESOURCE_MEMORY ATOM("memory")
#define RESOURCE_EPHEMERAL_STORAGE ATOM("ephemeral-storage")
#define RESOURCE_STORAGE ATOM("storage")
#define RESOURCE_PODS ATOM("pods")

bool resource_is_extended(atom resource);   /* such as nvidia.com/gpu */
bool resource_is_huge_pages(atom resource); /* such as hugepages-2Mi */
bool resource_is_in_bytes(atom resource);

VALUES_BEGIN
struct resource {
    atom name;
    int64_t amount;
};
VALUES_END
VALUE_TYPE(resource, name);

int64_t resources_get(LIST(resource) resources, atom name);                 /* 0 if absent */
const struct resource *resources_find(LIST(resource) resources, atom name); /* or NULL */

/* Both keep a list sorted by name. */
LIST(resource) resources_with(LIST(resource) resources, atom name, int64_t amount);
LIST(resource) resources_or(LIST(resource) resources, LIST(resource) defaults); /* for those that it lacks */
