#include "base/nearest.h"

#include <ctype.h>
#include <string.h>

enum { LONGEST_NAME = 320, MOST_SLIPS = 3 }; /* namespace/name is at most 317 bytes */

static bool same(char a, char b)
{
    return tolower((unsigned char)a) == tolower((unsigned char)b);
}

/* Insertions, deletions, substitutions and swaps of neighbours. Case is free. */
static size_t count_slips(const char *a, size_t a_length, const char *b, size_t b_length)
{
    size_t rows[3][LONGEST_NAME + 1];

    for (size_t j = 0; j <= b_length; j++)
        rows[0][j] = j;
    for (size_t i = 1; i <= a_length; i++) {
        size_t *row = rows[i % 3];
        const size_t *above = rows[(i + 2) % 3], *two_above = rows[(i + 1) % 3];
        row[0] = i;
        for (size_t j = 1; j <= b_length; j++) {
            row[j] = MIN(MIN(above[j], row[j - 1]) + 1, above[j - 1] + !same(a[i - 1], b[j - 1]));
            if (i > 1 && j > 1 && same(a[i - 1], b[j - 2]) && same(a[i - 2], b[j - 1]))
                row[j] = MIN(row[j], two_above[j - 2] + 1);
        }
    }
    return rows[a_length % 3][b_length];
}

bool nearest_offer(struct nearest *nearest, const char *name)
{
    size_t typed = strlen(nearest->typed), length = strlen(name), distance = SIZE_MAX;
    size_t allowed = MIN((typed + 1) / 3, MOST_SLIPS);

    if (typed > LONGEST_NAME || length > LONGEST_NAME)
        return false;
    if (MAX(typed, length) - MIN(typed, length) <= allowed)
        distance = count_slips(nearest->typed, typed, name, length);
    if (distance > allowed) {
        if (typed < 3 || !strcasestr(name, nearest->typed))
            return false;
        distance = MOST_SLIPS + length - typed;
    }
    if (nearest->best && distance >= nearest->distance)
        return false;
    nearest->best = name;
    nearest->distance = distance;
    return true;
}
