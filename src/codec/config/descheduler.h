/* descheduler.h: a DeschedulerPolicy of descheduler/v1alpha2, as a rebalance's policy. */
#pragma once
#include "codec/format/format.h"
#include "model/rebalance_policy.h"

/* Both return NULL on failure. The first leaves its error in the document. */
const struct rebalance_policy *descheduler_policy_decode(struct doc *top);
const struct rebalance_policy *descheduler_policy_load(const char *path, struct error *err);
