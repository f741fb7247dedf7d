#include "codec/objects/holds.h"

#include "codec/format/format.h"

enum {
    VERSION = 1,
    TEXT_LIMIT = 256 * 1024, /* all that the API server allows an object's annotations */
    RESOURCE_LIMIT = 256,
    COUNT_LIMIT = 100000,
    NAME_LIMIT = 253,
};

static atom read_name(struct doc *parent, const char *key, bool required)
{
    atom name = required ? field_required_atom(parent, key, 0) : field_atom(parent, key, 0);

    if (strlen(atom_text(name)) <= NAME_LIMIT)
        return name;
    doc_fail(parent, key, "is longer than %d bytes", NAME_LIMIT);
    return NULL;
}

static LIST(resource) read_requests(struct doc *item)
{
    struct doc *amounts = field_quantities(item, "requests", 0);
    AUTO(pointers) names = {0};
    struct pointers requests = {0};

    if (doc_count(amounts) > RESOURCE_LIMIT) {
        doc_fail(amounts, NULL, "more than %d resources", RESOURCE_LIMIT);
        return NULL;
    }
    DOC_EACH (entry, amounts) {
        atom name = atom_from(entry->key);
        if (!name || name == RESOURCE_PODS)
            doc_fail(entry, NULL, "is nothing that a pod asks for");
        else
            pointers_add(&names, name);
    }
    VEC_SORT(names, atoms_compare);
    VEC_EACH (name, names)
        pointers_add(&requests, resource_intern(&(struct resource){
                                    *name, quantity_amount(*name, doc_quantity(doc_get(amounts, *name)))}));
    return pointers_to_list(&requests);
}

static const struct hold *read_hold(struct doc *item)
{
    struct hold hold = {.node_name = read_name(item, "node", true)};

    hold.namespace = read_name(item, "namespace", true);
    hold.controller_kind = read_name(item, "kind", true);
    hold.controller_name = read_name(item, "name", true);
    hold.pod_name = read_name(item, "pod", false);
    hold.requests = read_requests(item);
    hold.priority = (int32_t)field_integer(item, "priority", 0, INT32_MIN, INT32_MAX, 0);
    hold.count = (int32_t)field_integer(item, "count", 0, 0, COUNT_LIMIT, 1);
    hold.present = (int32_t)field_integer(item, "present", 0, 0, COUNT_LIMIT, 0);
    return hold_intern(&hold);
}

/* Returns the holds, which have yet to be read. */
static struct doc *read_heading(struct doc *root, struct hold_list *list)
{
    struct doc *items = doc_get(root, "holds");

    if (field_integer(root, "version", 0, INT64_MIN, INT64_MAX, 0) != VERSION)
        doc_fail(root, "version", "this berth reads only version %d", VERSION);
    list->owner = read_name(root, "owner", true);
    if (!(list->until_s = field_time(root, "until", 0)))
        doc_fail(root, "until", "is required");
    if (!items || items->type != DOC_LIST || doc_count(items) > HOLD_LIMIT)
        doc_fail(root, "holds", "expected a list of at most %d", HOLD_LIMIT);
    return items;
}

static const struct hold_list *unreadable(const char *problem)
{
    return hold_list_intern(&(struct hold_list){.problem = atom_from(problem)});
}

const struct hold_list *hold_list_read(atom text)
{
    AUTO(document) document = {0};
    struct hold_list list = {0};
    struct pointers holds = {0};
    struct error err;

    if (!text)
        return NULL;
    if (strlen(text) > TEXT_LIMIT)
        return unreadable(atom_format("longer than %d bytes", TEXT_LIMIT));
    struct doc *root = json_parse(&document, text, strlen(text), &err);
    if (!root)
        return unreadable(err.text);
    struct doc *items = read_heading(root, &list);
    if (document.failed)
        return unreadable(document.error.text);
    DOC_EACH (item, items) {
        const struct hold *hold = read_hold(item);
        if (!document.failed)
            pointers_add(&holds, hold);
        else if (!list.problem)
            list.problem = atom_from(document.error.text);
        document.failed = false;
    }
    list.holds = pointers_to_list(&holds);
    return hold_list_intern(&list);
}

static void write_hold(struct json *json, const struct hold *hold)
{
    json_begin_object(json, NULL);
    json_string(json, "node", hold->node_name);
    json_string(json, "namespace", hold->namespace);
    json_string(json, "kind", hold->controller_kind);
    json_string(json, "name", hold->controller_name);
    if (hold->pod_name)
        json_string(json, "pod", hold->pod_name);
    json_begin_object(json, "requests");
    EACH (request, hold->requests)
        json_string(json, request->name, amount_text(request->name, request->amount).text);
    json_end_object(json);
    json_integer(json, "priority", hold->priority);
    json_integer(json, "count", hold->count);
    json_integer(json, "present", hold->present);
    json_end_object(json);
}

atom hold_list_text(const struct hold_list *list)
{
    AUTO(buffer) text = {0};
    struct json json = {.out = &text};

    json_begin_object(&json, NULL);
    json_integer(&json, "version", VERSION);
    json_string(&json, "owner", list->owner);
    json_string(&json, "until", time_text(list->until_s).text);
    json_begin_array(&json, "holds");
    EACH (hold, list->holds)
        write_hold(&json, hold);
    json_end_array(&json);
    json_end_object(&json);
    return atom_from(text.data);
}
