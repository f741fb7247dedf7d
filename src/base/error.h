/* error.h: the caller owns the error. Each layer adds what only it knows, and whoever handles the error
 * reports it, once. */
#pragma once
#include "base/memory.h"

struct error {
    char text[1024]; /* object names alone can reach 253 bytes */
};

/* Both return false, so that callers can return them. */
PRINTF(2) bool error_set(struct error *err, const char *format, ...);
PRINTF(2) bool error_wrap(struct error *err, const char *format, ...); /* prefixes "context: " */
