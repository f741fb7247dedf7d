#include "cel/source.h"

#include "cel/unicode.h"

void *cel_refuse(struct cel_source *source, size_t place, const char *format, ...)
{
    size_t line = 1, line_start = 0;
    va_list args;

    if (source->failed)
        return NULL;
    source->failed = true;
    for (size_t i = 0; i < place; i++) {
        if (source->text[i] == '\n') {
            line++;
            line_start = i + 1;
        }
    }
    va_start(args, format);
    error_vset(source->err, ERROR_OTHER, format, args);
    va_end(args);
    error_wrap(source->err, "%zu:%zu", line, 1 + utf8_count(source->text + line_start, place - line_start));
    return NULL;
}
