/* heap.h: a binary heap of links embedded in their owners, so that any item can be removed. */
#pragma once
#include "base/vec.h"

struct heap_link {
    size_t position;
};

struct heap {
    bool (*before)(const struct heap_link *a, const struct heap_link *b);
    VEC(struct heap_link *) links;
};

void heap_push(struct heap *heap, struct heap_link *link);
void heap_remove(struct heap *heap, const struct heap_link *link);
struct heap_link *heap_top(const struct heap *heap); /* NULL if empty */
void heap_free(struct heap *heap);
