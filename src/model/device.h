/* device.h: the devices that drivers publish in ResourceSlices, the classes that group them, and the rules
 * that taint them. device_claim.h has the other side. */
#pragma once
#include "model/node.h"

/* `nanos` that need no more alignment than a value has. */
typedef nanos stored_nanos __attribute__((aligned(8)));

/* It stands for a selector that an atom cannot hold, and does not compile. */
#define SELECTOR_WITH_NUL ATOM("<a selector with a NUL byte>")

enum attribute_type { ATTRIBUTE_INT, ATTRIBUTE_BOOL, ATTRIBUTE_STRING, ATTRIBUTE_VERSION };

VALUES_BEGIN
struct device_id {
    atom driver, pool, name;
};

struct attribute_value {
    atom text;
    int64_t number; /* or a bool, as 0 or 1 */
    enum attribute_type type;
    char padding[4];
};

/* Names of attributes and capacities are "domain/name", or "name" in the driver's domain. */
struct device_attribute {
    atom name;
    LIST(attribute_value) values; /* one, unless it `is_list` */
    bool is_list;
    char padding[7];
};

struct device_quantity {
    atom text; /* as it was written */
    stored_nanos value;
};

/* How much of a shared device's capacity one request may take. All are optional. */
struct capacity_policy {
    const struct device_quantity *fallback, *least, *most, *step;
    LIST(device_quantity) choices; /* ascending */
};

/* What a device has, or what a request asks for or was given. Lists are sorted by name. */
struct device_capacity {
    atom name;
    const struct device_quantity *amount;
    const struct capacity_policy *policy; /* or NULL */
};

/* All that a selector can see. */
struct device_traits {
    atom driver;
    LIST(device_attribute) attributes;
    LIST(device_capacity) capacities;
    bool shareable; /* allowMultipleAllocations */
    char padding[7];
};

/* Something that the partitions of a device draw on: its size, or one partition's part of it. */
struct device_counter {
    atom id; /* "set/name" */
    atom name;
    stored_nanos amount;
};

struct device_taint {
    atom key, value, effect;
};

/* The nodes from which a device can be used. With neither a name nor a selector, all of them. */
struct device_reach {
    atom node_name;
    const struct node_selector *selector;
};

struct device {
    const struct device_id *id;
    const struct device_traits *traits;
    const struct device_reach *reach; /* its slice's, or its own; NULL for no node */
    LIST(device_counter) draws;
    LIST(device_taint) taints;
    atom_list binding_conditions, binding_failure_conditions;
    bool binds_to_node;
    char padding[7];
};

struct device_slice {
    const struct meta *meta;
    atom driver, pool;
    const struct device_reach *reach; /* NULL if each device has its own */
    LIST(device) devices;
    LIST(device_counter) counters;
    int64_t generation, pool_size; /* how many slices that generation has */
};

/* Settings for a driver, which berth only passes on. */
struct device_config {
    atom driver;
    atom parameters;    /* JSON. They may hold secrets, so snapshots leave them out. */
    atom_list requests; /* none means all */
    bool from_class;
    char padding[7];
};

struct device_class {
    const struct meta *meta;
    atom_list selectors;
    LIST(device_config) configs;
    atom extended_resource;
};

struct device_taint_rule {
    const struct meta *meta;
    const struct device_id *devices; /* an empty part matches any; NULL matches no device */
    atom class_name;                 /* this and `selectors` ended with Kubernetes 1.34 */
    atom_list selectors;
    const struct device_taint *taint;
};
VALUES_END
VALUE_TYPE(device_id, name);
VALUE_TYPE(attribute_value, text);
VALUE_TYPE(device_attribute, values);
VALUE_TYPE(device_quantity, text);
VALUE_TYPE(capacity_policy, choices);
VALUE_TYPE(device_capacity, policy);
VALUE_TYPE(device_traits, capacities);
VALUE_TYPE(device_counter, name);
VALUE_TYPE(device_taint, effect);
VALUE_TYPE(device_reach, selector);
VALUE_TYPE(device, binding_failure_conditions);
VALUE_TYPE(device_slice, counters);
VALUE_TYPE(device_config, requests);
VALUE_TYPE(device_class, extended_resource);
VALUE_TYPE(device_taint_rule, taint);

atom device_id_text(const struct device_id *id);                                  /* driver/pool/name */
bool device_reach_has(const struct device_reach *reach, const struct node *node); /* takes NULL */
bool device_slice_reaches(const struct device_slice *slice, const struct node *node);

/* Of the attribute "domain/name". NULL if the device lacks it. */
LIST(attribute_value) device_attribute_values(const struct device_traits *traits, atom name);

const struct device_quantity *device_quantity_of(nanos value);
const struct device_capacity *device_capacities_find(LIST(device_capacity) capacities, atom name);

/* What a request takes of a capacity, if it asks for `asked` or, with NULL, does not say. NULL if the
 * capacity's policy allows no such share. */
const struct device_quantity *device_capacity_share(const struct device_capacity *capacity,
                                                    const struct device_quantity *asked);
