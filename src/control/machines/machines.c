#include "control/machines/machines.h"
#include "base/log.h"
#include "codec/format/format.h"
#include "codec/objects/objects.h"
#include "control/machines/template_read.h"

#define TEMPLATE_INTERVAL_MS (30 * SECOND_MS)
#define OUR_MARK "berth" /* the value of a delete-machine annotation that berth has set */

/* One resource, which the server may lack. */
struct feed {
    struct provider *provider;
    const struct machine_resource *resource;
    struct informer *informer;  /* NULL if it is out of scope */
    atom version;               /* that was last listed, and that writes use */
    atom followed;              /* the version that was last logged */
    enum listing_result access; /* of its last list */
};

/* One machine template, which is read again and again. */
struct fetch {
    struct provider *provider;
    const struct template_reference *reference;
    atom namespace, version, problem;
    struct template_read *read;
    int64_t due_ms;
    bool wanted, answered;
};

struct provider {
    struct client *client;
    loop_callback *changed;
    void *context;
    struct inventory inventory;
    struct feed feeds[MACHINE_RESOURCE_COUNT];
    struct map fetches; /* by reference and namespace */
    struct timer *refresh;
    bool has_started; /* everything has been asked for once, templates too */
};

static bool bears_on_plans(const void *before, const void *after)
{
    const struct machine_meta *old = before ? machine_meta_of(before) : NULL, *meta = machine_meta_of(after);

    if (meta->kind == MACHINE_SINGLE)
        return ((const struct machine *)after)->failure &&
               (!old || !((const struct machine *)before)->failure);
    if (meta->kind == MACHINE_TEMPLATE)
        return before != after;
    return !old || old->generation != meta->generation || old->annotations != meta->annotations ||
           old->paused != meta->paused;
}

static void take(struct provider *provider, atom api_version, const char *kind, struct doc *doc)
{
    const void *object = decode_machine_object(api_version, kind, doc, NULL);

    if (!object) {
        log_warning("Skipped an object that could not be understood", "kind", kind, "name",
                    doc_get_text(doc_get(doc, "metadata"), "name"), "err", doc->document->error.text);
        return;
    }
    const struct machine_meta *meta = machine_meta_of(object);
    bool matters = bears_on_plans(
        inventory_get(&provider->inventory, meta->api_group, meta->kind_name, meta->namespace, meta->name),
        object);
    inventory_put(&provider->inventory, object);
    if (meta->kind <= MACHINE_POOL && matters)
        timer_soon(provider->refresh);
    if (matters)
        provider->changed(provider->context);
}

static void on_updated(void *context, struct doc *doc)
{
    struct feed *feed = context;

    VALUE_ASSIGN(feed->version, informer_resource(feed->informer).version);
    take(feed->provider, atom_format("%s/%s", feed->resource->api_group, feed->version), feed->resource->kind,
         doc);
}

static void on_deleted(void *context, atom namespace, atom name)
{
    struct feed *feed = context;

    inventory_remove(&feed->provider->inventory, atom_from(feed->resource->api_group),
                     atom_from(feed->resource->kind), namespace, name);
}

static void on_synced(void *context)
{
    struct feed *feed = context;
    struct api_resource resource = informer_resource(feed->informer);
    enum listing_result access = informer_access(feed->informer);

    if (access == LISTING_OK)
        VALUE_ASSIGN(feed->version, resource.version);
    if (!feed->provider->has_started)
        timer_soon(feed->provider->refresh);
    if (access == feed->access && feed->followed == feed->version)
        return;
    feed->access = access;
    VALUE_ASSIGN(feed->followed, feed->version);
    if (access == LISTING_OK)
        log_info("Following machine resources", "resource", resource.plural, "apiGroup", resource.group,
                 "version", resource.version);
    else if (access != LISTING_NOT_FOUND)
        log_warning(
            "Cannot list machine resources", "resource", resource.plural, "apiGroup", resource.group, "err",
            access == LISTING_FORBIDDEN ? "it is forbidden"
                                        : atom_format("the server does not have it as %s", resource.version));
}

