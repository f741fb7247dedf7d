/* pod_group.h: the objects that declare gangs, and the field by which a pod names one. */
#pragma once
#include "codec/format/format.h"
#include "model/gang.h"

/* These kinds are read as JSON or YAML. A fault in the spec does not fail the document: it becomes the
 * group's `problem`, so that it costs only the group's own pods. */
const struct pod_group *decode_pod_group(struct doc *doc, const struct meta *meta);

const struct gang_key *decode_named_gang(struct doc *pod_spec); /* without its namespace; or NULL */
