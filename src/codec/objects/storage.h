/* storage.h: a pod's volumes and the storage kinds, from a document and decoded metadata. */
#pragma once
#include "codec/format/format.h"
#include "model/pod.h"
#include "model/storage.h"

void decode_pod_volumes(struct doc *spec, atom namespace, struct shape *shape);

const struct volume *decode_volume(struct doc *doc, const struct meta *meta);
const struct claim *decode_claim(struct doc *doc, const struct meta *meta);
const struct claim *decode_claim_template(struct doc *doc, atom namespace);
const struct storage_class *decode_storage_class(struct doc *doc, const struct meta *meta);
const struct csi_node *decode_csi_node(struct doc *doc, const struct meta *meta);
const struct csi_driver *decode_csi_driver(struct doc *doc, const struct meta *meta);
const struct storage_capacity *decode_storage_capacity(struct doc *doc, const struct meta *meta);
const struct attachment *decode_attachment(struct doc *doc, const struct meta *meta);
