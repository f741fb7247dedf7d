/* options.h: what `berth autoscale` has been asked to do. */
#pragma once
#include "cli/source.h"
#include "control/autoscaler/autoscaler.h"
#include "model/prices.h"

/* Flags that ask for something berth does not do. Each is accepted only while it is off. */
struct unsupported_flags {
    bool proactive_scale_up, capacity_quotas;
    bool force_delete_unregistered, force_delete_failed, autoprovisioning;
    const char *drain_priorities, *grpc_url;
    atom_list nodes;
};

struct autoscale_options {
    bool plan;
    struct source_options source;
    struct autoscaler_options loop;
    struct prices prices;

    /* As they are typed. autoscale_options_resolve() turns them into the above. */
    const char *cloud_provider, *cloud_config, *content_type, *address;
    const char *cores_total, *memory_total, *estimator, *time_zone, *price_file;
    atom_list discoveries, expanders, gpu_totals, ignored_taints, quiet_hours;
    bool cloud_config_authoritative;
    bool always_on; /* takes the flags that switch on what berth does anyway */
    int scheduler;  /* an enum hold_keeping */
    double qps;
    int64_t burst, max_empty_removals;
    struct lease_flags lease;
    struct log_flags log;
    struct unsupported_flags unsupported;
};

extern const struct flag autoscale_unsupported_flags[];

/* Checks the flags and the CAPI_ variables. Release the options even after a failure. */
bool autoscale_options_resolve(struct autoscale_options *options, const struct arguments *arguments,
                               struct error *err);
void autoscale_options_release(struct autoscale_options *options);

/* The cluster that holds the machines: a client of its own, or else `workload`. NULL on failure. */
struct client *autoscale_open_management(const struct autoscale_options *options, struct client *workload,
                                         struct error *err);
