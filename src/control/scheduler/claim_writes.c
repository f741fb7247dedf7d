#include "control/scheduler/claim_writes.h"

#include "base/log.h"
#include "codec/objects/objects.h"
#include "control/scheduler/bodies.h"
#include "control/scheduler/claim_bodies.h"
#include "io/backoff.h"

enum {
    MOST_SETBACKS = 5,   /* in a row, before the pods that wait are sent back */
    FENCE_SETBACKS = 32, /* they take over a minute, by when the server has given up on any older write */
};

/* Its values are retained. */
struct claim_write {
    struct claim_writes *writes;
    const struct device_claim *claim; /* as last taken; without a UID if it is to be created */
    bool may_allocate;                /* that allocation is new, and has not been seen on the server */
    bool may_create, is_fence;
    struct pointers claimants;
    LIST(pod) leaving;
    bool is_stale;

    const struct device_claim *known; /* the server's, without its spec; NULL if it has to be read */
    struct buffer stored;             /* the same, as protobuf */
    atom version;                     /* the last one seen */
    atom doubted;                     /* the version named by a write that may yet land */
    struct call *call;
    struct timer *pause;
    int setbacks;
    int64_t backoff_ms;
};

static struct claim_write *find(const struct claim_writes *writes, const struct device_claim *claim)
{
    return map_get(&writes->by_name, claim->meta->namespace, claim->meta->name);
}

static void end(struct claim_write *write)
{
    struct claim_writes *writes = write->writes;

    map_remove(&writes->by_name, write->claim->meta->namespace, write->claim->meta->name);
    map_remove(&writes->finished, write, NULL);
    writes->fences -= write->is_fence;
    writes->has_news = true;
    call_cancel(write->call);
    timer_free(write->pause);
    pointers_free(&write->claimants);
    buffer_free(&write->stored);
    value_release(write->claim);
    value_release(write->leaving);
    value_release(write->known);
    value_release(write->version);
    value_release(write->doubted);
    free(write);
}

static void refuse(struct claim_write *write, atom why)
{
    VEC_EACH (claimant, write->claimants)
        VALUE_ASSIGN(((struct claimant *)*claimant)->refusal, why);
    write->writes->has_news |= write->claimants.count > 0;
    write->claimants.count = 0;
    write->may_allocate = write->may_create = false;
}

static void finish(struct claim_write *write)
{
    map_put(&write->writes->finished, write, NULL, write);
}

static void know(struct claim_write *write, const struct device_claim *claim, struct bytes stored)
{
    VALUE_ASSIGN(write->known, claim);
    VALUE_ASSIGN(write->version, claim->resource_version);
    write->stored.length = 0;
    buffer_append(&write->stored, stored.data, stored.length);
    write->may_create = false;
}

static void advance(void *context);

static void try_again(struct claim_write *write, const char *why, bool at_once)
{
    struct loop *loop = write->writes->runtime->loop;

    VALUE_ASSIGN(write->known, NULL);
    if (write->is_fence && write->setbacks == FENCE_SETBACKS) {
        write->is_fence = false;
        write->writes->fences--;
    }
    if (++write->setbacks >= MOST_SETBACKS) {
        log_warning("Cannot write a ResourceClaim", "claim", object_name(write->claim), "err", why);
        refuse(write, atom_format("updating claim %s: %s", object_name(write->claim), why));
    } else if (at_once) {
        advance(write);
        return;
    }
    if (!write->pause)
        write->pause = timer_new(loop, advance, write);
    timer_start(write->pause, backoff_next(loop, &write->backoff_ms));
}

static void on_refused(struct claim_write *write, const struct reply *reply)
{
    if (write->claimants.count > 0) {
        refuse(write, atom_format("updating claim %s: %s", object_name(write->claim), reply->message));
        advance(write);
    } else if (write->doubted && write->doubted == write->version) {
        try_again(write, reply->message, false);
    } else {
        log_warning("Cannot give back a ResourceClaim", "claim", object_name(write->claim), "err",
                    reply->message);
        finish(write);
    }
}

static void on_gone(struct claim_write *write)
{
    refuse(write, device_claim_loss(write->claim, NULL));
    VALUE_ASSIGN(write->known, NULL);
    finish(write);
}

static void on_claim(struct claim_write *write, const struct reply *reply, bool was_written)
{
    struct doc *doc = reply_doc(reply);
    const struct device_claim *claim =
        doc && doc->type == DOC_MESSAGE ? decode_device_claim_state(doc) : NULL;

    if (!claim) {
        try_again(write, "the reply is not a claim in protobuf", false);
    } else if (write->claim->meta->uid && claim->meta->uid != write->claim->meta->uid) {
        on_gone(write);
    } else if (was_written && claim->resource_version == write->version) {
        try_again(write, "the server has ignored the change", false); /* as a webhook can make it */
    } else {
        know(write, claim, (struct bytes){doc->text, doc->length});
        advance(write);
    }
}

