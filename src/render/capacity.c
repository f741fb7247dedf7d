#include "render/capacity.h"

#include "render/terminal.h"

#include <inttypes.h>

enum { GROUPS_SHOWN = 50, EXTRA_COLUMNS = 3 };

atom rounded_amount(atom resource, int64_t amount)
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

atom capacity_more_sentence(const struct capacity *capacity)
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

atom capacity_spare_sentence(const struct capacity *capacity)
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

static const char *grouping(const struct capacity *capacity)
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
                     whole ? atom_format("%s of %s",
                                         rounded_amount(*resource, resources_get(group->free, *resource)),
                                         rounded_amount(*resource, whole))
                           : "-");
    }
    pointers_add(&cells, atom_format("%zu", group->spare));
    if (with_more)
        pointers_add(&cells, atom_from(number_text(group->more).text));
    table_add(table, (const char *const *)cells.items, cells.count);
}

static void print_groups(const struct capacity *capacity)
{
    const struct room_groups *groups = &capacity->groups;
    size_t shown = MIN(groups->count, GROUPS_SHOWN);
    bool with_more = capacity->more.by_node.count > 0;
    AUTO(pointers) resources = {0};
    AUTO(pointers) header = {0};
    AUTO(table) room = {.has_header = true};
    AUTO(table) largest = {0};

    list_columns(groups, &resources);
    pointers_add(&header, grouping(capacity));
    pointers_add(&header, "nodes");
    VEC_EACH (resource, resources)
        pointers_add(&header, *resource);
    pointers_add(&header, "spare nodes");
    if (with_more)
        pointers_add(&header, "more pods");
    table_add(&room, (const char *const *)header.items, header.count);
    for (const struct room_group *group = groups->items; group < groups->items + shown; group++) {
        add_group(&room, group, &resources, with_more);
        TABLE_ROW(&largest, group_title(group), largest_text(&group->most_cpu));
        if (group->most_memory.node != group->most_cpu.node)
            TABLE_ROW(&largest, NULL, atom_format("or %s", largest_text(&group->most_memory)));
    }
    print_heading("Free room");
    table_print(&room);
    if (shown < groups->count)
        print_line(STYLE_FAINT, "  and %zu more, which -o json lists", groups->count - shown);
    print_heading("The largest pod that fits");
    table_print(&largest);
}

/* One row for each reason, with its first node as the example. */
static void print_kept(const struct spare *spare)
{
    AUTO(map) counts = {0};
    AUTO(table) table = {0};

    MAP_EACH (entry, spare->kept.map)
        map_add(&counts, ((const struct kept_node *)entry->value)->reason, NULL, 1);
    MAP_EACH (entry, spare->kept.map) {
        const struct kept_node *why = entry->value;
        size_t count = (size_t)(intptr_t)map_remove(&counts, why->reason, NULL);
        if (count > 0)
            TABLE_ROW(&table, why->reason, atom_format("%zu node%s", count, plural(count)),
                      atom_format("%s%s: %s%s%s", count > 1 ? "such as " : "", (atom)entry->first,
                                  atom_text(why->pod), why->pod ? ": " : "", why->detail));
    }
    if (spare->kept.map.count == 0)
        return;
    print_heading("Not spare%s", spare->names.count > 0 ? ", once those have gone" : "");
    table_print(&table);
}

static void print_capacity(const struct setting *setting, const struct capacity *capacity)
{
    const struct more *more = &capacity->more;
    enum style good = more->unknown_kinds ? STYLE_WARNING : STYLE_GOOD;

    print_warnings(setting);
    if (capacity->options.workload)
        print_line(more->count > 0 ? good : STYLE_BAD, "%s", capacity_more_sentence(capacity));
    print_line(STYLE_STRONG, "%s", capacity_spare_sentence(capacity));
    if (capacity->placed + capacity->pending > 0)
        print_line(STYLE_PLAIN, "Pending pods went first: %zu took room, and %zu found none.",
                   capacity->placed, capacity->pending);
    if (capacity->groups.count > 0)
        print_groups(capacity);
    print_kept(&capacity->spare);
}

