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

static bool check_lease(struct checkup *checkup, struct client *client,
                        const struct election_config *election, struct error *err)
{
    if (!election->enabled)
        return true;

    atom path = api_path(api_resource_of(KIND_LEASE), election->namespace, election->name, NULL);
    bool exists = client_wait(client, &(struct request){.path = path})->outcome == OUTCOME_OK;
    return check_rights(checkup, client, rights_to_lead(election, exists), err);
}

static bool check_kind(struct checkup *checkup, struct client *client, enum kind kind, struct error *err)
{
    struct collection collection = collection_of(kind);
    enum presence presence = discover_now(client, collection.resource, collection.versions, err);

    if (presence == PRESENCE_FAILED)
        return error_wrap(err, "looking for %s", kinds[kind].plural);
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
                 const struct mirror_needs *needs, struct error *err)
{
    struct extenders *extenders = extenders_new(client_loop(client), config, err); /* reads their TLS files */

    if (!extenders)
        return false;
    extenders_free(extenders);
    if (!check_release(checkup, client, err) ||
        !check_rights(checkup, client, rights_to_bind(config, needs->kinds), err) ||
        !check_lease(checkup, client, &config->election, err))
        return false;

    int release = features_release(&(struct features){.found_release = checkup->release});
    for (enum kind kind = 0; kind < KIND_COUNT; kind++) {
        if (needs->dispensable_kinds & KIND_BIT(kind) && is_used_by_release(kind, release) &&
            !check_kind(checkup, client, kind, err))
            return false;
    }
    return check_rights(checkup, client, rights_to_report_and_preempt(), err);
}

void checkup_free(struct checkup *checkup)
{
    value_release(checkup->missing);
    value_release(checkup->problems);
    value_release(checkup->notes);
}
