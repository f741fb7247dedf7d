#include "kube/watch/listing.h"

#define AS_METADATA ";as=PartialObjectMetadataList;g=meta.k8s.io;v=v1"

struct listing {
    struct client *client;
    struct call *call;
    atom path; /* of the first page */
    const char *accept;
    struct listing_options options; /* only its callbacks remain valid */
};

atom collection_path(const struct collection *collection)
{
    atom path = api_path(collection->resource, collection->namespace, NULL, NULL);

    path = path_with_query(path, "fieldSelector", collection->field_selector);
    return path_with_query(path, "labelSelector", collection->label_selector);
}

bool collection_uses_protobuf(const struct collection *collection)
{
    return collection->resource.has_protobuf && !collection->json;
}

void listing_cancel(struct listing *listing)
{
    if (!listing)
        return;
    call_cancel(listing->call);
    value_release(listing->path);
    free(listing);
}

static void finish(struct listing *listing, enum listing_result result, const char *text)
{
    struct listing_options options = listing->options;

    listing_cancel(listing);
    options.done(options.context, result, text);
}

static void request_page(struct listing *listing, const char *next);

static void on_page(void *context, const struct reply *reply)
{
    struct listing *listing = context;
    struct page page;
    struct error err;

    listing->call = NULL;
    if (reply->outcome != OUTCOME_OK) {
        finish(listing,
               reply->status == 403   ? LISTING_FORBIDDEN
               : reply->status == 404 ? LISTING_NOT_FOUND
                                      : LISTING_FAILED,
               reply->message);
        return;
    }

    AUTO(document) document = {0};
    if (!page_read(&document, (struct bytes){reply->body, reply->length}, listing->options.item,
                   listing->options.context, &page, &err))
        finish(listing, LISTING_FAILED, err.text);
    else if (page.next)
        request_page(listing, page.next);
    else
        finish(listing, LISTING_OK, page.resource_version);
}

/* No resourceVersion is asked for: the list is then current, and the server honours the limit. */
static void request_page(struct listing *listing, const char *next)
{
    struct request request = {
        .path = path_with_query(listing->path, "continue", next),
        .accept = listing->accept,
        .lane = LANE_WATCHES,
        .timeout_ms = 65 * SECOND_MS, /* the server gives up at 60 */
        .done = on_page,
        .context = listing,
    };

    listing->call = client_send(listing->client, &request);
}

struct listing *listing_start(struct client *client, const struct listing_options *options)
{
    struct listing *listing = NEW(listing);
    bool protobuf = collection_uses_protobuf(&options->collection);

    /* A parsed page of JSON takes many times the memory of a page of protobuf. */
    const char *limit = protobuf || options->metadata_only ? "500" : "100";
    *listing = (struct listing){
        .client = client,
        .path = value_retain(path_with_query(collection_path(&options->collection), "limit", limit)),
        .accept = options->metadata_only ? CONTENT_PROTOBUF AS_METADATA "," CONTENT_JSON AS_METADATA
                                                                        "," CONTENT_JSON
                  : protobuf ? CONTENT_PROTOBUF "," CONTENT_JSON
                             : CONTENT_JSON,
        .options = *options,
    };
    request_page(listing, NULL);
    return listing;
}

struct waiter {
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

static void end_wait(void *context, enum listing_result result, const char *text)
{
    struct waiter *waiter = context;

    if (result != LISTING_OK)
        error_set(waiter->err, "%s", text);
    waiter->result = result;
    waiter->done = true;
}

enum listing_result list_all(struct client *client, const struct collection *collection,
                             object_callback *item, void *context, struct error *err)
{
    struct waiter waiter = {.item = item, .context = context, .err = err};
    atom plural = value_retain(atom_from(collection->resource.plural));

    listing_start(client, &(struct listing_options){*collection, false, pass_item, end_wait, &waiter});
    loop_run_until(client_loop(client), &waiter.done, -1);
    if (waiter.result != LISTING_OK)
        error_wrap(err, "listing %s", plural);
    value_release(plural);
    return waiter.result;
}
