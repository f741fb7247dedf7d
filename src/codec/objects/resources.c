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

void quantities_read(struct quantities *into, struct doc *quantities)
{
    if (doc_count(quantities) > RESOURCE_LIMIT) {
        doc_fail(quantities, NULL, "more than %d resources", RESOURCE_LIMIT);
        return;
    }
    DOC_EACH (entry, quantities)
        quantities_raise(into, atom_from(entry->key), doc_quantity(entry));
}
