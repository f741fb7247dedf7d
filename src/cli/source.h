/* source.h: where read-only commands get their cluster: files, the live cluster, or files laid over it.
 *
 *     static const struct flag_group groups[] = {SOURCE_GROUPS(audit_options, source, output_flags), {0}};
 *
 *     AUTO(source) source = {.kinds = PLACEMENT_KINDS};
 *     if (!source_load(&source, &options->source, &err))
 *         return report_error("%s", err.text);
 */
#pragma once
#include "base/work.h"
#include "cli/commands.h"
#include "cli/common_flags.h"
#include "codec/input/input.h"
#include "kube/watch/watch.h"
#include "plan/prepare.h"
#include "plan/release/release.h"
#include "render/output.h"

struct source_options {
    atom_list files;
    bool live;
    bool server_dry_run; /* of the release if there is one, and else of every file. It needs `live` */
    struct kubeconfig_options cluster;
    const char *namespace, *config;
    struct feature_flags features;
    int64_t seed;
    int output; /* enum output_format */
};

/* All describe a `struct source_options`. */
extern const struct flag source_flags[];  /* -f, --live, --kubeconfig, --context, -n */
extern const struct flag judging_flags[]; /* --config, --kubernetes-version, --feature-gates, --seed */
extern const struct flag output_flags[], output_flags_with_html[];

// clang-format off
#define SOURCE_GROUPS(tag, field, outputs)                                                                   \
    LOGGING_SOURCE_GROUPS(tag, field, outputs), KUBECTL_VERBOSITY_GROUP, KUBECTL_LOG_GROUP

/* For a command that has log flags of its own. */
#define LOGGING_SOURCE_GROUPS(tag, field, outputs)                                                           \
    {"Input", source_flags, offsetof(struct tag, field)},                                                    \
    {"Scheduler", judging_flags, offsetof(struct tag, field)},                                               \
    {"Output", outputs, offsetof(struct tag, field)},                                                        \
    KUBECTL_GROUP(tag, field.cluster) /* NOLINT(bugprone-macro-parentheses): it is a field */
// clang-format on

/* Zero it, and set the first fields. */
struct source {
    const char *purpose; /* what the command does with it, as in work.h */
    uint64_t kinds;      /* a KIND_BIT for each kind to read */

    /* Optional. Sees every object of the files, whatever its kind, and every listed one, before it is
     * decoded. Returns whether it had a use for it. Listed objects are protobuf, unless `whole_objects` is
     * set. */
    bool (*document)(void *context, const struct input_object *object);
    bool whole_objects;
    bool documents_only; /* decode nothing, and leave the cluster empty */

    /* Optional. Lists more from `client`, after the known kinds and before the files. */
    bool (*list_more)(void *context, struct source *source, struct error *err);

    /* Optional. Adds to the cluster once all has been read. */
    void (*add_more)(void *context, struct source *source);
    void *context;

    struct release *release; /* optional: it gets the last file, of which there must be one */

    /* Results. */
    struct setting setting;
    atom namespace;        /* from -n, the kubeconfig's context, or "default" */
    struct client *client; /* NULL unless the cluster is live */
    struct loop *loop;

    struct work outer_work; /* private */
};

/* It sweeps values. Free `source` even after a failure. */
bool source_load(struct source *source, const struct source_options *options, struct error *err);
/* For a command that is about to end: an optimised build leaves the cluster to the exit. */
void source_free(struct source *source);

/* Prints the warnings first, since they may say why something was not found. */
enum exit_status source_report_error(const struct source *source, const struct error *err);
