/* series.h: the items of a JSON array, gathered in a buffer of their own before it has its brackets. */
#pragma once
#include "codec/format/format.h"

struct json series_next(struct buffer *series); /* writes one more item */
void series_write(struct json *json, const char *key, const struct buffer *series);

void write_texts(struct json *json, const char *key, const char *const *texts, size_t count); /* NULL is "" */
