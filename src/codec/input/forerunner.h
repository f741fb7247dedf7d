/* forerunner.h: parses the items of a JSON list on a second thread, while earlier ones are decoded. That
 * thread touches no value, and is started only for a list that is long enough to gain by it. */
#pragma once
#include "base/vec.h"
#include "codec/format/format.h"

#include <pthread.h>
#include <semaphore.h>

/* A JSON value's text, and the line on which it starts. */
struct excerpt {
    const char *text;
    size_t length;
    uint32_t line;
};

/* Larger items are parsed alone, so that a reader's memory stays that of its largest item. */
enum { FORERUNNER_MOST_BYTES = 128 << 10 };

struct item_batch {
    struct buffer text; /* of each item in turn */
    VEC(struct batched_item) items;
    struct document document;
};

/* Zero it, and set the first two. It must not move. */
struct forerunner {
    /* Gets each item in order, on the caller's thread, until it returns false. `item` is NULL if its text is
     * malformed. */
    bool (*take)(void *context, struct doc *item, struct excerpt source);
    void *context;

    /* Private. */
    struct item_batch batches[2];
    size_t filling;
    struct item_batch *parsing; /* the other, while the thread has it; or NULL */
    pthread_t thread;
    sem_t begun, ended;
    bool has_thread, was_refused;
};

/* These two return false once `take` has. */
bool forerunner_add(struct forerunner *forerunner, struct excerpt item); /* copies its text */
bool forerunner_flush(struct forerunner *forerunner);                    /* hands over all that was added */

void forerunner_free(struct forerunner *forerunner);
