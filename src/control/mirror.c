#include "control/mirror.h"

#include "base/log.h"
#include "codec/format/format.h"
#include "codec/objects/objects.h"
#include "control/hold_lapses.h"
#include "control/losses.h"

enum { CACHE_EXPIRY_MS = 30 * 1000 };

struct assumption {
    const void *reported; /* NULL if the object is yet to be created */
    amendment *amend;
};

/* Its maps are keyed by (namespace, name), as the cluster's are. */
struct follower {
    struct mirror *mirror;
    enum kind kind;
    struct informer *informer;
    struct map assumptions, json;
    struct map protobuf;        /* buffers */
    enum listing_result access; /* as last logged */
};

struct mirror {
    struct client *client;
    struct mirror_needs needs;
    mirror_observer *changed;
    loop_callback *rewound;
    void *context;
    struct cluster *cluster;
    struct follower followers[KIND_COUNT];
    struct release_poll *release;
    struct timer *expiry;
    struct hold_lapses *lapses;
    bool started;
};

static const void *without_lapsed_holds(const struct follower *follower, const void *object)
{
    return object ? hold_lapses_apply(follower->mirror->lapses, object) : NULL;
}

static void show(const struct follower *follower, atom namespace, atom name, const void *after)
{
    const struct mirror *mirror = follower->mirror;
    const void *before = cluster_get(mirror->cluster, follower->kind, namespace, name);

    if ((after = without_lapsed_holds(follower, after)))
        cluster_put(mirror->cluster, after);
    else if (before)
        cluster_remove(mirror->cluster, before);
    if (mirror->changed && (before || after))
        mirror->changed(mirror->context, before, after);
}

/* Returns the server's version, if there was an assumption. */
static const void *end_assumption(struct follower *follower, atom namespace, atom name)
{
    struct assumption *assumption = map_remove(&follower->assumptions, namespace, name);
    const void *reported = assumption ? assumption->reported : NULL;

    value_release(reported);
    free(assumption);
    return reported;
}

static void keep_json(struct follower *follower, const void *object, const struct doc *doc)
{
    const struct mirror_needs *needs = &follower->mirror->needs;
    const struct meta *meta = meta_of(object);
    struct buffer text = {0};

    free(map_remove(&follower->json, meta->namespace, meta->name));
    if (meta->kind == KIND_POD && ((const struct pod *)object)->node_name && !needs->whole_bound_pods)
        return;
    json_doc(&(struct json){.out = &text}, NULL, doc);
    map_put(&follower->json, meta->namespace, meta->name, xstrdup(text.data));
    buffer_free(&text);
}

static void drop_protobuf(struct follower *follower, atom namespace, atom name)
{
    struct buffer *stored = map_remove(&follower->protobuf, namespace, name);

    if (stored)
        buffer_free(stored);
    free(stored);
}

static void keep_protobuf(struct follower *follower, const struct device_claim *claim, const struct doc *doc)
{
    drop_protobuf(follower, claim->meta->namespace, claim->meta->name);
    if (claim->allocation || doc->type != DOC_MESSAGE)
        return;

    struct buffer *stored = NEW(buffer);
    buffer_append(stored, doc->text, doc->length);
    map_put(&follower->protobuf, claim->meta->namespace, claim->meta->name, stored);
}

static void on_deleted(void *context, atom namespace, atom name)
{
    struct follower *follower = context;
    const void *gone = cluster_get(follower->mirror->cluster, follower->kind, namespace, name);

    end_assumption(follower, namespace, name);
    free(map_remove(&follower->json, namespace, name));
    drop_protobuf(follower, namespace, name);
    if (gone)
        hold_lapses_forget(follower->mirror->lapses, gone);
    show(follower, namespace, name, NULL);
}

/* An earlier version goes too, so that the mirror shows what a restart would. */
static void skip(struct follower *follower, struct doc *doc)
{
    struct doc *metadata = field_object(doc, "metadata", 1);
    atom namespace = field_atom(metadata, "namespace", 3), name = field_atom(metadata, "name", 1);

    log_warning("Skipping an object that cannot be understood", "kind", kinds[follower->kind].name,
                "namespace", namespace, "name", name, "err", doc->document->error.text);
    on_deleted(follower, namespace, name);
}

