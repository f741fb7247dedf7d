/* vec.h: growable arrays. A zeroed one is empty. The macros evaluate `vec` more than once. */
#pragma once
#include "base/memory.h"

#include <string.h>

#define VEC(type)                                                                                            \
    struct {                                                                                                 \
        type *items;                                                                                         \
        size_t count, capacity;                                                                              \
    }

/* Returns `items`, moved if need be so that it holds `wanted`. */
__attribute__((returns_nonnull)) void *vec_grow(void *items, size_t *capacity, size_t wanted, size_t size);

#define VEC_RESERVE(vec, wanted)                                                                             \
    ((wanted) > (vec).capacity                                                                               \
         ? (void)((vec).items = vec_grow((vec).items, &(vec).capacity, wanted, sizeof *(vec).items))         \
         : (void)0)

#define VEC_PUSH(vec, ...)                                                                                   \
    do {                                                                                                     \
        VEC_RESERVE(vec, (vec).count + 1);                                                                   \
        (vec).items[(vec).count] = __VA_ARGS__;                                                              \
        (vec).count++;                                                                                       \
    } while (0)

/* Removes one item by moving the last into its place. */
#define VEC_SWAP_OUT(vec, index) ((vec).items[index] = (vec).items[(vec).count - 1], (void)(vec).count--)

/* Lists are mostly in order already, which qsort is slow to notice. */
void vec_sort(void *items, size_t count, size_t size, int (*compare)(const void *, const void *));

#define VEC_SORT(vec, compare)                                                                               \
    ((vec).count > 1 ? vec_sort((vec).items, (vec).count, sizeof *(vec).items, compare) : (void)0)

#define VEC_FREE(vec) (free((vec).items), (vec).items = NULL, (void)((vec).count = (vec).capacity = 0))

/* `item` points at each item in turn. */
#define VEC_EACH(item, vec)                                                                                  \
    for (__typeof__ (&*(vec).items)(item) = (vec).items; (item) && (item) < (vec).items + (vec).count;       \
         (item)++)
