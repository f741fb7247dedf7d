/* quantity.h: reading Kubernetes quantities, such as 250m, 1.5Gi and 2e9. */
#pragma once
#include "base/memory.h"

/* A quantity in billionths, the finest that the API keeps. Sums of these are exact. */
__extension__ typedef __int128 nanos;

#define NANOS_PER_UNIT 1000000000

/* Amounts are capped here (8 Pi), where a double still holds every integer. */
#define AMOUNT_LIMIT (INT64_C(1) << 53)

bool quantity_parse(const char *text, nanos *quantity); /* capped at AMOUNT_LIMIT */

/* How a quantity was written. */
struct quantity_form {
    long whole_digits, fraction_digits; /* without leading zeros */
    long tens;                          /* the suffix, as a power of ten */
    int twos;                           /* or of two */
};

/* Rounds away from zero, and caps at `limit`, which is at most 2^120. */
bool quantity_parse_within(const char *text, nanos limit, nanos *quantity, struct quantity_form *form);
