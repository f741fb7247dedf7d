/* listing.h: one consistent list of a collection, fetched a page at a time. */
#pragma once
#include "kube/client.h"
#include "kube/watch/frames.h"

/* Its strings are copied by whatever is given it. */
struct collection {
    struct api_resource resource;
    const char *namespace; /* NULL: all */
    const char *field_selector, *label_selector;
    bool json; /* even if the resource has protobuf: for whoever needs whole objects */
};

enum listing_result {
    LISTING_OK,
    LISTING_FORBIDDEN, /* 403 */
    LISTING_NOT_FOUND, /* 404: the server has no such resource */
    LISTING_FAILED,
};

/* Runs the loop, and so sweeps values, until every object has been given to `item`. A failure can come after
 * some have. */
enum listing_result list_all(struct client *client, const struct collection *collection,
                             object_callback *item, void *context, struct error *err);

struct listing;

struct listing_options {
    struct collection collection;
    bool metadata_only;
    object_callback *item; /* must not cancel the listing */

    /* The handle has ended by then. `text` is the list's resourceVersion, or else why it failed. */
    void (*done)(void *context, enum listing_result result, const char *text);
    void *context;
};

struct listing *listing_start(struct client *client, const struct listing_options *options);
void listing_cancel(struct listing *listing); /* takes NULL */

atom collection_path(const struct collection *collection); /* with its selectors */
bool collection_uses_protobuf(const struct collection *collection);