static atom other_api_version(const struct follower *follower)
{
    struct api_resource resource = informer_resource(follower->informer);

    return strcmp(resource.version, kinds[follower->kind].version) != 0 ? api_version_of(resource) : NULL;
}

static void on_updated(void *context, struct doc *doc)
{
    struct follower *follower = context;
    const struct mirror *mirror = follower->mirror;
    const void *object =
        decode_or_stand_in(follower->kind, doc,
                           &(struct decode_options){.selectors_only = mirror->needs.selectors_only,
                                                    .api_version = other_api_version(follower)});

    if (!object) {
        skip(follower, doc);
        return;
    }
    if (doc->document->failed)
        log_warning("Keeping a stand-in for an object that cannot be understood", "kind",
                    kinds[follower->kind].name, "object", object_name(object), "err",
                    doc->document->error.text);

    const struct meta *meta = meta_of(object);
    hold_lapses_note(mirror->lapses, object);
    if (meta->kind == KIND_POD)
        object = pod_counted_by(object, &mirror->cluster->features);
    object = without_lapsed_holds(follower, object);

    struct assumption *assumption = map_get(&follower->assumptions, meta->namespace, meta->name);
    const void *amended = NULL;
    if (assumption && assumption->amend)
        amended =
            assumption->amend(object, cluster_get(mirror->cluster, meta->kind, meta->namespace, meta->name));
    if (amended)
        VALUE_ASSIGN(assumption->reported, object);
    else if (assumption)
        end_assumption(follower, meta->namespace, meta->name);
    if (mirror->needs.whole_kinds & KIND_BIT(meta->kind))
        keep_json(follower, object, doc);
    if (meta->kind == KIND_DEVICE_CLAIM && mirror->needs.writes_claims)
        keep_protobuf(follower, object, doc);
    show(follower, meta->namespace, meta->name, amended ? amended : object);
}

static void on_holds_lapsed(void *context, atom namespace, atom name)
{
    const struct follower *follower =
        &((struct mirror *)context)->followers[namespace ? KIND_POD : KIND_NODE];
    struct assumption *assumption = map_get(&follower->assumptions, namespace, name);

    if (assumption)
        VALUE_ASSIGN(assumption->reported, without_lapsed_holds(follower, assumption->reported));
    show(follower, namespace, name, cluster_get(follower->mirror->cluster, follower->kind, namespace, name));
}

static void expire_caches(void *context)
{
    struct mirror *mirror = context;

    cluster_expire_caches(mirror->cluster);
    timer_start(mirror->expiry, CACHE_EXPIRY_MS);
}

struct mirror *mirror_new(struct client *client, mirror_observer *changed, loop_callback *rewound,
                          void *context)
{
    struct mirror *mirror = NEW(mirror);

    mirror->client = client;
    mirror->needs.selectors_only = true;
    mirror->changed = changed;
    mirror->rewound = rewound;
    mirror->context = context;
    mirror->cluster = cluster_new();
    mirror->expiry = timer_new(client_loop(client), expire_caches, mirror);
    mirror->lapses = hold_lapses_new(client_loop(client), on_holds_lapsed, mirror);
    for (enum kind kind = 0; kind < KIND_COUNT; kind++)
        mirror->followers[kind] = (struct follower){.mirror = mirror, .kind = kind};
    timer_start(mirror->expiry, CACHE_EXPIRY_MS);
    return mirror;
}

void mirror_free(struct mirror *mirror)
{
    if (!mirror)
        return;
    mirror->changed = NULL;
    mirror_forget_all(mirror);
    for (struct follower *follower = mirror->followers; follower < mirror->followers + KIND_COUNT;
         follower++) {
        informer_free(follower->informer);
        MAP_EACH (entry, follower->json)
            free(entry->value);
        map_free(&follower->json);
        while (follower->protobuf.count > 0)
            drop_protobuf(follower, follower->protobuf.items[0].first, follower->protobuf.items[0].second);
    }
    release_poll_free(mirror->release);
    hold_lapses_free(mirror->lapses);
    timer_free(mirror->expiry);
    cluster_free(mirror->cluster);
    free(mirror);
}

