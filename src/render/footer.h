/* footer.h: rows that stay at the foot of the terminal on standard output. The rest of the screen scrolls
 * above them, so child processes and the log can write to it as ever. A zeroed one is not shown. */
#pragma once
#include "render/terminal.h"

struct footer_row {
    enum style style;
    const char *text; /* NULL is empty. It is made printable, and cut to the terminal's width */
};

struct footer {
    size_t height, screen_height; /* as last drawn */
};

bool footer_is_possible(void);

/* Follows the terminal's size. It shows nothing in a small window, or from the background. */
void footer_draw(struct footer *footer, const struct footer_row *rows, size_t count);
void footer_erase(struct footer *footer);
