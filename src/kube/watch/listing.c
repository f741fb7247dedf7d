#include "kube/watch/listing.h"

#include "base/work.h"
#include "kube/discovery.h"

#define AS_METADATA ";as=PartialObjectMetadataList;g=meta.k8s.io;v=v1"

struct listing {
    struct client *client;
    struct call *call;
    struct listing_options options;
    bool may_move; /* to another version */

    struct discovery *discovery;
    enum listing_result refusal; /* that started it */
    atom refusal_text;
};

/* The kinds whose decoder reads more versions than the one in `kinds`, which comes first. */
static const char *const readable_versions[KIND_COUNT] = {
    [KIND_POD_GROUP] = "v1beta1,v1alpha3,v1alpha2",   [KIND_POD_AUTOSCALER] = "v2,v1",
    [KIND_DEVICE_CLASS] = "v1,v1beta2,v1beta1",       [KIND_DEVICE_SLICE] = "v1,v1beta2,v1beta1",
    [KIND_DEVICE_CLAIM] = "v1,v1beta2,v1beta1",       [KIND_DEVICE_CLAIM_TEMPLATE] = "v1,v1beta2,v1beta1",
    [KIND_DEVICE_TAINT_RULE] = "v1,v1beta2,v1alpha3",
};

struct collection collection_of(enum kind kind)
{
    return (struct collection){.resource = api_resource_of(kind),
                               .versions =
                                   readable_versions[kind] ? readable_versions[kind] : kinds[kind].version};
}

static void hold_strings(struct collection *collection, bool hold)
{
    const char **strings[] = {&collection->resource.group,  &collection->resource.version,
                              &collection->resource.plural, &collection->namespace,
                              &collection->field_selector,  &collection->label_selector,
                              &collection->versions};

    for (size_t i = 0; i < COUNT_OF(strings); i++) {
        if (hold)
            *strings[i] = value_retain(atom_from(*strings[i]));
        else
            value_release(*strings[i]);
    }
}

void collection_retain(struct collection *collection)
{
    hold_strings(collection, true);
}

void collection_release(struct collection *collection)
{
    hold_strings(collection, false);
}

atom collection_path(const struct collection *collection)
{
    atom path = api_path(collection->resource, collection->namespace, NULL, NULL);

    path = path_with_query(path, "fieldSelector", collection->field_selector);
    return path_with_query(path, "labelSelector", collection->label_selector);
}

/* Other versions than the first may number their fields otherwise. */
bool collection_uses_protobuf(const struct collection *collection)
{
    const char *version = collection->resource.version,
               *first = collection->versions ? collection->versions : version;

    return collection->resource.has_protobuf && !collection->json && text_starts_with(first, version) &&
           strcspn(first, ",") == strlen(version);
}

void listing_cancel(struct listing *listing)
{
    if (!listing)
        return;
    call_cancel(listing->call);
    discovery_cancel(listing->discovery);
    collection_release(&listing->options.collection);
    value_release(listing->refusal_text);
    free(listing);
}

static void finish(struct listing *listing, enum listing_result result, const char *text)
{
    struct listing_options options = listing->options;

    listing_cancel(listing);
    options.done(options.context, result, text);
}

static void request_page(struct listing *listing, const char *next);

static void on_discovered(void *context, enum presence presence, const char *text)
{
    struct listing *listing = context;
    struct api_resource *resource = &listing->options.collection.resource;

    listing->discovery = NULL;
    if (presence == PRESENCE_SERVED && text != resource->version) {
        VALUE_ASSIGN(resource->version, text);
        if (listing->options.moved)
            listing->options.moved(listing->options.context, text);
        request_page(listing, NULL);
    } else if (presence == PRESENCE_SERVED && listing->refusal == LISTING_NOT_FOUND) {
        finish(listing, LISTING_FAILED, listing->refusal_text); /* as between servers of two releases */
    } else if (presence == PRESENCE_SERVED || presence == PRESENCE_HIDDEN) {
        finish(listing, listing->refusal, listing->refusal_text);
    } else if (presence == PRESENCE_UNREADABLE) {
        finish(listing, LISTING_UNREADABLE,
               atom_format("the server has it as %s, which berth cannot read", text));
    } else if (presence == PRESENCE_ABSENT) {
        finish(listing, LISTING_NOT_FOUND, "the server has no such resource");
    } else {
        finish(listing, LISTING_FAILED, text);
    }
}

