/* terminal.h: results on standard output. Every string is made printable, and colour is used only on a
 * terminal and never under NO_COLOR. */
#pragma once
#include "base/buffer.h"
#include "base/value.h"

enum style { STYLE_PLAIN, STYLE_STRONG, STYLE_FAINT, STYLE_GOOD, STYLE_WARNING, STYLE_BAD };

PRINTF(2) void print_text(enum style style, const char *format, ...);
PRINTF(2) void print_line(enum style style, const char *format, ...);
PRINTF(1) void print_heading(const char *format, ...); /* after a blank line */

/* Indented rows with aligned columns. A zeroed one is empty. */
struct table {
    VEC(char *) cells;
    size_t column_count;
    bool has_header; /* the first row is one */
};

#define TABLE_ROW(table, ...)                                                                                \
    table_add(table, (const char *const[]){__VA_ARGS__}, COUNT_OF(((const char *const[]){__VA_ARGS__})))

void table_add(struct table *table, const char *const *cells, size_t count); /* copies; NULL is empty */
void table_print(const struct table *table);
void table_free(struct table *table);

/* "a, b and 5 more", from the first few of `total` names. Long names leave room for fewer. */
atom list_some(const struct pointers *names, size_t total);

/* A line, a heading or a table, as it would have been printed. */
struct passage {
    enum { PASSAGE_LINE, PASSAGE_HEADING, PASSAGE_TABLE } kind;
    enum style style; /* of a line: that of its start */
    struct buffer text;
    struct table table;
};

/* Takes the place of standard output from its beginning to its end, so that a page says exactly what the text
 * does. They do not nest. */
struct transcript {
    VEC(struct passage) passages;
    bool in_line; /* the last passage goes on */
};

void transcript_begin(struct transcript *transcript); /* a zeroed one */
void transcript_end(void);
void transcript_free(struct transcript *transcript);