static void on_failed(struct claim_write *write, const struct reply *reply)
{
    if (reply->status == 404)
        on_gone(write);
    else if (reply->outcome == OUTCOME_REFUSED && reply->status < 500 && reply->status != 409 &&
             reply->status != 429)
        on_refused(write, reply);
    else
        try_again(write, reply->message, reply->status == 409);
}

static void on_written(void *context, const struct reply *reply)
{
    struct claim_write *write = context;

    write->call = NULL;
    if (reply->outcome == OUTCOME_UNKNOWN)
        VALUE_ASSIGN(write->doubted, write->version);
    if (reply->status == 409) /* it has been created already */
        write->may_create = false;
    if (reply->outcome == OUTCOME_OK)
        on_claim(write, reply, true);
    else
        on_failed(write, reply);
}

static void on_read(void *context, const struct reply *reply)
{
    struct claim_write *write = context;

    write->call = NULL;
    if (reply->outcome == OUTCOME_OK)
        on_claim(write, reply, false);
    else
        on_failed(write, reply);
}

static void on_deleted(void *context, const struct reply *reply)
{
    struct claim_write *write = context;

    write->call = NULL;
    if (reply->outcome == OUTCOME_OK)
        on_gone(write);
    else
        on_failed(write, reply);
}

static struct claim_source source_of(const struct claim_write *write)
{
    return (struct claim_source){mirror_resource(write->writes->runtime->mirror, KIND_DEVICE_CLAIM),
                                 {write->stored.data, write->stored.length}};
}

static atom path_of(const struct claim_write *write, const char *subresource)
{
    return api_path(source_of(write).resource, write->claim->meta->namespace, write->claim->meta->name,
                    subresource);
}

static void send_request(struct claim_write *write, struct request request)
{
    request.accept = CONTENT_PROTOBUF;
    request.context = write;
    write->call = client_send(write->writes->runtime->client, &request);
}

static void send_claim(struct claim_write *write, const char *method, atom path, const struct buffer *body)
{
    send_request(write, (struct request){.method = method,
                                         .path = path,
                                         .content_type = CONTENT_PROTOBUF,
                                         .body = body->data,
                                         .length = body->length,
                                         .done = on_written});
}

/* The claim as it should be, but for its finalizer. Those who wait in vain are refused. */
static const struct device_claim *wanted_of(struct claim_write *write)
{
    const struct device_claim *known = write->known, *wanted = known;

    write->may_allocate &= !known->allocation && write->claimants.count > 0;
    if (write->may_allocate && device_index_rival_of(write->writes->runtime->cluster->devices, write->claim))
        refuse(write, atom_format("a device of claim %s got allocated to another in the meantime",
                                  object_name(known)));
    if (write->may_allocate)
        wanted = device_claim_allocated(known, write->claim->allocation);
    if (write->claimants.count > 0 && device_claim_loss(write->claim, wanted)) {
        refuse(write, device_claim_loss(write->claim, wanted));
        wanted = known;
    }
    EACH (pod, write->leaving)
        wanted = device_claim_unreserved(wanted, pod);
    VEC_EACH (claimant, write->claimants)
        wanted = device_claim_reserved(wanted, ((const struct claimant *)*claimant)->pod);

    bool is_spent = known->reserved_for && list_has(known->finalizers, DEVICE_CLAIM_FINALIZER);
    return !wanted->reserved_for && (write->is_stale || is_spent) ? device_claim_deallocated(wanted) : wanted;
}

/* Returns false if there is nothing to write. */
static bool write_next(struct claim_write *write)
{
    const struct device_claim *known = write->known, *wanted = wanted_of(write);
    bool has_finalizer = list_has(known->finalizers, DEVICE_CLAIM_FINALIZER);
    AUTO(buffer) body = {0};

    if (!known->allocation && has_finalizer != (wanted->allocation != NULL)) {
        body_for_claim_finalizer(source_of(write), !has_finalizer, &body);
        send_claim(write, "PUT", path_of(write, NULL), &body);
    } else if (wanted->allocation != known->allocation || wanted->reserved_for != known->reserved_for) {
        body_for_claim_status(source_of(write), wanted, loop_unix_s(write->writes->runtime->loop), &body);
        send_claim(write, "PUT", path_of(write, "status"), &body);
    } else if (!known->allocation && device_claim_is_for_extended_resources(known)) {
        body_for_deletion(known, &body);
        send_request(write, (struct request){.method = "DELETE",
                                             .path = path_of(write, NULL),
                                             .body = body.data,
                                             .done = on_deleted});
    }
    return write->call;
}

static void advance(void *context)
{
    struct claim_write *write = context;
    AUTO(buffer) body = {0};

    if (write->call || (write->pause && timer_is_started(write->pause)))
        return;
    map_remove(&write->writes->finished, write, NULL);
    if (write->may_create && write->claimants.count > 0) {
        body_for_extended_claim(write->claim, &body);
        send_claim(write, "POST",
                   api_path(api_resource_of(KIND_DEVICE_CLAIM), write->claim->meta->namespace, NULL, NULL),
                   &body);
    } else if (!write->known) {
        send_request(write, (struct request){.path = path_of(write, NULL), .done = on_read});
    } else if (!write_next(write)) {
        VALUE_ASSIGN(write->leaving, NULL);
        write->claimants.count = 0;
        write->setbacks = 0;
        write->is_stale = false;
        finish(write);
    }
}

