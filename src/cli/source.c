#include "cli/source.h"

#include "cli/scheduler_config.h"
#include "codec/byte_stream.h"
#include "codec/objects/objects.h"
#include "control/dry_run/dry_run.h"
#include "kube/discovery.h"
#include "plan/admission/admission.h"

#include <unistd.h>

const struct flag source_flags[] = {
    {"filename",
     "Read the cluster from this file, folder or archive, or from standard input if it is -. Repeatable.",
     FLAG_REPEATED(source_options, files), .letter = 'f', .value_name = "PATH"},
    {"live", "Lay the files over the live cluster.", FLAG_BOOL(source_options, live)},
    CLUSTER_FLAGS(source_options, cluster, "the live cluster"),
    NAMESPACE_FLAG(source_options, namespace, "The namespace of names and manifests that give none."),
    {0},
};

const struct flag judging_flags[] = {
    CONFIG_FLAG(source_options, config, "A KubeSchedulerConfiguration to judge by."),
    FEATURE_FLAGS(source_options, features),
    {"seed", "Decides between nodes with equal scores.",
     FLAG_INTEGER(source_options, seed, INT64_MIN, INT64_MAX), .fallback = "1"},
    {0},
};

const struct flag output_flags[] = {
    {"output", "The format of the result.", FLAG_CHOICE(source_options, output, "text", "json"),
     .letter = 'o', .fallback = "text"},
    {0},
};

const struct flag output_flags_with_html[] = {
    {"output", "The format of the result.", FLAG_CHOICE(source_options, output, "text", "json", "html"),
     .letter = 'o', .fallback = "text"},
    {0},
};

struct loader {
    struct source *source;
    struct dry_runs dry_run;
    bool asks_server, read_a_pod;
    enum kind listing;
    struct collection collection; /* of that kind */
    uint64_t unreadable_kinds;
    struct release *release; /* while it is being read */
    size_t objects;          /* of the kind or the files being read */
    bool has_files;
};

static void loader_free(struct loader *loader)
{
    dry_runs_free(&loader->dry_run);
}

/* Offers an object to the command, which says whether it `used` it. Returns whether the cluster needs it. */
static bool is_wanted(struct loader *loader, const struct input_object *input, enum kind kind, bool *used)
{
    const struct source *source = loader->source;

    *used = source->document && source->document(source->context, input);
    return kind != KIND_COUNT && source->kinds & KIND_BIT(kind) && !source->documents_only;
}

static void note_released(const struct loader *loader, const struct input_object *input)
{
    const struct doc *meta = doc_get(input->doc, "metadata");
    const char *namespace = doc_get_text(meta, "namespace");

    loader->release->object_count++;
    if (input_is_skipped_workload(input))
        release_add_foreign(loader->release, input->api_version, input->kind,
                            atom_format("%s/%s", namespace ? namespace : loader->source->namespace,
                                        atom_text(doc_get_text(meta, "name"))));
}

/* Returns whether the object, which may be NULL, now waits for the server's word. */
static bool ask_later(struct loader *loader, const struct input_object *input, const void *object)
{
    if (!loader->asks_server || (loader->source->release && !loader->release) ||
        doc_get_text(doc_get(input->doc, "metadata"), "uid") ||
        (object && meta_of(object)->kind == KIND_NODE))
        return false;
    dry_runs_add(&loader->dry_run, input, object, loader->source->namespace);
    return true;
}

static bool take_object(void *context, const struct input_object *input)
{
    struct loader *loader = context;
    struct source *source = loader->source;
    enum kind kind = kind_find(input->api_version, input->kind);
    bool used;

    loader->objects++;
    if (work_current().total == 0) /* a large file says how far it has been read */
        work_count(loader->objects, 0, "objects");
    if (loader->release)
        note_released(loader, input);
    if (!is_wanted(loader, input, kind, &used)) {
        ask_later(loader, input, NULL);
        return used;
    }

    if (kind == KIND_POD && !loader->read_a_pod) /* nodes mostly come first, and are cheap to order now */
        setting_order_nodes(&source->setting);
    loader->read_a_pod |= kind == KIND_POD;

    const void *object = snapshot_decode(kind, input->doc,
                                         &(struct decode_options){.default_namespace = source->namespace,
                                                                  .api_version = input->api_version,
                                                                  .abridged = input->from_snapshot});
    if (object && (!loader->release || release_add(loader->release, object, input->api_version)) &&
        !ask_later(loader, input, object))
        admission_apply(&source->setting, object);
    return true;
}

