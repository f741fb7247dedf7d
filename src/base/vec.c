#include "base/vec.h"

void *vec_grow(void *items, size_t *capacity, size_t wanted, size_t size)
{
    *capacity = MAX(wanted, MAX(*capacity * 2, 4));
    return xrealloc(items, *capacity, size);
}
