#include "render/page/series.h"

struct json series_next(struct buffer *series)
{
    return (struct json){.out = series, .after_value = series->length > 0};
}

void series_write(struct json *json, const char *key, const struct buffer *series)
{
    json_begin_array(json, key);
    buffer_append(json->out, buffer_text(series), series->length);
    json_end_array(json);
}

void write_texts(struct json *json, const char *key, const char *const *texts, size_t count)
{
    json_begin_array(json, key);
    for (size_t i = 0; i < count; i++)
        json_string(json, NULL, atom_text(texts[i]));
    json_end_array(json);
}
