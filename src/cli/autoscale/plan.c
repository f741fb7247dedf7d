#include "cli/autoscale/plan.h"

#include "codec/objects/objects.h"
#include "plan/scale_forecast.h"
#include "render/autoscale.h"

struct planning {
    const struct autoscale_options *options;
    struct source source;
    struct inventory inventory;
    LIST(group_priority) priorities;
};

static void planning_free(struct planning *planning)
{
    value_release(planning->priorities);
    inventory_free(&planning->inventory);
    source_free(&planning->source);
}

static bool holds_priorities(const struct planning *planning, const struct input_object *input)
{
    const struct doc *metadata = doc_get(input->doc, "metadata");
    const char *namespace = doc_get_text(metadata, "namespace"),
               *wanted = planning->options->source.namespace;

    return strcmp(atom_text(doc_get_text(metadata, "name")), PRIORITIES_CONFIG_MAP) == 0 &&
           (!namespace || !wanted || strcmp(namespace, wanted) == 0) &&
           scale_uses_expander(&planning->options->loop.scale, EXPANDER_PRIORITY);
}

static bool take_object(void *context, const struct input_object *input)
{
    struct planning *planning = context;

    if (strcmp(input->kind, "ConfigMap") == 0 && holds_priorities(planning, input)) {
        VALUE_ASSIGN(planning->priorities, decode_group_priorities(input->doc));
        return true;
    }
    if (!strstr(input->kind, "Machine") || !is_machine_kind(input->api_version, input->kind))
        return false;
    const void *object =
        decode_machine_object(input->api_version, input->kind, input->doc, planning->source.namespace);
    if (object)
        inventory_put(&planning->inventory, object);
    return true;
}

static void read_priorities(struct planning *planning)
{
    atom path = api_path((struct api_resource){"", "v1", "configmaps", false},
                         planning->options->loop.namespace, PRIORITIES_CONFIG_MAP, NULL);
    const struct reply *reply = client_wait(planning->source.client, &(struct request){.path = path});
    struct doc *doc = reply->outcome == OUTCOME_OK ? reply_doc(reply) : NULL;

    if (doc)
        VALUE_ASSIGN(planning->priorities, decode_group_priorities(doc));
    if (doc ? doc->document->failed : reply->status != 404)
        warnings_add(&planning->source.setting.warnings, "ConfigMap " PRIORITIES_CONFIG_MAP ": %s",
                     doc ? doc->document->error.text : reply->message);
}

static bool list_machines(void *context, struct source *source, struct error *err)
{
    struct planning *planning = context;
    struct client *management = autoscale_open_management(planning->options, source->client, err);
    bool read = management && provider_read_once(management, &planning->options->loop.scope, take_object,
                                                 planning, &source->setting.warnings, err);

    if (management != source->client)
        client_free(management);
    if (read && scale_uses_expander(&planning->options->loop.scale, EXPANDER_PRIORITY))
        read_priorities(planning);
    return read;
}

enum exit_status autoscale_print_plan(struct autoscale_options *options)
{
    AUTO(planning) planning = {.options = options,
                               .source = {.kinds = EXPANSION_KINDS,
                                          .document = take_object,
                                          .list_more = list_machines,
                                          .context = &planning}};
    struct setting *setting = &planning.source.setting;
    AUTO(html_report) report = {0};
    AUTO(scale_forecast) forecast = {0};
    struct error err;

    if (!source_load(&planning.source, &options->source, &err))
        return report_error("%s", err.text);

    struct scale_forecast_request request = {
        .inventory = &planning.inventory,
        .search = &options->loop.search,
        .options = &options->loop.scale,
        .priorities = planning.priorities,
        .preview = options->source.output == OUTPUT_HTML ? draw_scaled_cluster : NULL,
        .context = &report};
    if (!scale_forecast_make(setting, &request, &forecast, &err))
        return report_error("%s", err.text);
    output_scale_plan(setting, options->source.output, &forecast.plan, &report);
    return scale_plan_unhelped(&forecast.plan) ? EXIT_NO : EXIT_YES;
}
