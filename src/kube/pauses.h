/* pauses.h: how long a writer holds back after failures. What a webhook or a quota could have caused pauses
 * only its namespace. A server that cannot be reached, or serves nobody, pauses them all. */
#pragma once
#include "base/map.h"
#include "io/loop.h"
#include "kube/reply.h"

struct write_pause {
    int64_t until_ms, backoff_ms;
};

/* Zero it. */
struct write_pauses {
    struct write_pause of_all;
    struct map by_namespace; /* its keys are retained */
};

void pauses_note_failure(struct write_pauses *pauses, struct loop *loop, atom namespace,
                         const struct reply *reply);
void pauses_note_success(struct write_pauses *pauses, atom namespace);    /* the next pause is short again */
int64_t pauses_end_ms(const struct write_pauses *pauses, atom namespace); /* perhaps in the past */
void pauses_clear(struct write_pauses *pauses);                           /* which frees it too */
