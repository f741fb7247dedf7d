#include "codec/format/fields.h"

#include "codec/format/protobuf.h"

#include <errno.h>
#include <inttypes.h>
#include <math.h>

static const char *const type_names[] = {
    [DOC_NULL] = "null",        [DOC_BOOL] = "true or false", [DOC_NUMBER] = "a number",
    [DOC_STRING] = "a string",  [DOC_LIST] = "a list",        [DOC_MAP] = "an object",
    [DOC_MESSAGE] = "an object"};

static bool is_message(const struct doc *doc)
{
    return doc && doc->type == DOC_MESSAGE;
}

static struct bytes bytes_of(const struct doc *message)
{
    return (struct bytes){message->text, message->length};
}

/* Advances `rest`, which is part of the message `parent`, past the next field with this number. */
static bool next_numbered(const struct doc *parent, struct bytes *rest, uint32_t number,
                          struct wire_field *field)
{
    while (wire_next(rest, field)) {
        if (field->number == number)
            return true;
    }
    if (rest->length > 0)
        doc_fail(parent, NULL, "malformed protobuf");
    return false;
}

/* The bytes in which to look for a field: none, if it is known to be absent. */
static struct bytes bytes_with(struct doc *message, uint32_t number)
{
    enum { SHORT_BYTES = 48 }; /* not worth a survey */
    struct bytes rest = bytes_of(message);
    struct wire_field field;

    if (!message->may_have && rest.length > SHORT_BYTES) {
        while (wire_next(&rest, &field))
            message->may_have |= UINT64_C(1) << field.number % 64;
        if (rest.length > 0) /* it is malformed, which the search will say */
            message->may_have = UINT64_MAX;
    }
    return !message->may_have || message->may_have >> number % 64 & 1 ? bytes_of(message) : bytes_from(NULL);
}

static bool find_numbered(struct doc *parent, uint32_t number, struct wire_field *field)
{
    struct bytes rest = bytes_with(parent, number);

    return next_numbered(parent, &rest, number, field);
}

static struct doc *add_wire_field(struct doc *parent, const char *name, enum doc_type type,
                                  const struct wire_field *field)
{
    struct doc *doc = doc_add(parent->document, parent, name, type);

    if (!field->has_bytes && (type == DOC_NUMBER || type == DOC_BOOL)) {
        struct short_text number = number_text((int64_t)field->integer);
        doc_set_text(doc, number.text, strlen(number.text));
        doc->truth = field->integer != 0;
    } else if (!field->has_bytes || type == DOC_NUMBER || type == DOC_BOOL) {
        doc_fail(doc, NULL, "expected %s", type_names[type]);
    } else if (type == DOC_STRING) {
        doc_set_text(doc, field->bytes.data, field->bytes.length);
    } else {
        doc->text = field->bytes.data;
        doc->length = field->bytes.length;
    }
    return doc;
}

/* YAML leaves `port: 80` and `ssd: true` unquoted, so any scalar passes for a string. */
static struct doc *expect(struct doc *doc, enum doc_type type)
{
    if (!doc)
        return NULL;
    doc->was_read = true;
    if (doc->type == type || (type == DOC_MAP && is_message(doc)) ||
        (type == DOC_STRING && (doc->type == DOC_NUMBER || doc->type == DOC_BOOL)))
        return doc;
    if (doc->type == DOC_STRING || doc->type == DOC_NUMBER || doc->type == DOC_BOOL)
        doc_fail(doc, NULL, "expected %s, found \"%.60s\"", type_names[type], doc->text);
    else if (doc->type != DOC_NULL)
        doc_fail(doc, NULL, "expected %s, found %s", type_names[type], type_names[doc->type]);
    return NULL;
}

/* Most fields that are asked for are absent, and this tells so in a few instructions where it is inlined. */
static inline bool surely_lacks(const struct doc *parent, const char *name)
{
    return !parent || (parent->type != DOC_MESSAGE && !(parent->may_have & doc_key_bit(name)));
}

__attribute__((noinline)) static struct doc *single(struct doc *parent, const char *name, uint32_t number,
                                                    enum doc_type type)
{
    struct wire_field field;

    if (!is_message(parent))
        return expect(doc_get(parent, name), type);
    if (!find_numbered(parent, number, &field))
        return NULL;
    return add_wire_field(parent, name, type == DOC_MAP ? DOC_MESSAGE : type, &field);
}

__attribute__((noinline)) static struct doc *repeated(struct doc *parent, const char *name, uint32_t number,
                                                      enum doc_type item_type)
{
    struct doc *list = NULL;
    struct wire_field field;

