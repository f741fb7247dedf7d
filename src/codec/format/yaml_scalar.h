/* yaml_scalar.h: what an unquoted YAML scalar means. */
#pragma once
#include "codec/format/document.h"

/* Makes the string `doc` a null, a boolean or a number, if its text is one in YAML 1.1. */
void yaml_resolve_scalar(struct doc *doc);
