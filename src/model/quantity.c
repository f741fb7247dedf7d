#include "model/quantity.h"

#include <inttypes.h>
#include <stdio.h>

int64_t quantity_amount(atom resource, nanos quantity)
{
    int64_t unit = resource == RESOURCE_CPU ? NANOS_PER_UNIT / 1000 : NANOS_PER_UNIT;
    nanos amount = (quantity + unit - 1) / unit;

    return (int64_t)MAX(0, MIN(amount, AMOUNT_LIMIT));
}

bool resource_is_in_bytes(atom resource)
{
    return resource == RESOURCE_MEMORY || resource == RESOURCE_EPHEMERAL_STORAGE ||
           resource == RESOURCE_STORAGE || resource_is_huge_pages(resource);
}

struct short_text amount_text(atom resource, int64_t amount)
{
    static const char *const binary[] = {"", "Ki", "Mi", "Gi", "Ti", "Pi"};
    static const char *const decimal[] = {"", "k", "M", "G", "T", "P"};
    struct short_text result;
    const char *suffix = "";

    if (resource == RESOURCE_CPU) {
        suffix = amount % 1000 ? "m" : "";
        amount /= amount % 1000 ? 1 : 1000;
    } else if (amount != 0 && resource_is_in_bytes(resource)) {
        int64_t base = amount % 1024 || (amount % (1 << 20) && amount % 1000000 == 0) ? 1000 : 1024;
        size_t power = 0;
        for (; amount % base == 0 && power + 1 < COUNT_OF(binary); power++)
            amount /= base;
        suffix = (base == 1024 ? binary : decimal)[power];
    }
    snprintf(result.text, sizeof result.text, "%" PRId64 "%s", amount, suffix);
    return result;
}

bool resource_is_extended(atom resource)
{
    return resource && strchr(resource, '/') && !strstr(resource, "kubernetes.io/");
}

bool resource_is_huge_pages(atom resource)
{
    return resource && strncmp(resource, "hugepages-", strlen("hugepages-")) == 0;
}

const struct resource *resources_find(LIST(resource) resources, atom name)
{
    EACH (resource, resources) {
        if (resource->name == name)
            return resource;
    }
    return NULL;
}

int64_t resources_get(LIST(resource) resources, atom name)
{
    const struct resource *resource = resources_find(resources, name);

    return resource ? resource->amount : 0;
}

LIST(resource) resources_with(LIST(resource) resources, atom name, int64_t amount)
{
    struct pointers all = {0};

    EACH (resource, resources) {
        if (atom_compare(resource->name, name) < 0)
            pointers_add(&all, resource);
    }
    pointers_add(&all, resource_intern(&(struct resource){name, amount}));
    EACH (resource, resources) {
        if (atom_compare(resource->name, name) > 0)
            pointers_add(&all, resource);
    }
    return pointers_to_list(&all);
}

LIST(resource) resources_or(LIST(resource) resources, LIST(resource) defaults)
{
    if (!resources)
        return defaults;
    EACH (fallback, defaults) {
        if (!resources_find(resources, fallback->name))
            resources = resources_with(resources, fallback->name, fallback->amount);
    }
    return resources;
}
