#include "render/capacity/words.h"

#include "render/output.h"

#include <inttypes.h>

enum { EXTRA_COLUMNS = 3 };

/* Rounded down, for people: "15.2Gi". */
static atom rounded_amount(atom resource, int64_t amount)
{
    static const char *const units[] = {"", "Ki", "Mi", "Gi", "Ti", "Pi"};
    size_t unit = 0;

    if (!resource_is_in_bytes(resource))
        return atom_from(amount_text(resource, amount).text);
    while (amount >> 10 * (unit + 1) > 0)
        unit++;

    int64_t tenths = amount * 10 >> 10 * unit;
    return tenths % 10 == 0 || tenths >= 1000
               ? atom_format("%" PRId64 "%s", tenths / 10, units[unit])
               : atom_format("%" PRId64 ".%" PRId64 "%s", tenths / 10, tenths % 10, units[unit]);
}

static atom kind_names(uint64_t kind_bits)
{
    AUTO(buffer) names = {0};

    for (enum kind kind = 0; kind < KIND_COUNT; kind++) {
        if (kind_bits & KIND_BIT(kind)) {
            buffer_separate(&names, ", ");
            buffer_add(&names, kind_title(kind));
        }
    }
    return atom_from(names.data);
}

static atom more_sentence(const struct capacity *capacity)
{
    const struct more *more = &capacity->more;
    const struct workload *workload = capacity->options.workload;
    AUTO(buffer) text = {0};

    buffer_format(&text, "%s%s more pod%s of %s %s %s", more->at_least && more->count ? "At least " : "",
                  more->count ? number_text(more->count).text : "No", plural((size_t)more->count),
                  kinds[workload->meta->kind].name, object_name(workload),
                  more->at_least && !more->count ? "are known to fit"
                  : more->count == 1             ? "fits"
                                                 : "fit");
    if (more->present > 0)
        buffer_format(&text, ", beside the %zu that it has", more->present);
    buffer_format(&text, ". Limit: %s.", more->limit);
    if (more->unknown_kinds && more->count > 0)
        buffer_format(&text, " Fewer may fit, for want of %s.", kind_names(more->unknown_kinds));
    return atom_from(text.data);
}

static atom spare_sentence(const struct capacity *capacity)
{
    const struct spare *spare = &capacity->spare;
    size_t count = spare->names.count, nodes = count + spare->kept.map.count;
    AUTO(pointers) names = {0};
    bool is_known = true;

    MAP_EACH (entry, spare->kept.map)
        is_known &= ((const struct kept_node *)entry->value)->reason != ATOM("NotKnown");
    if (count == 0)
        return is_known ? ATOM("No node is spare.") : ATOM("No node is known to be spare.");
    EACH (name, spare_names(spare))
        pointers_add(&names, name);
    return atom_format("%zu of %zu node%s %s spare: %s. Draining %s now would move %s pod%s.", count, nodes,
                       plural(nodes), count == 1 ? "is" : "are", list_some(&names, count),
                       count == 1 ? "it" : "them together",
                       spare->moves ? number_text((int64_t)spare->moves).text : "no", plural(spare->moves));
}

static atom largest_text(const struct largest_pod *pod)
{
    AUTO(buffer) text = {0};

    if (!pod->node)
        return ATOM("none fits");
    buffer_format(&text, "%s cpu and %s on %s", rounded_amount(RESOURCE_CPU, pod->cpu),
                  rounded_amount(RESOURCE_MEMORY, pod->memory), pod->node->meta->name);
    if (pod->taint) {
        buffer_add(&text, ", if it tolerates ");
        taint_describe(pod->taint, &text);
    }
    return atom_from(text.data);
}

static const char *group_title(const struct room_group *group)
{
    return group->name ? group->name : "(none)";
}

const char *grouping(const struct capacity *capacity)
{
    return capacity->options.by == LABEL_ZONE ? "zone" : capacity->options.by;
}

static void list_columns(const struct room_groups *groups, struct pointers *resources)
{
    pointers_add(resources, RESOURCE_CPU);
    pointers_add(resources, RESOURCE_MEMORY);
    pointers_add(resources, RESOURCE_PODS);
    VEC_EACH (group, *groups) {
        EACH (resource, group->allocatable) {
            if (resource_is_extended(resource->name) && resources->count < 3 + EXTRA_COLUMNS &&
                !pointers_has(resources, resource->name))
                pointers_add(resources, resource->name);
        }
    }
}

/* Both in one unit: "9.72 of 14", not "9720m of 14". */
static atom share_text(atom resource, int64_t free, int64_t whole)
{
    if (resource == RESOURCE_CPU)
        return atom_format("%.15g of %.15g", (double)free / 1000, (double)whole / 1000);
    return atom_format("%s of %s", rounded_amount(resource, free), rounded_amount(resource, whole));
}

static void add_group(struct table *table, const struct room_group *group, const struct pointers *resources,
                      bool with_more)
{
    AUTO(pointers) cells = {0};

    pointers_add(&cells, group_title(group));
    pointers_add(&cells, group->closed ? atom_format("%zu (%zu closed)", group->nodes.count, group->closed)
                                       : atom_format("%zu", group->nodes.count));
    VEC_EACH (resource, *resources) {
        int64_t whole = resources_get(group->allocatable, *resource);
        pointers_add(&cells,
                     whole ? share_text(*resource, resources_get(group->free, *resource), whole) : "-");
    }
    pointers_add(&cells, atom_format("%zu", group->spare));
    if (with_more)
        pointers_add(&cells, atom_from(number_text(group->more).text));
    table_add(table, (const char *const *)cells.items, cells.count);
}

struct table free_room_table(const struct capacity *capacity, size_t group_count)
{
    bool with_more = capacity->more.by_node.count > 0;
    AUTO(pointers) resources = {0};
    AUTO(pointers) header = {0};
    struct table room = {.has_header = true};

    list_columns(&capacity->groups, &resources);
    pointers_add(&header, grouping(capacity));
    pointers_add(&header, "nodes");
    VEC_EACH (resource, resources)
        pointers_add(&header, *resource);
    pointers_add(&header, "spare nodes");
    if (with_more)
        pointers_add(&header, "more pods");
    table_add(&room, (const char *const *)header.items, header.count);
    for (size_t i = 0; i < group_count; i++)
        add_group(&room, &capacity->groups.items[i], &resources, with_more);
    return room;
}

struct table largest_pod_table(const struct capacity *capacity, size_t group_count)
{
    struct table largest = {0};

    for (size_t i = 0; i < group_count; i++) {
        const struct room_group *group = &capacity->groups.items[i];
        TABLE_ROW(&largest, group_title(group), largest_text(&group->most_cpu));
        if (group->most_memory.node != group->most_cpu.node)
            TABLE_ROW(&largest, NULL, atom_format("or %s", largest_text(&group->most_memory)));
    }
    return largest;
}

void print_capacity_verdict(const struct capacity *capacity)
{
    const struct more *more = &capacity->more;
    enum style good = more->unknown_kinds ? STYLE_WARNING : STYLE_GOOD;

    if (capacity->options.workload)
        print_line(more->count > 0 ? good : STYLE_BAD, "%s", more_sentence(capacity));
    print_line(STYLE_STRONG, "%s", spare_sentence(capacity));
    if (capacity->placed + capacity->pending > 0)
        print_line(STYLE_PLAIN, "Pending pods went first: %zu took room, and %zu found none.",
                   capacity->placed, capacity->pending);
}
