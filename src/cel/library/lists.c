/* Functions of lists, and of lists as sets. */
#include "cel/compare.h"
#include "cel/library/library.h"
#include "cel/library/tables.h"

#include <inttypes.h>

static struct datum size(const struct cel_call *call)
{
    return datum_int(call->args[0].length);
}

static bool is_ordered(struct datum item)
{
    return (item.kind >= DATUM_BOOL && item.kind <= DATUM_BYTES) || item.kind == DATUM_DURATION ||
           item.kind == DATUM_TIMESTAMP;
}

/* As in Kubernetes, items that cannot be compared are in no particular order, and no error. */
static bool has_order(struct cel_run *run, struct datum a, struct datum b, int wanted)
{
    struct datum order = datum_order(run, a, b);

    return order.kind == DATUM_INT && order.integer == wanted;
}

static struct datum is_sorted(const struct cel_call *call)
{
    struct datum list = call->args[0];

    for (size_t i = 1; i < list.length; i++) {
        if (!is_ordered(list.items[i]))
            return datum_no_overload();
        if (has_order(call->run, list.items[i - 1], list.items[i], 1))
            return datum_bool(false);
    }
    return datum_bool(true);
}

static struct datum extreme(const struct cel_call *call)
{
    struct datum list = call->args[0];

    if (list.length == 0)
        return datum_error(call->run, "%s called on empty list", call->variant < 0 ? "min" : "max");
    struct datum best = list.items[0];
    for (size_t i = 1; i < list.length; i++) {
        if (!is_ordered(list.items[i]))
            return datum_no_overload();
        if (has_order(call->run, list.items[i], best, call->variant))
            best = list.items[i];
    }
    return best;
}

static struct datum sum(const struct cel_call *call)
{
    struct datum list = call->args[0], total = {.kind = call->variant, .billionths = 0};

    for (size_t i = 0; i < list.length && total.kind != DATUM_ERROR; i++)
        total = cel_add(call->run, total, list.items[i]);
    return total;
}

static struct datum index_of(const struct cel_call *call)
{
    struct datum list = call->args[0];

    for (int64_t i = 0; i < list.length; i++) {
        int64_t at = call->variant ? list.length - 1 - i : i;
        if (datum_is_true(datum_equal(call->run, list.items[at], call->args[1])))
            return datum_int(at);
    }
    return datum_int(-1);
}

static struct datum slice(const struct cel_call *call)
{
    struct datum list = call->args[0];
    int64_t start = call->args[1].integer, end = call->args[2].integer;

    if (start >= 0 && start <= end && end <= list.length)
        return datum_of_items(DATUM_LIST, start < end ? list.items + start : NULL, end - start);
    cel_draft_format(call->run, "cannot slice(%" PRId64 ", %" PRId64 "), ", start, end);
    if (start < 0 || end < 0)
        cel_draft_format(call->run, "negative indexes not supported");
    else if (start > end)
        cel_draft_format(call->run, "start index must be less than or equal to end index");
    else
        cel_draft_format(call->run, "list is length %" PRIu32, list.length);
    return datum_from_draft(call->run, DATUM_ERROR);
}

static void add_flattened(struct cel_run *run, struct datum_builder *flat, struct datum list, int64_t depth)
{
    for (size_t i = 0; i < list.length; i++) {
        cel_exert(run, CEL_STEP_EFFORT);
        if (depth > 0 && list.items[i].kind == DATUM_LIST)
            add_flattened(run, flat, list.items[i], depth - 1);
        else
            datum_append(run, flat, list.items[i]);
    }
}

static struct datum flatten(const struct cel_call *call)
{
    int64_t depth = call->count == 2 ? call->args[1].integer : 1;
    struct datum_builder flat = {0};

    if (depth < 0)
        return datum_error(call->run, "level must be non-negative");
    add_flattened(call->run, &flat, call->args[0], depth);
    return datum_built(&flat, DATUM_LIST);
}

static struct datum reverse(const struct cel_call *call)
{
    struct datum list = call->args[0], *items = cel_alloc(call->run, list.length, sizeof *items);

    for (size_t i = 0; i < list.length; i++)
        items[i] = list.items[list.length - 1 - i];
    return datum_of_items(DATUM_LIST, items, list.length);
}

static struct datum distinct(const struct cel_call *call)
{
    struct datum list = call->args[0];
    struct datum_builder kept = {0};

    cel_charge(call->run, 2 * (uint64_t)list.length * list.length);
    for (size_t i = 0; i < list.length; i++) {
        if (!datum_list_has(call->run, datum_built(&kept, DATUM_LIST), list.items[i]))
            datum_append(call->run, &kept, list.items[i]);
    }
    return datum_built(&kept, DATUM_LIST);
}

static struct datum range(const struct cel_call *call)
{
    int64_t count = MAX(0, call->args[0].integer);

