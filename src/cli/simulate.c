/* berth simulate */
#include "render/simulate/simulate.h"
#include "cli/source.h"
#include "plan/lookup.h"

struct simulate_flags {
    struct source_options source;
    atom_list without;
    const char *add_node_like;
};

static bool find_nodes(const struct simulate_flags *flags, const struct cluster *cluster,
                       struct retained *without, struct retained *model, struct error *err)
{
    if (!lookup_nodes_named_or_selected(cluster, flags->without, without, err))
        return error_wrap(err, "--without");
    if (!flags->add_node_like)
        return true;
    *model = retain(lookup(cluster, KIND_NODE, NULL, atom_from(flags->add_node_like), err));
    return model->value || error_wrap(err, "--add-node-like");
}

static enum exit_status run(void *context, const struct arguments *arguments)
{
    const struct simulate_flags *flags = context;
    AUTO(source) source = {.kinds = PLACEMENT_KINDS};
    AUTO(retained) without = {0};
    AUTO(retained) model = {0};
    AUTO(simulation) simulation = {0};
    struct error err;

    (void)arguments;
    if (!source_load(&source, &flags->source, &err))
        return report_error("%s", err.text);
    if (!find_nodes(flags, source.setting.cluster, &without, &model, &err))
        return source_report_error(&source, &err);

    struct simulate_options options = {.without = without.value, .add_like = model.value};
    if (!simulate(&source.setting, options, &simulation, &err))
        return report_error("%s", err.text);
    output_simulation(&source.setting, flags->source.output, &simulation, model.value);
    return simulation.pending.count == 0 ? EXIT_YES : EXIT_NO;
}

static const struct flag what_if_flags[] = {
    {"without", "Lose this node first, or all that a label selector matches. Repeatable.",
     FLAG_REPEATED(simulate_flags, without), .value_name = "NODE|SELECTOR"},
    {"add-node-like", "Add as many nodes like this one as the pending pods can use.",
     FLAG_STRING(simulate_flags, add_node_like), .value_name = "NODE"},
    {0},
};

static const struct flag_group groups[] = {
    {"What if", what_if_flags, 0}, SOURCE_GROUPS(simulate_flags, source, output_flags_with_html), {0}};

const struct command simulate_command = {
    .name = "simulate",
    .summary = "Place every pending pod, and the pods that workloads still lack",
    .description =
        "Places pods as the scheduler would, by priority and with preemption, and reports where they go, "
        "which stay pending and how full the cluster gets. Nothing is written to a cluster.\n\n"
        "The exit status is 0 if no pod stays pending, 1 if any does, and 2 if there is no answer.",
    .examples = "# Will this release fit?\n"
                "helm template shop ./chart | berth simulate --live -f -\n"
                "\n"
                "# What would losing a zone do?\n"
                "berth simulate --without topology.kubernetes.io/zone=eu-west-1a\n"
                "\n"
                "# How many more nodes do these manifests need?\n"
                "berth simulate -f cluster.yaml -f new.yaml --add-node-like worker-1",
    .groups = groups,
    .options_size = sizeof(struct simulate_flags),
    .run = run,
};