static void on_rewound(void *context)
{
    struct provider *provider = ((struct feed *)context)->provider;

    for (size_t i = 0; i < MACHINE_RESOURCE_COUNT; i++) {
        if (provider->feeds[i].informer)
            informer_start_over(provider->feeds[i].informer);
    }
    client_cancel_unsent_writes(provider->client);
}

static void on_template(void *context, const struct template_answer *answer)
{
    struct fetch *fetch = context;
    struct provider *provider = fetch->provider;
    const struct template_reference *reference = fetch->reference;
    atom problem = answer->doc ? NULL : atom_from(answer->problem);

    fetch->read = NULL;
    fetch->answered = true;
    if (!provider->has_started)
        timer_soon(provider->refresh);
    if (answer->doc) {
        VALUE_ASSIGN(fetch->version, answer->version);
        take(provider, atom_format("%s/%s", reference->api_group, answer->version), reference->kind,
             answer->doc);
    } else if (answer->is_absent) {
        inventory_remove(&provider->inventory, reference->api_group, reference->kind, fetch->namespace,
                         reference->name);
    }
    if (problem && problem != fetch->problem)
        log_warning("Cannot read machine template", "kind", reference->kind, "namespace", fetch->namespace,
                    "name", reference->name, "err", problem);
    VALUE_ASSIGN(fetch->problem, problem);
}

static void want_template(struct provider *provider, const struct scalable *group)
{
    void **slot = map_slot(&provider->fetches, group->template, group->meta->namespace);
    struct fetch *fetch = *slot;

    if (!fetch) {
        *slot = fetch = NEW(fetch);
        *fetch = (struct fetch){.provider = provider,
                                .reference = value_retain(group->template),
                                .namespace = value_retain(group->meta->namespace),
                                .version = value_retain(group->template->version)};
    }
    if (!fetch->read && loop_now_ms(client_loop(provider->client)) >= fetch->due_ms) {
        fetch->due_ms = loop_now_ms(client_loop(provider->client)) + TEMPLATE_INTERVAL_MS;
        fetch->read = template_read_start(provider->client, fetch->reference, fetch->namespace,
                                          fetch->version, on_template, fetch);
    }
    fetch->wanted = true;
}

static void drop_unwanted_templates(struct provider *provider)
{
    for (size_t i = provider->fetches.count; i-- > 0;) {
        struct fetch *fetch = provider->fetches.items[i].value;
        const struct template_reference *reference = fetch->reference;
        if (fetch->wanted) {
            fetch->wanted = false;
            continue;
        }
        inventory_remove(&provider->inventory, reference->api_group, reference->kind, fetch->namespace,
                         reference->name);
        map_remove(&provider->fetches, reference, fetch->namespace);
        template_read_cancel(fetch->read);
        value_release(reference);
        value_release(fetch->namespace);
        value_release(fetch->version);
        value_release(fetch->problem);
        free(fetch);
    }
}

static bool has_every_answer(const struct provider *provider)
{
    for (const struct feed *feed = provider->feeds; feed < provider->feeds + MACHINE_RESOURCE_COUNT; feed++) {
        if (feed->informer && !informer_has_synced(feed->informer))
            return false;
    }
    MAP_EACH (entry, provider->fetches) {
        if (!((const struct fetch *)entry->value)->answered)
            return false;
    }
    return true;
}

static void refresh_templates(void *context)
{
    struct provider *provider = context;

    MAP_EACH (entry, provider->inventory.objects.map) {
        const struct scalable *group = entry->value;
        if (group->meta->kind <= MACHINE_POOL && !group->meta->owner_kind && group->template &&
            group_has_bounds(group))
            want_template(provider, group);
    }
    drop_unwanted_templates(provider);
    provider->has_started |= has_every_answer(provider);
    timer_start(provider->refresh, TEMPLATE_INTERVAL_MS);
}

