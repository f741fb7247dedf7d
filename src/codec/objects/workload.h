/* workload.h: what owns, selects or ranks pods, and Leases, from a document and decoded metadata. */
#pragma once
#include "codec/format/format.h"
#include "model/workload.h"

/* A number, or a percentage of at most `most_percent`. */
struct portion decode_any_portion(struct doc *spec, const char *name, uint32_t number, long most_percent);

const struct workload *decode_workload(struct doc *doc, const struct meta *meta, bool with_template,
                                       bool abridged);
const struct replica_scaler *decode_pod_autoscaler(struct doc *doc, const struct meta *meta);
const struct replica_scaler *decode_scaled_object(struct doc *doc, const struct meta *meta);
const struct service *decode_service(struct doc *doc, const struct meta *meta);
const struct budget *decode_budget(struct doc *doc, const struct meta *meta, const char *api_version);
/* It selects its whole namespace if its selector cannot be read. */
const struct budget *decode_budget_stand_in(struct doc *doc, const struct meta *meta, atom why);
const struct priority_class *decode_priority_class(struct doc *doc, const struct meta *meta);
const struct lease *decode_lease(struct doc *doc, const struct meta *meta);
