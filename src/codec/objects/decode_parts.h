/* decode_parts.h: what the decode*.c files share. Each kind's decoder gets the whole object and its decoded
 * metadata, and may return anything once the document has failed. */
#pragma once
#include "codec/format/format.h"
#include "codec/objects/decode.h"

/* A template's metadata needs no name. */
const struct meta *decode_template_meta(struct doc *metadata, enum kind kind, atom namespace);
LIST(node_term) decode_node_terms(struct doc *node_selector);
LIST(resource) decode_resources(struct doc *parent, const char *name, uint32_t number);

/* The condition with this type and status in a list from field_objects, or NULL. */
struct doc *find_condition(struct doc *conditions, const char *type, const char *status);

void decode_pod_volumes(struct doc *spec, atom namespace, struct shape *shape);
const struct pod *decode_pod(struct doc *doc, const struct meta *meta);
const struct node *decode_node(struct doc *doc, const struct meta *meta);

const struct workload *decode_workload(struct doc *doc, const struct meta *meta, bool with_template);
const struct service *decode_service(struct doc *doc, const struct meta *meta);
const struct budget *decode_budget(struct doc *doc, const struct meta *meta);
const struct priority_class *decode_priority_class(struct doc *doc, const struct meta *meta);
const struct lease *decode_lease(struct doc *doc, const struct meta *meta);

const struct volume *decode_volume(struct doc *doc, const struct meta *meta);
const struct claim *decode_claim(struct doc *doc, const struct meta *meta);
const struct claim *decode_claim_template(struct doc *doc, atom namespace);
const struct storage_class *decode_storage_class(struct doc *doc, const struct meta *meta);
const struct csi_node *decode_csi_node(struct doc *doc, const struct meta *meta);
const struct csi_driver *decode_csi_driver(struct doc *doc, const struct meta *meta);
const struct storage_capacity *decode_storage_capacity(struct doc *doc, const struct meta *meta);
const struct attachment *decode_attachment(struct doc *doc, const struct meta *meta);
