#include "cli/commands.h"

#include "base/buffer.h"

#include <stdio.h>

static void report(const char *prefix, const char *format, va_list args)
{
    AUTO(buffer) text = {0};
    AUTO(buffer) line = {0};

    buffer_vformat(&text, format, args);
    buffer_add_printable(&line, buffer_text(&text));
    fprintf(stderr, "berth: %s%s\n", prefix, buffer_text(&line));
}

enum exit_status report_error(const char *format, ...)
{
    va_list args;

    va_start(args, format);
    report("", format, args);
    va_end(args);
    return EXIT_NO_ANSWER;
}

void report_warning(const char *format, ...)
{
    va_list args;

    va_start(args, format);
    report("warning: ", format, args);
    va_end(args);
}
