/* source.h: the text that is being compiled, and errors that point into it. */
#pragma once
#include "base/arena.h"
#include "base/error.h"

struct cel_source {
    const char *text;
    struct arena *arena; /* the program's */
    struct error *err;
    bool failed;
};

/* Keeps only the first error. Returns NULL, so that callers can return it. */
PRINTF(3) void *cel_refuse(struct cel_source *source, size_t place, const char *format, ...);
