/* call.h: a request from client_send() until its reply is handed over. Only the client and its lanes see
 * inside. */
#pragma once
#include "io/loop.h"
#include "kube/inbox.h"
#include "kube/request.h"
#include "kube/shares.h"

#include <sys/queue.h>

enum { LONGEST_RETRY_AFTER_MS = 60 * 1000 };

struct calls {
    TAILQ_HEAD(, call) list;
    size_t count;
};

struct call {
    struct ticket ticket; /* first; unused in a lane without shares */
    struct client *client;
    struct calls *place;
    TAILQ_ENTRY(call) link;
    struct request request;
    void *transfer; /* the transport's handle */
    struct timer *retry;
    struct mail mail;
    int64_t sent_us;
    int retries;
    bool is_write, in_doubt, reauthenticated, was_answered;
    char text[]; /* what `request` points at */
};

struct call *call_new(struct client *client, struct request request); /* copies its texts; free() frees it */
void call_move(struct call *call, struct calls *to);                  /* to the end of a list, or of none */

/* Counts an answer in the metrics and the log. */
void call_measure(const struct call *call, const struct http_reply *answer, atom host, int64_t now_us);
