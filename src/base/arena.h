/* arena.h: many allocations that end together. A zeroed arena is empty. */
#pragma once
#include "base/memory.h"

struct arena {
    struct arena_block *block, *spare;
    size_t used;        /* of `block` */
    size_t block_bytes; /* 0 is the default. Set it before the first allocation, where arenas are many and
                           small. */
};

struct arena_mark {
    struct arena_block *block;
    size_t used;
};

__attribute__((returns_nonnull)) void *arena_alloc(struct arena *arena, size_t size); /* not zeroed */
__attribute__((returns_nonnull)) void *arena_zeroed(struct arena *arena, size_t count, size_t size);
char *arena_copy(struct arena *arena, const char *text, size_t length); /* adds a NUL */
PRINTF(2) char *arena_format(struct arena *arena, const char *format, ...);

/* Rewinding ends what was allocated since the mark, and keeps the memory for reuse. */
struct arena_mark arena_mark(const struct arena *arena);
void arena_rewind(struct arena *arena, struct arena_mark mark);
void arena_reset(struct arena *arena);
void arena_free(struct arena *arena);
