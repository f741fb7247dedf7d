#include "render/output.h"

#include "render/messages.h"

void print_warnings(const struct setting *setting)
{
    VEC_EACH (warning, setting->warnings.texts)
        print_warning("%s", (atom)*warning);
}

void print_live_warnings(const struct setting *setting)
{
    VEC_EACH (warning, setting->warnings.texts)
        print_aside("Warning: %s", (atom)*warning);
}

void write_warnings(struct json *json, const struct setting *setting)
{
    json_begin_array(json, "warnings");
    VEC_EACH (warning, setting->warnings.texts)
        json_string(json, NULL, *warning);
    json_end_array(json);
}

void write_keys(struct json *json, const char *key, const struct map *names)
{
    json_begin_array(json, key);
    MAP_EACH (entry, *names)
        json_string(json, NULL, entry->first);
    json_end_array(json);
}

const char *keys_text(const struct map *names)
{
    AUTO(buffer) text = {0};

    MAP_EACH (entry, *names) {
        buffer_separate(&text, ", ");
        buffer_add(&text, entry->first);
    }
    return atom_from(text.data);
}
