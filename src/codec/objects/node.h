/* node.h: a Node, from its document and decoded metadata. */
#pragma once
#include "codec/format/format.h"
#include "model/node.h"

const struct node *decode_node(struct doc *doc, const struct meta *meta);
