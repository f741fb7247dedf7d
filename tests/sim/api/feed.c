#include "api/feed.h"

#include "api/answer.h"

struct feed {
    const struct store *store;
    struct target target; /* only what selects is valid, and retained */
    const struct history *history;
    size_t next;
    bool expired;
};

struct feed *feed_new(const struct store *store, const struct target *target)
{
    struct feed *feed = NEW(feed);
    const struct history *history = store_history(store, target->resource->name);
    int64_t version = tree_integer(target->query, "resourceVersion");

    *feed = (struct feed){store, *target, history, history->count, version < store_oldest_version(store)};
    value_retain(target->namespace);
    value_retain(target->fields);
    value_retain(target->labels);
    while (feed->next > 0 && history->items[feed->next - 1].version > version)
        feed->next--;
    return feed;
}

void feed_free(struct feed *feed)
{
    if (!feed)
        return;
    value_release(feed->target.namespace);
    value_release(feed->target.fields);
    value_release(feed->target.labels);
    free(feed);
}

bool feed_has_expired(const struct feed *feed)
{
    return feed->expired;
}

int64_t feed_next_ms(const struct feed *feed)
{
    return feed->next < feed->history->count ? feed->history->items[feed->next].at_ms : INT64_MAX;
}

static void add_event(const char *type, const struct tree *object, struct buffer *out)
{
    buffer_format(out, "{\"type\":\"%s\",\"object\":", type);
    tree_write(&(struct json){.out = out}, NULL, object);
    buffer_add(out, "}\n");
}

static const struct tree *at_version(const struct tree *object, int64_t version)
{
    return tree_set(object, "metadata.resourceVersion", tree_string(number_text(version).text));
}

void feed_read(struct feed *feed, int64_t until_ms, struct buffer *out)
{
    if (feed->expired) {
        add_event("ERROR", answer_failure(410, "Expired", "too old resource version").body, out);
        return;
    }
    while (feed_next_ms(feed) <= until_ms) {
        const struct change *change = &feed->history->items[feed->next++];
        bool was_selected = target_selects(&feed->target, change->before);
        if (target_selects(&feed->target, change->after))
            add_event(was_selected ? "MODIFIED" : "ADDED", change->after, out);
        else if (was_selected)
            add_event("DELETED", at_version(change->before, change->version), out);
    }
}

void feed_add_bookmark(const struct feed *feed, struct buffer *out)
{
    bool is_behind = feed->next < feed->history->count;

    add_event("BOOKMARK",
              at_version(NULL, is_behind ? feed->history->items[feed->next].version - 1
                                         : store_version(feed->store)),
              out);
}
