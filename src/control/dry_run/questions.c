#include "control/dry_run/questions.h"

#include "codec/objects/objects.h"
#include "kube/rights.h"

static struct server_answer answer_of(enum server_verdict verdict, const char *why)
{
    return (struct server_answer){verdict, .why = atom_from(why)};
}

/* Notes each kind of an API version as a label: its plural, and a value if it is namespaced. */
static bool discover(struct client *client, struct kept_map *resources, const char *api_version,
                     struct server_answer *failure)
{
    const char *path = atom_format("/%s/%s", strchr(api_version, '/') ? "apis" : "api", api_version);
    const struct reply *reply = client_wait(client, &(struct request){.path = path});

    if (reply->outcome != OUTCOME_OK && reply->status != 404) {
        *failure = answer_of(SERVER_SILENT, reply->message);
        return false;
    }
    DOC_EACH (resource, reply->status == 404 ? NULL : field_objects(reply_doc(reply), "resources", 0)) {
        atom plural = field_atom(resource, "name", 0), kind = field_atom(resource, "kind", 0);
        if (plural && kind && !strchr(plural, '/'))
            kept_map_put(
                resources, atom_from(api_version), kind,
                label_intern(&(struct label){plural, field_bool(resource, "namespaced", 0) ? plural : NULL}));
    }
    return true;
}

/* The server answers 403 both for want of rights and for admission, so it is asked which it was. */
static bool may_send(struct client *client, struct api_resource resource, const char *namespace,
                     const char *name)
{
    const struct right *rights[] = {right_to("create", resource, NULL, namespace, name),
                                    right_to("patch", resource, NULL, namespace, name)};
    struct verdicts verdicts = review_now(client, list_from(rights, name ? 2 : 1));

    return !verdicts.missing && !verdicts.doubt;
}

static struct server_answer read_reply(const struct reply *reply, const struct question *question)
{
    enum kind kind = kind_find(question->api_version, question->kind);
    int status = reply->status;

    if (reply->outcome != OUTCOME_OK) {
        bool is_verdict = status == 400 || status == 403 || status == 413 || status == 422 ||
                          (status == 500 && strstr(reply->message, "failed to create typed patch object"));
        return answer_of(status == 404 ? SERVER_LACKS
                         : is_verdict  ? SERVER_REFUSES
                                       : SERVER_SILENT,
                         reply->message);
    }

    struct doc *doc = kind != KIND_COUNT ? reply_doc(reply) : NULL;
    return (struct server_answer){status == 201 ? SERVER_CREATES : SERVER_UPDATES,
                                  .stored =
                                      doc ? decode_object(kind, doc, &(struct decode_options){0}) : NULL};
}

static struct server_answer send_dry_run(struct client *client, const struct question *question,
                                         struct api_resource resource, const char *namespace)
{
    const char *name = question->name;
    atom path = path_with_query(path_with_query(api_path(resource, namespace, name, NULL), "dryRun", "All"),
                                "fieldManager", "berth");
    const struct request request = {.method = name ? "PATCH" : "POST",
                                    .path = name ? path_with_query(path, "force", "true") : path,
                                    .content_type = name ? CONTENT_APPLY_PATCH : NULL,
                                    .body = question->body};
    const struct reply *reply = client_wait(client, &request);
    struct server_answer answer = read_reply(reply, question);
    AUTO(retained) why = retain(answer.why);

    if (reply->status == 403 && !may_send(client, resource, namespace, name))
        answer.verdict = SERVER_SILENT;
    return answer;
}

struct server_answer ask_server(struct client *client, struct kept_map *resources,
                                const struct question *question)
{
    const char *slash = strchr(question->api_version, '/');
    struct server_answer failure;

    if (!kept_map_get(resources, atom_from(question->api_version), atom_from(question->kind)) &&
        !discover(client, resources, question->api_version, &failure))
        return failure;

    const struct label *found =
        kept_map_get(resources, atom_from(question->api_version), atom_from(question->kind));
    if (!found)
        return answer_of(SERVER_LACKS, atom_format("the server has no kind %s in %s", question->kind,
                                                   question->api_version));

    AUTO(retained) group = retain(
        slash ? atom_from_bytes(question->api_version, (size_t)(slash - question->api_version)) : NULL);
    const struct api_resource resource = {atom_text(group.value), slash ? slash + 1 : question->api_version,
                                          .plural = found->key};
    return send_dry_run(client, question, resource, found->value ? question->namespace : NULL);
}
