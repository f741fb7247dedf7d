/* security.h: how a pod or a template measures up to the Pod Security Standards. */
#pragma once
#include "codec/format/format.h"
#include "model/pod_spec.h"

/* Sets `breaches`, `windows` and `security_unknown`. */
void decode_security(struct doc *pod, struct doc *spec, struct pod_spec *into);
