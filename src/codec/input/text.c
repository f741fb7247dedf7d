#include "codec/input/text.h"

#include "base/simd.h"

#include <string.h>

static const char log_start[] = "==== START logs", log_end[] = "==== END logs";
static const char closing_line[] = "Cluster info dumped to standard output";

VECTORISED static uint32_t count_lines(const char *text, size_t length)
{
    uint32_t count = 0;

    for (size_t i = 0; i < length; i++)
        count += text[i] == '\n';
    return count;
}

uint32_t text_line(struct text *text, size_t offset)
{
    const char *window = buffer_text(&text->window);

    if (offset >= text->counted)
        text->counted_lines += count_lines(window + text->counted, offset - text->counted);
    else
        text->counted_lines -= count_lines(window + offset, text->counted - offset);
    text->counted = offset;
    return text->counted_lines + 1;
}

static void pass_on(struct text *text, const char *from, size_t length)
{
    if (length == 0)
        return;
    if (text->part == IN_TEXT) {
        buffer_append(&text->window, from, length);
    } else {
        for (uint32_t lines = count_lines(from, length); lines > 0; lines--)
            buffer_add_char(&text->window, '\n');
    }
    text->mid_line = from[length - 1] != '\n';
}

/* How much of a file's last bytes comes before the line with which older kubectl ends a dump. */
static size_t before_closing_line(const struct text *text, const char *rest, size_t length)
{
    size_t end = length;

    while (end > 0 && (rest[end - 1] == '\n' || rest[end - 1] == '\r'))
        end--;
    if (end < strlen(closing_line))
        return length;

    size_t start = end - strlen(closing_line);
    bool starts_line = start > 0 ? rest[start - 1] == '\n' : !text->mid_line;
    return starts_line && memcmp(rest + start, closing_line, strlen(closing_line)) == 0 ? start : length;
}

/* Moves what it can of `unsorted` to the window, holding back what might be the start of a marker. */
static void sort_out_logs(struct text *text)
{
    static const char *const markers[] = {[IN_TEXT] = log_start, [IN_LOG] = log_end, [IN_LOG_END] = "\n"};
    const char *at = buffer_text(&text->unsorted), *end = at + text->unsorted.length, *found;

    while ((found = memmem(at, (size_t)(end - at), markers[text->part], strlen(markers[text->part])))) {
        pass_on(text, at, (size_t)(found - at));
        at = found;
        if (text->part == IN_TEXT && text->mid_line) {
            pass_on(text, at++, 1);
        } else {
            /* A log need not end with a newline, so its end counts anywhere in a line. */
            text->part = text->part == IN_TEXT ? IN_LOG : text->part == IN_LOG ? IN_LOG_END : IN_TEXT;
            text->had_logs = true;
        }
    }
    size_t left = (size_t)(end - at), held = file_ended(text->file) ? 0 : MIN(left, sizeof closing_line + 2);
    pass_on(text, at, file_ended(text->file) ? before_closing_line(text, at, left) : left - held);
    buffer_drop_front(&text->unsorted, text->unsorted.length - held);
}

bool text_more(struct text *text, struct error *err)
{
    if (text->kept > text->window.length / 2) {
        text_line(text, text->kept);
        buffer_drop_front(&text->window, text->kept);
        text->at -= text->kept;
        text->kept = text->counted = 0;
    }
    for (size_t before = text->window.length; !text->ended && text->window.length == before;) {
        if (!file_read(text->file, &text->unsorted, err))
            return false;
        sort_out_logs(text);
        text->ended = file_ended(text->file);
    }
    return !text->ended || text->part != IN_LOG || error_set(err, "is cut short, in the middle of a log");
}

void text_free(struct text *text)
{
    file_close(text->file);
    buffer_free(&text->window);
    buffer_free(&text->unsorted);
}
