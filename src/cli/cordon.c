#include "cli/drain_shared.h"
#include "control/cordoner/cordoner.h"

struct cordon_flags {
    const char *selector;
    struct kubeconfig_options cluster;
    int dry_run;
};

static enum exit_status run(const struct cordon_flags *flags, const struct arguments *arguments,
                            enum cordon_change change)
{
    struct error err;

    if (!check_node_choice(arguments, flags->selector, &err))
        return report_error("%s", err.text);
    return change_cordons(&flags->cluster, arguments, flags->selector, change, flags->dry_run);
}

static enum exit_status run_cordon(void *context, const struct arguments *arguments)
{
    return run(context, arguments, CORDON_SET);
}

static enum exit_status run_uncordon(void *context, const struct arguments *arguments)
{
    return run(context, arguments, CORDON_LIFT);
}

static const struct flag flags[] = {
    {"selector", "Take the nodes with these labels.", FLAG_STRING(cordon_flags, selector), .letter = 'l',
     .value_name = "SELECTOR"},
    DRY_RUN_FLAG(cordon_flags, "Change nothing; with server, the API server checks each step."),
    CLUSTER_FLAGS(cordon_flags, cluster, "the cluster"),
    IGNORED_NAMESPACE_FLAG("nodes have none"),
    {0},
};

static const struct flag_group groups[] = {{"Flags", flags, 0},
                                           KUBECTL_GROUP(cordon_flags, cluster),
                                           KUBECTL_VERBOSITY_GROUP,
                                           KUBECTL_LOG_GROUP,
                                           {0}};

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