struct cluster *mirror_cluster(const struct mirror *mirror)
{
    return mirror->cluster;
}

static void on_synced(void *context)
{
    struct follower *follower = context;
    const struct mirror *mirror = follower->mirror;
    uint64_t *unknown = &mirror->cluster->unknown_kinds, bit = KIND_BIT(follower->kind);
    enum listing_result access = informer_access(follower->informer);

    *unknown = access == LISTING_FORBIDDEN || access == LISTING_UNREADABLE ? *unknown | bit : *unknown & ~bit;
    if (access != follower->access)
        log_access(follower->kind, access);
    follower->access = access;
}

static void on_rewound(void *context)
{
    struct mirror *mirror = ((struct follower *)context)->mirror;

    for (enum kind kind = 0; kind < KIND_COUNT; kind++) {
        if (mirror->followers[kind].informer)
            informer_start_over(mirror->followers[kind].informer);
    }
    client_cancel_unsent_writes(mirror->client);
    mirror->rewound(mirror->context);
    mirror_forget_all(mirror);
}

/* For the pods that were read before the release was known. */
static void count_resizes(const struct mirror *mirror)
{
    AUTO(pointers) counted = {0};

    cluster_find_recounted(mirror->cluster, &counted);
    VEC_EACH (pod, counted)
        show(&mirror->followers[KIND_POD], meta_of(*pod)->namespace, meta_of(*pod)->name, *pod);
}

static void on_release(void *context, int release)
{
    const struct mirror *mirror = context;
    struct features *features = &mirror->cluster->features;

    if (release == features->found_release)
        return;
    if (features->found_release)
        log_info("The API server's release has changed", "release", atom_format("1.%d", release));
    features->found_release = release;
    if (!features->chosen_release && features_caveat(features))
        log_warning(features_caveat(features));
    count_resizes(mirror);
}

static struct informer *follow(struct follower *follower)
{
    const struct mirror_needs *needs = &follower->mirror->needs;
    struct informer_options following = {
        .collection = collection_of(follower->kind),
        .optional = follower->kind > KIND_POD, /* every API server has the others */
        .dispensable =
            !(needs->kinds & ~(POLICY_KINDS | GANG_KINDS | DEVICE_KINDS) & KIND_BIT(follower->kind)),
        .drift_interval_ms = needs->drift_interval_ms,
        .probes = follower->kind == KIND_NODE,
        .updated = on_updated,
        .deleted = on_deleted,
        .synced = on_synced,
        .rewound = on_rewound,
        .context = follower,
    };

    following.collection.json = needs->json || needs->whole_kinds & KIND_BIT(follower->kind);
    if (follower->kind == KIND_POD)
        following.collection.field_selector = "status.phase!=Succeeded,status.phase!=Failed";
    return informer_new(follower->mirror->client, &following);
}

static void follow_the_rest(struct mirror *mirror)
{
    for (enum kind kind = 0; kind < KIND_COUNT; kind++) {
        if (!mirror->followers[kind].informer &&
            (mirror->needs.kinds | mirror->needs.dispensable_kinds) & KIND_BIT(kind))
            mirror->followers[kind].informer = follow(&mirror->followers[kind]);
    }
}

void mirror_need(struct mirror *mirror, const struct mirror_needs *needs)
{
    struct mirror_needs *all = &mirror->needs;

    all->kinds |= needs->kinds;
    all->dispensable_kinds |= needs->dispensable_kinds;
    all->selectors_only &= needs->selectors_only;
    all->json |= needs->json;
    all->whole_kinds |= needs->whole_kinds;
    all->whole_bound_pods |= needs->whole_bound_pods;
    all->writes_claims |= needs->writes_claims;
    all->drift_interval_ms = needs->drift_interval_ms ? needs->drift_interval_ms : all->drift_interval_ms;
    if (mirror->started)
        follow_the_rest(mirror);
}

void mirror_catch_up(struct mirror *mirror)
{
    for (enum kind kind = 0; kind < KIND_COUNT; kind++) {
        if (mirror->followers[kind].informer)
            informer_catch_up(mirror->followers[kind].informer);
    }
    follow_the_rest(mirror);
    if (!mirror->started)
        mirror->release = release_poll_new(mirror->client, on_release, mirror);
    mirror->started = true;
}

