/* Reading the machine APIs once, for a plan or a snapshot. */
#include "codec/objects/objects.h"
#include "control/machines/machines.h"
#include "control/machines/template_read.h"

struct reader {
    struct client *client;
    bool (*take)(void *context, const struct input_object *object);
    void *context;
    struct warnings *warnings;
    const char *kind;
    struct collection collection;
    struct inventory scalables;
    const struct scalable *group; /* whose template is being read */
    bool has_answer;
};

static void reader_free(struct reader *reader)
{
    inventory_free(&reader->scalables);
}

static void give(struct reader *reader, atom api_version, const char *kind, struct doc *doc)
{
    const void *object = decode_machine_object(api_version, kind, doc, NULL);

    if (!object) {
        warnings_add(reader->warnings, "skipped a %s that could not be understood: %s", kind,
                     doc->document->error.text);
        return;
    }
    if (machine_meta_of(object)->kind <= MACHINE_POOL && !machine_meta_of(object)->owner_kind)
        inventory_put(&reader->scalables, object);
    reader->take(reader->context, &(struct input_object){api_version, kind, doc, "the cluster", false});
}

static void on_item(void *context, struct doc *doc)
{
    struct reader *reader = context;
    struct api_resource resource = reader->collection.resource;

    give(reader, atom_format("%s/%s", resource.group, resource.version), reader->kind, doc);
}

static bool read_resource(struct reader *reader, const struct provider_scope *scope,
                          const struct machine_resource *resource, struct error *err)
{
    reader->kind = resource->kind;
    reader->collection = machine_collection(scope, resource);

    enum listing_result result = list_served(reader->client, &reader->collection, on_item, reader, err);
    if (result == LISTING_FORBIDDEN)
        warnings_add(reader->warnings, "unknown, because you may not list them: %s.%s", resource->plural,
                     resource->api_group);
    if (result == LISTING_UNREADABLE)
        warnings_add(reader->warnings, "unknown, because the server does not have them as %s: %s.%s",
                     reader->collection.versions, resource->plural, resource->api_group);
    return result != LISTING_FAILED;
}

/* A group can do without its template, unless it is empty and has no annotations. */
static void on_template(void *context, const struct template_answer *answer)
{
    struct reader *reader = context;
    const struct template_reference *reference = reader->group->template;

    reader->has_answer = true;
    if (answer->doc)
        give(reader, atom_format("%s/%s", reference->api_group, answer->version), reference->kind,
             answer->doc);
    else
        warnings_add(reader->warnings, "cannot read %s %s/%s: %s", reference->kind,
                     reader->group->meta->namespace, reference->name, answer->problem);
}

static void read_template(struct reader *reader, const struct scalable *group)
{
    reader->group = group;
    reader->has_answer = false;
    template_read_start(reader->client, group->template, group->meta->namespace, group->template->version,
                        on_template, reader);
    loop_run_until(client_loop(reader->client), &reader->has_answer, -1);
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