static void take_listed(void *context, struct doc *doc)
{
    struct loader *loader = context;
    struct source *source = loader->source;
    const struct kind_info *kind = &kinds[loader->listing];
    atom api_version = api_version_of(loader->collection.resource);
    const void *object = NULL;
    bool used;

    work_count(++loader->objects, 0, kind->plural);

    bool wanted =
        is_wanted(loader,
                  &(struct input_object){
                      .api_version = api_version, .kind = kind->name, .doc = doc, .source = "the cluster"},
                  loader->listing, &used);
    if (wanted || doc->document->failed)
        object = decode_or_stand_in(
            loader->listing, doc,
            &(struct decode_options){.default_namespace = source->namespace, .api_version = api_version});
    if (wanted && object)
        admission_apply(&source->setting, object);
    if (doc->document->failed && object)
        warnings_add(&source->setting.warnings,
                     "%s %s could not be understood, so the worst is assumed of it: %s", kind->name,
                     object_name(object), doc->document->error.text);
    else if (doc->document->failed)
        warnings_add(&source->setting.warnings, "skipped a %s that could not be understood: %s", kind->name,
                     doc->document->error.text);
}

static bool list_kind(struct loader *loader, enum kind kind, struct error *err)
{
    struct source *source = loader->source;
    /* A manifest's template can be compared only with one that came as JSON. */
    bool is_compared = loader->has_files && kind >= KIND_REPLICA_SET && kind <= KIND_DAEMON_SET;
    struct collection *collection = &loader->collection;

    loader->listing = kind;
    loader->objects = 0;
    *collection = collection_of(kind);
    collection->json = source->whole_objects || is_compared;
    enum listing_result result = list_served(source->client, collection, take_listed, loader, err);
    if (result == LISTING_NOT_FOUND && kind <= KIND_POD)
        return false; /* every API server has these */
    if (result == LISTING_UNREADABLE)
        loader->unreadable_kinds |= KIND_BIT(kind);
    if (result == LISTING_FORBIDDEN || result == LISTING_UNREADABLE)
        source->setting.unknown_kinds |= KIND_BIT(kind);
    if (result == LISTING_FORBIDDEN && kinds[kind].namespaced) {
        collection->resource = api_resource_of(kind);
        collection->namespace = source->namespace; /* many may read their own namespace and no other */
        result = list_served(source->client, collection, take_listed, loader, err);
    }
    return result != LISTING_FAILED;
}

static bool read_release(struct source *source, struct error *err)
{
    const struct reply *reply = client_wait(source->client, &(struct request){.path = VERSION_PATH});

    if (!is_word_on_release(reply))
        return error_set(err, "asking for the server's version: %s", reply->message);
    source->setting.cluster->features.found_release = server_release(reply);
    return true;
}

static bool read_live(struct loader *loader, const struct source_options *options, struct error *err)
{
    struct source *source = loader->source;
    AUTO(work) work = work_begin("listing the cluster");

    source->loop = loop_new();
    if (!(source->client = client_open(source->loop, &options->cluster, &(struct client_options){0}, err)))
        return false;
    if (!source->namespace)
        VALUE_ASSIGN(source->namespace, atom_from(client_config(source->client)->namespace));
    for (enum kind kind = 0; kind < KIND_COUNT; kind++) {
        if (source->kinds & KIND_BIT(kind) && !list_kind(loader, kind, err))
            return false;
    }
    return read_release(source, err) &&
           (!source->list_more || source->list_more(source->context, source, err));
}

static void warn_of_unknown_kinds(struct source *source, uint64_t unknown, const char *why)
{
    AUTO(buffer) names = {0};

    unknown &= ~(GANG_KINDS | DEVICE_KINDS); /* setting_prepare names those that matter */
    for (enum kind kind = 0; kind < KIND_COUNT; kind++) {
        if (unknown & source->kinds & KIND_BIT(kind)) {
            buffer_separate(&names, ", ");
            buffer_add(&names, kinds[kind].name);
        }
    }
    if (names.data)
        warnings_add(&source->setting.warnings, "unknown, because %s: %s", why, names.data);
}

