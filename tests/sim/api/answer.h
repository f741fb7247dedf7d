/* answer.h: what the fake API server says to a request. */
#pragma once
#include "api/tree.h"

struct answer {
    int status;
    const struct tree *body;
    int retry_after_s; /* 0: no such header */
};

struct answer answer_success(int status); /* a Status */
PRINTF(3) struct answer answer_failure(int status, const char *reason, const char *format, ...);
