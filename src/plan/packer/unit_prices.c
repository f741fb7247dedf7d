/* The simplex method, on a tableau with a row for each room and a column for each resource. */
#include "plan/packer/unit_prices.h"

#define NEGLIGIBLE 1e-12

enum { PIVOT_LIMIT = 200, SLACK = PACK_DIMENSIONS };

struct row {
    double cells[PACK_DIMENSIONS + 1]; /* the last in use is the right-hand side */
    size_t variable;                   /* a resource, or SLACK */
};

struct tableau {
    struct row *rows; /* the objective's is the last */
    size_t count, width;
    size_t columns[PACK_DIMENSIONS]; /* their variables */
};

static void pivot(struct tableau *tableau, struct row *chosen, size_t column)
{
    double divisor = chosen->cells[column];
    size_t leaving = chosen->variable;

    chosen->cells[column] = 1;
    for (size_t c = 0; c <= tableau->width; c++)
        chosen->cells[c] /= divisor;
    for (struct row *row = tableau->rows; row <= tableau->rows + tableau->count; row++) {
        if (row == chosen)
            continue;
        double factor = row->cells[column];
        row->cells[column] = 0;
        for (size_t c = 0; c <= tableau->width; c++)
            row->cells[c] -= factor * chosen->cells[c];
    }
    chosen->variable = tableau->columns[column];
    tableau->columns[column] = leaving;
}

static struct row *tightest_row(const struct tableau *tableau, size_t column)
{
    struct row *best = NULL;

    for (struct row *row = tableau->rows; row < tableau->rows + tableau->count; row++) {
        if (row->cells[column] > NEGLIGIBLE &&
            (!best || row->cells[tableau->width] * best->cells[column] <
                          best->cells[tableau->width] * row->cells[column]))
            best = row;
    }
    return best;
}

static bool improve(struct tableau *tableau)
{
    for (size_t column = 0; column < tableau->width; column++) {
        struct row *row =
            tableau->rows[tableau->count].cells[column] < -NEGLIGIBLE ? tightest_row(tableau, column) : NULL;
        if (row) {
            pivot(tableau, row, column);
            return true;
        }
    }
    return false;
}

struct amounts unit_prices_for(const struct amounts *total, const struct priced_room *rooms, size_t count,
                               size_t dimensions)
{
    struct tableau tableau = {xcalloc(count + 1, sizeof(struct row)), count, dimensions, {0}};
    struct amounts prices = {0};

    /* Each variable is the worth of a resource's whole total, which keeps bytes and cores on one scale. */
    for (size_t d = 0; d < dimensions; d++) {
        tableau.columns[d] = d;
        tableau.rows[count].cells[d] = -1;
        for (size_t i = 0; i < count && total->of[d] > 0; i++)
            tableau.rows[i].cells[d] = rooms[i].room.of[d] / total->of[d];
    }
    for (size_t i = 0; i < count; i++) {
        tableau.rows[i].cells[dimensions] = rooms[i].price;
        tableau.rows[i].variable = SLACK;
    }
    for (int pivots = 0; pivots < PIVOT_LIMIT && improve(&tableau); pivots++)
        continue;
    for (const struct row *row = tableau.rows; row < tableau.rows + count; row++) {
        if (row->variable != SLACK)
            prices.of[row->variable] = MAX(0, row->cells[dimensions]) / total->of[row->variable];
    }
    free(tableau.rows);
    return prices;
}
