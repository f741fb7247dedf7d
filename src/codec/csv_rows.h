/* csv_rows.h: the rows of a CSV file, as programs write it and as spreadsheets save it. */
#pragma once
#include "base/error.h"

/* Its cells have no space around them, and last for the call. */
struct csv_row {
    char *const *cells;
    size_t count;
};

bool csv_column_is(const char *cell, const char *column); /* in any case, and as one word or several */

struct csv_reader {
    /* The name of a column. The first line that has it shows whether commas, semicolons or tabs divide the
     * cells, and the lines before it are a title. Without such a line, all are rows, divided by commas. */
    const char *known_column;
    bool (*take)(struct csv_reader *reader, struct csv_row row, struct error *err);
    void *context;

    /* These are set for `take`. */
    char delimiter;
    bool has_header; /* which is then the first row */
    uint32_t line;   /* on which the row starts, and after a failure the line at fault */
};

/* Skips empty rows, and those that start with #. A NUL follows the text. */
bool csv_read_rows(struct csv_reader *reader, const char *text, size_t length, struct error *err);