static void write_amounts(struct json *json, const char *key, LIST(resource) resources)
{
    json_begin_object(json, key);
    EACH (resource, resources)
        json_string(json, resource->name, amount_text(resource->name, resource->amount).text);
    json_end_object(json);
}

static void write_largest(struct json *json, const char *key, const struct largest_pod *pod)
{
    AUTO(buffer) taint = {0};

    if (!pod->node) {
        json_string(json, key, NULL);
        return;
    }
    if (pod->taint)
        taint_describe(pod->taint, &taint);
    json_begin_object(json, key);
    json_string(json, "node", pod->node->meta->name);
    json_string(json, "cpu", amount_text(RESOURCE_CPU, pod->cpu).text);
    json_string(json, "memory", amount_text(RESOURCE_MEMORY, pod->memory).text);
    json_string(json, "taint", taint.data);
    json_end_object(json);
}

static void write_group(struct json *json, const struct room_group *group, bool with_more)
{
    json_begin_object(json, NULL);
    json_string(json, "name", atom_text(group->name));
    json_integer(json, "nodes", (int64_t)group->nodes.count);
    json_integer(json, "closed", (int64_t)group->closed);
    json_integer(json, "spare", (int64_t)group->spare);
    write_amounts(json, "allocatable", group->allocatable);
    write_amounts(json, "free", group->free);
    write_largest(json, "largest", &group->most_cpu);
    write_largest(json, "largestByMemory", &group->most_memory);
    if (with_more)
        json_integer(json, "more", group->more);
    json_end_object(json);
}

static void write_more(struct json *json, const struct capacity *capacity)
{
    const struct workload *workload = capacity->options.workload;
    const struct more *more = &capacity->more;

    if (!workload) {
        json_string(json, "more", NULL);
        return;
    }
    json_begin_object(json, "more");
    json_string(json, "workload",
                atom_format("%s/%s", kinds[workload->meta->kind].name, object_name(workload)));
    json_integer(json, "present", (int64_t)more->present);
    json_integer(json, "count", more->count);
    json_string(json, "limit", more->limit);
    json_bool(json, "atLeast", more->at_least);
    write_kinds(json, "unknown", more->unknown_kinds);
    json_end_object(json);
}

static void print_json(const struct setting *setting, const struct capacity *capacity)
{
    AUTO(buffer) text = {0};
    struct json json = begin_result(&text);

    json_string(&json, "by", capacity->options.by);
    json_begin_array(&json, "groups");
    VEC_EACH (group, capacity->groups) {
        write_group(&json, group, capacity->more.by_node.count > 0);
        print_json_so_far(&json);
    }
    json_end_array(&json);
    json_begin_array(&json, "spare");
    EACH (name, spare_names(&capacity->spare))
        json_string(&json, NULL, name);
    json_end_array(&json);
    json_begin_array(&json, "kept");
    MAP_EACH (entry, capacity->spare.kept.map) {
        const struct kept_node *why = entry->value;
        json_begin_object(&json, NULL);
        json_string(&json, "node", entry->first);
        json_string(&json, "reason", why->reason);
        json_string(&json, "pod", why->pod);
        json_string(&json, "detail", why->detail);
        json_end_object(&json);
    }
    json_end_array(&json);
    write_more(&json, capacity);
    json_integer(&json, "placedFirst", (int64_t)capacity->placed);
    json_integer(&json, "stillPending", (int64_t)capacity->pending);
    end_result(&json, setting);
}

void output_capacity(const struct setting *setting, enum output_format format,
                     const struct capacity *capacity)
{
    if (format == OUTPUT_JSON)
        print_json(setting, capacity);
    else
        print_capacity(setting, capacity);
}
