/* Quantities. Kubernetes holds one as 64 bits and a power of ten where the way it was written allows, and
 * otherwise as a big decimal. Only the first kind can be an integer, so the kind is kept too. */
#include "cel/library/library.h"
#include "cel/library/tables.h"

#include <string.h>

#define QUANTITY_LIMIT ((nanos)1 << 120)

enum { FINEST_SCALE = -9, COARSEST_SCALE = 27 };

static nanos power_of_ten(int exponent)
{
    nanos power = 1;

    while (exponent-- > 0)
        power *= 10;
    return power;
}

static nanos mantissa(struct datum quantity)
{
    return quantity.billionths / power_of_ten(quantity.scale - FINEST_SCALE);
}

static bool fits_64_bits(nanos number)
{
    return number >= INT64_MIN && number <= INT64_MAX;
}

static uint32_t record_width(struct cel_run *run, bool is_wide)
{
    VEC_PUSH(run->is_wide, is_wide);
    return (uint32_t)run->is_wide.count - 1;
}

static bool *is_wide(const struct cel_call *call, struct datum quantity)
{
    return &call->run->is_wide.items[quantity.length];
}

static struct datum within_limit(struct cel_run *run, struct datum quantity)
{
    if (quantity.billionths <= -QUANTITY_LIMIT || quantity.billionths >= QUANTITY_LIMIT)
        cel_stop(run, "quantities beyond 1e27 are not supported");
    return quantity;
}

static struct datum malformed(struct cel_run *run, struct datum text)
{
    const char *at = text.text + (*text.text == '+' || *text.text == '-');

    at += strspn(at, "0123456789");
    if (*at == '.')
        at += 1 + strspn(at + 1, "0123456789");
    at += strspn(at, "eEinumkKMGTP");
    at += *at == '+' || *at == '-';
    at += strspn(at, "0123456789");
    if (text.length > 0 && at == text.text + text.length)
        return datum_error(run, "unable to parse quantity's suffix");
    return datum_error(
        run, "quantities must match the regular expression '^([+-]?[0-9.]+)([eEinumkKMGTP]*[-+]?[0-9]*)$'");
}

static bool is_written_narrow(const struct quantity_form *form)
{
    long whole_digits = MAX(1, form->whole_digits);

    if (form->twos)
        return form->fraction_digits == 0 && whole_digits + form->twos * 3 / 10 <= 14;
    return whole_digits + form->fraction_digits <= 18 && form->tens - form->fraction_digits >= FINEST_SCALE;
}

static struct datum parse(struct cel_run *run, struct datum text)
{
    const nanos binary_limit = (nanos)INT64_MAX * NANOS_PER_UNIT;
    struct datum quantity = {.kind = DATUM_QUANTITY, .scale = FINEST_SCALE};
    struct quantity_form form;
    int sign_length = *text.text == '+' || *text.text == '-';

    /* A missing number, as in "Gi", is zero. */
    cel_draft_format(run, "%.*s0%s", sign_length, text.text, text.text + sign_length);
    const char *padded = datum_from_draft(run, DATUM_STRING).text;
    if (text.length == 0 || !datum_is_plain_text(text) ||
        !quantity_parse_within(padded, QUANTITY_LIMIT, &quantity.billionths, &form))
        return malformed(run, text);
    if (form.twos)
        quantity.billionths = MAX(-binary_limit, MIN(quantity.billionths, binary_limit));
    quantity.length = record_width(run, !is_written_narrow(&form));
    if (is_written_narrow(&form))
        quantity.scale = (int16_t)MIN(form.tens - form.fraction_digits, COARSEST_SCALE);
    return quantity;
}

struct datum cel_quantity_from(struct cel_run *run, struct datum text)
{
    struct datum quantity = parse(run, text);

    return quantity.kind == DATUM_ERROR ? quantity : within_limit(run, quantity);
}

static struct datum from_string(const struct cel_call *call)
{
    return cel_quantity_from(call->run, call->args[0]);
}

static struct datum is_quantity(const struct cel_call *call)
{
    return datum_bool(parse(call->run, call->args[0]).kind == DATUM_QUANTITY);
}

static struct datum sign(const struct cel_call *call)
{
    return datum_int(COMPARE(call->args[0].billionths, 0));
}

static struct datum compare(const struct cel_call *call)
{
    int order = COMPARE(call->args[0].billionths, call->args[1].billionths);

    *is_wide(call, call->args[0]) |=
        *is_wide(call, call->args[1]); /* Kubernetes converts the receiver in place */
    return call->variant ? datum_bool(order == call->variant) : datum_int(order);
}

static struct datum is_integer(const struct cel_call *call)
{
    struct datum quantity = call->args[0];

    return datum_bool(!*is_wide(call, quantity) && quantity.scale >= 0 &&
                      fits_64_bits(quantity.billionths / NANOS_PER_UNIT));
}

static struct datum as_integer(const struct cel_call *call)
{
    if (!is_integer(call).truth)
        return datum_error(call->run, "cannot convert value to integer");
    return datum_int((int64_t)(call->args[0].billionths / NANOS_PER_UNIT));
}

/* Rounds twice, as Kubernetes does. */
static struct datum as_double(const struct cel_call *call)
{
    struct datum quantity = call->args[0];
    double unit = (double)power_of_ten(abs(quantity.scale));

    return datum_double((double)mantissa(quantity) * (quantity.scale < 0 ? 1 / unit : unit));
}

static struct datum add(const struct cel_call *call)
{
    struct datum a = call->args[0], b = call->args[1], total = {.kind = DATUM_QUANTITY, .is_sum = true};
    bool ends_wide = *is_wide(call, a) || (b.kind == DATUM_QUANTITY && *is_wide(call, b));

    if (b.kind == DATUM_INT)
        b = (struct datum){.kind = DATUM_QUANTITY, .billionths = (nanos)b.integer * NANOS_PER_UNIT};
    total.billionths = a.billionths + call->variant * b.billionths;
    total.scale = (int16_t)MIN(a.scale, b.scale);

    if (!ends_wide && (a.billionths == 0 || b.billionths == 0)) {
        total.scale = (b.billionths == 0 ? a : b).scale;
    } else {
        a.scale = b.scale = total.scale;
        ends_wide |=
            !fits_64_bits(mantissa(a)) || !fits_64_bits(mantissa(b)) || !fits_64_bits(mantissa(total));
    }
    total.length = record_width(call->run, ends_wide);
    return within_limit(call->run, total);
}

static const struct cel_overload overloads[] = {
    {"quantity", "string", "quantity", from_string, 0, CEL_SCANS},
    {"isQuantity", "string", "bool", is_quantity, 0, CEL_SCANS},
    {"sign", "quantity", "int", sign, 0, 0},
    {".compareTo", "quantity,quantity", "int", compare, 0, 0},
    {".isGreaterThan", "quantity,quantity", "bool", compare, 1, 0},
    {".isLessThan", "quantity,quantity", "bool", compare, -1, 0},
    {".isInteger", "quantity", "bool", is_integer, 0, 0},
    {".asInteger", "quantity", "int", as_integer, 0, 0},
    {".asApproximateFloat", "quantity", "double", as_double, 0, 0},
    {".add", "quantity,quantity", "quantity", add, 1, 0},
    {".add", "quantity,int", "quantity", add, 1, 0},
    {".sub", "quantity,quantity", "quantity", add, -1, 0},
    {".sub", "quantity,int", "quantity", add, -1, 0},
    {0},
};

const struct cel_overload *const cel_quantities = overloads;
