/* feed.h: the events of one watch, read from the store's history. */
#pragma once
#include "api/target.h"

struct feed;

struct feed *feed_new(const struct store *store, const struct target *target);
void feed_free(struct feed *feed); /* takes NULL */

bool feed_has_expired(const struct feed *feed); /* its version was too old: it has one event, which says so */
int64_t feed_next_ms(const struct feed *feed);  /* when the next unread change was made, or INT64_MAX */

/* Adds a line for each change that was made by `until_ms`. */
void feed_read(struct feed *feed, int64_t until_ms, struct buffer *out);
void feed_add_bookmark(const struct feed *feed, struct buffer *out);
