#include "render/footer.h"

#include <stdio.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define SAVE_CURSOR "\0337"
#define RESTORE_CURSOR "\0338"
#define MOVE_DOWN "\033D" /* it scrolls at the bottom, and keeps the column */
#define MOVE_UP "\033[%zuA"
#define MOVE_TO_ROW "\033[%zu;1H"
#define SCROLL_DOWN_TO_ROW "\033[1;%zur"
#define SCROLL_ALL "\033[r"
#define ERASE_ROW "\033[2K"
#define ERASE_BELOW "\033[J"

enum { LEAST_SCROLLING_ROWS = 4 };

bool footer_is_possible(void)
{
    const char *terminal = getenv("TERM");

    return isatty(STDOUT_FILENO) && terminal && *terminal && strcmp(terminal, "dumb") != 0;
}

/* No character takes more columns than it has bytes. */
static void print_within(size_t columns, struct footer_row row)
{
    AUTO(buffer) text = {0};

    buffer_add_printable(&text, atom_text(row.text));

    bool is_cut = text.length > columns;
    size_t length = is_cut ? columns - MIN(columns, 3) : text.length;
    while (is_cut && length > 0 && (text.data[length] & 0xc0) == 0x80)
        length--;
    print_text(row.style, "%.*s%s", (int)length, buffer_text(&text), is_cut && columns >= 3 ? "..." : "");
}

void footer_draw(struct footer *footer, const struct footer_row *rows, size_t count)
{
    struct winsize size;

    if (tcgetpgrp(STDOUT_FILENO) != getpgrp() || ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) != 0 ||
        size.ws_row < count + LEAST_SCROLLING_ROWS || size.ws_col == 0) {
        footer_erase(footer);
        return;
    }
    if (count != footer->height || size.ws_row != footer->screen_height) {
        footer_erase(footer);
        for (size_t i = 0; i < count; i++)
            fputs(MOVE_DOWN, stdout);
        printf(MOVE_UP, count);
        *footer = (struct footer){count, size.ws_row};
    }
    printf(SAVE_CURSOR SCROLL_DOWN_TO_ROW, size.ws_row - count);
    for (size_t i = 0; i < count; i++) {
        printf(MOVE_TO_ROW ERASE_ROW, size.ws_row - count + 1 + i);
        print_within(size.ws_col, rows[i]);
    }
    fputs(RESTORE_CURSOR, stdout);
    fflush(stdout);
}

void footer_erase(struct footer *footer)
{
    if (footer->height == 0)
        return;
    fputs(SAVE_CURSOR SCROLL_ALL RESTORE_CURSOR ERASE_BELOW, stdout);
    fflush(stdout);
    *footer = (struct footer){0};
}
