/* lookahead.h: whether a document that starts with a bracket is JSON, or only YAML. */
#pragma once
#include "base/memory.h"

/* `{"a": 1, b: 2}` is YAML. This much of a document decides. */
#define LOOKAHEAD_BYTES ((size_t)1 << 20)

/* `text` is a whole array or object, or at least LOOKAHEAD_BYTES of one. */
bool lookahead_is_json(const char *text, size_t length);
