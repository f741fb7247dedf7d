/* resources.h: a map of quantities, such as a capacity, sorted by name. */
#pragma once
#include "codec/format/format.h"
#include "model/quantity.h"

LIST(resource) decode_resources(struct doc *parent, const char *name, uint32_t number);
