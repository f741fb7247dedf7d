/* The machine APIs' resources, and reading them once. */
#include "codec/objects/objects.h"
#include "control/machines/machines.h"

struct reader {
    struct client *client;
    bool (*take)(void *context, const struct input_object *object);
    void *context;
    struct warnings *warnings;
    const char *kind;
    atom api_version;
    struct inventory scalables;
};

static void reader_free(struct reader *reader)
{
    value_release(reader->api_version);
    inventory_free(&reader->scalables);
}

static void give(void *context, struct doc *doc)
{
    struct reader *reader = context;
    const void *object = decode_machine_object(reader->api_version, reader->kind, doc, NULL);

    if (!object) {
        warnings_add(reader->warnings, "skipped a %s that could not be understood: %s", reader->kind,
                     doc->document->error.text);
        return;
    }
    if (machine_meta_of(object)->kind <= MACHINE_POOL && !machine_meta_of(object)->owner_kind)
        inventory_put(&reader->scalables, object);
    reader->take(reader->context,
                 &(struct input_object){reader->api_version, reader->kind, doc, "the cluster", false});
}

static bool read_resource(struct reader *reader, const struct provider_scope *scope,
                          const struct machine_resource *resource, struct error *err)
{
    const struct reply *reply =
        client_wait(reader->client, &(struct request){.path = api_group_path(resource->api_group)});
    atom version = machine_resource_version(resource, scope, reply);

    if (!version)
        return reply->status == 404 || error_set(err, "discover %s: %s", resource->api_group, reply->message);
    reader->kind = resource->kind;
    VALUE_ASSIGN(reader->api_version, atom_format("%s/%s", resource->api_group, version));

    struct collection collection = {
        .resource = {resource->api_group, strchr(reader->api_version, '/') + 1, resource->plural, false},
        .namespace = provider_scope_namespace(scope, resource)};
    enum listing_result result = list_all(reader->client, &collection, give, reader, err);
    if (result == LISTING_FORBIDDEN)
        warnings_add(reader->warnings, "unknown, because you may not list them: %s.%s", resource->plural,
                     resource->api_group);
    return result != LISTING_FAILED;
}

/* A group can do without its template, unless it is empty and has no annotations. */
static void read_template(struct reader *reader, const struct scalable *group)
{
    const struct template_reference *reference = group->template;
    atom version = reference->version;

    if (!version)
        version = preferred_version(
            client_wait(reader->client, &(struct request){.path = api_group_path(reference->api_group)}));
    if (!version)
        return;
    reader->kind = reference->kind;
    VALUE_ASSIGN(reader->api_version, atom_format("%s/%s", reference->api_group, version));

    const struct reply *reply = client_wait(
        reader->client, &(struct request){.path = template_path(reference, version, group->meta->namespace)});
    if (reply->outcome == OUTCOME_OK && reply_doc(reply))
        give(reader, reply_doc(reply));
    else if (reply->status != 404)
        warnings_add(reader->warnings, "cannot read %s %s/%s: %s", reference->kind, group->meta->namespace,
                     reference->name, reply->message);
}

bool provider_read_once(struct client *client, const struct provider_scope *scope,
                        bool (*take)(void *context, const struct input_object *object), void *context,
                        struct warnings *warnings, struct error *err)
{
    AUTO(reader) reader = {.client = client, .take = take, .context = context, .warnings = warnings};
    AUTO(map) seen = {0};

    for (size_t i = 0; i < MACHINE_RESOURCE_COUNT; i++) {
        if (provider_scope_has(scope, &machine_resources[i]) &&
            !read_resource(&reader, scope, &machine_resources[i], err))
            return false;
    }
    for (size_t i = 0; i < reader.scalables.objects.map.count; i++) {
        const struct scalable *group = reader.scalables.objects.map.items[i].value;
        if (group->template && map_add(&seen, group->template, group->meta->namespace, 1) == 1)
            read_template(&reader, group);
    }
    return true;
}
