#include "codec/objects/resources.h"

static int compare_resources(const void *a, const void *b)
{
    return atom_compare((*(const struct resource *const *)a)->name,
                        (*(const struct resource *const *)b)->name);
}

static void add_resource(struct pointers *resources, atom name, nanos quantity)
{
    pointers_add(resources, resource_intern(&(struct resource){name, quantity_amount(name, quantity)}));
}

static LIST(resource) sorted_list(struct pointers *resources)
{
    VEC_SORT(*resources, compare_resources);
    return pointers_to_list(resources);
}

LIST(resource) decode_resources(struct doc *parent, const char *name, uint32_t number)
{
    struct pointers resources = {0};

    DOC_EACH (entry, field_quantities(parent, name, number))
        add_resource(&resources, atom_from(entry->key), doc_quantity(entry));
    return sorted_list(&resources);
}

LIST(resource) resources_of_quantities(const struct quantities *quantities)
{
    struct pointers resources = {0};

    VEC_EACH (quantity, *quantities)
        add_resource(&resources, quantity->resource, quantity->value);
    return sorted_list(&resources);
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