struct provider *provider_new(struct client *client, const struct provider_scope *scope,
                              loop_callback *changed, void *context)
{
    struct provider *provider = NEW(provider);

    *provider = (struct provider){.client = client, .changed = changed, .context = context};
    provider->refresh = timer_new(client_loop(client), refresh_templates, provider);
    for (size_t i = 0; i < MACHINE_RESOURCE_COUNT; i++) {
        struct feed *feed = &provider->feeds[i];
        *feed = (struct feed){
            .provider = provider, .resource = &machine_resources[i], .access = LISTING_NOT_FOUND};
        bool probes = scope->is_elsewhere && strcmp(feed->resource->kind, "MachineSet") == 0;
        if (provider_scope_has(scope, feed->resource))
            feed->informer = informer_new(
                client, &(struct informer_options){.collection = machine_collection(scope, feed->resource),
                                                   .optional = true,
                                                   .dispensable = true,
                                                   .probes = probes,
                                                   .updated = on_updated,
                                                   .deleted = on_deleted,
                                                   .synced = on_synced,
                                                   .rewound = scope->is_elsewhere ? on_rewound : NULL,
                                                   .context = feed});
    }
    return provider;
}

void provider_free(struct provider *provider)
{
    if (!provider)
        return;
    for (struct feed *feed = provider->feeds; feed < provider->feeds + MACHINE_RESOURCE_COUNT; feed++) {
        informer_free(feed->informer);
        value_release(feed->version);
        value_release(feed->followed);
    }
    drop_unwanted_templates(provider);
    map_free(&provider->fetches);
    timer_free(provider->refresh);
    inventory_free(&provider->inventory);
    free(provider);
}

const struct inventory *provider_inventory(const struct provider *provider)
{
    return &provider->inventory;
}

void provider_catch_up(struct provider *provider)
{
    for (size_t i = 0; i < MACHINE_RESOURCE_COUNT; i++) {
        if (provider->feeds[i].informer)
            informer_catch_up(provider->feeds[i].informer);
    }
}

static bool follows(const struct provider *provider, const char *api_group, const char *kind)
{
    for (const struct feed *feed = provider->feeds; feed < provider->feeds + MACHINE_RESOURCE_COUNT; feed++) {
        if (strcmp(feed->resource->api_group, api_group) == 0 && strcmp(feed->resource->kind, kind) == 0)
            return feed->access == LISTING_OK;
    }
    return false;
}

static bool follows_any(const struct provider *provider, const char *api_group)
{
    for (const struct feed *feed = provider->feeds; feed < provider->feeds + MACHINE_RESOURCE_COUNT; feed++) {
        if (feed->access == LISTING_OK && (!api_group || strcmp(feed->resource->api_group, api_group) == 0))
            return true;
    }
    return false;
}

/* One machine API may be out of bounds beside another. What was listed before only seems to have been
 * deleted. */
static bool is_missed(const struct provider *provider, const struct feed *feed)
{
    const struct machine_resource *resource = feed->resource;
    bool is_basic = strcmp(resource->kind, "Machine") == 0 || strcmp(resource->kind, "MachineSet") == 0;

    if (feed->access != LISTING_FORBIDDEN && feed->access != LISTING_UNREADABLE)
        return false;
    return feed->version || !follows_any(provider, NULL) ||
           (is_basic && follows_any(provider, resource->api_group));
}

struct fitness provider_fitness(const struct provider *provider)
{
    if (!provider->has_started)
        return (struct fitness){.unchecked = true};
    for (const struct feed *feed = provider->feeds; feed < provider->feeds + MACHINE_RESOURCE_COUNT; feed++) {
        if (is_missed(provider, feed))
            return (struct fitness){.problem = atom_format("%s.%s cannot be listed", feed->resource->plural,
                                                           feed->resource->api_group)};
    }
    return (struct fitness){0};
}