    cel_charge(call->run, count);
    struct datum *items = cel_alloc(call->run, count, sizeof *items);
    for (int64_t i = 0; i < count; i++)
        items[i] = datum_int(i);
    return datum_of_items(DATUM_LIST, items, count);
}

/* By insertion: Kubernetes charges for the square of the length, so lists are short. */
struct datum cel_sort_by(struct cel_run *run, struct datum list, struct datum keys)
{
    cel_charge(run, 2 * (uint64_t)keys.length * keys.length);
    size_t *order = cel_alloc(run, keys.length, sizeof *order);
    struct datum *items = cel_alloc(run, keys.length, sizeof *items);

    for (size_t i = 0; i < keys.length; i++) {
        if (!is_ordered(keys.items[0]))
            return datum_error(run, "list elements must be comparable");
        if (keys.items[i].kind != keys.items[0].kind)
            return datum_error(run, "list elements must have the same type");
        size_t at = i;
        for (; at > 0 && has_order(run, keys.items[i], keys.items[order[at - 1]], -1); at--)
            order[at] = order[at - 1];
        order[at] = i;
    }
    for (size_t i = 0; i < keys.length; i++)
        items[i] = list.items[order[i]];
    return datum_of_items(DATUM_LIST, items, keys.length);
}

static struct datum sort(const struct cel_call *call)
{
    return cel_sort_by(call->run, call->args[0], call->args[0]);
}

static size_t count_shared(struct cel_run *run, struct datum items, struct datum set)
{
    size_t count = 0;

    cel_charge(run, (uint64_t)items.length * set.length);
    cel_exert(run, items.length);
    for (size_t i = 0; i < items.length; i++)
        count += datum_list_has(run, set, items.items[i]);
    return count;
}

static struct datum set_contains(const struct cel_call *call)
{
    return datum_bool(count_shared(call->run, call->args[1], call->args[0]) == call->args[1].length);
}

static struct datum sets_are_equivalent(const struct cel_call *call)
{
    return datum_bool(set_contains(call).truth &&
                      count_shared(call->run, call->args[0], call->args[1]) == call->args[0].length);
}

static struct datum sets_intersect(const struct cel_call *call)
{
    return datum_bool(count_shared(call->run, call->args[0], call->args[1]) > 0);
}

/* clang-format off */
#define ON_ORDERED(type) \
    {".isSorted", "list(" type ")", "bool", is_sorted, 0, CEL_WALKS}, \
    {".min", "list(" type ")", type, extreme, -1, CEL_WALKS}, \
    {".max", "list(" type ")", type, extreme, 1, CEL_WALKS}, \
    {".sort", "list(" type ")", "list(" type ")", sort, 0, 0}
/* clang-format on */

static const struct cel_overload overloads[] = {
    {"size", "list", "int", size, 0, CEL_OPERATOR},
    {"size", "map", "int", size, 0, CEL_OPERATOR},
    {".size", "list", "int", size, 0, CEL_OPERATOR},
    {".size", "map", "int", size, 0, CEL_OPERATOR},
    ON_ORDERED("int"),
    ON_ORDERED("uint"),
    ON_ORDERED("double"),
    ON_ORDERED("bool"),
    ON_ORDERED("duration"),
    ON_ORDERED("timestamp"),
    ON_ORDERED("string"),
    ON_ORDERED("bytes"),
    {".sum", "list(int)", "int", sum, DATUM_INT, CEL_WALKS},
    {".sum", "list(uint)", "uint", sum, DATUM_UINT, CEL_WALKS},
    {".sum", "list(double)", "double", sum, DATUM_DOUBLE, CEL_WALKS},
    {".sum", "list(duration)", "duration", sum, DATUM_DURATION, CEL_WALKS},
    {".indexOf", "list(A),A", "int", index_of, false, CEL_WALKS},
    {".lastIndexOf", "list(A),A", "int", index_of, true, CEL_WALKS},
    {".slice", "list(A),int,int", "list(A)", slice, 0, 0},
    {".flatten", "list(list(A))", "list(A)", flatten, 0, CEL_WALKS},
    {".flatten", "list,int", "list", flatten, 0, CEL_WALKS},
    {".reverse", "list(A)", "list(A)", reverse, 0, CEL_WALKS},
    {".distinct", "list(A)", "list(A)", distinct, 0, 0},
    {"lists.range", "int", "list(int)", range, 0, 0},
    {"sets.contains", "list(A),list(A)", "bool", set_contains, 0, 0},
    {"sets.equivalent", "list(A),list(A)", "bool", sets_are_equivalent, 0, 0},
    {"sets.intersects", "list(A),list(A)", "bool", sets_intersect, 0, 0},
    {0},
};

const struct cel_overload *const cel_lists = overloads;
