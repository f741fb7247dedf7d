/* policy.h: Namespaces, LimitRanges, ResourceQuotas and RuntimeClasses, from a document and decoded metadata.
 */
#pragma once
#include "codec/format/format.h"
#include "model/policy.h"

const struct namespace_policy *decode_namespace(struct doc *doc, const struct meta *meta);
const struct limit_range *decode_limit_range(struct doc *doc, const struct meta *meta);
const struct quota *decode_quota(struct doc *doc, const struct meta *meta);
const struct runtime_class *decode_runtime_class(struct doc *doc, const struct meta *meta);
