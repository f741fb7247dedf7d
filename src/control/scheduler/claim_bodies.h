/* claim_bodies.h: the bodies of writes to ResourceClaims. They are protobuf, and copy what the server sent:
 * the parameters in a claim may not change by a byte, and any JSON or patch would encode them again. */
#pragma once
#include "codec/format/format.h"
#include "kube/resource.h"
#include "model/device_claim.h"

/* `stored` is the claim's message, without its envelope. Each body names that version. */
struct claim_source {
    struct api_resource resource;
    struct bytes stored;
};

void body_for_claim_finalizer(struct claim_source source, bool present, struct buffer *out);

/* The status of `wanted`. An allocation that is stored already stays as it is, unless `wanted` has none. */
void body_for_claim_status(struct claim_source source, const struct device_claim *wanted, int64_t now_s,
                           struct buffer *out);

/* For a claim from extended_claim_on, with its finalizer. */
void body_for_extended_claim(const struct device_claim *claim, struct buffer *out);
