#include "base/heap.h"

static void place(struct heap *heap, struct heap_link *link, size_t position)
{
    heap->links.items[position] = link;
    link->position = position;
}

/* Moves the hole at `position` up or down to where `link` belongs. */
static void settle(struct heap *heap, struct heap_link *link, size_t position)
{
    struct heap_link **links = heap->links.items;

    for (; position > 0 && heap->before(link, links[(position - 1) / 2]); position = (position - 1) / 2)
        place(heap, links[(position - 1) / 2], position);
    for (size_t child; (child = 2 * position + 1) < heap->links.count; position = child) {
        if (child + 1 < heap->links.count && heap->before(links[child + 1], links[child]))
            child++;
        if (!heap->before(links[child], link))
            break;
        place(heap, links[child], position);
    }
    place(heap, link, position);
}

void heap_push(struct heap *heap, struct heap_link *link)
{
    VEC_PUSH(heap->links, link);
    settle(heap, link, heap->links.count - 1);
}

void heap_remove(struct heap *heap, const struct heap_link *link)
{
    ASSERT(link->position < heap->links.count && heap->links.items[link->position] == link);
    struct heap_link *last = heap->links.items[--heap->links.count];
    if (last != link)
        settle(heap, last, link->position);
}

struct heap_link *heap_top(const struct heap *heap)
{
    return heap->links.count > 0 ? heap->links.items[0] : NULL;
}

void heap_free(struct heap *heap)
{
    VEC_FREE(heap->links);
}
