#include "control/progress.h"

#include <stdarg.h>

enum progress progress_wait(struct error *err, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    error_vset(err, ERROR_OTHER, format, args);
    va_end(args);
    return PROGRESS_WAITING;
}

enum progress progress_fail(struct error *err, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    error_vset(err, ERROR_OTHER, format, args);
    va_end(args);
    return PROGRESS_FAILED;
}

void observer_tell(const struct observer *observer, struct news news)
{
    if (observer->hear)
        observer->hear(observer->context, &news);
}
