#include "control/scheduler/checkup.h"

#include "control/losses.h"
#include "control/scheduler/blind_spots.h"
#include "control/scheduler/extenders.h"
#include "control/scheduler/rights.h"
#include "kube/discovery.h"

static void add_text(atom_list *texts, atom text)
{
    VALUE_ASSIGN(*texts, list_with(*texts, text));
}

static bool check_release(struct checkup *checkup, struct client *client, struct error *err)
{
    const struct reply *reply = client_wait(client, &(struct request){.path = VERSION_PATH});

    if (!is_word_on_release(reply))
        return error_set(err, "asking for the server's version: %s", reply->message);
    checkup->release = server_release(reply);
    if (!checkup->release)
        add_text(&checkup->problems, ATOM("the API server does not name its release"));
    else if (checkup->release < RELEASE_OLDEST || checkup->release > RELEASE_NEWEST)
        add_text(&checkup->problems,
                 atom_format("the server is Kubernetes 1.%d, and berth knows the rules of 1.%d to 1.%d",
                             checkup->release, RELEASE_OLDEST, RELEASE_NEWEST));
    return true;
}

static bool check_rights(struct checkup *checkup, struct client *client, LIST(right) rights,
                         struct error *err)
{
    struct verdicts verdicts = review_now(client, rights);

    EACH (right, verdicts.missing)
        VALUE_ASSIGN(checkup->missing, list_with(checkup->missing, right));
    return !verdicts.doubt || error_set(err, "checking rights: %s", verdicts.doubt);
}

/* A DNS subdomain: letters or digits stand at each end, and on each side of a dot. */
static bool is_object_name(const char *name)
{
    atom dotted = atom_format(".%s.", name);

    return strlen(name) <= 253 && !name[strspn(name, "abcdefghijklmnopqrstuvwxyz0123456789-.")] &&
           !strstr(dotted, "..") && !strstr(dotted, ".-") && !strstr(dotted, "-.");
}

static void note_found(void *found, struct doc *object)
{
    (void)object;
    *(bool *)found = true;
}

static void check_lease_can_be_made(struct checkup *checkup, struct client *client,
                                    const struct election_config *election)
{
    struct collection namespaces = collection_of(KIND_NAMESPACE);
    struct error ignored; /* the right to list them is checked by itself */
    bool found = false;

    if (!is_object_name(election->name))
        add_text(&checkup->problems, atom_format("a lease cannot be named \"%s\"", election->name));
    namespaces.field_selector = atom_format("metadata.name=%s", election->namespace);
    if (list_all(client, &namespaces, note_found, &found, &ignored) == LISTING_OK && !found)
        add_text(&checkup->problems,
                 atom_format("the lease's namespace, %s, does not exist", election->namespace));
}

static bool check_lease(struct checkup *checkup, struct client *client,
                        const struct election_config *election, struct error *err)
{
    if (!election->enabled)
        return true;

    atom path = api_path(api_resource_of(KIND_LEASE), election->namespace, election->name, NULL);
    bool exists = client_wait(client, &(struct request){.path = path})->outcome == OUTCOME_OK;
    if (!exists)
        check_lease_can_be_made(checkup, client, election);
    return check_rights(checkup, client, rights_to_lead(election, exists), err);
}

/* They may well be another scheduler's. */
static bool check_groups(struct checkup *checkup, struct client *client, enum kind kind, struct error *err)
{
    struct verdicts verdicts = review_now(client, rights_to_serve_groups(kind));

    if (verdicts.missing)
        add_text(&checkup->notes, atom_format("to place the gangs of %s, it must also be allowed to %s",
                                              kind_title(kind), rights_describe(verdicts.missing)));
    return !verdicts.doubt || error_set(err, "checking rights: %s", verdicts.doubt);
}

static bool check_kind(struct checkup *checkup, struct client *client, enum kind kind, struct error *err)
{
    struct collection collection = collection_of(kind);
    enum presence presence = discover_now(client, collection.resource, collection.versions, err);

    if (presence == PRESENCE_FAILED)
        return error_wrap(err, "looking for %s", kinds[kind].plural);
    if (KIND_BIT(kind) & GANG_KINDS)
        return presence == PRESENCE_ABSENT || check_groups(checkup, client, kind, err);
    if (presence == PRESENCE_ABSENT)
        add_text(&checkup->notes, atom_format("the server has no %s", kinds[kind].plural));
    else if (presence == PRESENCE_UNREADABLE)
        add_text(&checkup->problems, atom_format("%s are served at no version that berth can read, so %s",
                                                 kinds[kind].plural, loss_without(kind)));
    else
        return check_rights(checkup, client, rights_to_follow(kind, loss_without(kind)), err);
    return true;
}

bool checkup_run(struct checkup *checkup, struct client *client, const struct config *config,
                 const struct mirror_needs *needs, int chosen_release, struct error *err)
{
    struct extenders *extenders = extenders_new(client_loop(client), config, err); /* reads their TLS files */

    if (!extenders)
        return false;
    extenders_free(extenders);
    if (!check_release(checkup, client, err) ||
        !check_rights(checkup, client, rights_to_bind(config, needs->kinds), err) ||
        !check_lease(checkup, client, &config->election, err))
        return false;

    int release = features_release(
        &(struct features){.chosen_release = chosen_release, .found_release = checkup->release});
    if (chosen_release && chosen_release != checkup->release)
        add_text(&checkup->notes, atom_format("the rules of 1.%d are followed, as asked", chosen_release));
    for (enum kind kind = 0; kind < KIND_COUNT; kind++) {
        if (needs->dispensable_kinds & KIND_BIT(kind) && is_used_by_release(kind, release) &&
            !check_kind(checkup, client, kind, err))
            return false;
    }
    return check_rights(checkup, client, rights_to_allocate(release), err) &&
           check_rights(checkup, client, rights_to_report_and_preempt(), err);
}

bool checkup_serving(struct checkup *checkup, struct loop *loop, const struct serving_options *serving,
                     const struct auth_options *auth, struct error *err)
{
    return serving->secure_port == 0 ||
           (server_check_tls(serving, err) && auth_check(loop, auth, &checkup->missing, err));
}

void checkup_free(struct checkup *checkup)
{
    value_release(checkup->missing);
    value_release(checkup->problems);
    value_release(checkup->notes);
}
