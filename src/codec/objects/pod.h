/* pod.h: a Pod or a pod template, from its document and decoded metadata. */
#pragma once
#include "codec/format/format.h"
#include "model/pod.h"

const struct pod *decode_pod(struct doc *doc, const struct meta *meta);
const struct pod *decode_pod_to_schedule(struct doc *doc, const struct meta *meta); /* without its `spec` */

/* Its state, its place and whose turn it is to schedule it, with a shape that asks for nothing. */
const struct pod *decode_pod_stand_in(struct doc *doc, const struct meta *meta, atom why);
