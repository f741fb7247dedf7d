#include "api/answer.h"

struct answer answer_success(int status)
{
    return (struct answer){.status = status,
                           .body = tree_yaml("{apiVersion: v1, kind: Status, status: Success}")};
}

struct answer answer_failure(int status, const char *reason, const char *format, ...)
{
    AUTO(buffer) message = {0};
    va_list args;

    va_start(args, format);
    buffer_vformat(&message, format, args);
    va_end(args);

    const struct tree *body = tree_yaml("{apiVersion: v1, kind: Status, status: Failure, code: %d}", status);
    body = tree_put(body, "reason", reason ? tree_string(reason) : NULL);
    return (struct answer){.status = status, .body = tree_put(body, "message", tree_string(message.data))};
}
