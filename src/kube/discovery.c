#include "kube/discovery.h"

#include "model/features.h"

int server_release(const struct reply *reply)
{
    const struct doc *version = reply->outcome == OUTCOME_OK ? reply_doc(reply) : NULL;
    const char *emulated = doc_get_text(version, "emulationMinor");
    int release = emulated ? release_parse(atom_format("1.%s", emulated)) : 0;

    return release ? release : release_parse(doc_get_text(version, "gitVersion"));
}

struct discovery {
    struct client *client;
    struct call *call;
    atom group, plural, wanted;
    atom_list candidates; /* the group's versions, with the wanted ones first */
    size_t wanted_count, next;
    discovery_callback *done;
    void *context;
};

void discovery_cancel(struct discovery *discovery)
{
    if (!discovery)
        return;
    call_cancel(discovery->call);
    value_release(discovery->group);
    value_release(discovery->plural);
    value_release(discovery->wanted);
    value_release(discovery->candidates);
    free(discovery);
}

static void finish(struct discovery *discovery, enum presence presence, const char *text)
{
    discovery_callback *done = discovery->done;
    void *context = discovery->context;

    discovery_cancel(discovery);
    done(context, presence, text);
}

/* Ends the discovery unless the reply is a 404 or has the list that is asked for. */
static bool is_answer(struct discovery *discovery, const struct reply *reply, const char *list)
{
    discovery->call = NULL;
    if (reply->status == 404 || (reply->outcome == OUTCOME_OK && doc_get(reply_doc(reply), list)))
        return true;
    if (reply->outcome == OUTCOME_OK)
        finish(discovery, PRESENCE_FAILED, "the reply is not a discovery document");
    else
        finish(discovery, reply->status == 403 ? PRESENCE_HIDDEN : PRESENCE_FAILED, reply->message);
    return false;
}

static void ask(struct discovery *discovery, atom version, reply_callback *done)
{
    atom path =
        api_path((struct api_resource){.group = discovery->group, .version = version}, NULL, NULL, NULL);

    discovery->call = client_send(
        discovery->client,
        &(struct request){.path = path, .lane = LANE_WATCHES, .done = done, .context = discovery});
}

static void on_resources(void *context, const struct reply *reply);

static void try_next_version(struct discovery *discovery)
{
    if (discovery->next < list_count(discovery->candidates))
        ask(discovery, discovery->candidates[discovery->next], on_resources);
    else
        finish(discovery, PRESENCE_ABSENT, "");
}

static void on_resources(void *context, const struct reply *reply)
{
    struct discovery *discovery = context;

    if (!is_answer(discovery, reply, "resources"))
        return;
    DOC_EACH (resource, field_objects(reply_doc(reply), "resources", 0)) {
        if (field_atom(resource, "name", 0) == discovery->plural) {
            finish(discovery,
                   discovery->next < discovery->wanted_count ? PRESENCE_SERVED : PRESENCE_UNREADABLE,
                   discovery->candidates[discovery->next]);
            return;
        }
    }
    discovery->next++;
    try_next_version(discovery);
}

static void on_versions(void *context, const struct reply *reply)
{
    struct discovery *discovery = context;
    AUTO(pointers) served = {0};
    struct pointers candidates = {0};

    if (!is_answer(discovery, reply, "versions"))
        return;
    DOC_EACH (entry, doc_get(reply_doc(reply), "versions")) {
        /* The core group has only ever had the one, and lists it in another form. */
        atom version = discovery->group ? atom_from(doc_get_text(entry, "version")) : ATOM("v1");
        if (version)
            pointers_add(&served, version);
    }
    for (const char *at = discovery->wanted; *at; at += *at == ',') {
        atom version = atom_from_bytes(at, strcspn(at, ","));
        if (pointers_has(&served, version))
            pointers_add(&candidates, version);
        at += strcspn(at, ",");
    }
    discovery->wanted_count = candidates.count;
    VEC_EACH (version, served) {
        if (!pointers_has(&candidates, *version))
            pointers_add(&candidates, *version);
    }
    discovery->candidates = value_retain(pointers_to_list(&candidates));
    try_next_version(discovery);
}

struct discovery *discovery_start(struct client *client, struct api_resource resource, const char *versions,
                                  discovery_callback *done, void *context)
{
    struct discovery *discovery = NEW(discovery);

    *discovery = (struct discovery){.client = client,
                                    .group = value_retain(atom_from(resource.group)),
                                    .plural = value_retain(atom_from(resource.plural)),
                                    .wanted = value_retain(atom_from(versions)),
                                    .done = done,
                                    .context = context};
    ask(discovery, NULL, on_versions);
    return discovery;
}

struct waiter {
    struct error *err;
    enum presence presence;
    bool done;
};

static void end_wait(void *context, enum presence presence, const char *text)
{
    struct waiter *waiter = context;

    if (presence == PRESENCE_FAILED)
        error_set(waiter->err, "%s", text);
    waiter->presence = presence;
    waiter->done = true;
}

enum presence discover_now(struct client *client, struct api_resource resource, const char *versions,
                           struct error *err)
{
    struct waiter waiter = {.err = err};

    discovery_start(client, resource, versions, end_wait, &waiter);
    loop_run_until(client_loop(client), &waiter.done, -1);
    return waiter.presence;
}
