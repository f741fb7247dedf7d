/* text.h: a moving window on a file's text. The container logs in the output of `kubectl cluster-info
 * dump` are left out, but their lines are still counted. Errors give the cause alone. */
#pragma once
#include "codec/file.h"

/* Zero it, then set `file`, which it owns. */
struct text {
    struct file *file;
    struct buffer window;
    size_t at;   /* the reader's place in the window */
    size_t kept; /* text_more may drop what lies before this; never past `at` */
    bool ended;  /* the window holds the end of the file */
    bool had_logs;

    struct buffer unsorted; /* read, but not yet known to be text or log */
    enum { IN_TEXT, IN_LOG, IN_LOG_END } part;
    bool mid_line;
    size_t counted;
    uint32_t counted_lines; /* before `counted` */
};

/* Extends the window, unless the file has ended. This may move it, and `at` and `kept` with it. */
bool text_more(struct text *text, struct error *err);
uint32_t text_line(struct text *text, size_t offset); /* of a place in the window, from 1 */
void text_free(struct text *text);
