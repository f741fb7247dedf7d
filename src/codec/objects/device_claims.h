/* device_claims.h: ResourceClaims and their templates. A request of a kind that berth does not know makes a
 * claim `unsupported` rather than unreadable, so that the devices it has are still seen to be in use. */
#pragma once
#include "codec/format/format.h"
#include "model/device_claim.h"

const struct device_claim *decode_device_claim(struct doc *doc, const struct meta *meta);
const struct device_claim_template *decode_device_claim_template(struct doc *doc, const struct meta *meta);

/* All but the spec, which alone differs between versions of the API. NULL if it cannot be read. */
const struct device_claim *decode_device_claim_state(struct doc *doc);

/* It keeps the devices that it has, and is never given any. */
const struct device_claim *decode_device_claim_stand_in(struct doc *doc, const struct meta *meta, atom why);
