/* archives.h: tells archives and compressed files from text, to say how to unpack them. */
#pragma once
#include "base/error.h"

/* False if a file that begins with these bytes must be unpacked first. */
bool refuse_archive(const void *start, size_t length, struct error *err);
