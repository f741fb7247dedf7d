#include "codec/objects/marks.h"

#include "base/clock.h"
#include "codec/format/format.h"

enum { RECORD_VERSION = 1 };

static const char *const drain_state_names[] = {"Draining", "Drained", NULL};
static const char *const scale_down_state_names[] = {"Emptying", "Deleting", NULL};

/* A format's reader gives the record in `doc` or, without one, a record that has only the `problem`. */
typedef const void *record_reader(struct doc *doc, atom problem);

static const void *read_record(LIST(label) annotations, atom key, record_reader *read)
{
    atom text = labels_get(annotations, key);
    AUTO(document) document = {0};
    struct error err;

    if (!text)
        return NULL;
    struct doc *doc = json_parse(&document, text, strlen(text), &err);
    if (doc && strcmp(atom_text(doc_get_text(doc, "version")), number_text(RECORD_VERSION).text) != 0) {
        error_set(&err, "it is not of version %d, so a later berth may have written it", RECORD_VERSION);
    } else if (doc) {
        const void *record = read(doc, NULL);
        if (!document.failed)
            return record;
        err = document.error;
    }
    return read(NULL, atom_format("annotation %s: %s", key, err.text));
}

static const struct awaited *read_awaited(struct doc *item)
{
    return awaited_intern(
        &(struct awaited){.kind = field_required_atom(item, "kind", 0),
                          .namespace = field_required_atom(item, "namespace", 0),
                          .name = field_required_atom(item, "name", 0),
                          .placed = (int32_t)field_integer(item, "placed", 0, 0, INT32_MAX, 0),
                          .ready = (int32_t)field_integer(item, "ready", 0, 0, INT32_MAX, 0)});
}

static const void *read_drain(struct doc *doc, atom problem)
{
    struct pointers awaits = {0};

    DOC_EACH (item, field_objects(doc, "awaits", 0))
        pointers_add(&awaits, read_awaited(item));
    return drain_record_intern(
        &(struct drain_record){.awaits = pointers_to_list(&awaits),
                               .cordoned_by = field_atom(doc, "cordonedBy", 0),
                               .finished = doc && field_choice(doc, "state", 0, drain_state_names, -1),
                               .problem = problem});
}

static const void *read_roll(struct doc *doc, atom problem)
{
    if (!doc)
        return roll_record_intern(&(struct roll_record){.problem = problem});
    return roll_record_intern(
        &(struct roll_record){.revision = field_required_atom(doc, "revision", 0),
                              .state = field_choice(doc, "state", 0, roll_state_names, -1),
                              .since_s = field_time(doc, "since", 0),
                              .cordoned = field_bool(doc, "cordoned", 0),
                              .managed = field_bool(doc, "managed", 0),
                              .keeps_drain = field_bool(doc, "keepDrain", 0),
                              .boot_id = field_atom(doc, "bootID", 0),
                              .failed_step = field_choice(doc, "failedStep", 0, roll_state_names, 0),
                              .reason = field_atom(doc, "reason", 0)});
}

static const void *read_scale_down(struct doc *doc, atom problem)
{
    return scale_down_record_intern(&(struct scale_down_record){
        .committed = doc && field_choice(doc, "state", 0, scale_down_state_names, -1),
        .cordoned = field_bool(doc, "cordoned", 0),
        .problem = problem});
}

/* A berth that does not know `by` refuses the whole record, so a rebalance passes for a drain there. */
static enum holder read_holder(struct doc *item)
{
    enum holder by = 1 + field_choice(item, "by", 0, holder_names + 1, -1);

    return field_bool(item, "rebalance", 0) ? HOLDER_REBALANCE : by;
}

static void write_holder(struct json *json, enum holder holder)
{
    json_string(json, "by", holder_names[holder == HOLDER_REBALANCE ? HOLDER_DRAIN : holder]);
    if (holder == HOLDER_REBALANCE)
        json_bool(json, "rebalance", true);
}

