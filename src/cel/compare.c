#include "cel/compare.h"

#include "cel/semver.h"

#include <math.h>
#include <string.h>

static bool is_number(struct datum datum)
{
    return datum.kind == DATUM_INT || datum.kind == DATUM_UINT || datum.kind == DATUM_DOUBLE;
}

static bool is_nan(struct datum datum)
{
    return datum.kind == DATUM_DOUBLE && isnan(datum.real);
}

static nanos whole(struct datum number)
{
    return number.kind == DATUM_INT ? (nanos)number.integer : (nanos)number.natural;
}

static double rounded(struct datum number)
{
    return number.kind == DATUM_DOUBLE ? number.real : (double)whole(number);
}

static int order_numbers(struct datum a, struct datum b)
{
    if (a.kind == DATUM_DOUBLE || b.kind == DATUM_DOUBLE)
        return COMPARE(rounded(a), rounded(b));
    return COMPARE(whole(a), whole(b));
}

static int order_texts(struct cel_run *run, struct datum a, struct datum b)
{
    cel_exert(run, MIN(a.length, b.length) / 8);
    int order = memcmp(a.text, b.text, MIN(a.length, b.length));
    return order ? COMPARE(order, 0) : COMPARE(a.length, b.length);
}

struct datum datum_order(struct cel_run *run, struct datum a, struct datum b)
{
    cel_exert(run, CEL_STEP_EFFORT);
    if (is_number(a) && is_number(b))
        return is_nan(a) || is_nan(b) ? datum_error(run, "NaN values cannot be ordered")
                                      : datum_int(order_numbers(a, b));
    if (a.kind != b.kind)
        return datum_no_overload();
    switch (a.kind) {
    case DATUM_BOOL:
        return datum_int(COMPARE(a.truth, b.truth));
    case DATUM_STRING:
    case DATUM_BYTES:
        return datum_int(order_texts(run, a, b));
    case DATUM_DURATION:
    case DATUM_TIMESTAMP:
        return datum_int(COMPARE(a.billionths, b.billionths));
    default:
        return datum_no_overload();
    }
}

/* As in Kubernetes, items that cannot be compared do not make two collections differ. */
static bool collections_equal(struct cel_run *run, struct datum a, struct datum b)
{
    if (a.length != b.length)
        return false;
    for (size_t i = 0; i < a.length; i++) {
        const struct datum *mine = a.kind == DATUM_MAP ? &a.items[2 * i + 1] : &a.items[i];
        const struct datum *theirs = a.kind == DATUM_MAP ? datum_lookup(run, b, a.items[2 * i]) : &b.items[i];
        if (!theirs || datum_is_false(datum_equal(run, *mine, *theirs)))
            return false;
    }
    return true;
}

struct datum datum_equal(struct cel_run *run, struct datum a, struct datum b)
{
    cel_exert(run, CEL_STEP_EFFORT);
    if (a.kind == DATUM_ERROR || b.kind == DATUM_ERROR) /* an optional may hold what berth cannot know */
        cel_stop(run, a.kind == DATUM_ERROR ? a.text : b.text);
    if (a.kind == DATUM_NULL || b.kind == DATUM_NULL)
        return datum_bool(a.kind == b.kind);
    if (is_number(a) && is_number(b))
        return datum_bool(!is_nan(a) && !is_nan(b) && order_numbers(a, b) == 0);
    if (a.kind != b.kind)
        return a.kind >= DATUM_QUANTITY ? datum_no_overload() : datum_bool(false);
    switch (a.kind) {
    case DATUM_LIST:
    case DATUM_MAP:
        return datum_bool(collections_equal(run, a, b));
    case DATUM_OPTIONAL:
        return a.length && b.length ? datum_equal(run, *a.items, *b.items) : datum_bool(a.length == b.length);
    case DATUM_TYPE:
        return datum_bool(a.type == b.type);
    case DATUM_QUANTITY: /* Kubernetes does not recognise a sum on the right */
        return b.is_sum ? datum_no_overload() : datum_bool(a.billionths == b.billionths);
    case DATUM_SEMVER:
        cel_exert(run, 64 + a.length + b.length);
        return datum_bool(semver_compare(a, b) == 0);
    case DATUM_IP:
    case DATUM_CIDR:
        return datum_bool(a.length == b.length && a.scale == b.scale &&
                          !memcmp(a.address, b.address, a.length));
    case DATUM_FORMAT:
        return datum_bool(a.integer == b.integer);
    case DATUM_URL:
        return datum_bool(order_texts(run, a, b) == 0);
    default:
        return datum_bool(datum_order(run, a, b).integer == 0);
    }
}

bool datum_list_has(struct cel_run *run, struct datum list, struct datum item)
{
    for (size_t i = 0; i < list.length; i++) {
        if (datum_is_true(datum_equal(run, item, list.items[i])))
            return true;
    }
    return false;
}

void datum_require_hashable(struct cel_run *run, struct datum key)
{
    if (key.kind == DATUM_SEMVER)
        cel_stop(run, "internal error: runtime error: hash of unhashable type cel.Semver");
    if (key.kind == DATUM_BYTES)
        cel_stop(run, "internal error: runtime error: hash of unhashable type types.Bytes");
}

const struct datum *datum_lookup(struct cel_run *run, struct datum map, struct datum key)
{
    datum_require_hashable(run, key);
    for (size_t i = 0; i < map.length; i++) {
        if (datum_is_true(datum_equal(run, key, map.items[2 * i])))
            return &map.items[2 * i + 1];
    }
    return NULL;
}

bool datum_put(struct cel_run *run, struct datum_builder *map, struct datum key, struct datum content)
{
    const struct datum *old = datum_lookup(run, datum_built(map, DATUM_MAP), key);

    if (key.kind < DATUM_BOOL || key.kind > DATUM_STRING) /* Kubernetes would compare most by their address */
        cel_stop(run, "only bools, numbers and strings are supported as keys");
    if (old) {
        map->items[old - map->items] = content;
        return false;
    }
    datum_append(run, map, key);
    datum_append(run, map, content);
    return true;
}
