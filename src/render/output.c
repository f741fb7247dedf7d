#include "render/output.h"

#include "render/messages.h"

#include <stdio.h>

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

struct json begin_result(struct buffer *text)
{
    struct json json = {.out = text, .pretty = true};

    json_begin_object(&json, NULL);
    return json;
}

static void flush_json(struct json *json)
{
    fwrite(buffer_text(json->out), 1, json->out->length, stdout);
    buffer_set_length(json->out, 0);
}

void print_json_so_far(struct json *json)
{
    if (json->out->length >= 1 << 16)
        flush_json(json);
}

void end_result(struct json *json, const struct setting *setting)
{
    json_begin_array(json, "warnings");
    VEC_EACH (warning, setting->warnings.texts)
        json_string(json, NULL, *warning);
    json_end_array(json);
    json_end_object(json);
    buffer_add_char(json->out, '\n');
    flush_json(json);
}

void write_names(struct json *json, const char *key, const struct pointers *objects)
{
    json_begin_array(json, key);
    VEC_EACH (object, *objects)
        json_string(json, NULL, object_name(*object));
    json_end_array(json);
}

void write_keys(struct json *json, const char *key, const struct map *names)
{
    json_begin_array(json, key);
    MAP_EACH (entry, *names)
        json_string(json, NULL, entry->first);
    json_end_array(json);
}

const char *values_text(const struct map *names)
{
    AUTO(buffer) text = {0};

    MAP_EACH (entry, *names) {
        buffer_separate(&text, ", ");
        buffer_add(&text, entry->value);
    }
    return atom_from(text.data);
}

void write_devices(struct json *json, LIST(device_claim) claims)
{
    json_begin_array(json, "devices");
    EACH (claim, claims) {
        EACH (result, claim->allocation->results) {
            json_begin_object(json, NULL);
            json_string(json, "claim", object_name(claim));
            json_string(json, "request", result->request);
            json_string(json, "driver", result->device->driver);
            json_string(json, "pool", result->device->pool);
            json_string(json, "device", result->device->name);
            json_end_object(json);
        }
    }
    json_end_array(json);
}

void write_kinds(struct json *json, const char *key, uint64_t kind_bits)
{
    json_begin_array(json, key);
    for (enum kind kind = 0; kind < KIND_COUNT; kind++) {
        if (kind_bits & KIND_BIT(kind))
            json_string(json, NULL, kind_title(kind));
    }
    json_end_array(json);
}
