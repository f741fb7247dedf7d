#include "cli/autoscale/plan.h"

#include "codec/objects/objects.h"
#include "control/autoscaler/autoscaler.h"
#include "plan/scale_forecast.h"
#include "render/autoscale/autoscale.h"

struct planning {
    const struct autoscale_options *options;
    struct source source;
    struct inventory inventory;
    struct provisioning provisioning;
    LIST(group_priority) priorities;
};

static void planning_free(struct planning *planning)
{
    value_release(planning->priorities);
    inventory_free(&planning->inventory);
    provisioning_free(&planning->provisioning);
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
    const struct scale_options *scale = &planning->options->loop.scale;

    if (strcmp(input->kind, "ConfigMap") == 0 && holds_priorities(planning, input)) {
        VALUE_ASSIGN(planning->priorities, decode_group_priorities(input->doc));
        return true;
    }
    if ((scale->serves_requests || scale->keeps_buffers) && strcmp(input->kind, "PodTemplate") == 0) {
        provisioning_read_template(&planning->provisioning, input->doc, planning->source.namespace);
        return true;
    }
    if (scale->keeps_buffers && strcmp(input->kind, "CapacityBuffer") == 0) {
        provisioning_read_buffer(&planning->provisioning, input->doc, planning->source.namespace);
        return true;
    }
    if (scale->serves_requests && strcmp(input->kind, "ProvisioningRequest") == 0) {
        provisioning_read_request(&planning->provisioning, input->doc, planning->source.namespace);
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

static void warn_of_unreadable(struct planning *planning, const char *kind, const struct doc *doc)
{
    warnings_add(&planning->source.setting.warnings, "skipped a %s that could not be understood: %s", kind,
                 doc->document->error.text);
}

static void on_request(void *context, struct doc *doc)
{
    if (!provisioning_read_request(&((struct planning *)context)->provisioning, doc, NULL))
        warn_of_unreadable(context, "ProvisioningRequest", doc);
}

static void on_template(void *context, struct doc *doc)
{
    if (!provisioning_read_template(&((struct planning *)context)->provisioning, doc, NULL))
        warn_of_unreadable(context, "PodTemplate", doc);
}

static bool list_requests(struct planning *planning, struct error *err)
{
    struct client *client = planning->source.client;
    enum listing_result requests = list_all(client, &request_collection, on_request, planning, err);

    return requests == LISTING_NOT_FOUND ||
           (requests == LISTING_OK &&
            list_all(client, &template_collection, on_template, planning, err) == LISTING_OK);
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
    if (read && planning->options->loop.scale.keeps_buffers)
        read = buffers_read_once(source->client, take_object, planning, &source->setting.warnings, err);
    return read && (!planning->options->loop.scale.serves_requests || list_requests(planning, err));
}

static uint64_t lease_kinds(const struct scale_options *options)
{
    return scale_wants_holds(options) && options->hold_keeping == HOLDS_BY_LEASE ? KIND_BIT(KIND_LEASE) : 0;
}

enum exit_status autoscale_print_plan(struct autoscale_options *options)
{
    AUTO(planning) planning = {.options = options,
                               .source = {.purpose = "planning the scaling",
                                          .kinds = EXPANSION_KINDS | lease_kinds(&options->loop.scale),
                                          .document = take_object,
                                          .list_more = list_machines,
                                          .context = &planning}};
    struct setting *setting = &planning.source.setting;
    AUTO(scale_forecast) forecast = {0};
    struct error err;

    if (!source_load(&planning.source, &options->source, &err))
        return report_error("%s", err.text);

    AUTO(html_report) page = html_begin(options->source.output, setting->cluster);
    struct scale_forecast_request request = {.inventory = &planning.inventory,
                                             .search = &options->loop.search,
                                             .options = &options->loop.scale,
                                             .provisioning = &planning.provisioning,
                                             .priorities = planning.priorities,
                                             .is_quiet =
                                                 quiet_hours_include(&options->loop.quiet_hours, unix_s()),
                                             .carries_out = options->source.output == OUTPUT_HTML};
    if (!scale_forecast_make(setting, &request, &forecast, &err))
        return report_error("%s", err.text);
    output_scale_plan(setting, options->source.output, &page, &forecast.plan);
    return scale_plan_helps_all(&forecast.plan) ? EXIT_YES : EXIT_NO;
}
