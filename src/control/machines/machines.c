#include "control/machines/machines.h"
#include "base/log.h"
#include "codec/format/format.h"
#include "codec/objects/objects.h"

#define SEARCH_INTERVAL_MS (30 * SECOND_MS)
#define RETRY_MS (2 * SECOND_MS)
#define OUR_MARK "berth" /* the value of a delete-machine annotation that berth has set */

/* One resource. It is looked for until it is found, and followed from then on. */
struct feed {
    struct provider *provider;
    const struct machine_resource *resource;
    atom version;
    struct call *call;
    struct timer *search;
    struct informer *informer;
    bool absent; /* the server has said that it lacks the resource, or that berth may not list it */
};

/* One machine template. These are fetched by name, so that berth needs no right to list them. */
struct fetch {
    struct provider *provider;
    const struct template_reference *reference;
    atom namespace, version;
    struct call *call;
    int64_t due_ms;
    bool wanted;
};

struct provider {
    struct client *client;
    struct provider_scope scope;
    loop_callback *changed;
    void *context;
    struct inventory inventory;
    struct feed feeds[MACHINE_RESOURCE_COUNT];
    struct map fetches; /* by reference and namespace */
    struct timer *refresh;
};

static struct api_resource resource_of(const struct feed *feed)
{
    return (struct api_resource){feed->resource->api_group, feed->version, feed->resource->plural, false};
}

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

    take(feed->provider, atom_format("%s/%s", feed->resource->api_group, feed->version), feed->resource->kind,
         doc);
}

static void on_deleted(void *context, atom namespace, atom name)
{
    struct feed *feed = context;

    inventory_remove(&feed->provider->inventory, atom_from(feed->resource->api_group),
                     atom_from(feed->resource->kind), namespace, name);
}

static void search_later(struct feed *feed, const struct reply *reply)
{
    bool absent = reply->status == 404 || reply->status == 403;

    if (reply->status != 404 && !(absent && feed->absent))
        log_warning("Cannot list machine resources", "resource", feed->resource->plural, "apiGroup",
                    feed->resource->api_group, "err", reply->message);
    feed->absent |= absent;
    timer_start(feed->search, absent ? SEARCH_INTERVAL_MS : RETRY_MS);
}

static void on_probed(void *context, const struct reply *reply)
{
    struct feed *feed = context;

    feed->call = NULL;
    if (reply->outcome != OUTCOME_OK) {
        search_later(feed, reply);
        return;
    }
    log_info("Following machine resources", "resource", feed->resource->plural, "apiGroup",
             feed->resource->api_group, "version", feed->version);
    feed->informer = informer_new(
        feed->provider->client,
        &(struct informer_options){
            .collection = {.resource = resource_of(feed),
                           .namespace = provider_scope_namespace(&feed->provider->scope, feed->resource)},
            .optional = true,
            .updated = on_updated,
            .deleted = on_deleted,
            .context = feed});
}

static void on_discovered(void *context, const struct reply *reply)
{
    struct feed *feed = context;
    struct provider *provider = feed->provider;

    feed->call = NULL;
    VALUE_ASSIGN(feed->version, machine_resource_version(feed->resource, &provider->scope, reply));
    if (!feed->version) {
        search_later(feed, reply);
        return;
    }
    atom path = path_with_query(
        api_path(resource_of(feed), provider_scope_namespace(&provider->scope, feed->resource), NULL, NULL),
        "limit", "1");
    feed->call =
        client_send(provider->client, &(struct request){.path = path, .done = on_probed, .context = feed});
}

static void search(void *context)
{
    struct feed *feed = context;

    feed->call = client_send(feed->provider->client,
                             &(struct request){.path = api_group_path(feed->resource->api_group),
                                               .done = on_discovered,
                                               .context = feed});
}

