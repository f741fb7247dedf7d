#include "cli/lookup.h"
#include "cli/source.h"
#include "model/selector_text.h"
#include "render/simulate_output.h"

struct simulate_flags {
    struct source_options source;
    atom_list without;
    const char *add_node_like;
};

/* A node's name, or else a selector of nodes. */
static bool find_nodes(const struct cluster *cluster, atom given, struct map *found, struct error *err)
{
    const struct node *named = cluster_get(cluster, KIND_NODE, NULL, given);
    size_t matches = 0;

    if (named) {
        map_put(found, named, NULL, named);
        return true;
    }

    const struct selector *selector = selector_parse(given, err);
    if (!selector)
        return false;
    MAP_EACH (entry, cluster->objects[KIND_NODE]) {
        if (selector->requirements && selector_matches(selector, meta_of(entry->value)->labels)) {
            map_put(found, entry->value, NULL, entry->value);
            matches++;
        }
    }
    if (matches == 0 && !strpbrk(given, "=!(/ "))
        return lookup(cluster, KIND_NODE, NULL, given, err) != NULL;
    return matches > 0 || error_set(err, "no node matches %.300s", given);
}

static bool resolve(const struct simulate_flags *flags, const struct cluster *cluster,
                    struct simulate_options *options, struct error *err)
{
    AUTO(map) found = {0};
    struct pointers nodes = {0};

    EACH (given, flags->without) {
        if (!find_nodes(cluster, given, &found, err))
            return error_wrap(err, "--without");
    }
    if (flags->add_node_like &&
        !(options->add_like = lookup(cluster, KIND_NODE, NULL, atom_from(flags->add_node_like), err)))
        return error_wrap(err, "--add-node-like");
    MAP_EACH (entry, found)
        pointers_add(&nodes, entry->value);
    VEC_SORT(nodes, objects_compare);
    options->without = value_retain(pointers_to_list(&nodes));
    value_retain(options->add_like);
    return true;
}

static enum exit_status report(const struct simulate_flags *flags, struct source *source,
                               struct simulate_options options)
{
    AUTO(simulation) simulation = {0};
    struct error err;

    if (!simulate(&source->setting, options, &simulation, &err))
        return report_error("%s", err.text);
    if (flags->source.output == OUTPUT_JSON)
        simulation_print_json(&simulation, &source->setting);
    else if (flags->source.output == OUTPUT_HTML)
        simulation_print_html(&simulation, &source->setting, options.add_like);
    else
        simulation_print(&simulation, &source->setting, options.add_like);
    return simulation.pending.count == 0 ? EXIT_YES : EXIT_NO;
}

static enum exit_status run(void *context, const struct arguments *arguments)
{
    const struct simulate_flags *flags = context;
    AUTO(source) source = {.kinds = PLACEMENT_KINDS};
    struct simulate_options options = {0};
    struct error err;

    (void)arguments;
    if (!source_load(&source, &flags->source, &err))
        return report_error("%s", err.text);
    if (!resolve(flags, source.setting.cluster, &options, &err)) {
        print_warnings(&source.setting);
        return report_error("%s", err.text);
    }

    enum exit_status status = report(flags, &source, options);
    value_release(options.without);
    value_release(options.add_like);
    return status;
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
