#include "cli/named_object.h"

#include "codec/objects/objects.h"
#include "plan/admission/admission.h"
#include "plan/lookup.h"

#include <fnmatch.h>

static bool is_cron_job(const char *word)
{
    return fnmatch("@(cj|cronjob|cronjobs)?(.*)", atom_text(word), FNM_EXTMATCH | FNM_CASEFOLD) == 0;
}

bool names_a_kind(const char *word)
{
    return is_cron_job(word) || lookup_kind(word) != KIND_COUNT;
}

/* Where to look for the CronJob; NULL for everywhere. */
static atom cron_namespace(const struct named_object *named)
{
    return named->cron_namespace.value ? named->cron_namespace.value
           : named->any_namespace      ? NULL
                                       : named->source->namespace;
}

static bool is_named(const struct named_object *named, atom namespace, atom name)
{
    return name == named->cron_name.value && (!cron_namespace(named) || namespace == cron_namespace(named));
}

static void take_cron_job(void *context, struct doc *doc)
{
    struct named_object *named = context;
    struct setting *setting = &named->source->setting;

    if (atom_from(doc_get_text(doc_get(doc, "metadata"), "name")) != named->cron_name.value)
        return;

    struct cron_job cron = decode_cron_job(doc, named->source->namespace);
    if (!cron.next || !is_named(named, cron.next->meta->namespace, named->cron_name.value))
        return;
    kept_map_put(&named->next_jobs, cron.next->meta->namespace, NULL, cron.next);
    if (cron.suspended)
        warnings_add(&setting->warnings, "CronJob %s/%s is suspended, so it starts no Job",
                     cron.next->meta->namespace, (atom)named->cron_name.value);
}

static bool take_document(void *context, const struct input_object *object)
{
    bool is_wanted = strcmp(object->kind, "CronJob") == 0 && text_starts_with(object->api_version, "batch/");

    if (is_wanted)
        take_cron_job(context, object->doc);
    return is_wanted;
}

static bool list_live(void *context, struct source *source, struct error *err)
{
    const struct named_object *named = context;
    const struct collection cron_jobs = {.resource = {"batch", "v1", "cronjobs", false},
                                         .namespace = cron_namespace(named)};
    enum listing_result result = list_all(source->client, &cron_jobs, take_cron_job, context, err);

    if (result == LISTING_FORBIDDEN)
        warnings_add(&source->setting.warnings, "unknown, because you may not list them: CronJob");
    return result != LISTING_FAILED;
}

/* The newest in each namespace. */
static void find_unfinished(const struct named_object *named, struct map *jobs)
{
    MAP_EACH (entry, named->source->setting.cluster->objects[KIND_JOB]) {
        const struct workload *job = entry->value, *known = map_get(jobs, job->meta->namespace, NULL);
        const struct owner *owner = job->meta->controller;
        if (owner && owner->kind == ATOM("CronJob") && is_named(named, job->meta->namespace, owner->name) &&
            !job->job.finished && !job->meta->deletion_s &&
            (!known || known->meta->created_s < job->meta->created_s))
            map_put(jobs, job->meta->namespace, NULL, job);
    }
}

static atom start_job(struct setting *setting, const struct workload *next)
{
    struct workload job = *next;
    struct meta meta = *next->meta;

    for (int i = 2; cluster_get(setting->cluster, KIND_JOB, meta.namespace, meta.name); i++)
        meta.name = atom_format("%s%d", next->meta->name, i);
    job.meta = meta_intern(&meta);
    admission_apply(setting, workload_intern(&job));
    return meta.name;
}

/* Whoever gives a manifest asks about its template, and not about a Job of the old one. */
static void choose_jobs(void *context, struct source *source)
{
    struct named_object *named = context;
    AUTO(map) unfinished = {0};

    find_unfinished(named, &unfinished);
    MAP_EACH (entry, unfinished)
        kept_map_put(&named->jobs, entry->first, NULL, meta_of(entry->value)->name);
    MAP_EACH (entry, named->next_jobs.map) {
        if (!map_get(&unfinished, entry->first, NULL) || !meta_of(entry->value)->controller->uid)
            kept_map_put(&named->jobs, entry->first, NULL, start_job(&source->setting, entry->value));
    }
}

void named_object_prepare(struct named_object *named, struct source *source)
{
    const char *text = atom_text(named->text), *first = strchr(text, '/'), *last = strrchr(text, '/');
    const char *word = first == last ? text : first + 1;

    named->source = source;
    if (!is_cron_job(named->kind ? named->kind : last ? atom_from_bytes(word, (size_t)(last - word)) : NULL))
        return;
    named->cron_name = retain(atom_from(last ? last + 1 : text));
    if (first != last)
        named->cron_namespace = retain(atom_from_bytes(text, (size_t)(first - text)));
    source->document = take_document;
    source->list_more = list_live;
    source->add_more = choose_jobs;
    source->context = named;
}

static const void *find_job(const struct named_object *named, struct error *err)
{
    const struct map *jobs = &named->jobs.map;
    atom name = named->cron_name.value, namespace = cron_namespace(named);

    if (jobs->count == 1) {
        const void *job =
            cluster_get(named->source->setting.cluster, KIND_JOB, jobs->items[0].first, jobs->items[0].value);
        if (job)
            return job;
        error_set(err, "the API server would refuse the next Job of CronJob %s", name);
    } else if (jobs->count > 1) {
        error_set(err, "%zu namespaces have a CronJob \"%s\", such as %s and %s; name one", jobs->count, name,
                  (atom)jobs->items[0].first, (atom)jobs->items[1].first);
    } else {
        error_set(err, "CronJob \"%.253s\" was not found%s%.63s", atom_text(name),
                  namespace ? " in namespace " : "", atom_text(namespace));
    }
    return NULL;
}

const void *named_object_find(const struct named_object *named, struct error *err)
{
    const struct cluster *cluster = named->source->setting.cluster;
    atom namespace = named->any_namespace ? NULL : named->source->namespace;

    if (named->kind && !is_cron_job(named->kind))
        return lookup(cluster, lookup_kind(named->kind), namespace, atom_from(named->text), err);

    /* "cj/web" is a pod, if the namespace cj has one. */
    const void *found = named->kind ? NULL : lookup_subject(cluster, namespace, named->text, err);
    return found || !named->cron_name.value ? found : find_job(named, err);
}

void named_object_free(struct named_object *named)
{
    retained_free(&named->cron_name);
    retained_free(&named->cron_namespace);
    kept_map_free(&named->next_jobs);
    kept_map_free(&named->jobs);
}
