/* datum.h: what expressions evaluate to. Data are immutable, and point into the run, the program or the
 * device. An error is a datum too, since operators may absorb it. */
#pragma once
#include "base/quantity.h"
#include "cel/run.h"

enum datum_kind {
    DATUM_NULL,
    DATUM_BOOL,
    DATUM_INT,
    DATUM_UINT,
    DATUM_DOUBLE,
    DATUM_STRING,
    DATUM_BYTES,
    DATUM_LIST,
    DATUM_MAP,
    DATUM_TYPE,
    DATUM_DURATION,
    DATUM_TIMESTAMP,
    DATUM_OPTIONAL,
    DATUM_QUANTITY,
    DATUM_SEMVER,
    DATUM_IP,
    DATUM_CIDR,
    DATUM_URL,
    DATUM_FORMAT,
    DATUM_ERROR,
    /* Only static types have these. */
    DATUM_DEVICE,
    DATUM_DYN,
    DATUM_FIRST_PARAMETER,
    DATUM_SECOND_PARAMETER,
    DATUM_KIND_COUNT
};

struct datum {
    enum datum_kind kind;
    /* Bytes of a text or an address, items of a list or an optional, entries of a map. A quantity has its
     * place in the run's `is_wide` here. */
    uint32_t length;
    int16_t scale; /* a quantity's power of ten, a CIDR's prefix length, or a timestamp's offset in minutes */
    bool is_sum;   /* a quantity that add() or sub() made */
    bool has_every_domain; /* a map in which a missing key reads as an empty map */
    union {
        bool truth;
        int64_t integer;
        uint64_t natural;
        double real;
        nanos billionths;          /* a quantity, a duration or a timestamp */
        const char *text;          /* a string, bytes, a semver, a URL or an error; a NUL follows it */
        const struct datum *items; /* a map's keys and values alternate */
        enum datum_kind type;
        uint8_t address[16];
    };
};

const char *datum_kind_name(enum datum_kind kind); /* as type() gives it */

struct datum datum_bool(bool truth);
struct datum datum_int(int64_t integer);
struct datum datum_uint(uint64_t natural);
struct datum datum_double(double real);
struct datum datum_string(const char *text); /* borrows it */
struct datum datum_copy(struct cel_run *run, enum datum_kind kind, const char *text, size_t length);
struct datum datum_from_draft(struct cel_run *run, enum datum_kind kind); /* empties the draft */
struct datum datum_of_items(enum datum_kind kind, const struct datum *items, size_t length);
struct datum datum_some(struct cel_run *run, struct datum content);
struct datum datum_none(void);

PRINTF(2) struct datum datum_error(struct cel_run *run, const char *format, ...); /* empties the draft */
struct datum datum_no_overload(void);

bool datum_is_true(struct datum datum);
bool datum_is_false(struct datum datum);
bool datum_is_plain_text(struct datum datum); /* has no NUL, so C's functions see all of it */

/* A list or a map that is being built. */
struct datum_builder {
    struct datum *items;
    size_t count, capacity;
};

void datum_append(struct cel_run *run, struct datum_builder *builder, struct datum item);
struct datum datum_built(const struct datum_builder *builder, enum datum_kind kind);
