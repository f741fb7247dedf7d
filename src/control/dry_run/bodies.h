/* bodies.h: what a dry run sends. */
#pragma once
#include "codec/input/input.h"

void write_manifest(struct buffer *out, const struct input_object *input);

/* A pod as the workload's controller would ask for it. Without `with_account` it has the default service
 * account. */
void write_pod_of(struct buffer *out, const struct doc *workload, const char *name, bool with_account);

const char *service_account_of(const struct doc *workload); /* or NULL */
