#include "codec/objects/devices.h"

#include "codec/objects/selectors.h"

/* Far more than the API allows, which later releases may raise. They keep lookups by name cheap. */
enum { SLICE_DEVICE_LIMIT = 4096, ENTRY_LIMIT = 256 };

struct doc *at_most(struct doc *list, size_t limit)
{
    if (doc_count(list) <= limit)
        return list;
    doc_fail(list, NULL, "has more than %zu entries", limit);
    return NULL;
}

/* For structs that start with an atom. A map has no order of its own. */
static int compare_names(const void *a, const void *b)
{
    return atoms_compare(*(const void *const *)a, *(const void *const *)b);
}

static const void *sorted_by_name(struct pointers *values)
{
    VEC_SORT(*values, compare_names);
    return pointers_to_list(values);
}

/* The API server lets negative ones through. They count as nothing. */
static const struct device_quantity *decode_quantity(struct doc *doc)
{
    atom text = doc && doc->type == DOC_MESSAGE ? field_atom(doc, "string", 1) : doc_atom(doc);
    nanos value = 0;

    if (text && !quantity_parse(text, &value))
        doc_quantity(doc); /* for its error */
    return text ? device_quantity_intern(&(struct device_quantity){text, MAX(value, 0)}) : NULL;
}

static const struct device_quantity *field_device_quantity(struct doc *parent, const char *name,
                                                           uint32_t number)
{
    bool is_protobuf = parent && parent->type == DOC_MESSAGE;

    return decode_quantity(is_protobuf ? field_object(parent, name, number) : doc_get(parent, name));
}

static const struct device_quantity *or_zero(const struct device_quantity *quantity)
{
    return quantity ? quantity : device_quantity_of(0);
}

LIST(device_capacity) decode_device_amounts(struct doc *quantities)
{
    struct pointers amounts = {0};

    DOC_EACH (entry, at_most(quantities, ENTRY_LIMIT))
        pointers_add(&amounts,
                     device_capacity_intern(&(struct device_capacity){
                         .name = atom_from(entry->key), .amount = or_zero(decode_quantity(entry))}));
    return sorted_by_name(&amounts);
}

static const struct capacity_policy *decode_policy(struct doc *policy)
{
    struct doc *range = field_object(policy, "validRange", 4);
    struct pointers choices = {0};

    if (!policy)
        return NULL;
    DOC_EACH (choice, policy->type == DOC_MESSAGE ? field_objects(policy, "validValues", 3)
                                                  : field_strings(policy, "validValues", 0))
        pointers_add(&choices, or_zero(decode_quantity(choice)));
    return capacity_policy_intern(
        &(struct capacity_policy){.fallback = field_device_quantity(policy, "default", 1),
                                  .least = field_device_quantity(range, "min", 1),
                                  .most = field_device_quantity(range, "max", 2),
                                  .step = field_device_quantity(range, "step", 3),
                                  .choices = pointers_to_list(&choices)});
}

static LIST(device_capacity) decode_capacities(struct doc *device)
{
    struct pointers capacities = {0};

    DOC_EACH (entry, at_most(field_quantities(device, "capacity", 3), ENTRY_LIMIT)) {
        bool is_bare = entry->type != DOC_MAP && entry->type != DOC_MESSAGE; /* v1alpha3 */
        struct doc *fields = is_bare ? NULL : doc_object(entry);
        struct device_capacity capacity = {
            .name = atom_from(entry->key),
            .amount = or_zero(is_bare ? decode_quantity(entry) : field_device_quantity(fields, "value", 1)),
            .policy = decode_policy(field_object(fields, "requestPolicy", 2))};
        pointers_add(&capacities, device_capacity_intern(&capacity));
    }
    return sorted_by_name(&capacities);
}

static void add_value(struct pointers *values, enum attribute_type type, atom text, int64_t number)
{
    pointers_add(values, attribute_value_intern(
                             &(struct attribute_value){.type = type, .text = text, .number = number}));
}

static void add_listed_values(struct pointers *values, struct doc *attribute)
{
    DOC_EACH (item, at_most(field_integers(attribute, "ints", 6), ENTRY_LIMIT))
        add_value(values, ATTRIBUTE_INT, NULL, doc_integer(item));
    DOC_EACH (item, at_most(field_bools(attribute, "bools", 7), ENTRY_LIMIT))
        add_value(values, ATTRIBUTE_BOOL, NULL, item->truth);
    DOC_EACH (item, at_most(field_strings(attribute, "strings", 8), ENTRY_LIMIT))
        add_value(values, ATTRIBUTE_STRING, doc_atom(item), 0);
    DOC_EACH (item, at_most(field_strings(attribute, "versions", 9), ENTRY_LIMIT))
        add_value(values, ATTRIBUTE_VERSION, doc_atom(item), 0);
}

