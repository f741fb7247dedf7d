#include "cli/drain_shared.h"

struct cordon_flags {
    const char *selector;
    struct kubeconfig_options cluster;
    int dry_run;
};

static enum exit_status set_cordons(const struct cordon_flags *flags, const struct arguments *arguments,
                                    bool wanted)
{
    const char *verb = wanted ? "cordon" : "uncordon";
    AUTO(link) link = {.dry_run = flags->dry_run != DRY_RUN_NONE};
    AUTO(retained) nodes = {0};
    enum exit_status status = EXIT_YES;
    struct error err;

    if (!check_node_choice(arguments, flags->selector, &err) ||
        !link_open(&link, &flags->cluster, KIND_BIT(KIND_NODE), &err) ||
        !choose_nodes(link.cluster, arguments, flags->selector, &nodes, &err))
        return report_error("%s", err.text);
    EACH (name, (atom_list)nodes.value) {
        const struct host *host = cluster_host(link.cluster, name);
        bool was = host && host->node->cordoned;
        if (link.interrupted) {
            report_error("interrupted");
            return EXIT_NO;
        }
        link_set_timeout(&link, MINUTE_MS);
        if (flags->dry_run == DRY_RUN_CLIENT ||
            (wanted ? node_cordon : node_uncordon)(&link, name, &was, &err)) {
            say("node/%s %s%sed%s", name, was == wanted ? "already " : "", verb,
                dry_run_suffix(flags->dry_run));
        } else {
            report_error("cannot %s node %s: %s", verb, name, err.text);
            status = EXIT_NO;
        }
    }
    return status;
}

static enum exit_status run_cordon(void *context, const struct arguments *arguments)
{
    return set_cordons(context, arguments, true);
}

static enum exit_status run_uncordon(void *context, const struct arguments *arguments)
{
    return set_cordons(context, arguments, false);
}

static const struct flag flags[] = {
    {"selector", "Take the nodes with these labels.", FLAG_STRING(cordon_flags, selector), .letter = 'l',
     .value_name = "SELECTOR"},
    DRY_RUN_FLAG(cordon_flags, "Change nothing; with server, the API server checks each step."),
    CLUSTER_FLAGS(cordon_flags, cluster, "the cluster"),
    {0},
};

static const struct flag_group groups[] = {{"Flags", flags, 0}, {0}};

const struct command cordon_command = {
    .name = "cordon",
    .operands = "NODE...",
    .summary = "Keep new pods off nodes",
    .description = "Marks the nodes unschedulable, as kubectl cordon does. Their pods stay.",
    .examples = "berth cordon n1",
    .groups = groups,
    .most_operands = ANY_NUMBER,
    .options_size = sizeof(struct cordon_flags),
    .run = run_cordon,
};

const struct command uncordon_command = {
    .name = "uncordon",
    .operands = "NODE...",
    .summary = "Let pods onto nodes again, and undo what a drain has left",
    .description =
        "Marks the nodes schedulable, whoever cordoned them. It also removes the taints and records of a "
        "drain or an unfinished roll, and ends any surge that was made for them.",
    .examples = "berth uncordon n1",
    .groups = groups,
    .most_operands = ANY_NUMBER,
    .options_size = sizeof(struct cordon_flags),
    .run = run_uncordon,
};
