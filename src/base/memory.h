/* memory.h: allocation that cannot fail, assertions that stay in release builds, and scoped cleanup. */
#pragma once
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdlib.h>

#define COUNT_OF(array) (sizeof(array) / sizeof((array)[0]))
#define MIN(a, b) ((a) < (b) ? (a) : (b))
#define MAX(a, b) ((a) > (b) ? (a) : (b))
#define COMPARE(a, b) (((a) > (b)) - ((a) < (b)))
#define PRINTF(format_index) __attribute__((format(printf, format_index, (format_index) + 1)))

/* `AUTO(buffer) text = {0};` calls buffer_free(&text) when the scope ends. Never `goto` past one. */
#define AUTO(type) __attribute__((cleanup(type##_free), unused)) struct type

/* For broken invariants only. Bad input is an error (error.h). */
#define ASSERT(condition) ((condition) ? (void)0 : assertion_failed(#condition, __FILE__, __LINE__))
__attribute__((noreturn)) void assertion_failed(const char *condition, const char *file, int line);

/* Running out of memory aborts. */
__attribute__((returns_nonnull)) void *xmalloc(size_t size);
__attribute__((returns_nonnull)) void *xcalloc(size_t count, size_t size);
__attribute__((returns_nonnull)) void *xrealloc(void *memory, size_t count, size_t size);
char *xstrdup(const char *text); /* NULL stays NULL */
PRINTF(1) __attribute__((returns_nonnull)) char *xformat(const char *format, ...);

/* From now on, this thread's heap grows in huge pages. A large plan then misses the processor's table of
 * pages far less. It is not for a process that stays up, which would hold more memory, and could stall while
 * the kernel gathers a page. */
void memory_prefer_speed(void);

#define NEW(type) ((struct type *)xcalloc(1, sizeof(struct type)))
