#include "control/drain_records.h"

#include "codec/format/format.h"

enum { RECORD_VERSION = 1 };

const char *const roll_state_names[] = {"Waiting", "Draining", "Updating", "Returning",
                                        "Done",    "Degraded", NULL};
static const char *const drain_state_names[] = {"Draining", "Drained", NULL};

static bool read_record(const struct node *node, atom key, void (*read)(struct doc *doc, void *record),
                        void *record, struct error *err)
{
    atom text = labels_get(node->meta->annotations, key);
    AUTO(document) document = {0};

    if (!text)
        return true;
    struct doc *doc = json_parse(&document, text, strlen(text), err);
    if (doc && strcmp(atom_text(doc_get_text(doc, "version")), number_text(RECORD_VERSION).text) != 0) {
        error_set(err, "it is not of version %d, so a later berth may have written it", RECORD_VERSION);
    } else if (doc) {
        read(doc, record);
        if (!document.failed)
            return true;
        *err = document.error;
    }
    return error_wrap(err, "node %s: annotation %s", node->meta->name, key);
}

static void read_drain(struct doc *doc, void *result)
{
    struct pointers awaits = {0};

    DOC_EACH (item, field_objects(doc, "awaits", 0))
        pointers_add(&awaits, awaited_intern(&(struct awaited){
                                  .kind = field_required_atom(item, "kind", 0),
                                  .namespace = field_required_atom(item, "namespace", 0),
                                  .name = field_required_atom(item, "name", 0),
                                  .placed = (int32_t)field_integer(item, "placed", 0, 0, INT32_MAX, 0),
                                  .ready = (int32_t)field_integer(item, "ready", 0, 0, INT32_MAX, 0)}));
    *(struct drain_record *)result =
        (struct drain_record){.exists = true,
                              .finished = field_choice(doc, "state", 0, drain_state_names, -1),
                              .awaits = pointers_to_list(&awaits)};
}

bool drain_record_read(const struct node *node, struct drain_record *record, struct error *err)
{
    *record = (struct drain_record){0};
    return read_record(node, ANNOTATION_DRAIN, read_drain, record, err);
}

static void read_roll(struct doc *doc, void *result)
{
    *(struct roll_record *)result =
        (struct roll_record){.revision = field_required_atom(doc, "revision", 0),
                             .state = field_choice(doc, "state", 0, roll_state_names, -1),
                             .since_s = field_time(doc, "since", 0),
                             .cordoned = field_bool(doc, "cordoned", 0),
                             .boot_id = field_atom(doc, "bootID", 0),
                             .failed_step = field_choice(doc, "failedStep", 0, roll_state_names, 0),
                             .reason = field_atom(doc, "reason", 0)};
}

bool roll_record_read(const struct node *node, struct roll_record *record, struct error *err)
{
    *record = (struct roll_record){0};
    return read_record(node, ANNOTATION_ROLL, read_roll, record, err);
}

atom drain_record_text(const struct drain_record *record)
{
    AUTO(buffer) text = {0};
    struct json json = {.out = &text};

    json_begin_object(&json, NULL);
    json_integer(&json, "version", RECORD_VERSION);
    json_string(&json, "state", drain_state_names[record->finished]);
    json_begin_array(&json, "awaits");
    EACH (awaited, record->awaits) {
        json_begin_object(&json, NULL);
        json_string(&json, "kind", awaited->kind);
        json_string(&json, "namespace", awaited->namespace);
        json_string(&json, "name", awaited->name);
        json_integer(&json, "placed", awaited->placed);
        json_integer(&json, "ready", awaited->ready);
        json_end_object(&json);
    }
    json_end_array(&json);
    json_end_object(&json);
    return atom_from(text.data);
}

atom roll_record_text(const struct roll_record *record)
{
    AUTO(buffer) text = {0};
    struct json json = {.out = &text};

    json_begin_object(&json, NULL);
    json_integer(&json, "version", RECORD_VERSION);
    json_string(&json, "revision", record->revision);
    json_string(&json, "state", roll_state_names[record->state]);
    json_string(&json, "since", time_text(record->since_s).text);
    json_bool(&json, "cordoned", record->cordoned);
    if (record->boot_id)
        json_string(&json, "bootID", record->boot_id);
    if (record->state == ROLL_DEGRADED) {
        json_string(&json, "failedStep", roll_state_names[record->failed_step]);
        json_string(&json, "reason", record->reason);
    }
    json_end_object(&json);
    return atom_from(text.data);
}
