#include "cel/datum.h"

#include <string.h>

const char *datum_kind_name(enum datum_kind kind)
{
    static const char *const names[DATUM_KIND_COUNT] = {
        [DATUM_NULL] = "null_type",
        [DATUM_BOOL] = "bool",
        [DATUM_INT] = "int",
        [DATUM_UINT] = "uint",
        [DATUM_DOUBLE] = "double",
        [DATUM_STRING] = "string",
        [DATUM_BYTES] = "bytes",
        [DATUM_LIST] = "list",
        [DATUM_MAP] = "map",
        [DATUM_TYPE] = "type",
        [DATUM_DURATION] = "google.protobuf.Duration",
        [DATUM_TIMESTAMP] = "google.protobuf.Timestamp",
        [DATUM_OPTIONAL] = "optional_type",
        [DATUM_QUANTITY] = "kubernetes.Quantity",
        [DATUM_SEMVER] = "kubernetes.Semver",
        [DATUM_IP] = "net.IP",
        [DATUM_CIDR] = "net.CIDR",
        [DATUM_URL] = "kubernetes.URL",
        [DATUM_FORMAT] = "kubernetes.NamedFormat",
        [DATUM_ERROR] = "error",
        [DATUM_DEVICE] = "kubernetes.DRADevice",
        [DATUM_DYN] = "dyn",
        [DATUM_FIRST_PARAMETER] = "A",
        [DATUM_SECOND_PARAMETER] = "B",
    };

    return names[kind];
}

struct datum datum_bool(bool truth)
{
    return (struct datum){.kind = DATUM_BOOL, .truth = truth};
}

struct datum datum_int(int64_t integer)
{
    return (struct datum){.kind = DATUM_INT, .integer = integer};
}

struct datum datum_uint(uint64_t natural)
{
    return (struct datum){.kind = DATUM_UINT, .natural = natural};
}

struct datum datum_double(double real)
{
    return (struct datum){.kind = DATUM_DOUBLE, .real = real};
}

struct datum datum_string(const char *text)
{
    return (struct datum){.kind = DATUM_STRING, .length = (uint32_t)strlen(text), .text = text};
}

struct datum datum_copy(struct cel_run *run, enum datum_kind kind, const char *text, size_t length)
{
    cel_exert(run, length + sizeof(max_align_t));
    return (struct datum){
        .kind = kind, .length = (uint32_t)length, .text = arena_copy(&run->arena, text, length)};
}

static void empty_draft(struct cel_run *run)
{
    if (run->draft.length > 0)
        buffer_set_length(&run->draft, 0);
}

struct datum datum_from_draft(struct cel_run *run, enum datum_kind kind)
{
    struct datum text = datum_copy(run, kind, buffer_text(&run->draft), run->draft.length);

    empty_draft(run);
    return text;
}

struct datum datum_of_items(enum datum_kind kind, const struct datum *items, size_t length)
{
    return (struct datum){.kind = kind, .length = (uint32_t)length, .items = items};
}

struct datum datum_some(struct cel_run *run, struct datum content)
{
    struct datum *item = cel_alloc(run, 1, sizeof *item);

    *item = content;
    return datum_of_items(DATUM_OPTIONAL, item, 1);
}

struct datum datum_none(void)
{
    return datum_of_items(DATUM_OPTIONAL, NULL, 0);
}

struct datum datum_error(struct cel_run *run, const char *format, ...)
{
    va_list args;

    empty_draft(run);
    va_start(args, format);
    buffer_vformat(&run->draft, format, args);
    va_end(args);
    return datum_from_draft(run, DATUM_ERROR);
}

struct datum datum_no_overload(void)
{
    struct datum error = datum_string("no such overload");

    error.kind = DATUM_ERROR;
    return error;
}

bool datum_is_true(struct datum datum)
{
    return datum.kind == DATUM_BOOL && datum.truth;
}

bool datum_is_false(struct datum datum)
{
    return datum.kind == DATUM_BOOL && !datum.truth;
}

bool datum_is_plain_text(struct datum datum)
{
    return strlen(datum.text) == datum.length;
}

void datum_append(struct cel_run *run, struct datum_builder *builder, struct datum item)
{
    if (builder->count == builder->capacity) {
        builder->capacity = MAX(4, 2 * builder->capacity);
        struct datum *items = cel_alloc(run, builder->capacity, sizeof *items);
        for (size_t i = 0; i < builder->count; i++)
            items[i] = builder->items[i];
        builder->items = items;
    }
    builder->items[builder->count++] = item;
}

struct datum datum_built(const struct datum_builder *builder, enum datum_kind kind)
{
    return datum_of_items(kind, builder->items, kind == DATUM_MAP ? builder->count / 2 : builder->count);
}
