/* berth simulate */
#include "render/simulate/simulate.h"
#include "cli/source.h"
#include "plan/lookup.h"

struct simulate_flags {
    struct source_options source;
    atom_list without, outage;
    const char *add_node_like;
    bool gate;
};

/* The nodes that the flags name. */
struct named_nodes {
    struct retained without, outage, model;
};

static void named_nodes_free(struct named_nodes *nodes)
{
    retained_free(&nodes->without);
    retained_free(&nodes->outage);
    retained_free(&nodes->model);
}

static bool find_nodes(const struct simulate_flags *flags, const struct cluster *cluster,
                       struct named_nodes *nodes, struct error *err)
{
    if (!lookup_nodes_named_or_selected(cluster, flags->without, &nodes->without, err))
        return error_wrap(err, "--without");
    if (!lookup_nodes_named_or_selected(cluster, flags->outage, &nodes->outage, err))
        return error_wrap(err, "--outage");

    LIST(node) down = nodes->outage.value;
    EACH (node, down) {
        if (list_has(nodes->without.value, node))
            return error_set(err, "both --without and --outage name node %s", node->meta->name);
    }
    if (!flags->add_node_like)
        return true;
    nodes->model = retain(lookup(cluster, KIND_NODE, NULL, atom_from(flags->add_node_like), err));
    return nodes->model.value || error_wrap(err, "--add-node-like");
}

/* One that was stuck already is the cluster's state, and no answer to what was asked. */
static bool starts_a_stuck_rollout(const struct simulation *simulation)
{
    VEC_EACH (stuck, simulation->stuck) {
        if (stuck->workload->change != TEMPLATE_SAME)
            return true;
    }
    return false;
}

static enum exit_status run_what_if(const struct simulate_flags *flags)
{
    AUTO(source) source = {.purpose = "simulating", .kinds = EXPANSION_KINDS};
    AUTO(named_nodes) nodes = {0};
    AUTO(simulation) simulation = {0};
    struct error err;

    if (flags->source.output == OUTPUT_MARKDOWN)
        return report_error("-o markdown needs --gate");
    if (!source_load(&source, &flags->source, &err))
        return report_error("%s", err.text);
    if (!find_nodes(flags, source.setting.cluster, &nodes, &err))
        return source_report_error(&source, &err);

    struct simulate_options options = {
        .without = nodes.without.value, .unreachable = nodes.outage.value, .add_like = nodes.model.value};
    AUTO(html_report) page = html_begin(flags->source.output, source.setting.cluster);
    if (!simulate(&source.setting, options, &simulation, &err))
        return report_error("%s", err.text);
    output_simulation(&source.setting, flags->source.output, &page, &simulation, options.add_like);
    if (!setting_took_all(&source.setting) || starts_a_stuck_rollout(&simulation))
        return EXIT_NO;
    return simulation.pending.count + simulation.stranded.count == 0 ? EXIT_YES : EXIT_NO;
}

static enum exit_status run_gate(const struct simulate_flags *flags)
{
    AUTO(release) release = {0};
    AUTO(source) source = {.purpose = "judging the release", .kinds = EXPANSION_KINDS, .release = &release};
    AUTO(simulation) simulation = {0};
    AUTO(ruling) ruling = {0};
    struct error err;

    if (!flags->source.files)
        return report_error("--gate needs a release, as the last -f");
    if (flags->without || flags->outage || flags->add_node_like)
        return report_error(
            "--gate judges the cluster as it is, so it takes no --without, --outage or --add-node-like");
    if (!source_load(&source, &flags->source, &err))
        return report_error("%s", err.text);

    AUTO(html_report) page = html_begin(flags->source.output, source.setting.cluster);
    if (!release_judge(&release, &source.setting, &simulation, &ruling, &err))
        return report_error("%s", err.text);
    output_ruling(&source.setting, flags->source.output, &page, &simulation, &ruling);
    return ruling.faults.count == 0 ? EXIT_YES : EXIT_NO;
}

static enum exit_status run(void *context, const struct arguments *arguments)
{
    const struct simulate_flags *flags = context;

    (void)arguments;
    return flags->gate ? run_gate(flags) : run_what_if(flags);
}

static const struct flag gate_flags[] = {
    {"gate", "Judge only the release, which is the last -f.", FLAG_BOOL(simulate_flags, gate)},
    {"server-dry-run",
     "With --live, have the API server judge the manifests and a pod of each template. It changes nothing.",
     FLAG_BOOL(simulate_flags, source.server_dry_run)},
    {0},
};

static const struct flag format_flags[] = {
    {"output", "The format of the result. markdown is for --gate.",
     FLAG_CHOICE(source_options, output, "text", "json", "html", "markdown"), .letter = 'o',
     .fallback = "text"},
    {0},
};

static const struct flag what_if_flags[] = {
    {"without", "Lose this node first, or all that a label selector matches. Repeatable.",
     FLAG_REPEATED(simulate_flags, without), .value_name = "NODE|SELECTOR"},
    {"outage", "Like --without, but the nodes stay in the cluster, unreachable. Repeatable.",
     FLAG_REPEATED(simulate_flags, outage), .value_name = "NODE|SELECTOR"},
    {"add-node-like", "Add as many nodes like this one as the pending pods can use.",
     FLAG_STRING(simulate_flags, add_node_like), .value_name = "NODE"},
    {0},
};

static const struct flag_group groups[] = {
    {"Release", gate_flags, 0},
    {"What if", what_if_flags, 0},
    SOURCE_GROUPS(simulate_flags, source, format_flags),
    {0},
};

const struct command simulate_command = {
    .name = "simulate",
    .summary = "Place every pending pod, and the pods that workloads still lack",
    .description =
        "Places pods as the scheduler would, by priority and with preemption, and reports where they go, "
        "which stay pending and how full the cluster gets. Nothing is written to a cluster.\n\n"
        "The exit status is 0 if no pod stays pending, 1 if any does, a manifest is refused or its rollout "
        "does not finish, and 2 if there is no answer. With --gate it is 0 if the API server would take the "
        "release, its rollouts finish, its pods run, and no "
        "running pod is left without room.",
    .examples = "# Will this release fit?\n"
                "helm template shop ./chart | berth simulate --live -f -\n"
                "\n"
                "# In a pipeline: fail only for what the release itself does\n"
                "helm template shop ./chart | berth simulate --gate -f snapshot.json -f -\n"
                "\n"
                "# What would losing a zone do?\n"
                "berth simulate --outage topology.kubernetes.io/zone=eu-west-1a\n"
                "\n"
                "# How many more nodes do these manifests need?\n"
                "berth simulate -f cluster.yaml -f new.yaml --add-node-like worker-1",
    .groups = groups,
    .options_size = sizeof(struct simulate_flags),
    .run = run,
};
