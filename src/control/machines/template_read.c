/* Providers share one API group, so its preferred version may lack a kind. Cluster API goes by the contract
 * labels on the kind's definition. Who may not read that goes by discovery, as cluster-autoscaler does. */
#include "control/machines/template_read.h"

#include "kube/discovery.h"

#include <ctype.h>

#define ACCEPT_METADATA "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1"

struct template_read {
    struct client *client;
    const struct template_reference *reference;
    atom namespace, plural, version;
    bool has_looked_up; /* the version */
    struct call *call;
    struct discovery *discovery;
    template_callback *done;
    void *context;
};

void template_read_cancel(struct template_read *read)
{
    if (!read)
        return;
    call_cancel(read->call);
    discovery_cancel(read->discovery);
    value_release(read->reference);
    value_release(read->namespace);
    value_release(read->plural);
    value_release(read->version);
    free(read);
}

static void finish(struct template_read *read, struct template_answer answer)
{
    template_callback *done = read->done;
    void *context = read->context;

    answer.version = read->version;
    template_read_cancel(read);
    done(context, &answer);
}

static struct api_resource resource_of(const struct template_read *read)
{
    return (struct api_resource){read->reference->api_group, read->version, read->plural, false};
}

static void look_up_version(struct template_read *read);

static void on_template(void *context, const struct reply *reply)
{
    struct template_read *read = context;

    read->call = NULL;
    if (reply->outcome == OUTCOME_OK)
        finish(read,
               (struct template_answer){.doc = reply_doc(reply), .problem = "the reply is not an object"});
    else if (reply->status != 404)
        finish(read, (struct template_answer){.problem = reply->message});
    else if (!read->has_looked_up)
        look_up_version(read);
    else
        finish(read,
               (struct template_answer){.problem = atom_format("it is not found at %s/%s",
                                                               read->reference->api_group, read->version),
                                        .is_absent = true});
}

static void get_template(struct template_read *read, atom version)
{
    VALUE_ASSIGN(read->version, version);
    read->call = client_send(
        read->client,
        &(struct request){.path = api_path(resource_of(read), read->namespace, read->reference->name, NULL),
                          .done = on_template,
                          .context = read});
}

static void on_discovered(void *context, enum presence presence, const char *text)
{
    struct template_read *read = context;

    read->discovery = NULL;
    if (presence == PRESENCE_SERVED || presence == PRESENCE_UNREADABLE) /* any version will do */
        get_template(read, atom_from(text));
    else if (presence == PRESENCE_ABSENT)
        finish(read, (struct template_answer){.problem = atom_format("the server has no such kind in %s",
                                                                     read->reference->api_group),
                                              .is_absent = true});
    else
        finish(read, (struct template_answer){.problem = text});
}

static void on_definition(void *context, const struct reply *reply)
{
    struct template_read *read = context;
    struct doc *definition = reply->outcome == OUTCOME_OK ? reply_doc(reply) : NULL;
    atom version = contract_version(field_labels(field_object(definition, "metadata", 0), "labels", 0));

    read->call = NULL;
    if (version)
        get_template(read, version);
    else if (reply->outcome == OUTCOME_OK || reply->status == 403 || reply->status == 404)
        read->discovery =
            discovery_start(read->client, resource_of(read), "v1beta2,v1beta1", on_discovered, read);
    else
        finish(read, (struct template_answer){.problem = reply->message});
}

static void look_up_version(struct template_read *read)
{
    atom path =
        api_path((struct api_resource){"apiextensions.k8s.io", "v1", "customresourcedefinitions", false},
                 NULL, atom_format("%s.%s", read->plural, read->reference->api_group), NULL);

    read->has_looked_up = true;
    read->call = client_send(
        read->client,
        &(struct request){.path = path, .accept = ACCEPT_METADATA, .done = on_definition, .context = read});
}

/* The contract fixes the plural, and these kinds end in Template or Pool. */
static atom plural_of(const char *kind)
{
    AUTO(buffer) plural = {0};

    for (const char *letter = kind; *letter; letter++)
        buffer_add_char(&plural, (char)tolower((unsigned char)*letter));
    buffer_add_char(&plural, 's');
    return atom_from(plural.data);
}

struct template_read *template_read_start(struct client *client, const struct template_reference *reference,
                                          atom namespace, atom version, template_callback *done,
                                          void *context)
{
    struct template_read *read = NEW(template_read);

    *read = (struct template_read){.client = client,
                                   .reference = value_retain(reference),
                                   .namespace = value_retain(namespace),
                                   .plural = value_retain(plural_of(reference->kind)),
                                   .done = done,
                                   .context = context};
    if (version)
        get_template(read, version);
    else
        look_up_version(read);
    return read;
}
