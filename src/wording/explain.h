/* explain.h: a node's objections to a pod, and the changes that would make it fit, as sentences. */
#pragma once
#include "plan/explain/explain.h"

atom verdict_text(const struct verdict *verdict); /* every objection, with its detail */

/* "uncordon n1, and lower its cpu request from 2 to 500m" */
atom suggestion_describe(const struct suggestion *suggestion, const struct pod *pod);

atom claim_devices_text(const struct device_claim *claim); /* of an allocated one: "n1/gpu-0, n1/gpu-1" */