    if (!is_message(parent)) {
        list = expect(doc_get(parent, name), DOC_LIST);
        DOC_EACH (item, list)
            expect(item, item_type);
        return list;
    }
    for (struct bytes rest = bytes_with(parent, number); next_numbered(parent, &rest, number, &field);) {
        list = list ? list : doc_add(parent->document, parent, name, DOC_LIST);
        add_wire_field(list, NULL, item_type == DOC_MAP ? DOC_MESSAGE : item_type, &field);
    }
    return list;
}

/* Protobuf writes a map as a list of {1: key, 2: value}. */
static struct doc *mapping(struct doc *parent, const char *name, uint32_t number, enum doc_type wire_value)
{
    if (!is_message(parent))
        return expect(doc_get(parent, name), DOC_MAP);

    struct doc *entries = repeated(parent, name, number, DOC_MAP);
    if (!entries)
        return NULL;
    struct doc *map = doc_add(parent->document, parent, name, DOC_MAP);
    DOC_EACH (entry, entries) {
        struct wire_field value;
        if (!find_numbered(entry, 2, &value))
            value = (struct wire_field){.has_bytes = true, .bytes = {"", 0}};
        add_wire_field(map, atom_text(field_text(entry, "key", 1)), wire_value, &value);
    }
    return map;
}

struct doc *field_object(struct doc *parent, const char *name, uint32_t number)
{
    return surely_lacks(parent, name) ? NULL : single(parent, name, number, DOC_MAP);
}

struct doc *field_inline(struct doc *parent, uint32_t number)
{
    return is_message(parent) ? single(parent, NULL, number, DOC_MAP) : parent;
}

struct doc *field_objects(struct doc *parent, const char *name, uint32_t number)
{
    return surely_lacks(parent, name) ? NULL : repeated(parent, name, number, DOC_MAP);
}

struct doc *field_strings(struct doc *parent, const char *name, uint32_t number)
{
    return repeated(parent, name, number, DOC_STRING);
}

struct doc *field_integers(struct doc *parent, const char *name, uint32_t number)
{
    return repeated(parent, name, number, DOC_NUMBER);
}

struct doc *field_bools(struct doc *parent, const char *name, uint32_t number)
{
    return repeated(parent, name, number, DOC_BOOL);
}

struct doc *doc_object(struct doc *doc)
{
    return expect(doc, DOC_MAP);
}

struct doc *field_string_map(struct doc *parent, const char *name, uint32_t number)
{
    return surely_lacks(parent, name) ? NULL : mapping(parent, name, number, DOC_STRING);
}

struct doc *field_quantities(struct doc *parent, const char *name, uint32_t number)
{
    struct doc *map = surely_lacks(parent, name) ? NULL : mapping(parent, name, number, DOC_MESSAGE);

    doc_drop_overridden(map);
    return map;
}

atom_list field_keys(struct doc *parent, const char *name, uint32_t number)
{
    struct pointers keys = {0};

    DOC_EACH (entry, mapping(parent, name, number, DOC_MESSAGE)) {
        entry->was_read = true;
        pointers_add(&keys, atom_from(entry->key));
    }
    return pointers_to_list(&keys);
}

bool field_is_set(struct doc *parent, const char *name, uint32_t number)
{
    struct wire_field field;

    if (is_message(parent))
        return find_numbered(parent, number, &field);
    const struct doc *doc = doc_get(parent, name);
    return doc && doc->type != DOC_NULL;
}

const char *field_text(struct doc *parent, const char *name, uint32_t number)
{
    const struct doc *doc = surely_lacks(parent, name) ? NULL : single(parent, name, number, DOC_STRING);

    return doc && doc->text[0] ? doc->text : NULL;
}

bool field_has_nul(struct doc *parent, const char *name, uint32_t number)
{
    const struct doc *doc = single(parent, name, number, DOC_STRING);

    return doc && strlen(doc->text) < doc->length;
}

atom doc_atom(struct doc *doc)
{
    return expect(doc, DOC_STRING) ? atom_from(doc->text) : NULL;
}

atom field_atom(struct doc *parent, const char *name, uint32_t number)
{
    return atom_from(field_text(parent, name, number));
}

atom field_required_atom(struct doc *parent, const char *name, uint32_t number)
{
    atom text = field_atom(parent, name, number);

    if (parent && !text)
        doc_fail(parent, name, "is required");
    return text;
}

atom_list field_atoms(struct doc *parent, const char *name, uint32_t number)
{
    struct pointers atoms = {0};

    DOC_EACH (item, field_strings(parent, name, number))
        pointers_add(&atoms, doc_atom(item));
    return pointers_to_list(&atoms);
}

