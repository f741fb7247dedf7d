/* devices.h: slices, classes and taint rules of resource.k8s.io, and the parts that claims share with them.
 * Protobuf is read as v1. Files may also have the layouts of v1beta2, v1beta1 and v1alpha3. */
#pragma once
#include "codec/format/format.h"
#include "model/device.h"

const struct device_slice *decode_device_slice(struct doc *doc, const struct meta *meta);
const struct device_class *decode_device_class(struct doc *doc, const struct meta *meta);
const struct device_taint_rule *decode_device_taint_rule(struct doc *doc, const struct meta *meta);

/* The `selectors` of `parent`. One that is not CEL is NULL in the list. */
atom_list decode_device_selectors(struct doc *parent, uint32_t number);
LIST(device_capacity) decode_device_amounts(struct doc *quantities); /* a map from field_quantities */
struct device_config decode_device_config(struct doc *configuration);
const struct node_selector *decode_device_nodes(struct doc *parent, uint32_t number); /* its `nodeSelector` */

/* The same, but the document fails if there are more than `limit`. */
struct doc *at_most(struct doc *list, size_t limit);
