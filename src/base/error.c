#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

bool error_vset(struct error *err, enum error_code code, const char *format, va_list args)
{
    err->code = code;
    vsnprintf(err->text, sizeof err->text, format, args);
    return false;
}

bool error_set_code(struct error *err, enum error_code code, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    error_vset(err, code, format, args);
    va_end(args);
    return false;
}

bool error_set(struct error *err, const char *format, ...)
{
    va_list args;

    va_start(args, format);
    error_vset(err, ERROR_OTHER, format, args);
    va_end(args);
    return false;
}

bool error_wrap(struct error *err, const char *format, ...)
{
    const struct error cause = *err;
    va_list args;

    va_start(args, format);
    vsnprintf(err->text, sizeof err->text / 2, format, args); /* a long context must not hide the cause */
    va_end(args);

    size_t used = strlen(err->text);
    snprintf(err->text + used, sizeof err->text - used, ": %.*s", (int)(sizeof err->text - used - 3),
             cause.text);
    return false;
}
