#include "codec/objects/device_record.h"

#include "codec/objects/decode.h"

enum { RECORD_VERSION = 1 };

atom device_record_encode(const struct device_record *record, const struct doc *items)
{
    AUTO(buffer) text = {0};
    struct json json = {.out = &text};

    json_begin_object(&json, NULL);
    json_integer(&json, "version", RECORD_VERSION);
    json_string(&json, "group", record->group);
    json_string(&json, "machines", record->machines);
    json_begin_array(&json, "slices");
    EACH (slice, record->slices) {
        DOC_EACH (item, items) {
            if (atom_from(doc_get_text(doc_get(item, "metadata"), "name")) != slice->meta->name ||
                !doc_get(item, "spec"))
                continue;
            json_begin_object(&json, NULL);
            json_begin_object(&json, "metadata");
            json_string(&json, "name", slice->meta->name);
            json_end_object(&json);
            json_doc(&json, "spec", doc_get(item, "spec"));
            json_end_object(&json);
        }
    }
    json_end_array(&json);
    json_end_object(&json);
    return atom_from(text.data);
}

bool device_record_decode(const char *text, struct device_record *record, struct error *err)
{
    AUTO(document) document = {0};
    struct doc *doc = json_parse(&document, text, strlen(text), err);
    struct pointers slices = {0};

    if (!doc)
        return false;
    doc = doc_object(doc);
    if (field_integer(doc, "version", 0, 0, INT32_MAX, 0) != RECORD_VERSION)
        return error_set(err, "version: this berth reads only version %d", RECORD_VERSION);
    record->group = field_atom(doc, "group", 0);
    record->machines = field_required_atom(doc, "machines", 0);
    DOC_EACH (item, field_objects(doc, "slices", 0)) {
        const struct device_slice *slice =
            decode_object(KIND_DEVICE_SLICE, item, &(struct decode_options){0});

        if (slice && (!slice->reach || !slice->reach->node_name))
            doc_fail(item, "spec.nodeName", "is required");
        pointers_add(&slices, slice);
    }
    record->slices = pointers_to_list(&slices);
    return !document.failed || error_set(err, "%s", document.error.text);
}
