#include "control/dry_run/dry_run.h"

#include "control/dry_run/bodies.h"
#include "control/dry_run/questions.h"
#include "plan/admission/admission.h"

/* It retains its values. */
struct asked_manifest {
    atom api_version, kind, namespace, name, body;
    const void *object;
    bool is_hook; /* which is deleted first, or never applied */
    struct server_answer answer;
    bool changes_policy;
};

struct asker {
    const struct dry_runs *dry_run;
    struct client *client;
    struct setting *setting;
    struct kept_map resources;
};

void dry_runs_add(struct dry_runs *dry_run, const struct input_object *input, const void *object,
                  atom default_namespace)
{
    const struct doc *metadata = doc_get(input->doc, "metadata"),
                     *annotations = doc_get(metadata, "annotations");
    atom namespace = atom_from(doc_get_text(metadata, "namespace"));
    struct asked_manifest *manifest = NEW(asked_manifest);
    AUTO(buffer) body = {0};

    write_manifest(&body, input);
    *manifest = (struct asked_manifest){.api_version = value_retain(atom_from(input->api_version)),
                                        .kind = value_retain(atom_from(input->kind)),
                                        .namespace = value_retain(namespace ? namespace : default_namespace),
                                        .name = value_retain(atom_from(doc_get_text(metadata, "name"))),
                                        .body = value_retain(atom_from(body.data)),
                                        .object = value_retain(object),
                                        .is_hook = doc_get(annotations, "helm.sh/hook") ||
                                                   doc_get(annotations, "argocd.argoproj.io/hook")};
    VEC_PUSH(dry_run->manifests, manifest);
}

void dry_runs_free(struct dry_runs *dry_run)
{
    VEC_EACH (item, dry_run->manifests) {
        const struct asked_manifest *manifest = *item;
        const void *values[] = {manifest->api_version, manifest->kind,         manifest->namespace,
                                manifest->name,        manifest->body,         manifest->object,
                                manifest->answer.why,  manifest->answer.stored};
        for (size_t i = 0; i < COUNT_OF(values); i++)
            value_release(values[i]);
        free(*item);
    }
    VEC_FREE(dry_run->manifests);
}

static atom title_of(const struct asked_manifest *manifest)
{
    if (manifest->object)
        return atom_format("%s/%s", manifest->kind, object_name(manifest->object));
    return atom_format("%s/%s/%s", manifest->kind, manifest->namespace, atom_text(manifest->name));
}

static void note_unconfirmed(const struct asker *asker, const struct asked_manifest *manifest, atom why)
{
    kept_map_put(&asker->setting->unconfirmed, title_of(manifest), NULL, why ? why : ATOM("no answer"));
    warnings_add(&asker->setting->warnings, "whether the API server would take %s is not known: %s",
                 title_of(manifest), atom_text(why));
}

/* A NULL `name` is any. */
static bool creates(const struct dry_runs *dry_run, atom kind, atom name)
{
    VEC_EACH (item, dry_run->manifests) {
        if ((*item)->kind == kind && (!name || (*item)->name == name) &&
            ((*item)->is_hook || (*item)->answer.verdict == SERVER_CREATES))
            return true;
    }
    return false;
}

static void ask_about_object(struct asker *asker, struct asked_manifest *manifest)
{
    const struct question question = {manifest->api_version, manifest->kind, manifest->namespace,
                                      manifest->name, manifest->body};
    const uint64_t policies = POLICY_KINDS | KIND_BIT(KIND_NAMESPACE) | KIND_BIT(KIND_PRIORITY_CLASS);

    manifest->answer = ask_server(asker->client, &asker->resources, &question);
    value_retain(manifest->answer.why);

    const void *stored = value_retain(manifest->answer.stored);
    manifest->changes_policy = stored && policies & KIND_BIT(meta_of(stored)->kind) &&
                               stored != cluster_current(asker->setting->cluster, stored);
}

/* The server would judge a pod by the rules that the manifests are about to replace. */
static const struct asked_manifest *changed_policy(const struct dry_runs *dry_run, atom namespace)
{
    VEC_EACH (item, dry_run->manifests) {
        if (!(*item)->changes_policy)
            continue;
        const struct meta *meta = meta_of((*item)->answer.stored);
        atom within = meta->kind == KIND_NAMESPACE ? meta->name : meta->namespace;
        if (!within || within == namespace)
            return *item;
    }
    return NULL;
}

static struct server_answer ask_about_pod(struct asker *asker, const struct asked_manifest *manifest)
{
    const struct asked_manifest *policy = changed_policy(asker->dry_run, manifest->namespace);
    AUTO(document) document = {0};
    AUTO(buffer) body = {0};
    struct error err;

