#include "render/messages.h"

#include "base/buffer.h"
#include "base/work.h"

#include <stdio.h>

static void print_message(const char *prefix, const char *format, va_list args)
{
    AUTO(buffer) text = {0};
    AUTO(buffer) line = {0};

    buffer_vformat(&text, format, args);
    buffer_add_printable(&line, buffer_text(&text));
    fprintf(stderr, "%s%s\n", prefix, buffer_text(&line));
}

void print_failure(const char *format, ...)
{
    va_list args;

    va_start(args, format);
    print_message("berth: ", format, args);
    va_end(args);
}

void print_warning(const char *format, ...)
{
    va_list args;

    va_start(args, format);
    print_message("berth: warning: ", format, args);
    va_end(args);
}

void print_aside(const char *format, ...)
{
    va_list args;

    va_start(args, format);
    print_message("", format, args);
    va_end(args);
    work_tick(); /* a refusal can have thousands */
}
