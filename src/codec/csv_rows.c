#include "codec/csv_rows.h"

#include "base/vec.h"

#include <csv.h>
#include <ctype.h>

enum { CELL_LIMIT = 16384 }; /* a spreadsheet's */

struct parsing {
    struct csv_parser csv;
    VEC(char *) cells;
    bool row_ended;
};

static void drop_cells(struct parsing *parsing)
{
    VEC_EACH (cell, parsing->cells)
        free(*cell);
    parsing->cells.count = 0;
}

static void parsing_free(struct parsing *parsing)
{
    drop_cells(parsing);
    VEC_FREE(parsing->cells);
    csv_free(&parsing->csv);
}

/* The length of the space that `text` starts with: ASCII's, or one that does not break. */
static size_t space_at(const char *text)
{
    if (*text && strchr(" \t\r\n", *text))
        return 1;
    return strncmp(text, "\xC2\xA0", 2) == 0 ? 2 : 0;
}

static void on_cell(void *data, size_t length, void *context)
{
    struct parsing *parsing = context;
    const char *start = length > 0 ? data : "";
    size_t kept = 0;

    if (parsing->cells.count > CELL_LIMIT)
        return;
    while (space_at(start))
        start += space_at(start);
    for (size_t at = 0; start[at];) {
        size_t space = space_at(start + at);
        at += space ? space : 1;
        kept = space ? kept : at;
    }

    char *cell = memcpy(xmalloc(kept + 1), start, kept);
    cell[kept] = '\0';
    VEC_PUSH(parsing->cells, cell);
}

static void on_row_end(int terminator, void *context)
{
    (void)terminator;
    ((struct parsing *)context)->row_ended = true;
}

static int is_blank(unsigned char c)
{
    return c == ' ';
}

/* Without its end, which is CR, LF or both. */
static size_t line_length(const char *line)
{
    return strcspn(line, "\r\n");
}

static const char *next_line(const char *line)
{
    line += line_length(line);
    return line + (strncmp(line, "\r\n", 2) == 0 ? 2 : *line != '\0');
}

static bool is_comment(const char *line)
{
    return line[strspn(line, " \t\"")] == '#';
}

/* Where the column's name ends, if `text` starts with it; or NULL. */
static const char *after_column(const char *text, const char *column)
{
    for (const char *wanted = column; *wanted; wanted++, text++) {
        text += wanted > column && *text && strchr(" _-", *text);
        if (tolower((unsigned char)*text) != tolower((unsigned char)*wanted))
            return NULL;
    }
    return text;
}

bool csv_column_is(const char *cell, const char *column)
{
    const char *rest = after_column(cell, column);

    return rest && !*rest;
}

static bool names_column(const char *line, const char *column)
{
    for (size_t start = line_length(line); start-- > 0;) {
        if (after_column(line + start, column))
            return true;
    }
    return false;
}

static size_t count_in_line(const char *line, char c)
{
    size_t count = 0;

    for (size_t i = line_length(line); i-- > 0;)
        count += line[i] == c;
    return count;
}

/* Returns the first line to parse. */
static const char *skip_title(struct csv_reader *reader, const char *text)
{
    uint32_t number = 1;

    reader->delimiter = ',';
    reader->line = 1;
    for (const char *line = text; *line; line = next_line(line), number++) {
        if (is_comment(line) || !names_column(line, reader->known_column))
            continue;
        for (const char *other = ";\t"; *other; other++) {
            if (count_in_line(line, *other) > count_in_line(line, reader->delimiter))
                reader->delimiter = *other;
        }
        reader->has_header = true;
        reader->line = number;
        return line;
    }
    return text;
}

static bool end_row(struct csv_reader *reader, struct parsing *parsing, struct error *err)
{
    bool is_empty = true;

    VEC_EACH (cell, parsing->cells)
        is_empty &= !**cell;
    if (parsing->cells.count > CELL_LIMIT)
        return error_set(err, "the row has more than %d cells", CELL_LIMIT);

    bool taken =
        is_empty || reader->take(reader, (struct csv_row){parsing->cells.items, parsing->cells.count}, err);
    drop_cells(parsing);
    return taken;
}

static bool refuse_nul(struct csv_reader *reader, const char *text, struct error *err)
{
    for (reader->line = 1; text[line_length(text)]; text = next_line(text))
        reader->line++;
    return error_set(err, "has a NUL byte, so it is not text");
}

bool csv_read_rows(struct csv_reader *reader, const char *text, size_t length, struct error *err)
{
    AUTO(parsing) parsing = {.row_ended = true};

    csv_init(&parsing.csv, CSV_STRICT | CSV_APPEND_NULL);
    if (strlen(text) != length)
        return refuse_nul(reader, text, err);

    const char *line = skip_title(reader, text);
    csv_set_delim(&parsing.csv, (unsigned char)reader->delimiter);
    csv_set_space_func(&parsing.csv, is_blank); /* a tab may be the delimiter */
    csv_set_blk_size(&parsing.csv, length + 2);
    for (uint32_t number = reader->line; *line; line = next_line(line), number++) {
        size_t size = line_length(line);

        if (parsing.row_ended && (is_comment(line) || strspn(line, " \t") >= size))
            continue;
        reader->line = parsing.row_ended ? number : reader->line;
        parsing.row_ended = false;
        if (csv_parse(&parsing.csv, line, size, on_cell, on_row_end, &parsing) != size)
            return error_set(err, "a quotation mark is out of place");
        csv_parse(&parsing.csv, "\n", 1, on_cell, on_row_end, &parsing);
        if (parsing.row_ended && !end_row(reader, &parsing, err))
            return false;
    }
    return parsing.row_ended || error_set(err, "a quotation mark is never closed");
}