    if (policy)
        return (struct server_answer){
            SERVER_SILENT,
            .why = atom_format("its pods depend on %s, which is yet to be applied", title_of(policy))};

    const struct doc *workload = json_parse(&document, manifest->body, strlen(manifest->body), &err);
    atom account = atom_from(service_account_of(workload));
    write_pod_of(&body, workload, meta_of(manifest->object)->name,
                 !account || !creates(asker->dry_run, ATOM("ServiceAccount"), account));
    return ask_server(asker->client, &asker->resources,
                      &(struct question){"v1", "Pod", manifest->namespace, NULL, body.data});
}

/* A quota that is full now may have room once a rollout has removed old pods, which berth works out. */
static bool may_pass_later(const struct asker *asker, const struct asked_manifest *manifest, atom why)
{
    return setting_knows(asker->setting, KIND_QUOTA) &&
           cluster_current(asker->setting->cluster, manifest->object) &&
           strstr(atom_text(why), "exceeded quota: ");
}

/* Without the pod's made-up name, so that answers are repeatable. */
static atom without_name(atom why)
{
    const char *markers[] = {"\" is forbidden: ", "\" is invalid: "};

    for (size_t i = 0; i < COUNT_OF(markers); i++) {
        if (strstr(atom_text(why), markers[i]))
            return atom_from(strstr(why, markers[i]) + strlen(markers[i]));
    }
    return why ? why : ATOM("forbidden");
}

static void apply_workload(struct asker *asker, const struct asked_manifest *manifest)
{
    struct server_answer answer = ask_about_pod(asker, manifest);
    bool is_refused = answer.verdict == SERVER_REFUSES && !may_pass_later(asker, manifest, answer.why);

    if (answer.verdict != SERVER_REFUSES && !answer.stored)
        note_unconfirmed(asker, manifest, answer.why);
    admission_accept(asker->setting, manifest->object);
    if (is_refused || answer.stored)
        admission_confirm(asker->setting->cluster, manifest->object, answer.stored,
                          is_refused ? without_name(answer.why) : NULL);
}

static void apply_taken(struct asker *asker, const struct asked_manifest *manifest)
{
    enum kind kind = meta_of(manifest->object)->kind;

    if (kind >= KIND_REPLICATION_CONTROLLER && kind <= KIND_JOB) {
        apply_workload(asker, manifest);
        return;
    }
    admission_accept(asker->setting, manifest->object);
    if (kind == KIND_POD && manifest->answer.stored && !changed_policy(asker->dry_run, manifest->namespace))
        admission_confirm(asker->setting->cluster, manifest->object, manifest->answer.stored, NULL);
}

static void refuse(const struct asker *asker, const struct asked_manifest *manifest)
{
    atom why = manifest->answer.why ? manifest->answer.why : ATOM("forbidden");

    if (manifest->object) {
        admission_refuse(asker->setting, manifest->object, why);
        return;
    }
    kept_map_put(&asker->setting->other_refusals, title_of(manifest), NULL, why);
    warnings_add(&asker->setting->warnings, "the API server would refuse %s: %s", title_of(manifest), why);
}

static void apply(struct asker *asker, const struct asked_manifest *manifest)
{
    enum server_verdict verdict = manifest->answer.verdict;
    bool may_come = creates(asker->dry_run, ATOM("Namespace"), manifest->namespace) ||
                    (!manifest->object && creates(asker->dry_run, ATOM("CustomResourceDefinition"), NULL));

    if (verdict == SERVER_REFUSES || (verdict == SERVER_LACKS && !may_come)) {
        refuse(asker, manifest);
    } else if (verdict == SERVER_LACKS || verdict == SERVER_SILENT) {
        note_unconfirmed(asker, manifest, manifest->answer.why);
        if (manifest->object)
            admission_apply(asker->setting, manifest->object);
    } else if (manifest->object && manifest->is_hook &&
               admission_refuses_object(asker->setting->cluster, NULL, manifest->object)) {
        admission_apply(asker->setting, manifest->object);
    } else if (manifest->object) {
        apply_taken(asker, manifest);
    }
}

void dry_runs_apply(struct dry_runs *dry_run, struct client *client, struct setting *setting)
{
    struct asker asker = {.dry_run = dry_run, .client = client, .setting = setting};

    VEC_EACH (manifest, dry_run->manifests) {
        if (!(*manifest)->is_hook)
            ask_about_object(&asker, *manifest);
    }
    VEC_EACH (manifest, dry_run->manifests)
        apply(&asker, *manifest);
    kept_map_free(&asker.resources);
}
