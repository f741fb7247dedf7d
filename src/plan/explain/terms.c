#include "plan/explain/terms.h"

#include "base/buffer.h"

enum { TERMS_SHOWN = 3 };

struct term {
    atom text;
    size_t nodes, place;
};

/* Among equals, the order of the plugins puts a selector or a taint before the shortages that follow from it.
 */
static int compare_terms(const void *a, const void *b)
{
    const struct term *first = a, *second = b;

    return first->nodes != second->nodes ? COMPARE(second->nodes, first->nodes)
                                         : COMPARE(first->place, second->place);
}

atom terms_describe(const struct map *counts, size_t node_count, bool as_limit)
{
    VEC(struct term) terms = {0};
    AUTO(buffer) text = {0};
    size_t everywhere = 0;
    bool after_shortage = false;

    for (size_t i = 0; i < counts->count; i++) {
        size_t nodes = (size_t)(intptr_t)counts->items[i].value;
        VEC_PUSH(terms, (struct term){counts->items[i].first, nodes, i});
        everywhere += nodes >= node_count;
    }
    VEC_SORT(terms, compare_terms);

    size_t wanted = everywhere > 0 ? everywhere : terms.count, shown = MIN(wanted, TERMS_SHOWN);
    for (size_t i = 0; i < shown && terms.items; i++) {
        const struct term *term = &terms.items[i];
        bool is_shortage = text_starts_with(term->text, TERM_SHORTAGE);
        buffer_separate(&text, i + 1 < wanted ? ", " : everywhere > 0 ? " and " : ", and ");
        buffer_add(&text,
                   term->text + (is_shortage && (as_limit || after_shortage) ? strlen(TERM_SHORTAGE) : 0));
        if (everywhere == 0)
            buffer_format(&text, i == 0 ? " on %zu node%s" : " on %zu%s", term->nodes,
                          i == 0 ? plural(term->nodes) : "");
        after_shortage = is_shortage;
    }
    if (shown < wanted)
        buffer_add(&text, ", and more");
    VEC_FREE(terms);
    return atom_from(text.data);
}
