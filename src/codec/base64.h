/* base64.h: standard, padded base64. Both functions append to `out`. */
#pragma once
#include "base/buffer.h"

bool base64_decode(const char *text, struct buffer *out); /* skips white space; failure adds nothing */
void base64_encode(const char *data, size_t length, struct buffer *out);
