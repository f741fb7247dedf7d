#include "cli/autoscale/price_watch.h"

#include "base/log.h"
#include "codec/price_file.h"

static bool is_same(const struct stat *a, const struct stat *b)
{
    return a->st_ino == b->st_ino && a->st_size == b->st_size && a->st_mtim.tv_sec == b->st_mtim.tv_sec &&
           a->st_mtim.tv_nsec == b->st_mtim.tv_nsec;
}

/* The first look reads it too, since it may have changed after the flags were read. */
static void look(void *context)
{
    struct price_watch *watch = context;
    struct stat now = {0};
    struct error err;

    timer_start(watch->timer, watch->interval_ms);
    if ((stat(watch->path, &now) == 0 && !S_ISREG(now.st_mode)) || is_same(&now, &watch->seen))
        return; /* a pipe can be read only once */
    watch->seen = now;
    if (price_file_read(watch->path, watch->list, &err))
        log_info("Read the prices", "path", watch->path);
    else
        log_warning("Keeping the last prices", "err", err.text);
}

void price_watch_start(struct price_watch *watch, struct loop *loop)
{
    watch->timer = timer_new(loop, look, watch);
    look(watch);
}

void price_watch_free(struct price_watch *watch)
{
    timer_free(watch->timer);
}
