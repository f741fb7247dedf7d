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

    /* Optional: the versions that can be read, as in discovery.h. If the server refuses the resource's own,
     * discovery finds another, or why there is none. */
    const char *versions;
};

struct collection collection_of(enum kind kind); /* all of it, at any version that berth can decode */

enum listing_result {
    LISTING_OK,
    LISTING_FORBIDDEN,  /* 403 */
    LISTING_NOT_FOUND,  /* the server has no such resource, so there are no such objects */
    LISTING_UNREADABLE, /* it has it, but at none of the collection's `versions` */
    LISTING_FAILED,
};

/* Runs the loop, and so sweeps values, until every object has been given to `item`. A failure can come after
 * some have. */
enum listing_result list_all(struct client *client, const struct collection *collection,
                             object_callback *item, void *context, struct error *err);

/* The same, and before the first item the resource's version becomes the one that is listed. */
enum listing_result list_served(struct client *client, struct collection *collection, object_callback *item,
                                void *context, struct error *err);

struct listing;

struct listing_options {
    struct collection collection;
    bool metadata_only;
    object_callback *item; /* must not cancel the listing */

    /* The handle has ended by then. `text` is the list's resourceVersion, or else why it failed. */
    void (*done)(void *context, enum listing_result result, const char *text);
    void *context;
    void (*moved)(void *context, atom version); /* optional: another version is listed instead */
};

struct listing *listing_start(struct client *client, const struct listing_options *options);
void listing_cancel(struct listing *listing); /* takes NULL */

atom collection_path(const struct collection *collection); /* with its selectors */
bool collection_uses_protobuf(const struct collection *collection);
void collection_retain(struct collection *collection); /* makes its strings retained atoms */
void collection_release(struct collection *collection);