static void on_template(void *context, const struct reply *reply)
{
    struct fetch *fetch = context;
    const struct template_reference *reference = fetch->reference;

    fetch->call = NULL;
    if (reply->outcome == OUTCOME_OK && reply_doc(reply))
        take(fetch->provider, atom_format("%s/%s", reference->api_group, fetch->version), reference->kind,
             reply_doc(reply));
    else if (reply->status == 404)
        inventory_remove(&fetch->provider->inventory, reference->api_group, reference->kind, fetch->namespace,
                         reference->name);
    else
        log_warning("Cannot read machine template", "kind", reference->kind, "name", reference->name, "err",
                    reply->message);
}

static void get_template(struct fetch *fetch, atom version)
{
    VALUE_ASSIGN(fetch->version, version);
    fetch->call =
        client_send(fetch->provider->client,
                    &(struct request){.path = template_path(fetch->reference, version, fetch->namespace),
                                      .done = on_template,
                                      .context = fetch});
}

static void on_template_version(void *context, const struct reply *reply)
{
    struct fetch *fetch = context;

    fetch->call = NULL;
    if (preferred_version(reply))
        get_template(fetch, preferred_version(reply));
}

static void start_fetch(struct fetch *fetch)
{
    if (fetch->reference->version)
        get_template(fetch, fetch->reference->version);
    else
        fetch->call = client_send(fetch->provider->client,
                                  &(struct request){.path = api_group_path(fetch->reference->api_group),
                                                    .done = on_template_version,
                                                    .context = fetch});
}

static void want_template(struct provider *provider, const struct scalable *group)
{
    void **slot = map_slot(&provider->fetches, group->template, group->meta->namespace);
    struct fetch *fetch = *slot;

    if (!fetch) {
        *slot = fetch = NEW(fetch);
        *fetch = (struct fetch){.provider = provider,
                                .reference = value_retain(group->template),
                                .namespace = value_retain(group->meta->namespace)};
    }
    if (!fetch->call && loop_now_ms(client_loop(provider->client)) >= fetch->due_ms) {
        fetch->due_ms = loop_now_ms(client_loop(provider->client)) + SEARCH_INTERVAL_MS;
        start_fetch(fetch);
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
        call_cancel(fetch->call);
        value_release(reference);
        value_release(fetch->namespace);
        value_release(fetch->version);
        free(fetch);
    }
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
    timer_start(provider->refresh, SEARCH_INTERVAL_MS);
}

struct provider *provider_new(struct client *client, const struct provider_scope *scope,
                              loop_callback *changed, void *context)
{
    struct provider *provider = NEW(provider);

    *provider = (struct provider){.client = client, .scope = *scope, .changed = changed, .context = context};
    provider->refresh = timer_new(client_loop(client), refresh_templates, provider);
    for (size_t i = 0; i < MACHINE_RESOURCE_COUNT; i++) {
        struct feed *feed = &provider->feeds[i];
        *feed = (struct feed){.provider = provider,
                              .resource = &machine_resources[i],
                              .search = timer_new(client_loop(client), search, feed),
                              .absent = !provider_scope_has(scope, &machine_resources[i])};
        if (!feed->absent)
            search(feed);
    }
    return provider;
}

void provider_free(struct provider *provider)
{
    if (!provider)
        return;
    for (struct feed *feed = provider->feeds; feed < provider->feeds + MACHINE_RESOURCE_COUNT; feed++) {
        call_cancel(feed->call);
        timer_free(feed->search);
        informer_free(feed->informer);
        value_release(feed->version);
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
            return feed->informer != NULL;
    }
    return false;
}

bool provider_is_fresh(const struct provider *provider)
{
    for (const struct feed *feed = provider->feeds; feed < provider->feeds + MACHINE_RESOURCE_COUNT; feed++) {
        const char *api_group = feed->resource->api_group;
        if (feed->informer ? !informer_is_fresh(feed->informer) : !feed->absent)
            return false;
        /* Without these, groups would seem to have no machines. */
        if (feed->informer &&
            !(follows(provider, api_group, "Machine") && follows(provider, api_group, "MachineSet")))
            return false;
    }
    return true;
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
    return client_send(
        provider->client,
        &(struct request){.method = "PATCH",
                          .path = api_path(resource_of(feed), meta->namespace, meta->name, subresource),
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
