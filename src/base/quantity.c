#include "base/quantity.h"

#include <ctype.h>
#include <string.h>

/* Reads a suffix as a power of ten and a power of two. */
static bool parse_suffix(const char *suffix, long *tens, int *twos)
{
    static const char decimal[] = "num kMGTPE", binary[] = "KMGTPE";
    const char *found;

    if (!suffix[0])
        return true;
    if (!suffix[1] && suffix[0] != ' ' && (found = strchr(decimal, suffix[0]))) {
        *tens = 3 * (found - decimal) - 9;
        return true;
    }
    if (suffix[1] == 'i' && !suffix[2] && (found = strchr(binary, suffix[0]))) {
        *twos = 10 * (int)(found - binary + 1);
        return true;
    }
    if ((suffix[0] != 'e' && suffix[0] != 'E') || isspace((unsigned char)suffix[1]))
        return false;
    char *end;
    long exponent = strtol(suffix + 1, &end, 10);
    *tens = MAX(-1000, MIN(exponent, 1000));
    return end != suffix + 1 && !*end;
}

/* digits × 10^tens × 2^twos, rounded up and capped. */
static nanos scale(nanos digits, long tens, int twos, nanos limit)
{
    const nanos room = (nanos)1 << 120;

    if (digits <= room >> twos) {
        digits <<= twos;
        twos = 0;
    }
    for (; twos > 0; twos--) {
        for (; digits > room; tens++)
            digits = (digits + 9) / 10;
        digits *= 2;
    }
    for (; tens > 0 && digits > 0 && digits < limit; tens--)
        digits *= 10;
    for (; tens < 0 && digits > 1; tens++)
        digits = (digits + 9) / 10;
    return MIN(digits, limit);
}

bool quantity_parse_within(const char *text, nanos limit, nanos *quantity, struct quantity_form *form)
{
    bool negative = *text == '-', in_fraction = false, any_digit = false, inexact = false;
    nanos digits = 0;
    long places = 0;

    *form = (struct quantity_form){0};
    for (text += negative || *text == '+'; isdigit((unsigned char)*text) || (*text == '.' && !in_fraction);
         text++) {
        if (*text == '.') {
            in_fraction = true;
            continue;
        }
        form->fraction_digits += in_fraction;
        form->whole_digits += !in_fraction && (digits > 0 || *text != '0');
        if (digits < (nanos)1 << 100) {
            digits = digits * 10 + (*text - '0');
            places += in_fraction;
            any_digit = true;
        } else {
            inexact |= *text != '0';
            places -= !in_fraction;
        }
    }
    if (!any_digit || !parse_suffix(text, &form->tens, &form->twos))
        return false;
    *quantity = scale(digits + inexact, form->tens - places + 9, form->twos, limit) * (negative ? -1 : 1);
    return true;
}

bool quantity_parse(const char *text, nanos *quantity)
{
    struct quantity_form form;

    return quantity_parse_within(text, (nanos)AMOUNT_LIMIT * NANOS_PER_UNIT, quantity, &form);
}