/* Rights are checked before routes, so a 403 does not show that the resource exists. */
static void on_refused(struct listing *listing, const struct reply *reply)
{
    const struct collection *collection = &listing->options.collection;
    enum listing_result result = reply->status == 403   ? LISTING_FORBIDDEN
                                 : reply->status == 404 ? LISTING_NOT_FOUND
                                                        : LISTING_FAILED;

    if (result == LISTING_FAILED || !collection->versions) {
        finish(listing, result, reply->message);
    } else if (!listing->may_move) { /* it was there a moment ago */
        finish(listing, result == LISTING_FORBIDDEN ? result : LISTING_FAILED, reply->message);
    } else {
        listing->may_move = false;
        listing->refusal = result;
        listing->refusal_text = value_retain(atom_from(reply->message));
        listing->discovery = discovery_start(listing->client, collection->resource, collection->versions,
                                             on_discovered, listing);
    }
}

static void on_page(void *context, const struct reply *reply)
{
    struct listing *listing = context;
    struct page page;
    struct error err;

    listing->call = NULL;
    if (reply->outcome != OUTCOME_OK) {
        on_refused(listing, reply);
        return;
    }
    listing->may_move = false;

    AUTO(document) document = {0};
    bool has_title = work_current().title != NULL; /* a command that waits for the list names and counts it */
    struct work outer = has_title ? (struct work){0} : work_begin("reading a list");
    if (!page_read(&document, (struct bytes){reply->body, reply->length}, listing->options.item,
                   listing->options.context, &page, &err))
        finish(listing, LISTING_FAILED, err.text);
    else if (page.next)
        request_page(listing, page.next);
    else
        finish(listing, LISTING_OK, page.resource_version);
    if (!has_title)
        work_free(&outer);
}

/* No resourceVersion is asked for: the list is then current, and the server honours the limit. */
static void request_page(struct listing *listing, const char *next)
{
    const struct listing_options *options = &listing->options;
    bool protobuf = collection_uses_protobuf(&options->collection);

    /* A parsed page of JSON takes many times the memory of a page of protobuf. */
    const char *limit = protobuf || options->metadata_only ? "500" : "100";
    atom path = path_with_query(collection_path(&options->collection), "limit", limit);
    struct request request = {
        .path = path_with_query(path, "continue", next),
        .accept = options->metadata_only ? CONTENT_PROTOBUF AS_METADATA "," CONTENT_JSON AS_METADATA
                                                                        "," CONTENT_JSON
                  : protobuf ? CONTENT_PROTOBUF "," CONTENT_JSON
                             : CONTENT_JSON,
        .lane = LANE_WATCHES,
        .timeout_ms = client_timeout_ms(listing->client, 65 * SECOND_MS), /* the server gives up at 60 */
        .done = on_page,
        .context = listing,
    };

    listing->call = client_send(listing->client, &request);
}

struct listing *listing_start(struct client *client, const struct listing_options *options)
{
    struct listing *listing = NEW(listing);

    *listing = (struct listing){.client = client, .may_move = true, .options = *options};
    collection_retain(&listing->options.collection);
    request_page(listing, NULL);
    return listing;
}

struct waiter {
    struct collection *collection;
    atom version;
    object_callback *item;
    void *context;
    struct error *err;
    enum listing_result result;
    bool done;
};

static void pass_item(void *context, struct doc *object)
{
    const struct waiter *waiter = context;

    waiter->item(waiter->context, object);
}

static void pass_version(void *context, atom version)
{
    struct waiter *waiter = context;

    waiter->collection->resource.version = waiter->version = value_retain(version);
}

static void end_wait(void *context, enum listing_result result, const char *text)
{
    struct waiter *waiter = context;

    if (result != LISTING_OK)
        error_set(waiter->err, "%s", text);
    waiter->result = result;
    waiter->done = true;
}

enum listing_result list_served(struct client *client, struct collection *collection, object_callback *item,
                                void *context, struct error *err)
{
    struct waiter waiter = {.collection = collection, .item = item, .context = context, .err = err};
    atom plural = value_retain(atom_from(collection->resource.plural));

    listing_start(client,
                  &(struct listing_options){*collection, false, pass_item, end_wait, &waiter, pass_version});
    loop_run_until(client_loop(client), &waiter.done, -1);
    if (waiter.result != LISTING_OK)
        error_wrap(err, "listing %s", plural);
    value_release(plural);
    value_release(waiter.version);
    return waiter.result;
}

enum listing_result list_all(struct client *client, const struct collection *collection,
                             object_callback *item, void *context, struct error *err)
{
    struct collection own = *collection;

    return list_served(client, &own, item, context, err);
}
