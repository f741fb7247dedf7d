/* resources.h: a map of quantities, such as a capacity, sorted by name. */
#pragma once
#include "codec/format/format.h"
#include "model/requests.h"

/* Far more than any real pod has. It keeps the sums over resources cheap. */
enum { RESOURCE_LIMIT = 256 };

LIST(resource) decode_resources(struct doc *parent, const char *name, uint32_t number);
LIST(resource) resources_of_quantities(const struct quantities *quantities);

/* Raises each of `into` to what a map from field_quantities says. */
void quantities_read(struct quantities *into, struct doc *quantities);