bool provider_is_fresh(const struct provider *provider)
{
    for (const struct feed *feed = provider->feeds; feed < provider->feeds + MACHINE_RESOURCE_COUNT; feed++) {
        const char *api_group = feed->resource->api_group;
        if (feed->informer && !informer_is_fresh(feed->informer))
            return false;
        /* Without these, groups would seem to have no machines. */
        if (feed->access == LISTING_OK &&
            !(follows(provider, api_group, "Machine") && follows(provider, api_group, "MachineSet")))
            return false;
    }
    return is_fit(provider_fitness(provider));
}

/* Opens a merge patch, and leaves it inside the metadata. */
static struct json begin_patch(struct buffer *body, const struct machine_meta *meta)
{
    struct json json = {.out = body};

    json_begin_object(&json, NULL);
    json_begin_object(&json, "metadata");
    json_string(&json, "resourceVersion", meta->resource_version);
    return json;
}

static struct call *send_patch(struct provider *provider, const struct machine_meta *meta,
                               const char *subresource, struct json *json, reply_callback *done,
                               void *context)
{
    const struct feed *feed = provider->feeds;

    while (strcmp(feed->resource->api_group, meta->api_group) != 0 ||
           strcmp(feed->resource->kind, meta->kind_name) != 0)
        feed++;
    json_end_object(json);
    json_end_object(json);

    struct api_resource resource = {feed->resource->api_group, feed->version, feed->resource->plural, false};
    return client_send(provider->client,
                       &(struct request){.method = "PATCH",
                                         .path = api_path(resource, meta->namespace, meta->name, subresource),
                                         .content_type = CONTENT_MERGE_PATCH,
                                         .body = json->out->data,
                                         .urgent = true,
                                         .no_retry = true,
                                         .done = done,
                                         .context = context});
}

struct call *provider_resize(struct provider *provider, const struct scalable *group, int32_t replicas,
                             reply_callback *done, void *context)
{
    AUTO(buffer) body = {0};
    struct json json = begin_patch(&body, group->meta);

    json_end_object(&json);
    json_begin_object(&json, "spec");
    json_integer(&json, "replicas", replicas);
    return send_patch(provider, group->meta, "scale", &json, done, context);
}

/* A mark that someone else has set is left as it is. A NULL `generation` takes berth's off. */
static struct call *annotate(struct provider *provider, const struct machine *machine, const char *generation,
                             reply_callback *done, void *context)
{
    AUTO(buffer) body = {0};
    struct json json = begin_patch(&body, machine->meta);
    atom mark = machine_annotation(machine, "delete-machine");

    json_begin_object(&json, "annotations");
    if (!mark || mark == ATOM(OUR_MARK))
        json_string(&json, atom_format("%s/delete-machine", machine->meta->api_group),
                    generation ? OUR_MARK : NULL);
    json_string(&json, ANNOTATION_REMOVAL, generation);
    json_end_object(&json);
    return send_patch(provider, machine->meta, NULL, &json, done, context);
}

struct call *provider_mark(struct provider *provider, const struct machine *machine,
                           const struct scalable *group, reply_callback *done, void *context)
{
    return annotate(provider, machine, number_text(group->meta->generation).text, done, context);
}

struct call *provider_unmark(struct provider *provider, const struct machine *machine, reply_callback *done,
                             void *context)
{
    return annotate(provider, machine, NULL, done, context);
}

int64_t provider_marked_at(const struct machine *machine)
{
    const struct label *mark = labels_find(machine->meta->annotations, ANNOTATION_REMOVAL);

    /* One that cannot be read gives 0, which no generation equals, so nothing shrinks on its account. */
    return mark ? MAX(0, strtoll(atom_text(mark->value), NULL, 10)) : -1;
}
