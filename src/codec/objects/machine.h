/* machine.h: the machine APIs' objects, and the priority expander's ConfigMap, from a document. On
 * failure the document has the error. */
#pragma once
#include "codec/format/format.h"
#include "model/group_priorities.h"

/* Cluster API's v1beta1 and v1beta2, OpenShift's v1beta1, and any provider's machine template. */
bool is_machine_kind(const char *api_version, const char *kind);

/* A scalable, machine or machine_template, or NULL on failure. `default_namespace` may be NULL. */
const void *decode_machine_object(const char *api_version, const char *kind, struct doc *doc,
                                  atom default_namespace);

LIST(group_priority) decode_group_priorities(struct doc *config_map);
