/* Arithmetic, comparison and membership. */
#include "cel/compare.h"
#include "cel/library/library.h"
#include "cel/library/tables.h"

static struct datum whole_result(struct cel_run *run, enum datum_kind kind, nanos value, bool overflowed)
{
    if (kind == DATUM_UINT)
        return overflowed || value < 0 || value > UINT64_MAX ? datum_error(run, "unsigned integer overflow")
                                                             : datum_uint((uint64_t)value);
    return overflowed || value < INT64_MIN || value > INT64_MAX ? datum_error(run, "integer overflow")
                                                                : datum_int((int64_t)value);
}

static struct datum calculate_whole(struct cel_run *run, int sign, struct datum a, struct datum b)
{
    nanos x = a.kind == DATUM_INT ? (nanos)a.integer : (nanos)a.natural;
    nanos y = a.kind == DATUM_INT ? (nanos)b.integer : (nanos)b.natural;
    uint64_t product;

    if (sign == '+' || sign == '-')
        return whole_result(run, a.kind, sign == '+' ? x + y : x - y, false);
    if (sign == '*') {
        bool overflowed = a.kind == DATUM_UINT && __builtin_mul_overflow(a.natural, b.natural, &product);
        return whole_result(run, a.kind, overflowed ? 0 : x * y, overflowed);
    }
    if (y == 0)
        return datum_error(run, "%s by zero", sign == '/' ? "division" : "modulus");
    return whole_result(run, a.kind, sign == '/' ? x / y : x % y, x == INT64_MIN && y == -1);
}

static struct datum calculate(struct cel_run *run, int sign, struct datum a, struct datum b)
{
    if (a.kind != DATUM_DOUBLE)
        return calculate_whole(run, sign, a, b);
    if (sign == '+' || sign == '-')
        return datum_double(sign == '+' ? a.real + b.real : a.real - b.real);
    return datum_double(sign == '*' ? a.real * b.real : a.real / b.real);
}

struct datum cel_add(struct cel_run *run, struct datum a, struct datum b)
{
    if (a.kind != b.kind)
        return datum_no_overload();
    return a.kind == DATUM_DURATION ? cel_time_from(run, a.kind, a.billionths + b.billionths)
                                    : calculate(run, '+', a, b);
}

static struct datum arithmetic(const struct cel_call *call)
{
    return calculate(call->run, call->variant, call->args[0], call->args[1]);
}

static struct datum negate(const struct cel_call *call)
{
    struct datum number = call->args[0];

    return number.kind == DATUM_DOUBLE ? datum_double(-number.real)
                                       : calculate(call->run, '-', datum_int(0), number);
}

static struct datum invert(const struct cel_call *call)
{
    return datum_bool(!call->args[0].truth);
}

static struct datum join_texts(const struct cel_call *call)
{
    cel_draft(call->run, call->args[0].text, call->args[0].length);
    cel_draft(call->run, call->args[1].text, call->args[1].length);
    cel_charge(call->run, call->run->draft.length / 10);
    return datum_from_draft(call->run, call->args[0].kind);
}

static struct datum join_lists(const struct cel_call *call)
{
    struct datum a = call->args[0], b = call->args[1];
    size_t count = (size_t)a.length + b.length;
    struct datum *items = cel_alloc(call->run, count, sizeof *items);

    for (size_t i = 0; i < count; i++)
        items[i] = i < a.length ? a.items[i] : b.items[i - a.length];
    return datum_of_items(DATUM_LIST, items, count);
}

static struct datum equal(const struct cel_call *call)
{
    return datum_equal(call->run, call->args[0], call->args[1]);
}

/* What == cannot compare is unequal here, and no error. */
static struct datum differ(const struct cel_call *call)
{
    return datum_bool(!datum_is_true(equal(call)));
}

enum { BELOW = 1, SAME = 2, ABOVE = 4 };

static struct datum relate(const struct cel_call *call)
{
    struct datum order = datum_order(call->run, call->args[0], call->args[1]);

    return order.kind == DATUM_ERROR ? order : datum_bool(call->variant & 1 << (order.integer + 1));
}

static struct datum is_in_list(const struct cel_call *call)
{
    if (call->variant)
        datum_require_hashable(call->run, call->args[0]);
    return datum_bool(datum_list_has(call->run, call->args[1], call->args[0]));
}

static struct datum is_in_map(const struct cel_call *call)
{
    return datum_bool(datum_lookup(call->run, call->args[1], call->args[0]));
}

/* clang-format off */
#define ARITHMETIC(name, sign, type) {name, type "," type, type, arithmetic, sign, CEL_OPERATOR}
#define ON_NUMBERS(name, sign) ARITHMETIC(name, sign, "int"), ARITHMETIC(name, sign, "uint"), ARITHMETIC(name, sign, "double")
#define RELATION(name, orders, types) {name, types, "bool", relate, orders, CEL_OPERATOR}
#define NUMBER_RELATIONS(name, orders, type) \
    RELATION(name, orders, type ",int"), RELATION(name, orders, type ",uint"), RELATION(name, orders, type ",double")
#define RELATIONS(name, orders) \
    NUMBER_RELATIONS(name, orders, "int"), NUMBER_RELATIONS(name, orders, "uint"), \
    NUMBER_RELATIONS(name, orders, "double"), RELATION(name, orders, "bool,bool"), \
    RELATION(name, orders, "string,string"), RELATION(name, orders, "bytes,bytes"), \
    RELATION(name, orders, "duration,duration"), RELATION(name, orders, "timestamp,timestamp")
/* clang-format on */

static const struct cel_overload overloads[] = {
    {"_==_", "A,A", "bool", equal, 0, 0},
    {"_!=_", "A,A", "bool", differ, 0, 0},
    {"!_", "bool", "bool", invert, 0, CEL_TERSE},
    {"-_", "int", "int", negate, 0, CEL_OPERATOR},
    {"-_", "double", "double", negate, 0, CEL_OPERATOR},
    {"@in", "A,list(A)", "bool", is_in_list, false, CEL_TERSE},
    {"@in_constants", "A,list(A)", "bool", is_in_list, true, CEL_TERSE},
    {"@in", "A,map(A,B)", "bool", is_in_map, 0, CEL_TERSE},
    ON_NUMBERS("_+_", '+'),
    ON_NUMBERS("_-_", '-'),
    ON_NUMBERS("_*_", '*'),
    ON_NUMBERS("_/_", '/'),
    ARITHMETIC("_%_", '%', "int"),
    ARITHMETIC("_%_", '%', "uint"),
    {"_+_", "string,string", "string", join_texts, 0, CEL_OPERATOR},
    {"_+_", "bytes,bytes", "bytes", join_texts, 0, CEL_OPERATOR},
    {"_+_", "list(A),list(A)", "list(A)", join_lists, 0, CEL_OPERATOR},
    RELATIONS("_<_", BELOW),
    RELATIONS("_<=_", BELOW | SAME),
    RELATIONS("_>_", ABOVE),
    RELATIONS("_>=_", ABOVE | SAME),
    {0},
};

const struct cel_overload *const cel_operators = overloads;
