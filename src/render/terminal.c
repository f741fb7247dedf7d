#include "render/terminal.h"

#include <stdio.h>
#include <unistd.h>

static struct transcript *recording; /* or NULL */

static struct passage *last_passage(void)
{
    return &recording->passages.items[recording->passages.count - 1];
}

static void record_text(enum style style, const char *text)
{
    if (!recording->in_line)
        VEC_PUSH(recording->passages, (struct passage){.kind = PASSAGE_LINE, .style = style});
    recording->in_line = true;
    buffer_add(&last_passage()->text, text);
}

static void record_table(const struct table *table)
{
    struct table copy = {.column_count = table->column_count, .has_header = table->has_header};

    VEC_EACH (cell, table->cells)
        VEC_PUSH(copy.cells, xstrdup(*cell));
    VEC_PUSH(recording->passages, (struct passage){.kind = PASSAGE_TABLE, .table = copy});
}

void transcript_begin(struct transcript *transcript)
{
    ASSERT(!recording);
    recording = transcript;
}

void transcript_end(void)
{
    recording = NULL;
}

void transcript_free(struct transcript *transcript)
{
    VEC_EACH (passage, transcript->passages) {
        buffer_free(&passage->text);
        table_free(&passage->table);
    }
    VEC_FREE(transcript->passages);
}

static void end_line(void)
{
    if (recording)
        recording->in_line = false;
    else
        putchar('\n');
}

static bool uses_colour(void)
{
    const char *refused = getenv("NO_COLOR"), *terminal = getenv("TERM");

    return !(refused && *refused) && !(terminal && strcmp(terminal, "dumb") == 0) && isatty(STDOUT_FILENO);
}

static void put_styled(enum style style, const char *printable)
{
    static const char *const codes[] = {[STYLE_STRONG] = "1",
                                        [STYLE_FAINT] = "2",
                                        [STYLE_GOOD] = "1;32",
                                        [STYLE_WARNING] = "1;33",
                                        [STYLE_BAD] = "1;31"};

    if (recording)
        record_text(style, printable);
    else if (style != STYLE_PLAIN && uses_colour())
        printf("\033[%sm%s\033[0m", codes[style], printable);
    else
        fputs(printable, stdout);
}

static void print_styled(enum style style, const char *format, va_list args)
{
    AUTO(buffer) text = {0};
    AUTO(buffer) printable = {0};

    buffer_vformat(&text, format, args);
    buffer_add_printable(&printable, buffer_text(&text));
    put_styled(style, buffer_text(&printable));
}

void print_text(enum style style, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    print_styled(style, format, args);
    va_end(args);
}

void print_line(enum style style, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    print_styled(style, format, args);
    va_end(args);
    end_line();
}

void print_heading(const char *format, ...)
{
    va_list args;

    end_line();
    va_start(args, format);
    print_styled(STYLE_STRONG, format, args);
    va_end(args);
    if (recording)
        last_passage()->kind = PASSAGE_HEADING;
    end_line();
}

void table_add(struct table *table, const char *const *cells, size_t count)
{
    ASSERT(table->column_count == 0 || table->column_count == count);
    table->column_count = count;
    for (size_t i = 0; i < count; i++) {
        AUTO(buffer) printable = {0};
        buffer_add_printable(&printable, cells[i] ? cells[i] : "");
        VEC_PUSH(table->cells, xstrdup(buffer_text(&printable)));
    }
}

static void print_row(const struct table *table, size_t first, const size_t *widths)
{
    char *const *cells = table->cells.items + first;
    size_t count = table->column_count;
    AUTO(buffer) line = {0};

    while (count > 0 && !*cells[count - 1])
        count--;
    for (size_t i = 0; i < count; i++)
        buffer_format(&line, "  %-*s", i + 1 < count ? (int)widths[i] : 0, cells[i]);
    put_styled(first == 0 && table->has_header ? STYLE_FAINT : STYLE_PLAIN, buffer_text(&line));
    putchar('\n');
}

void table_print(const struct table *table)
{
    if (table->column_count == 0)
        return;
    if (recording) {
        record_table(table);
        return;
    }

    size_t *widths = xcalloc(table->column_count, sizeof *widths);
    for (size_t i = 0; i < table->cells.count; i++)
        widths[i % table->column_count] = MAX(widths[i % table->column_count], strlen(table->cells.items[i]));
    for (size_t first = 0; first < table->cells.count; first += table->column_count)
        print_row(table, first, widths);
    free(widths);
}

void table_free(struct table *table)
{
    VEC_EACH (cell, table->cells)
        free(*cell);
    VEC_FREE(table->cells);
}

atom list_some(const struct pointers *names, size_t total)
{
    enum { WIDTH = 64 };
    AUTO(buffer) text = {0};
    size_t shown = 0;

    for (; shown < names->count && (shown == 0 || text.length + strlen(names->items[shown]) < WIDTH);
         shown++) {
        buffer_separate(&text, ", ");
        buffer_add(&text, names->items[shown]);
    }
    if (shown < total)
        buffer_format(&text, " and %zu more", total - shown);
    return atom_from(text.data);
}
