#include "codec/objects/node.h"

#include "codec/objects/conditions.h"
#include "codec/objects/holds.h"
#include "codec/objects/marks.h"
#include "codec/objects/resources.h"

static LIST(taint) decode_taints(struct doc *spec)
{
    struct pointers taints = {0};

    DOC_EACH (taint, field_objects(spec, "taints", 5))
        pointers_add(&taints, taint_intern(&(struct taint){
                                  .key = field_required_atom(taint, "key", 1),
                                  .value = field_atom(taint, "value", 2),
                                  .effect = 1 + field_choice(taint, "effect", 3, effect_names + 1, -1)}));
    return pointers_to_list(&taints);
}

static LIST(image) decode_images(struct doc *status)
{
    struct pointers images = {0};

    DOC_EACH (image, field_objects(status, "images", 8)) {
        int64_t bytes = field_integer(image, "sizeBytes", 2, INT64_MIN, INT64_MAX, 0);
        DOC_EACH (name, field_strings(image, "names", 1))
            pointers_add(&images,
                         image_intern(&(struct image){doc_atom(name), MAX(0, MIN(bytes, AMOUNT_LIMIT))}));
    }
    return pointers_to_list(&images);
}

const struct node *decode_node(struct doc *doc, const struct meta *meta)
{
    struct doc *spec = field_object(doc, "spec", 2), *status = field_object(doc, "status", 3);
    struct doc *conditions = field_objects(status, "conditions", 4);
    struct doc *ready = find_condition(conditions, "Ready", "True");
    struct node node = {
        .meta = meta,
        .marks = marks_read(meta->annotations),
        .holds = hold_list_read(labels_get(meta->annotations, ANNOTATION_HOLDS)),
        .provider_id = field_atom(spec, "providerID", 3),
        .cordoned = field_bool(spec, "unschedulable", 4),
        .taints = decode_taints(spec),
        .capacity = decode_resources(status, "capacity", 1),
        .allocatable = decode_resources(status, "allocatable", 2),
        .boot_id = field_atom(field_object(status, "nodeInfo", 7), "bootID", 3),
        .images = decode_images(status),
        .declared_features = field_atoms(status, "declaredFeatures", 14),
        .ready = ready || !doc_first(conditions),
        .disk_pressure = find_condition(conditions, "DiskPressure", "True"),
        .network_unavailable = find_condition(conditions, "NetworkUnavailable", "True"),
    };

    if (!ready && !(ready = find_condition(conditions, "Ready", "False")))
        ready = find_condition(conditions, "Ready", "Unknown");
    node.ready_changed_s = field_time(ready, "lastTransitionTime", 4);
    if (!node.allocatable)
        node.allocatable = node.capacity;
    return node_intern(&node);
}
