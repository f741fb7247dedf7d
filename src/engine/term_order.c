#include "engine/term_order.h"

#include "engine/pod_index.h"

static int compare_names(atom_list a, atom_list b)
{
    int order = COMPARE(list_count(a), list_count(b));

    for (size_t i = 0; !order && i < list_count(a); i++)
        order = atom_compare(a[i], b[i]);
    return order;
}

static int compare_requirements(const struct requirement *a, const struct requirement *b)
{
    int order = atom_compare(a->key, b->key);

    order = order ? order : COMPARE(a->match, b->match);
    return order ? order : compare_names(a->values, b->values);
}

static int compare_selectors(const struct selector *a, const struct selector *b)
{
    if (a == b || !a || !b)
        return COMPARE(a != NULL, b != NULL);

    int order = COMPARE(list_count(a->requirements), list_count(b->requirements));
    for (size_t i = 0; !order && i < list_count(a->requirements); i++)
        order = compare_requirements(a->requirements[i], b->requirements[i]);
    return order;
}

int placed_terms_compare(const void *a, const void *b)
{
    const struct placed_term *first = *(const struct placed_term *const *)a,
                             *second = *(const struct placed_term *const *)b;
    int order = atom_compare(first->key, second->key);

    order = order ? order : compare_selectors(first->query->selector, second->query->selector);
    order = order ? order : compare_names(first->query->namespaces, second->query->namespaces);
    order = order ? order
                  : compare_selectors(first->query->namespace_selector, second->query->namespace_selector);
    order = order ? order : COMPARE(first->role, second->role);
    return order ? order : COMPARE(first->weight, second->weight);
}