static bool is_true_of_all(const struct mirror *mirror, bool (*test)(const struct informer *informer))
{
    for (enum kind kind = 0; kind < KIND_COUNT; kind++) {
        if (mirror->followers[kind].informer && !test(mirror->followers[kind].informer))
            return false;
    }
    return mirror->started && release_poll_has_answer(mirror->release);
}

bool mirror_has_synced(const struct mirror *mirror)
{
    return is_true_of_all(mirror, informer_has_synced);
}

bool mirror_is_fresh(const struct mirror *mirror)
{
    return is_true_of_all(mirror, informer_is_fresh);
}

bool mirror_keeps_up(const struct mirror *mirror)
{
    return is_true_of_all(mirror, informer_keeps_up);
}

bool mirror_has_reached(const struct mirror *mirror, struct api_resource resource, const char *version)
{
    for (enum kind kind = 0; kind < KIND_COUNT; kind++) {
        if (mirror->followers[kind].informer && strcmp(kinds[kind].plural, resource.plural) == 0 &&
            strcmp(kinds[kind].group, resource.group) == 0)
            return informer_has_reached(mirror->followers[kind].informer, version);
    }
    return true;
}

struct api_resource mirror_resource(const struct mirror *mirror, enum kind kind)
{
    const struct informer *informer = mirror->followers[kind].informer;

    return informer ? informer_resource(informer) : api_resource_of(kind);
}

const char *mirror_error(const struct mirror *mirror)
{
    for (enum kind kind = 0; kind < KIND_COUNT; kind++) {
        const struct informer *informer = mirror->followers[kind].informer;
        if (informer && informer_error(informer))
            return atom_format("%s: %s", kinds[kind].plural, informer_error(informer));
    }
    return mirror->started ? release_poll_error(mirror->release) : NULL;
}

void mirror_assume(struct mirror *mirror, const void *object, amendment *amend)
{
    const struct meta *meta = meta_of(object);
    struct follower *follower = &mirror->followers[meta->kind];
    struct assumption *assumption = map_get(&follower->assumptions, meta->namespace, meta->name);

    if (!assumption) {
        assumption = NEW(assumption);
        assumption->reported =
            value_retain(cluster_get(mirror->cluster, meta->kind, meta->namespace, meta->name));
        map_put(&follower->assumptions, meta->namespace, meta->name, assumption);
    }
    assumption->amend = amend;
    show(follower, meta->namespace, meta->name, object);
}

static void forget(struct follower *follower, atom namespace, atom name)
{
    if (map_get(&follower->assumptions, namespace, name))
        show(follower, namespace, name, end_assumption(follower, namespace, name));
}

void mirror_forget(struct mirror *mirror, const void *object)
{
    const struct meta *meta = meta_of(object);

    forget(&mirror->followers[meta->kind], meta->namespace, meta->name);
}

void mirror_forget_all(struct mirror *mirror)
{
    for (struct follower *follower = mirror->followers; follower < mirror->followers + KIND_COUNT;
         follower++) {
        while (follower->assumptions.count > 0)
            forget(follower, follower->assumptions.items[0].first, follower->assumptions.items[0].second);
    }
}

const void *mirror_reported(const struct mirror *mirror, const void *object)
{
    const struct meta *meta = meta_of(object);
    const struct assumption *assumption =
        map_get(&mirror->followers[meta->kind].assumptions, meta->namespace, meta->name);
    const void *reported = assumption ? assumption->reported
                                      : cluster_get(mirror->cluster, meta->kind, meta->namespace, meta->name);

    return reported && meta_of(reported)->uid == meta->uid ? reported : NULL;
}

const char *mirror_json(const struct mirror *mirror, const void *object)
{
    const struct meta *meta = meta_of(object);

    return map_get(&mirror->followers[meta->kind].json, meta->namespace, meta->name);
}

struct bytes mirror_protobuf(const struct mirror *mirror, const struct device_claim *claim)
{
    const struct buffer *stored =
        map_get(&mirror->followers[KIND_DEVICE_CLAIM].protobuf, claim->meta->namespace, claim->meta->name);

    return stored ? (struct bytes){stored->data, stored->length} : (struct bytes){0};
}
