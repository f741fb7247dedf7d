#include "control/autoscaler/config_map.h"

static const struct api_resource config_maps = {"", "v1", "configmaps", false};

static void write_map(struct json *json, const char *key, LIST(label) entries)
{
    json_begin_object(json, key);
    EACH (entry, entries)
        json_string(json, entry->key, atom_text(entry->value));
    json_end_object(json);
}

struct call *config_map_apply(const struct scaling *scaling, const char *name, LIST(label) annotations,
                              LIST(label) data, reply_callback *done, void *context)
{
    atom path = api_path(config_maps, scaling->options->namespace, name, NULL);
    AUTO(buffer) body = {0};
    struct json json = {.out = &body};

    json_begin_object(&json, NULL);
    json_string(&json, "apiVersion", "v1");
    json_string(&json, "kind", "ConfigMap");
    json_begin_object(&json, "metadata");
    json_string(&json, "name", name);
    write_map(&json, "annotations", annotations);
    json_end_object(&json);
    write_map(&json, "data", data);
    json_end_object(&json);
    return client_send(scaling->runtime->client,
                       &(struct request){.method = "PATCH",
                                         .path = path_with_query(
                                             path_with_query(path, "fieldManager", "berth"), "force", "true"),
                                         .content_type = CONTENT_APPLY_PATCH,
                                         .body = body.data,
                                         .done = done,
                                         .context = context});
}

struct collection config_map_collection(const struct scaling *scaling, const char *name)
{
    return (struct collection){.resource = config_maps,
                               .namespace = scaling->options->namespace,
                               .field_selector = atom_format("metadata.name=%s", name)};
}
