#include "codec/objects/resources.h"

static int compare_resources(const void *a, const void *b)
{
    return atom_compare((*(const struct resource *const *)a)->name,
                        (*(const struct resource *const *)b)->name);
}

LIST(resource) decode_resources(struct doc *parent, const char *name, uint32_t number)
{
    struct pointers resources = {0};

    DOC_EACH (entry, field_quantities(parent, name, number)) {
        atom resource = atom_from(entry->key);
        pointers_add(&resources, resource_intern(&(struct resource){
                                     resource, quantity_amount(resource, doc_quantity(entry))}));
    }
    VEC_SORT(resources, compare_resources);
    return pointers_to_list(&resources);
}
