#include "base/vec.h"

void *vec_grow(void *items, size_t *capacity, size_t wanted, size_t size)
{
    *capacity = MAX(wanted, MAX(*capacity * 2, 4));
    return xrealloc(items, *capacity, size);
}

void vec_sort(void *items, size_t count, size_t size, int (*compare)(const void *, const void *))
{
    for (size_t i = 1; i < count; i++) {
        if (compare((char *)items + (i - 1) * size, (char *)items + i * size) > 0) {
            qsort(items, count, size, compare);
            return;
        }
    }
}
