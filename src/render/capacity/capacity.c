#include "render/capacity/capacity.h"

#include "render/capacity/page.h"
#include "render/capacity/words.h"

enum { GROUPS_SHOWN = 50 };

static void print_groups(const struct capacity *capacity)
{
    const struct room_groups *groups = &capacity->groups;
    size_t shown = MIN(groups->count, GROUPS_SHOWN);
    AUTO(table) room = free_room_table(capacity, shown);
    AUTO(table) largest = largest_pod_table(capacity, shown);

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
    print_warnings(setting);
    print_capacity_verdict(capacity);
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

void output_capacity(struct setting *setting, enum output_format format, const struct capacity *capacity)
{
    if (format == OUTPUT_JSON)
        print_json(setting, capacity);
    else if (format == OUTPUT_HTML)
        show_capacity(setting, capacity);
    else
        print_capacity(setting, capacity);
}
