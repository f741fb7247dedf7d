/* unicode.h: UTF-8. Strings are measured and indexed in code points. */
#pragma once
#include "base/memory.h"

/* The bytes of the code point at `text`, which ends in a NUL, or 0 if it is malformed. */
size_t utf8_decode(const char *text, uint32_t *point);
size_t utf8_encode(uint32_t point, char out[4]);
size_t utf8_width(const char *text); /* a malformed byte counts as a code point */
size_t utf8_count(const char *text, size_t length);
size_t utf8_valid_length(const char *text, size_t length); /* of the longest sound prefix */
bool unicode_is_scalar(uint32_t point);