static const void *read_disturbing(struct doc *doc, atom problem)
{
    struct pointers items = {0};

    DOC_EACH (item, field_objects(doc, "workloads", 0))
        pointers_add(
            &items, disturbance_intern(&(struct disturbance){.awaited = read_awaited(item),
                                                             .pods = field_atoms(item, "pods", 0),
                                                             .evacuation = field_required_atom(item, "id", 0),
                                                             .holder = read_holder(item),
                                                             .until_s = field_time(item, "until", 0),
                                                             .stranded = field_bool(item, "stranded", 0)}));
    return disturbance_list_intern(&(struct disturbance_list){pointers_to_list(&items), problem});
}

struct marks marks_read(LIST(label) annotations)
{
    return (struct marks){.drain = read_record(annotations, ANNOTATION_DRAIN, read_drain),
                          .roll = read_record(annotations, ANNOTATION_ROLL, read_roll),
                          .scale_down = read_record(annotations, ANNOTATION_SCALE_DOWN, read_scale_down),
                          .disturbing = read_record(annotations, ANNOTATION_DISTURBING, read_disturbing)};
}

static atom record_text(const void *record, void (*write)(struct json *json, const void *record))
{
    AUTO(buffer) text = {0};
    struct json json = {.out = &text};

    if (!record)
        return NULL;
    json_begin_object(&json, NULL);
    json_integer(&json, "version", RECORD_VERSION);
    write(&json, record);
    json_end_object(&json);
    return atom_from(text.data);
}

static void write_awaited(struct json *json, const struct awaited *awaited)
{
    json_string(json, "kind", awaited->kind);
    json_string(json, "namespace", awaited->namespace);
    json_string(json, "name", awaited->name);
    json_integer(json, "placed", awaited->placed);
    json_integer(json, "ready", awaited->ready);
}

static void write_drain(struct json *json, const void *record)
{
    const struct drain_record *drain = record;

    json_string(json, "state", drain_state_names[drain->finished]);
    if (drain->cordoned_by)
        json_string(json, "cordonedBy", drain->cordoned_by);
    json_begin_array(json, "awaits");
    EACH (awaited, drain->awaits) {
        json_begin_object(json, NULL);
        write_awaited(json, awaited);
        json_end_object(json);
    }
    json_end_array(json);
}

static void write_roll(struct json *json, const void *record)
{
    const struct roll_record *roll = record;

    json_string(json, "revision", roll->revision);
    json_string(json, "state", roll_state_names[roll->state]);
    json_string(json, "since", time_text(roll->since_s).text);
    json_bool(json, "cordoned", roll->cordoned);
    if (roll->managed)
        json_bool(json, "managed", true);
    if (roll->keeps_drain)
        json_bool(json, "keepDrain", true);
    if (roll->boot_id)
        json_string(json, "bootID", roll->boot_id);
    if (roll->state == ROLL_DEGRADED) {
        json_string(json, "failedStep", roll_state_names[roll->failed_step]);
        json_string(json, "reason", roll->reason);
    }
}

static void write_scale_down(struct json *json, const void *record)
{
    const struct scale_down_record *scale_down = record;

    json_string(json, "state", scale_down_state_names[scale_down->committed]);
    json_bool(json, "cordoned", scale_down->cordoned);
}

static void write_disturbing(struct json *json, const void *record)
{
    json_begin_array(json, "workloads");
    EACH (item, ((const struct disturbance_list *)record)->items) {
        json_begin_object(json, NULL);
        write_awaited(json, item->awaited);
        write_holder(json, item->holder);
        json_string(json, "id", item->evacuation);
        json_string(json, "until", time_text(item->until_s).text);
        json_begin_array(json, "pods");
        EACH (uid, item->pods)
            json_string(json, NULL, atom_text(uid));
        json_end_array(json);
        if (item->stranded)
            json_bool(json, "stranded", true);
        json_end_object(json);
    }
    json_end_array(json);
}

atom drain_record_text(const struct drain_record *record)
{
    return record_text(record, write_drain);
}

atom roll_record_text(const struct roll_record *record)
{
    return record_text(record, write_roll);
}

atom scale_down_record_text(const struct scale_down_record *record)
{
    return record_text(record, write_scale_down);
}

atom disturbance_list_text(const struct disturbance_list *list)
{
    return record_text(list, write_disturbing);
}
