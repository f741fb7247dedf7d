#include "plan/explain/terms.h"

#include "base/buffer.h"

enum { TERMS_SHOWN = 3 };

static int compare_counts(const void *a, const void *b)
{
    const struct map_entry *first = a, *second = b;
    int order = COMPARE((intptr_t)second->value, (intptr_t)first->value);

    return order ? order : atom_compare(first->first, second->first);
}

atom terms_describe(const struct map *counts, size_t node_count)
{
    VEC(struct map_entry) terms = {0};
    AUTO(buffer) text = {0};
    size_t everywhere = 0;

    MAP_EACH (entry, *counts) {
        VEC_PUSH(terms, *entry);
        everywhere += (size_t)(intptr_t)entry->value >= node_count;
    }
    VEC_SORT(terms, compare_counts);

    size_t wanted = everywhere > 0 ? everywhere : terms.count, shown = MIN(wanted, TERMS_SHOWN);
    for (size_t i = 0; i < shown && terms.items; i++) {
        size_t nodes = (size_t)(intptr_t)terms.items[i].value;
        buffer_separate(&text, i + 1 < wanted ? ", " : everywhere > 0 ? " and " : ", and ");
        buffer_add(&text, terms.items[i].first);
        if (everywhere == 0)
            buffer_format(&text, i == 0 ? " on %zu node%s" : " on %zu%s", nodes, i == 0 ? plural(nodes) : "");
    }
    if (shown < wanted)
        buffer_add(&text, ", and more");
    VEC_FREE(terms);
    return atom_from(text.data);
}
