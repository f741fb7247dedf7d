/* berth snapshot: streams the live cluster to standard output. */
#include "codec/objects/objects.h"

#include "cli/source.h"
#include "control/autoscaler/autoscaler.h"
#include "control/machines/machines.h"
#include "control/upgrade_listing.h"

/* An object that does not decode and has no stand-in is left out. The source warns of either. */
static bool save_object(void *context, const struct input_object *object)
{
    enum kind kind = kind_find(object->api_version, object->kind);

    if (kind == KIND_COUNT)
        return false;
    if (decode_or_stand_in(kind, object->doc, &(struct decode_options){0}))
        snapshot_add(context, object->api_version, object->kind, object->doc);
    return true;
}

static bool save_decoded(void *context, const struct input_object *object)
{
    snapshot_add(context, object->api_version, object->kind, object->doc);
    return true;
}

static bool save_buffer_or_template(void *context, const struct input_object *object)
{
    AUTO(provisioning) scratch = {0};
    bool decoded = strcmp(object->kind, "PodTemplate") == 0
                       ? provisioning_read_template(&scratch, object->doc, NULL)
                       : provisioning_read_buffer(&scratch, object->doc, NULL);

    return decoded && save_decoded(context, object);
}

static bool save_other_kinds(void *context, struct source *source, struct error *err)
{
    AUTO(upgrade) upgrade = {0};

    upgrade_list(&upgrade, source->client, context, &source->setting.warnings);
    return provider_read_once(source->client, &(struct provider_scope){0}, save_decoded, context,
                              &source->setting.warnings, err) &&
           buffers_read_once(source->client, save_buffer_or_template, context, &source->setting.warnings,
                             err);
}

static enum exit_status run(void *options, const struct arguments *arguments)
{
    struct snapshot snapshot = {.out = stdout};
    AUTO(source) source = {.purpose = "saving the cluster",
                           .kinds = EVERY_KIND,
                           .document = save_object,
                           .whole_objects = true,
                           .documents_only = true,
                           .list_more = save_other_kinds,
                           .context = &snapshot};
    const struct setting *setting = &source.setting;
    struct error err;

    (void)arguments;
    if (!source_load(&source, options, &err))
        return report_error("%s%s", err.text, snapshot.objects > 0 ? "; the snapshot is cut short" : "");
    print_warnings(&source.setting);
    snapshot_end(&snapshot, &(struct snapshot_source){.taken_s = setting->now_s,
                                                      .release = setting->cluster->features.found_release,
                                                      .unknown_kinds = setting->unknown_kinds,
                                                      .warnings = list_from(setting->warnings.texts.items,
                                                                            setting->warnings.texts.count)});
    return EXIT_YES;
}

static const struct flag snapshot_flags[] = {
    CLUSTER_FLAGS(source_options, cluster, "the cluster"),
    NAMESPACE_FLAG(source_options, namespace,
                   "Where to list the kinds that you may not list across the cluster."),
    {0},
};

static const struct flag_group groups[] = {{"Flags", snapshot_flags, 0},
                                           KUBECTL_GROUP(source_options, cluster),
                                           KUBECTL_VERBOSITY_GROUP,
                                           KUBECTL_LOG_GROUP,
                                           {0}};

const struct command snapshot_command = {
    .name = "snapshot",
    .summary = "Save what placement needs of a live cluster",
    .description =
        "Writes the cluster to standard output as a v1 List in JSON. Every command that takes -f gives "
        "the same answers from it as from the cluster.\n\n"
        "It keeps names, labels, images, requests and placement rules. It leaves out environment "
        "values, commands, Secrets, ConfigMaps and the annotations that do not bear on placement.",
    .examples = "# Save the cluster, and ask about it later or elsewhere\n"
                "berth snapshot | gzip > cluster.json.gz\n"
                "berth audit -f cluster.json.gz",
    .groups = groups,
    .options_size = sizeof(struct source_options),
    .run = run,
};