LIST(label) field_labels(struct doc *parent, const char *name, uint32_t number)
{
    struct pointers labels = {0};

    DOC_EACH (entry, field_string_map(parent, name, number))
        pointers_add(&labels, label_intern(&(struct label){atom_from(entry->key), doc_atom(entry)}));
    return labels_from(&labels);
}

bool field_bool(struct doc *parent, const char *name, uint32_t number)
{
    struct wire_field field;

    if (is_message(parent))
        return find_numbered(parent, number, &field) && field.integer != 0;
    const struct doc *doc = expect(doc_get(parent, name), DOC_BOOL);
    return doc && doc->truth;
}

static bool parse_whole_number(const char *text, int64_t *number)
{
    char *end;

    errno = 0;
    *number = strtoll(text, &end, 10);
    if (!*end && end != text)
        return errno == 0;
    double real = strtod(text, &end); /* tools that go through floats write 1e+06 */
    if (*end || end == text || !(fabs(real) < 9e18) || real != trunc(real))
        return false;
    *number = (int64_t)real;
    return true;
}

int64_t doc_integer(struct doc *doc)
{
    int64_t value = 0;

    if (expect(doc, DOC_NUMBER) && doc->text && !parse_whole_number(doc->text, &value))
        doc_fail(doc, NULL, "%.60s is not a whole number", doc->text);
    return value;
}

int64_t field_integer(struct doc *parent, const char *name, uint32_t number, int64_t least, int64_t most,
                      int64_t fallback)
{
    struct wire_field field;
    int64_t value;

    if (is_message(parent)) {
        if (!find_numbered(parent, number, &field))
            return fallback;
        value = (int64_t)field.integer;
    } else {
        const struct doc *doc = expect(doc_get(parent, name), DOC_NUMBER);
        if (!doc)
            return fallback;
        if (!parse_whole_number(doc->text, &value)) {
            doc_fail(doc, NULL, "%.60s is not a whole number", doc->text);
            return fallback;
        }
    }
    if (value >= least && value <= most)
        return value;
    doc_fail(parent, name, "%" PRId64 " is not between %" PRId64 " and %" PRId64, value, least, most);
    return fallback;
}

int64_t field_time(struct doc *parent, const char *name, uint32_t number)
{
    const int64_t year_1_s = -62135596800, year_10000_s = 253402300800;
    int64_t seconds = 0;

    if (is_message(parent))
        return field_integer(field_object(parent, name, number), "seconds", 1, year_1_s, year_10000_s, 0);
    const char *text = field_text(parent, name, number);
    if (text && !time_parse(text, &seconds))
        doc_fail(parent, name, "\"%.60s\" is not a time such as 2006-01-02T15:04:05Z", text);
    return seconds;
}

nanos doc_quantity(struct doc *doc)
{
    const char *text = NULL;
    nanos quantity = 0;

    if (is_message(doc))
        text = field_text(doc, "string", 1);
    else if (expect(doc, DOC_STRING))
        text = doc->text;
    if (text && !quantity_parse(text, &quantity))
        doc_fail(doc, NULL, "\"%.60s\" is not a quantity such as 2, 500m or 1Gi", text);
    else if (quantity < 0)
        doc_fail(doc, NULL, "%.60s is negative", text);
    return MAX(quantity, 0);
}

bool field_quantity(struct doc *parent, const char *name, uint32_t number, nanos *quantity)
{
    struct doc *doc = single(parent, name, number, is_message(parent) ? DOC_MAP : DOC_STRING);

    if (doc)
        *quantity = doc_quantity(doc);
    return doc != NULL;
}

int field_choice(struct doc *parent, const char *name, uint32_t number, const char *const *choices,
                 int fallback)
{
    const char *text = field_text(parent, name, number);
    AUTO(buffer) known = {0};

    if (!parent || (!text && fallback >= 0))
        return MAX(fallback, 0);
    for (int i = 0; text && choices[i]; i++) {
        if (strcmp(choices[i], text) == 0)
            return i;
    }
    for (int i = 0; choices[i]; i++) {
        buffer_separate(&known, choices[i + 1] ? ", " : " or ");
        buffer_add(&known, choices[i]);
    }
    doc_fail(parent, name, "expected %s, found \"%.60s\"", buffer_text(&known), atom_text(text));
    return MAX(fallback, 0);
}

const struct doc *doc_first_unread(const struct doc *doc)
{
    DOC_EACH (child, doc) {
        const struct doc *unread = child->was_read ? doc_first_unread(child) : child;
        if (unread)
            return unread;
    }
    return NULL;
}
