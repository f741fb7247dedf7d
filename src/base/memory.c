#include "base/memory.h"

#include <malloc.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

enum { HEAP_STEP_BYTES = 16 << 20, OWN_MAPPING_BYTES = 4 << 20 };

static _Thread_local char *advised_end; /* of the heap; NULL unless speed is preferred */

void assertion_failed(const char *condition, const char *file, int line)
{
    fprintf(stderr, "berth: internal error at %s:%d: %s\n", file, line, condition);
    abort();
}

static void *or_abort(void *memory)
{
    if (!memory) {
        fputs("berth: out of memory\n", stderr);
        abort();
    }
    return memory;
}

static void advise_huge_pages(char *start, const char *end)
{
    start -= (uintptr_t)start % (uintptr_t)getpagesize();
    madvise(start, (size_t)(end - start), MADV_HUGEPAGE);
}

/* glibc does this itself only if the environment says so. */
static void *advised(void *memory, size_t size)
{
    if (!advised_end)
        return memory;
    if (size >= OWN_MAPPING_BYTES)
        advise_huge_pages(memory, (char *)memory + size);

    char *end = sbrk(0);
    if (end > advised_end)
        advise_huge_pages(advised_end, end);
    advised_end = end;
    return memory;
}

void memory_prefer_speed(void)
{
    mallopt(M_TOP_PAD, HEAP_STEP_BYTES);
    mallopt(M_MMAP_THRESHOLD, OWN_MAPPING_BYTES);
    mallopt(M_ARENA_MAX, 1); /* another would reserve 64 MB, which `ulimit -v` counts */
    advised_end = sbrk(0);
}

void *xmalloc(size_t size)
{
    return advised(or_abort(malloc(MAX(size, 1))), size);
}

void *xcalloc(size_t count, size_t size)
{
    return advised(or_abort(calloc(MAX(count, 1), MAX(size, 1))), count * size);
}

void *xrealloc(void *memory, size_t count, size_t size)
{
    return advised(or_abort(reallocarray(memory, MAX(count, 1), MAX(size, 1))), count * size);
}

char *xstrdup(const char *text)
{
    return text ? or_abort(strdup(text)) : NULL;
}

char *xformat(const char *format, ...)
{
    char *text = NULL;
    va_list args;

    va_start(args, format);
    int length = vasprintf(&text, format, args);
    va_end(args);
    return or_abort(length < 0 ? NULL : text);
}