static bool read_paths(struct loader *loader, const atom *paths, size_t count, struct error *err)
{
    struct source *source = loader->source;
    AUTO(input) input = {.object = take_object, .context = loader};
    AUTO(pointers) names = {0};
    AUTO(work) work = work_begin("reading the input");
    bool is_typed = false;

    for (size_t i = 0; i < count; i++) {
        pointers_add(&names, atom_text(paths[i]));
        is_typed |= paths[i] == ATOM("-") && isatty(STDIN_FILENO);
    }
    if (is_typed)
        work_begin(NULL);
    loader->objects = 0;
    if (!input_read(&input, (const char *const *)names.items, names.count, err))
        return false;
    VEC_EACH (warning, input.warnings)
        warnings_add(&source->setting.warnings, "%s", *warning);

    struct features *features = &source->setting.cluster->features;
    if (!features->found_release)
        features->found_release = input.release ? input.release : input.kubelet_release;
    if (loader->release)
        loader->release->skipped_count = input.skipped;
    if (!source->client) {
        source->setting.unknown_kinds |= input.unknown_kinds & source->kinds;
        warn_of_unknown_kinds(source, input.unknown_kinds, "the dump leaves them out");
    }
    return true;
}

static bool read_files(struct loader *loader, atom_list paths, struct error *err)
{
    struct release *release = loader->source->release;
    size_t others = list_count(paths) - (release != NULL);

    if (others > 0 && !read_paths(loader, paths, others, err))
        return false;
    if (!release)
        return true;
    release_begin(release, paths[others] == ATOM("-") ? "standard input" : paths[others],
                  &loader->source->setting);
    loader->release = release;
    if (!read_paths(loader, paths + others, 1, err))
        return error_wrap(err, "the release");
    return release->object_count > 0 ||
           error_set(err, "the release: %.800s: holds no Kubernetes objects", release->source);
}

bool source_load(struct source *source, const struct source_options *options, struct error *err)
{
    struct setting *setting = &source->setting;
    AUTO(loader) loader = {
        .source = source, .asks_server = options->server_dry_run, .has_files = options->files != NULL};

    memory_prefer_speed();
    source->outer_work = work_begin(source->purpose);
    *setting =
        (struct setting){.cluster = cluster_new(), .random = {(uint64_t)options->seed}, .now_s = unix_s()};
    VALUE_ASSIGN(source->namespace, atom_from(options->namespace));
    if (options->server_dry_run && !(options->live && options->files))
        return error_set(err, "--server-dry-run needs --live and -f");
    if (!setting_load_config(setting, options->config, CONFIG_FOR_PLANNING, err) ||
        !feature_flags_choose(&options->features, &setting->cluster->features, &setting->warnings, err))
        return false;
    EACH (path, options->files) { /* before other work is shown over a prompt of whatever feeds it */
        if (path == ATOM("-") && !isatty(STDIN_FILENO))
            byte_stream_await_standard_input();
    }
    if ((options->live || !options->files) && !read_live(&loader, options, err))
        return false;
    warn_of_unknown_kinds(source, setting->unknown_kinds & ~loader.unreadable_kinds,
                          "you may not list them across the cluster");
    warn_of_unknown_kinds(source, loader.unreadable_kinds,
                          "the server has no version of them that berth can read");
    if (!source->namespace)
        VALUE_ASSIGN(source->namespace, ATOM("default"));
    if (options->files && !read_files(&loader, options->files, err))
        return false;
    if (features_caveat(&setting->cluster->features) && !source->documents_only)
        warnings_add(&setting->warnings, "%s", features_caveat(&setting->cluster->features));
    dry_runs_apply(&loader.dry_run, source->client, setting);
    if (source->add_more)
        source->add_more(source->context, source);
    if (!source->documents_only)
        setting_prepare(setting);
    return true;
}

void source_free(struct source *source)
{
    work_free(&source->outer_work);
    client_free(source->client);
    loop_free(source->loop);
#ifndef __SANITIZE_ADDRESS__
    /* Emptying the indexes would take a tenth of a large run. */
    source->setting.cluster = NULL;
#endif
    setting_free(&source->setting);
    value_release(source->namespace);
}

enum exit_status source_report_error(const struct source *source, const struct error *err)
{
    print_warnings(&source->setting);
    return report_error("%s", err->text);
}