static bool is_same_claim(const struct device_claim *a, const struct device_claim *b)
{
    return !a->meta->uid || !b->meta->uid || a->meta->uid == b->meta->uid;
}

/* `shown` is what the cluster has under the claim's name. */
static struct claim_write *open_write(struct claim_writes *writes, const struct device_claim *claim,
                                      const struct device_claim *shown)
{
    struct claim_write *write = find(writes, claim);

    if (write && shown && is_same_claim(write->claim, shown))
        return write;
    if (write) {
        on_gone(write);
        end(write);
    }
    write = NEW(claim_write);
    *write = (struct claim_write){.writes = writes, .claim = value_retain(claim), .may_create = !shown};
    map_put(&writes->by_name, claim->meta->namespace, claim->meta->name, write);

    struct bytes stored = mirror_protobuf(writes->runtime->mirror, claim);
    if (shown && stored.data)
        know(write, shown, stored);
    return write;
}

/* It is too much rather than too little, and lasts until the write ends. */
static const void *keep_taken(const void *reported, const void *assumed)
{
    const struct device_claim *taken = assumed;
    struct device_claim claim = *(const struct device_claim *)reported;

    if (!is_same_claim(&claim, taken))
        return NULL;
    claim.allocation = claim.allocation ? claim.allocation : taken->allocation;
    EACH (consumer, taken->reserved_for) {
        if (!list_has(claim.reserved_for, consumer))
            claim.reserved_for = list_with(claim.reserved_for, consumer);
    }
    return device_claim_intern(&claim);
}

static LIST(pod) without_pod(LIST(pod) pods, const struct pod *pod)
{
    struct pointers others = {0};

    EACH (other, pods) {
        if (other->meta->uid != pod->meta->uid)
            pointers_add(&others, other);
    }
    return pointers_to_list(&others);
}

void claim_writes_reserve(struct claim_writes *writes, const struct taking *taking, struct claimant *claimant)
{
    const struct device_claim *before = taking->before, *after = taking->after;

    if (before == after && !find(writes, after))
        return;

    struct claim_write *write = open_write(writes, after, before);
    VALUE_ASSIGN(write->claim, after);
    VALUE_ASSIGN(write->leaving, without_pod(write->leaving, claimant->pod));
    write->may_allocate |= !before || !before->allocation;
    write->is_stale = false;
    claimant->has_new_devices |= write->may_allocate;
    pointers_add(&write->claimants, claimant);
    mirror_assume(writes->runtime->mirror, after, keep_taken);
    advance(write);
}

void claim_writes_withdraw(struct claim_writes *writes, const struct device_claim *claim,
                           const struct claimant *claimant)
{
    struct claim_write *write = find(writes, claim);

    for (size_t i = write ? write->claimants.count : 0; i-- > 0;) {
        if (write->claimants.items[i] == claimant)
            VEC_SWAP_OUT(write->claimants, i);
    }
}

void claim_writes_give_back(struct claim_writes *writes, const struct device_claim *claim,
                            const struct pod *pod, bool is_stale)
{
    const struct device_claim *shown = cluster_current(writes->runtime->cluster, claim);

    if (!shown || !is_same_claim(shown, claim))
        return;

    struct claim_write *write = open_write(writes, shown, shown);
    VALUE_ASSIGN(write->leaving, list_with(without_pod(write->leaving, pod), pod));
    write->is_stale |= is_stale;
    advance(write);
}

bool claim_writes_include(const struct claim_writes *writes, const struct device_claim *claim)
{
    return find(writes, claim);
}

static void fence(struct claim_writes *writes)
{
    writes->has_fenced = true;
    MAP_EACH (entry, writes->runtime->cluster->objects[KIND_DEVICE_CLAIM]) {
        const struct device_claim *claim = entry->value;
        if (claim->allocation || !list_has(claim->finalizers, DEVICE_CLAIM_FINALIZER))
            continue;
        struct claim_write *write = open_write(writes, claim, claim);
        write->is_fence = true;
        writes->fences++;
        advance(write);
    }
}

bool claim_writes_settle(struct claim_writes *writes)
{
    struct mirror *mirror = writes->runtime->mirror;

    if (!writes->has_fenced)
        fence(writes);
    for (size_t i = writes->finished.count; i-- > 0;) {
        struct claim_write *write = writes->finished.items[i].value;
        if (write->version && !mirror_has_reached(mirror, source_of(write).resource, write->version))
            continue;
        mirror_forget(mirror, write->claim);
        end(write);
    }

    bool has_news = writes->has_news;
    writes->has_news = false;
    return has_news;
}

void claim_writes_abandon(struct claim_writes *writes)
{
    for (size_t i = writes->by_name.count; i-- > 0;)
        end(writes->by_name.items[i].value);
    writes->has_fenced = false;
}