static const struct device_attribute *decode_attribute(atom name, struct doc *attribute)
{
    struct pointers values = {0};

    if (field_is_set(attribute, "int", 2))
        add_value(&values, ATTRIBUTE_INT, NULL, field_integer(attribute, "int", 2, INT64_MIN, INT64_MAX, 0));
    else if (field_is_set(attribute, "bool", 3))
        add_value(&values, ATTRIBUTE_BOOL, NULL, field_bool(attribute, "bool", 3));
    else if (field_is_set(attribute, "string", 4))
        add_value(&values, ATTRIBUTE_STRING, field_atom(attribute, "string", 4), 0);
    else if (field_is_set(attribute, "version", 5))
        add_value(&values, ATTRIBUTE_VERSION, field_atom(attribute, "version", 5), 0);

    bool is_list = values.count == 0;
    if (is_list)
        add_listed_values(&values, attribute);
    return device_attribute_intern(
        &(struct device_attribute){.name = name, .values = pointers_to_list(&values), .is_list = is_list});
}

static const struct device_traits *decode_traits(struct doc *device, atom driver)
{
    struct pointers attributes = {0};

    DOC_EACH (entry, at_most(field_quantities(device, "attributes", 2), ENTRY_LIMIT))
        pointers_add(&attributes, decode_attribute(atom_from(entry->key), doc_object(entry)));
    return device_traits_intern(
        &(struct device_traits){.driver = driver,
                                .attributes = sorted_by_name(&attributes),
                                .capacities = decode_capacities(device),
                                .shareable = field_bool(device, "allowMultipleAllocations", 12)});
}

/* Counter sets and a device's use of them differ only in the field that names the set. */
static LIST(device_counter) decode_counters(struct doc *sets, const char *naming_field)
{
    struct pointers counters = {0};

    DOC_EACH (set, at_most(sets, ENTRY_LIMIT)) {
        atom set_name = field_required_atom(set, naming_field, 1);
        DOC_EACH (entry, at_most(field_quantities(set, "counters", 2), ENTRY_LIMIT)) {
            struct device_counter counter = {
                .id = atom_format("%s/%s", atom_text(set_name), entry->key),
                .name = atom_from(entry->key),
                .amount = or_zero(field_device_quantity(doc_object(entry), "value", 1))->value};
            pointers_add(&counters, device_counter_intern(&counter));
        }
    }
    return sorted_by_name(&counters);
}

static const struct device_taint *decode_taint(struct doc *taint)
{
    return device_taint_intern(&(struct device_taint){.key = field_atom(taint, "key", 1),
                                                      .value = field_atom(taint, "value", 2),
                                                      .effect = field_required_atom(taint, "effect", 3)});
}

const struct node_selector *decode_device_nodes(struct doc *parent, uint32_t number)
{
    LIST(node_term) terms = decode_node_terms(field_object(parent, "nodeSelector", number));

    return terms ? node_selector_intern(&(struct node_selector){.any_of = terms}) : NULL;
}

/* Slices and devices both number the three fields in a row. */
static const struct device_reach *decode_reach(struct doc *parent, uint32_t first_number)
{
    struct device_reach reach = {field_atom(parent, "nodeName", first_number),
                                 decode_device_nodes(parent, first_number + 1)};
    bool everywhere = field_bool(parent, "allNodes", first_number + 2);

    if (reach.selector && list_count(reach.selector->any_of) > 1)
        doc_fail(parent, "nodeSelector", "must have just one term");
    return reach.node_name || reach.selector || everywhere ? device_reach_intern(&reach) : NULL;
}

static const struct device *decode_device(struct doc *item, const struct device_slice *slice)
{
    struct doc *basic = field_object(item, "basic", 0), *fields = basic ? basic : item;
    struct device_id id = {slice->driver, slice->pool, field_required_atom(item, "name", 1)};
    struct pointers taints = {0};

    DOC_EACH (taint, at_most(field_objects(fields, "taints", 8), ENTRY_LIMIT))
        pointers_add(&taints, decode_taint(taint));
    return device_intern(&(struct device){
        .id = device_id_intern(&id),
        .traits = decode_traits(fields, slice->driver),
        .draws = decode_counters(field_objects(fields, "consumesCounters", 4), "counterSet"),
        .reach = slice->reach ? slice->reach : decode_reach(fields, 5),
        .taints = pointers_to_list(&taints),
        .binds_to_node = field_bool(fields, "bindsToNode", 9),
        .binding_conditions = field_atoms(fields, "bindingConditions", 10),
        .binding_failure_conditions = field_atoms(fields, "bindingFailureConditions", 11),
    });
}

