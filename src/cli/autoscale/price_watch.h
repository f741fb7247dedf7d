/* price_watch.h: reads the price file again when it changes, as a mounted ConfigMap does. */
#pragma once
#include "io/loop.h"
#include "model/price_list.h"

#include <sys/stat.h>

/* A zeroed one is idle. It must not move once it has started. */
struct price_watch {
    const char *path;
    struct price_list *list;
    int64_t interval_ms;
    struct timer *timer;
    struct stat seen;
};

/* Set the first three fields before. */
void price_watch_start(struct price_watch *watch, struct loop *loop);
void price_watch_free(struct price_watch *watch);
