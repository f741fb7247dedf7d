/* provisioning.h: ProvisioningRequests, CapacityBuffers and PodTemplates, from JSON or YAML. */
#pragma once
#include "codec/format/format.h"
#include "model/provisioning.h"

/* Each adds the object or replaces it. On failure the document has the error, and any older version is gone.
 */
bool provisioning_read_request(struct provisioning *provisioning, struct doc *doc, atom default_namespace);
bool provisioning_read_buffer(struct provisioning *provisioning, struct doc *doc, atom default_namespace);
bool provisioning_read_template(struct provisioning *provisioning, struct doc *doc, atom default_namespace);

/* Each is a merge patch of its status, for the version that it was read at. */
void encode_request_status(const struct provisioning_request *request, struct buffer *out);
void encode_buffer_status(const struct capacity_buffer *buffer, struct buffer *out);
