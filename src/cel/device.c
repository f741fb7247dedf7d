#include "cel/device.h"

#include "cel/cel.h"
#include "cel/compare.h"
#include "cel/library/library.h"
#include "cel/semver.h"

#include <string.h>

enum { DRIVER, ATTRIBUTES, CAPACITY, SHAREABLE, FIELD_COUNT };

static const struct {
    const char *name, *type;
} fields[FIELD_COUNT] = {
    [DRIVER] = {"driver", "string"},
    [ATTRIBUTES] = {"attributes", "map(string,map(string,dyn))"},
    [CAPACITY] = {"capacity", "map(string,map(string,quantity))"},
    [SHAREABLE] = {"allowMultipleAllocations", "bool"},
};

const char *cel_device_field_type(const char *field)
{
    for (size_t i = 0; i < FIELD_COUNT; i++) {
        if (!strcmp(fields[i].name, field))
            return fields[i].type;
    }
    return NULL;
}

static struct datum string_or_empty(const char *text)
{
    return datum_string(text ? text : "");
}

/* A map of maps that is being built. */
struct domains {
    struct datum driver;
    struct datum_builder names;     /* domain to its position in `contents` */
    struct datum_builder *contents; /* room for every name to have a domain of its own */
};

static void add_to_domain(struct cel_run *run, struct domains *domains, const char *name,
                          struct datum content)
{
    const char *slash = strchr(name, '/');
    struct datum domain = slash ? datum_copy(run, DATUM_STRING, name, slash - name) : domains->driver;
    const struct datum *known = datum_lookup(run, datum_built(&domains->names, DATUM_MAP), domain);
    uint64_t position = known ? known->natural : domains->names.count / 2;

    if (!known) {
        datum_put(run, &domains->names, domain, datum_uint(position));
        domains->contents[position] = (struct datum_builder){0};
    }
    datum_put(run, &domains->contents[position], datum_string(slash ? slash + 1 : name), content);
}

static struct datum domains_datum(struct domains *domains)
{
    for (size_t i = 0; i < domains->names.count / 2; i++)
        domains->names.items[2 * i + 1] = datum_built(&domains->contents[i], DATUM_MAP);
    struct datum map = datum_built(&domains->names, DATUM_MAP);
    map.has_every_domain = true;
    return map;
}

static struct datum attribute_datum(struct cel_run *run, const struct cel_attribute *attribute)
{
    switch (attribute->type) {
    case CEL_ATTRIBUTE_INT:
        return datum_int(attribute->number);
    case CEL_ATTRIBUTE_BOOL:
        return datum_bool(attribute->number);
    case CEL_ATTRIBUTE_VERSION:
        return semver_from(run, string_or_empty(attribute->text), false);
    default:
        return string_or_empty(attribute->text);
    }
}

struct datum cel_device_datum(struct cel_run *run, const struct cel_device *device)
{
    struct datum driver = string_or_empty(device->driver);
    struct domains attributes = {
        driver, .contents = cel_alloc(run, device->attribute_count, sizeof *attributes.contents)};
    struct domains capacity = {driver,
                               .contents = cel_alloc(run, device->capacity_count, sizeof *capacity.contents)};

    for (size_t i = 0; i < device->attribute_count; i++) {
        const char *name = device->attributes[i].name;
        struct datum content = attribute_datum(run, &device->attributes[i]);
        if (content.kind == DATUM_ERROR)
            return datum_error(run, "attribute %s: parse semantic version: %s", name, content.text);
        add_to_domain(run, &attributes, name, content);
    }
    for (size_t i = 0; i < device->capacity_count; i++) {
        const char *name = device->capacities[i].name;
        struct datum content = cel_quantity_from(run, string_or_empty(device->capacities[i].quantity));
        if (content.kind == DATUM_ERROR)
            return datum_error(run, "capacity %s: %s", name, content.text);
        add_to_domain(run, &capacity, name, content);
    }

    const struct datum contents[FIELD_COUNT] = {[DRIVER] = driver,
                                                [ATTRIBUTES] = domains_datum(&attributes),
                                                [CAPACITY] = domains_datum(&capacity),
                                                [SHAREABLE] =
                                                    datum_bool(device->allows_multiple_allocations)};
    struct datum *entries = cel_alloc(run, FIELD_COUNT, 2 * sizeof *entries);
    for (size_t i = 0; i < FIELD_COUNT; i++) {
        entries[2 * i] = datum_string(fields[i].name);
        entries[2 * i + 1] = contents[i];
    }
    return datum_of_items(DATUM_MAP, entries, FIELD_COUNT);
}