const struct device_slice *decode_device_slice(struct doc *doc, const struct meta *meta)
{
    struct doc *spec = field_object(doc, "spec", 2), *pool = field_object(spec, "pool", 2);
    struct pointers devices = {0};
    struct device_slice slice = {
        .meta = meta,
        .driver = field_required_atom(spec, "driver", 1),
        .pool = field_required_atom(pool, "name", 1),
        .generation = field_integer(pool, "generation", 2, 0, INT64_MAX, 0),
        .pool_size = field_integer(pool, "resourceSliceCount", 3, 1, INT64_MAX, 1),
        .reach = field_bool(spec, "perDeviceNodeSelection", 7) ? NULL : decode_reach(spec, 3),
        .counters = decode_counters(field_objects(spec, "sharedCounters", 8), "name"),
    };

    if (!pool)
        doc_fail(doc, "spec.pool", "is required");
    DOC_EACH (device, at_most(field_objects(spec, "devices", 6), SLICE_DEVICE_LIMIT))
        pointers_add(&devices, decode_device(device, &slice));
    slice.devices = pointers_to_list(&devices);
    return device_slice_intern(&slice);
}

atom_list decode_device_selectors(struct doc *parent, uint32_t number)
{
    struct pointers expressions = {0};

    DOC_EACH (selector, at_most(field_objects(parent, "selectors", number), ENTRY_LIMIT)) {
        struct doc *cel = field_object(selector, "cel", 1);
        pointers_add(&expressions, field_has_nul(cel, "expression", 1) ? SELECTOR_WITH_NUL
                                                                       : field_atom(cel, "expression", 1));
    }
    return pointers_to_list(&expressions);
}

/* Protobuf carries them as JSON text. They are not marked as read, so no snapshot has them. */
static atom decode_parameters(struct doc *opaque)
{
    AUTO(document) parsed = {0};
    AUTO(buffer) text = {0};
    const struct doc *parameters = doc_get(opaque, "parameters");
    struct error err;

    if (opaque && opaque->type == DOC_MESSAGE) {
        const char *raw = field_text(field_object(opaque, "parameters", 2), "raw", 1);
        if (raw && !(parameters = json_parse(&parsed, raw, strlen(raw), &err)))
            return atom_from(raw);
    }
    if (parameters)
        json_doc(&(struct json){.out = &text}, NULL, parameters);
    return atom_from(text.data);
}

struct device_config decode_device_config(struct doc *configuration)
{
    struct doc *opaque = field_object(configuration, "opaque", 1);

    return (struct device_config){.driver = field_atom(opaque, "driver", 1),
                                  .parameters = decode_parameters(opaque)};
}

const struct device_class *decode_device_class(struct doc *doc, const struct meta *meta)
{
    struct doc *spec = field_object(doc, "spec", 2);
    struct pointers configs = {0};

    DOC_EACH (item, at_most(field_objects(spec, "config", 2), ENTRY_LIMIT)) {
        struct device_config config = decode_device_config(field_inline(item, 1));
        config.from_class = true;
        pointers_add(&configs, device_config_intern(&config));
    }
    return device_class_intern(
        &(struct device_class){.meta = meta,
                               .selectors = decode_device_selectors(spec, 1),
                               .configs = pointers_to_list(&configs),
                               .extended_resource = field_atom(spec, "extendedResourceName", 4)});
}

const struct device_taint_rule *decode_device_taint_rule(struct doc *doc, const struct meta *meta)
{
    struct doc *spec = field_object(doc, "spec", 2), *selector = field_object(spec, "deviceSelector", 1);
    struct device_id id = {field_atom(selector, "driver", 2), field_atom(selector, "pool", 3),
                           field_atom(selector, "device", 4)};

    return device_taint_rule_intern(
        &(struct device_taint_rule){.meta = meta,
                                    .devices = selector ? device_id_intern(&id) : NULL,
                                    .class_name = field_atom(selector, "deviceClassName", 1),
                                    .selectors = decode_device_selectors(selector, 5),
                                    .taint = decode_taint(field_object(spec, "taint", 2))});
}
