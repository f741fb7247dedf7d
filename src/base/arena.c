#include "base/arena.h"

#include "base/buffer.h"

#include <sanitizer/asan_interface.h>
#include <stdalign.h>
#include <string.h>

enum { BLOCK_BYTES = 256 << 10, ALIGNMENT = alignof(max_align_t) };

struct arena_block {
    struct arena_block *previous;
    size_t size;
    alignas(ALIGNMENT) char data[];
};

static size_t block_bytes(const struct arena *arena)
{
    return arena->block_bytes ? arena->block_bytes : BLOCK_BYTES;
}

static void add_block(struct arena *arena, size_t size)
{
    struct arena_block *block = arena->spare;

    if (block && size <= block_bytes(arena)) {
        arena->spare = block->previous;
    } else {
        size = MAX(size, block_bytes(arena));
        block = xmalloc(sizeof *block + size);
        block->size = size;
        ASAN_POISON_MEMORY_REGION(block->data, size);
    }
    block->previous = arena->block;
    arena->block = block;
    arena->used = 0;
}

void *arena_alloc(struct arena *arena, size_t size)
{
    size_t rounded = (size + ALIGNMENT - 1) & ~(size_t)(ALIGNMENT - 1);

    if (!arena->block || rounded > arena->block->size - arena->used)
        add_block(arena, rounded);
    void *memory = arena->block->data + arena->used;
    arena->used += rounded;
    ASAN_UNPOISON_MEMORY_REGION(memory, size);
    return memory;
}

void *arena_zeroed(struct arena *arena, size_t count, size_t size)
{
    size_t total;

    ASSERT(!__builtin_mul_overflow(count, size, &total));
    return memset(arena_alloc(arena, total), 0, total);
}

char *arena_copy(struct arena *arena, const char *text, size_t length)
{
    char *copy = arena_alloc(arena, length + 1);

    if (length > 0)
        memcpy(copy, text, length);
    copy[length] = '\0';
    return copy;
}

char *arena_format(struct arena *arena, const char *format, ...)
{
    AUTO(buffer) text = {0};
    va_list args;

    va_start(args, format);
    buffer_vformat(&text, format, args);
    va_end(args);
    return arena_copy(arena, text.data, text.length);
}

struct arena_mark arena_mark(const struct arena *arena)
{
    return (struct arena_mark){arena->block, arena->used};
}

void arena_rewind(struct arena *arena, struct arena_mark mark)
{
    while (arena->block && arena->block != mark.block) {
        struct arena_block *block = arena->block;
        arena->block = block->previous;
        if (block->size > block_bytes(arena)) {
            free(block);
            continue;
        }
        ASAN_POISON_MEMORY_REGION(block->data, block->size);
        block->previous = arena->spare;
        arena->spare = block;
    }
    if (mark.block)
        ASAN_POISON_MEMORY_REGION(mark.block->data + mark.used, mark.block->size - mark.used);
    arena->used = mark.used;
}

void arena_reset(struct arena *arena)
{
    arena_rewind(arena, (struct arena_mark){0});
}

void arena_free(struct arena *arena)
{
    arena_reset(arena);
    while (arena->spare) {
        struct arena_block *block = arena->spare;
        arena->spare = block->previous;
        free(block);
    }
}
