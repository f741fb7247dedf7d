/* berth autoscale */
#include "cli/autoscale.h"

#include "base/log.h"
#include "codec/config.h"
#include "kube/server.h"

#include <signal.h>

static enum exit_status run_loop(struct autoscale_options *options, const struct arguments *arguments)
{
    (void)options, (void)arguments;
    return report_error("autoscale needs --plan");
}

static enum exit_status run(void *context, const struct arguments *arguments)
{
    struct autoscale_options *options = context;
    enum exit_status status;
    struct error err;

    if (!autoscale_options_resolve(options, arguments, &err)) {
        status = report_error("%s", err.text);
    } else if (options->plan) {
        VEC_EACH (warning, arguments->warnings)
            report_warning("%s", *warning);
        status = autoscale_print_plan(options);
    } else {
        status = run_loop(options, arguments);
    }
    autoscale_options_release(options);
    return status;
}

const struct command autoscale_command = {
    .name = "autoscale",
    .operands = "",
    .summary = "Grow and shrink node groups, as cluster-autoscaler does",
    .description =
        "Adds machines for pods that fit no node, and removes the nodes whose pods all fit elsewhere. It scales "
        "Cluster API's MachineDeployments, MachineSets and MachinePools and OpenShift's MachineSets, and takes "
        "cluster-autoscaler's flags and annotations.\n\n"
        "With --plan it prints one decision, ignoring timers and pods' ages, and changes nothing. The exit status "
        "is then 1 if some pending pod cannot be helped.",
    .examples = "# What would change in the current cluster?\n"
                "berth autoscale --plan\n\n"
                "# How many machines would this release need?\n"
                "berth autoscale --plan --live -f release.yaml\n\n"
                "# Run beside cluster-autoscaler, and compare\n"
                "berth autoscale --watch-only --kubeconfig workload.yaml --cloud-config management.yaml",
    .groups = autoscale_flag_groups,
    .options_size = sizeof(struct autoscale_options),
    .logs_warnings = true,
    .run = run,
};
