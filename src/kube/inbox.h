/* inbox.h: what the server has sent, kept for a hook to hand over. It is how a reply that comes during an
 * interlude (loop.h) waits for the work to end, and how a long list or watch gets interludes of its own.
 * For client.c. */
#pragma once
#include "io/http.h"

#include <sys/queue.h>

/* What has come for one request. Zero it, and set `addressee`. */
struct mail {
    void *addressee;

    /* Private. */
    TAILQ_ENTRY(mail) link;
    struct buffer unread; /* of a stream */
    struct letter *answer;
    bool is_listed, has_news;
};

struct inbox {
    struct loop *loop;
    void (*stream)(void *addressee, struct buffer *received);       /* as in http.h */
    void (*done)(void *addressee, const struct http_reply *answer); /* must drop the mail */

    /* Private. */
    TAILQ_HEAD(, mail) waiting;
    size_t count;
    struct mail *in_hand;
};

/* Its hook comes before any that are added later, so they see all that has come. */
void inbox_open(struct inbox *inbox);
void inbox_close(struct inbox *inbox, void (*cancel)(void *addressee)); /* which must drop the mail */

/* Empties `received`, and returns how many bytes are now unread. */
size_t inbox_add_stream(struct inbox *inbox, struct mail *mail, struct buffer *received);
void inbox_add_answer(struct inbox *inbox, struct mail *mail, const struct http_reply *answer);
void inbox_drop(struct inbox *inbox, struct mail *mail);
