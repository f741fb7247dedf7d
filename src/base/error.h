/* error.h: the caller owns the error. Each layer adds what only it knows, and whoever handles the error
 * reports it, once. */
#pragma once
#include "base/memory.h"

#include <stdarg.h>

/* For callers that treat some failures differently. Nobody looks into the text. */
enum error_code {
    ERROR_OTHER,
    ERROR_TIMED_OUT,
    ERROR_INTERRUPTED,
    ERROR_BLOCKED,    /* a plan has blockers, which have been shown */
    ERROR_TOLD,       /* its causes have been shown */
    ERROR_BAD_RECORD, /* on a node */
    ERROR_NODE_TAKEN, /* by a drain, a roll or a person */
    ERROR_ENCODING,   /* text that may well be sound, in an encoding that cannot be read */
};

struct error {
    enum error_code code;
    char text[1024]; /* object names alone can reach 253 bytes */
};

/* All return false, so that callers can return them. */
PRINTF(3) bool error_set_code(struct error *err, enum error_code code, const char *format, ...);
bool error_vset(struct error *err, enum error_code code, const char *format, va_list args);
PRINTF(2) bool error_set(struct error *err, const char *format, ...);
PRINTF(2)
bool error_wrap(struct error *err, const char *format, ...); /* prefixes "context: ", and keeps the code */
