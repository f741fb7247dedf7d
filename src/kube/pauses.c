#include "kube/pauses.h"

#include "io/backoff.h"

static struct write_pause *pause_of(struct write_pauses *pauses, atom namespace)
{
    struct write_pause *pause = map_get(&pauses->by_namespace, namespace, NULL);

    if (!pause) {
        pause = NEW(write_pause);
        map_put(&pauses->by_namespace, value_retain(namespace), NULL, pause);
    }
    return pause;
}

void pauses_note_failure(struct write_pauses *pauses, struct loop *loop, atom namespace,
                         const struct reply *reply)
{
    bool concerns_all = reply->status == 0 || reply->status == 401 || reply->status > 500;
    struct write_pause *pause = concerns_all ? &pauses->of_all : pause_of(pauses, namespace);
    int64_t now_ms = loop_now_ms(loop);

    if (pause->until_ms <= now_ms)
        pause->until_ms = now_ms + backoff_next(loop, &pause->backoff_ms);
}

void pauses_note_success(struct write_pauses *pauses, atom namespace)
{
    struct write_pause *own = map_get(&pauses->by_namespace, namespace, NULL);

    pauses->of_all.backoff_ms = 0;
    if (own)
        own->backoff_ms = 0;
}

int64_t pauses_end_ms(const struct write_pauses *pauses, atom namespace)
{
    const struct write_pause *own = map_get(&pauses->by_namespace, namespace, NULL);

    return MAX(pauses->of_all.until_ms, own ? own->until_ms : 0);
}

void pauses_clear(struct write_pauses *pauses)
{
    MAP_EACH (entry, pauses->by_namespace) {
        value_release(entry->first);
        free(entry->value);
    }
    map_free(&pauses->by_namespace);
    *pauses = (struct write_pauses){0};
}
