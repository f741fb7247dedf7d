/* meta.h: an object's metadata. */
#pragma once
#include "codec/format/format.h"
#include "model/object.h"

const struct meta *decode_meta(struct doc *doc, enum kind kind, atom default_namespace);

/* A template's metadata needs no name. */
const struct meta *decode_template_meta(struct doc *metadata, enum kind kind, atom namespace);
