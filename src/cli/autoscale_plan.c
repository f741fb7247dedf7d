/* berth autoscale --plan */
#include "cli/autoscale.h"
#include "codec/objects/objects.h"
#include "plan/workloads/workloads.h"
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

static void draw_nodes(void *context, const struct cluster *cluster)
{
    html_add_cluster(context, cluster);
}

static void gather_warnings(struct planning *planning, const struct scale_plan *plan)
{
    struct warnings *warnings = &planning->source.setting.warnings;

    VEC_EACH (warning, plan->warnings)
        warnings_add(warnings, "%s", (atom)*warning);
    if (plan->groups.count == 0)
        warnings_add(warnings,
                     "no node group was found: a MachineDeployment, MachineSet or MachinePool needs the "
                     "annotation cluster-api-autoscaler-node-group-max-size under its API group");
    if (!planning->priorities && scale_uses_expander(&planning->options->loop.scale, EXPANDER_PRIORITY))
        warnings_add(warnings,
                     "the priority expander ranks no group without ConfigMap " PRIORITIES_CONFIG_MAP);
}

static enum exit_status decide_and_print(struct planning *planning)
{
    const struct autoscale_options *options = planning->options;
    struct setting *setting = &planning->source.setting;
    bool html = options->source.output == OUTPUT_HTML;
    AUTO(html_report) report = html_begin("", "", NULL, 0);
    const struct scale_history history = {0};
    AUTO(node_groups) groups =
        node_groups_find(&planning->inventory, &setting->cluster->objects[KIND_NODE], &options->loop.search);
    AUTO(scale_plan) plan = scale_plan_make(&(struct scale_request){.cluster = setting->cluster,
                                                                    .groups = &groups,
                                                                    .options = &options->loop.scale,
                                                                    .history = &history,
                                                                    .priorities = planning->priorities,
                                                                    .unknown_kinds = setting->unknown_kinds,
                                                                    .now_s = setting->now_s,
                                                                    .random = &setting->random,
                                                                    .preview = html ? draw_nodes : NULL,
                                                                    .context = &report});

    gather_warnings(planning, &plan);
    if (options->source.output == OUTPUT_JSON) {
        scale_plan_print_json(&plan, setting);
    } else if (html) {
        scale_plan_print_html(&plan, setting, &report);
    } else {
        print_warnings(&planning->source.setting);
        scale_plan_print_text(&plan);
    }
    return scale_plan_unhelped(&plan) ? EXIT_NO : EXIT_YES;
}

enum exit_status autoscale_print_plan(struct autoscale_options *options)
{
    AUTO(planning) planning = {.options = options,
                               .source = {.kinds = PLACEMENT_KINDS,
                                          .document = take_object,
                                          .list_more = list_machines,
                                          .context = &planning}};
    struct setting *setting = &planning.source.setting;
    AUTO(expansion) expansion = {0};
    struct error err;

    if (!source_load(&planning.source, &options->source, &err) ||
        !expand_workloads(setting->cluster, &expansion, &setting->warnings, &err))
        return report_error("%s", err.text);
    /* Nodes are sized for where a rollout ends, not for its surge. */
    VEC_EACH (rollout, expansion.rollouts) {
        VEC_EACH (pod, rollout->old_pods)
            cluster_remove(setting->cluster, *pod);
    }
    options->loop.scale.config = &setting->config;
    return decide_and_print(&planning);
}
