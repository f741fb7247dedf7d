#include "cli/commands.h"

#include "base/buffer.h"

enum exit_status report_error(const char *format, ...)
{
    AUTO(buffer) text = {0};
    va_list args;

    va_start(args, format);
    buffer_vformat(&text, format, args);
    va_end(args);
    print_failure("%s", buffer_text(&text));
    return EXIT_NO_ANSWER;
}
