#include "codec/input/forerunner.h"

enum { BATCH_BYTES = 64 << 10, STACK_BYTES = 1 << 20 };

struct batched_item {
    size_t start, length;
    uint32_t line;
    struct doc *doc;
};

static void parse_batch(struct item_batch *batch)
{
    struct error ignored;

    document_reset(&batch->document);
    VEC_EACH (item, batch->items) {
        item->doc = json_parse(&batch->document, batch->text.data + item->start, item->length, &ignored);
        if (item->doc)
            item->doc->line = item->line;
    }
}

static void await(sem_t *semaphore)
{
    while (sem_wait(semaphore) != 0) /* a signal has come */
        ;
}

static void *run(void *context)
{
    struct forerunner *forerunner = context;

    for (await(&forerunner->begun); forerunner->parsing; await(&forerunner->begun)) {
        parse_batch(forerunner->parsing);
        sem_post(&forerunner->ended);
    }
    return NULL;
}

static bool start_thread(struct forerunner *forerunner)
{
    pthread_attr_t attributes;

    sem_init(&forerunner->begun, 0, 0);
    sem_init(&forerunner->ended, 0, 0);
    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    forerunner->has_thread = pthread_create(&forerunner->thread, &attributes, run, forerunner) == 0;
    pthread_attr_destroy(&attributes);
    return forerunner->has_thread;
}

/* The batch that the thread had, or NULL. */
static struct item_batch *take_back(struct forerunner *forerunner)
{
    struct item_batch *parsed = forerunner->parsing;

    if (parsed)
        await(&forerunner->ended);
    forerunner->parsing = NULL;
    return parsed;
}

/* The next item is in the other core's cache. Its nodes mostly follow its root, at a few times the size of
 * its text. */
static void prefetch(const struct batched_item *item)
{
    enum { LINE_BYTES = 64, MOST_BYTES = 4 << 10 };

    for (size_t at = 0; at < MIN(8 * item->length, MOST_BYTES); at += LINE_BYTES)
        __builtin_prefetch((const void *)((uintptr_t)item->doc + at), 1);
}

static bool hand_over(struct forerunner *forerunner, struct item_batch *batch)
{
    for (size_t i = 0; batch && i < batch->items.count && !forerunner->was_refused; i++) {
        struct batched_item item = batch->items.items[i];
        struct excerpt source = {batch->text.data + item.start, item.length, item.line};
        if (i + 1 < batch->items.count)
            prefetch(&batch->items.items[i + 1]);
        forerunner->was_refused = !forerunner->take(forerunner->context, item.doc, source);
    }
    if (batch)
        batch->items.count = batch->text.length = 0;
    return !forerunner->was_refused;
}

bool forerunner_add(struct forerunner *forerunner, struct excerpt item)
{
    struct item_batch *batch = &forerunner->batches[forerunner->filling];

    VEC_PUSH(batch->items, (struct batched_item){batch->text.length, item.length, item.line, NULL});
    buffer_append(&batch->text, item.text, item.length);
    if (batch->text.length < BATCH_BYTES)
        return true;
    if (!forerunner->has_thread && !start_thread(forerunner)) /* a container may allow no more tasks */
        return forerunner_flush(forerunner);

    struct item_batch *parsed = take_back(forerunner);
    forerunner->parsing = batch;
    forerunner->filling = !forerunner->filling;
    sem_post(&forerunner->begun);
    return hand_over(forerunner, parsed);
}

bool forerunner_flush(struct forerunner *forerunner)
{
    struct item_batch *last = &forerunner->batches[forerunner->filling];

    if (!hand_over(forerunner, take_back(forerunner)))
        return false;
    parse_batch(last);
    return hand_over(forerunner, last);
}

void forerunner_free(struct forerunner *forerunner)
{
    if (forerunner->has_thread) {
        take_back(forerunner);
        sem_post(&forerunner->begun);
        pthread_join(forerunner->thread, NULL);
    }
    for (size_t i = 0; i < COUNT_OF(forerunner->batches); i++) {
        buffer_free(&forerunner->batches[i].text);
        VEC_FREE(forerunner->batches[i].items);
        document_free(&forerunner->batches[i].document);
    }
}
