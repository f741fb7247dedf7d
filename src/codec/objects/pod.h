/* pod.h: a Pod or a pod template, from its document and decoded metadata. */
#pragma once
#include "codec/format/format.h"
#include "model/pod.h"

const struct pod *decode_pod(struct doc *doc, const struct meta *meta);
