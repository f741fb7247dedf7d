/* Optional values. */
#include "cel/library/library.h"
#include "cel/library/tables.h"

static struct datum some(const struct cel_call *call)
{
    return datum_some(call->run, call->args[0]);
}

static struct datum none(const struct cel_call *call)
{
    (void)call;
    return datum_none();
}

static bool is_zero(struct datum datum)
{
    switch (datum.kind) {
    case DATUM_NULL:
        return true;
    case DATUM_BOOL:
        return !datum.truth;
    case DATUM_INT:
    case DATUM_UINT:
        return datum.natural == 0;
    case DATUM_DOUBLE:
        return datum.real == 0;
    case DATUM_DURATION:
        return datum.billionths == 0;
    default:
        return datum.kind >= DATUM_STRING && datum.kind <= DATUM_MAP && datum.length == 0;
    }
}

static struct datum some_unless_zero(const struct cel_call *call)
{
    return is_zero(call->args[0]) ? datum_none() : some(call);
}

static struct datum has_value(const struct cel_call *call)
{
    return datum_bool(call->args[0].length > 0);
}

static struct datum value(const struct cel_call *call)
{
    return call->args[0].length ? call->args[0].items[0]
                                : datum_error(call->run, "optional.none() dereference");
}

static struct datum end_of_list(const struct cel_call *call)
{
    struct datum list = call->args[0];

    return list.length ? datum_some(call->run, list.items[call->variant ? list.length - 1 : 0])
                       : datum_none();
}

static struct datum unwrap(const struct cel_call *call)
{
    struct datum list = call->args[0];
    struct datum_builder present = {0};

    cel_exert(call->run, list.length);
    for (size_t i = 0; i < list.length; i++) {
        if (list.items[i].kind != DATUM_OPTIONAL)
            return datum_no_overload();
        if (list.items[i].length)
            datum_append(call->run, &present, list.items[i].items[0]);
    }
    return datum_built(&present, DATUM_LIST);
}

static const struct cel_overload overloads[] = {
    {"optional.of", "A", "optional(A)", some, 0, 0},
    {"optional.ofNonZeroValue", "A", "optional(A)", some_unless_zero, 0, 0},
    {"optional.none", "", "optional", none, 0, 0},
    {"optional.unwrap", "list(optional(A))", "list(A)", unwrap, 0, 0},
    {".unwrapOpt", "list(optional(A))", "list(A)", unwrap, 0, 0},
    {".hasValue", "optional", "bool", has_value, 0, 0},
    {".value", "optional(A)", "A", value, 0, 0},
    {".first", "list(A)", "optional(A)", end_of_list, false, 0},
    {".last", "list(A)", "optional(A)", end_of_list, true, 0},
    /* Only their types are here: the evaluator runs them, since the alternative is lazy. */
    {".or", "optional(A),optional(A)", "optional(A)", NULL, 0, 0},
    {".orValue", "optional(A),A", "A", NULL, 0, 0},
    {0},
};

const struct cel_overload *const cel_optionals = overloads;
