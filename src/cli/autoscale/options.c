/* From flags as they are typed to the autoscaler's options. */
#include "cli/autoscale/options.h"

#include "codec/config/config.h"
#include "codec/file.h"
#include "codec/price_file.h"

#include <time.h>

const struct flag autoscale_unsupported_flags[] = {
    {"enable-proactive-scaleup", NULL, FLAG_BOOL(autoscale_options, unsupported.proactive_scale_up)},
    {"capacity-quotas-enabled", NULL, FLAG_BOOL(autoscale_options, unsupported.capacity_quotas)},
    {"force-delete-unregistered-nodes", NULL,
     FLAG_BOOL(autoscale_options, unsupported.force_delete_unregistered)},
    {"force-delete-failed-nodes", NULL, FLAG_BOOL(autoscale_options, unsupported.force_delete_failed)},
    {"node-autoprovisioning-enabled", NULL, FLAG_BOOL(autoscale_options, unsupported.autoprovisioning)},
    {"drain-priority-config", NULL, FLAG_STRING(autoscale_options, unsupported.drain_priorities)},
    {"grpc-expander-url", NULL, FLAG_STRING(autoscale_options, unsupported.grpc_url)},
    {"nodes", NULL, FLAG_REPEATED(autoscale_options, unsupported.nodes)},
    {0},
};

static bool is_on(const struct given_flag *given)
{
    if (given->flag->type == FLAG_TYPE_BOOL)
        return *(const bool *)given->field;
    if (given->flag->type == FLAG_TYPE_STRING)
        return *atom_text(*(const char *const *)given->field) != '\0';
    return true;
}

static bool refuse_unsupported(const struct autoscale_options *options, const struct arguments *arguments,
                               struct error *err)
{
    static const char *const plan_only[] = {"filename", "live", "output"};

    VEC_EACH (given, arguments->given) {
        for (const struct flag *flag = autoscale_unsupported_flags; flag->name; flag++) {
            if (given->flag == flag && is_on(given))
                return error_set(err, "--%s is not supported, and ignoring it would change what is scaled",
                                 flag->name);
        }
    }
    for (size_t i = 0; i < COUNT_OF(plan_only); i++) {
        if (!options->plan && flag_given(arguments, plan_only[i]))
            return error_set(err, "--%s needs --plan", plan_only[i]);
    }
    EACH (gate, options->source.features.gates) {
        atom name = atom_from_bytes(gate, strcspn(gate, "="));
        if (!strstr(gate, "Logging") && !features_switch(&(struct features){0}, atom_text(name), true))
            return error_set(err, "--feature-gates=%s is not supported", gate);
    }
    if (strcmp(options->cloud_provider, "clusterapi") != 0 &&
        strcmp(options->cloud_provider, "openshift") != 0)
        return error_set(
            err, "--cloud-provider=%s is not supported: berth scales Cluster API and OpenShift machines",
            options->cloud_provider);
    if (strcmp(options->content_type, CONTENT_JSON) != 0 &&
        strcmp(options->content_type, CONTENT_PROTOBUF) != 0)
        return error_set(err, "--kube-api-content-type must be " CONTENT_JSON " or " CONTENT_PROTOBUF);
    return strcmp(options->estimator, "binpacking") == 0 ||
           error_set(err, "--estimator=%s is not supported: there is only binpacking", options->estimator);
}

static bool resolve_expanders(atom_list names, struct scale_options *scale, struct error *err)
{
    static const char *const known[EXPANDER_COUNT] = {
        [EXPANDER_LEAST_WASTE] = "least-waste", [EXPANDER_MOST_PODS] = "most-pods",
        [EXPANDER_LEAST_NODES] = "least-nodes", [EXPANDER_PRIORITY] = "priority",
        [EXPANDER_RANDOM] = "random",           [EXPANDER_PRICE] = "price"};

    EACH (name, names) {
        enum expander expander = 0;
        while (expander < EXPANDER_COUNT && strcmp(known[expander], atom_text(name)) != 0)
            expander++;
        if (expander == EXPANDER_COUNT)
            return error_set(err,
                             "--expander=%s is not supported: use least-waste, most-pods, least-nodes, "
                             "price, priority or random",
                             atom_text(name));
        if (scale_uses_expander(scale, expander))
            return error_set(err, "--expander names %s twice", name);
        scale->expanders[scale->expander_count++] = expander;
    }
    return true;
}

static bool add_limit(struct scale_options *scale, atom resource, int64_t unit, const char *range,
                      struct error *err)
{
    char *colon, *end = NULL;
    int64_t least = strtoll(range, &colon, 10), most = *colon == ':' ? strtoll(colon + 1, &end, 10) : -1;

    if (colon == range || !end || end == colon + 1 || *end || least < 0 || most < least)
        return error_set(err, "\"%s\" is not MIN:MAX, two whole numbers in order", range);
    struct total_limit limit = {resource, MIN(least, INT64_MAX / unit) * unit,
                                MIN(most, INT64_MAX / unit) * unit};
    VALUE_ASSIGN(scale->limits, list_with(scale->limits, total_limit_intern(&limit)));
    return true;
}

static bool resolve_limits(struct autoscale_options *options, struct error *err)
{
    struct scale_options *scale = &options->loop.scale;

    if (!add_limit(scale, RESOURCE_CPU, 1000, options->cores_total, err))
        return error_wrap(err, "--cores-total");
    if (!add_limit(scale, RESOURCE_MEMORY, INT64_C(1) << 30, options->memory_total, err))
        return error_wrap(err, "--memory-total");
    EACH (total, options->gpu_totals) {
        const char *colon = strchr(atom_text(total), ':');
        if (!colon || colon == total)
            return error_set(err, "--gpu-total: \"%s\" is not TYPE:MIN:MAX", atom_text(total));
        if (!add_limit(scale, atom_from_bytes(total, (size_t)(colon - total)), 1, colon + 1, err))
            return error_wrap(err, "--gpu-total");
    }
    return true;
}

static const char *variable(const char *name)
{
    const char *value = getenv(name);

    return value && *value ? value : NULL;
}

static bool names_namespace(LIST(group_filter) filters, atom namespace)
{
    EACH (filter, filters) {
        if (filter->namespace == namespace)
            return true;
    }
    return false;
}

/* OpenShift's autoscaler filters only Cluster API's groups, and takes all of its own. */
static void add_openshift_filter(const char *cloud_provider, struct group_search *search)
{
    bool is_openshift = strcmp(cloud_provider, "openshift") == 0 ||
                        names_namespace(search->filters, OPENSHIFT_MIRROR_NAMESPACE);
    struct group_filter own = {.api_group = OPENSHIFT_API_GROUP, .namespace = OPENSHIFT_NAMESPACE};

    if (is_openshift && search->filters && !names_namespace(search->filters, OPENSHIFT_NAMESPACE))
        VALUE_ASSIGN(search->filters, list_with(search->filters, group_filter_intern(&own)));
}

static bool resolve_discovery(struct autoscale_options *options, struct error *err)
{
    struct group_search *search = &options->loop.search;
    struct provider_scope *scope = &options->loop.scope;

    EACH (text, options->discoveries) {
        const struct group_filter *filter = group_filter_parse(atom_text(text), err);
        if (!filter)
            return error_wrap(err, "--node-group-auto-discovery");
        VALUE_ASSIGN(search->filters, list_with(search->filters, filter));
    }
    add_openshift_filter(options->cloud_provider, search);
    VALUE_ASSIGN(search->default_architecture, atom_from(variable("CAPI_SCALE_ZERO_DEFAULT_ARCH")));
    scope->filters = search->filters;
    scope->is_elsewhere = *atom_text(options->cloud_config) || options->cloud_config_authoritative;
    scope->version = variable("CAPI_VERSION");
    scope->api_group = variable("CAPI_GROUP");
    if (!scope->api_group && variable("OPENSHIFT_CLUSTERAPI_DISABLE")) {
        scope->api_group = "machine.openshift.io";
        scope->version = NULL;
    }

    atom group = atom_from(scope->api_group);
    return !group || group == CLUSTER_API_GROUP || group == OPENSHIFT_API_GROUP ||
           error_set(err, "CAPI_GROUP=%s is not supported: it must be %s or %s", group, CLUSTER_API_GROUP,
                     OPENSHIFT_API_GROUP);
}

/* The C library takes a zone that it cannot find for UTC, without a word. */
static bool use_time_zone(const char *name, struct error *err)
{
    atom path = atom_format("/usr/share/zoneinfo/%s", name);
    bool is_utc = strcmp(name, "UTC") == 0;
    AUTO(buffer) rules = {0};

    if (!is_utc && !(file_read_whole(path, 1, &rules, err) && text_starts_with(rules.data, "TZif")))
        return error_set(err, "\"%s\" is not a time zone in /usr/share/zoneinfo", name);
    setenv("TZ", is_utc ? "UTC0" : path, 1);
    tzset();
    return true;
}

static bool resolve_quiet_hours(struct autoscale_options *options, struct error *err)
{
    EACH (text, options->quiet_hours) {
        if (!quiet_hours_add(&options->loop.quiet_hours, atom_text(text), err))
            return error_wrap(err, "--quiet-hours \"%s\"", atom_text(text));
    }
    return !options->quiet_hours || use_time_zone(options->time_zone, err) ||
           error_wrap(err, "--quiet-hours-zone");
}

static bool resolve_prices(struct autoscale_options *options, struct error *err)
{
    struct prices *prices = &options->prices;
    const char *path = atom_text(options->price_file);

    options->loop.scale.prices = prices;
    if (strcmp(path, "-") == 0)
        return error_set(err, "--prices needs a file, and cannot read standard input");
    if (*path && !price_file_read(path, &prices->list, err))
        return false;
    return prices->per_gpu == 0 || prices_are_given(prices) ||
           error_set(
               err,
               "--price-per-gpu needs --price-per-cpu, --price-per-gib or --prices for the rest of a node");
}

static bool check_ranges(const struct autoscale_options *options, struct error *err)
{
    const struct autoscaler_options *loop = &options->loop;
    const struct {
        const char *flag;
        double value, most;
    } ratios[] = {
        {"scale-down-utilization-threshold", loop->search.defaults.utilization_threshold, 1},
        {"scale-down-gpu-utilization-threshold", loop->search.defaults.gpu_utilization_threshold, 1},
        {"consolidation-min-saving", loop->scale.min_saving, 1},
        {"consolidation-move-cost", loop->scale.move_cost, 1000},
        {"price-per-cpu", options->prices.per_cpu, PRICE_LIMIT},
        {"price-per-gib", options->prices.per_gib, PRICE_LIMIT},
        {"price-per-gpu", options->prices.per_gpu, PRICE_LIMIT},
        {"memory-difference-ratio", loop->scale.memory_tolerance, 1},
        {"max-allocatable-difference-ratio", loop->scale.allocatable_tolerance, 1},
        {"max-free-difference-ratio", loop->scale.free_tolerance, 1},
        {"max-total-unready-percentage", loop->scale.max_unready_percent, 100},
    };

    for (size_t i = 0; i < COUNT_OF(ratios); i++) {
        if (!(ratios[i].value >= 0 && ratios[i].value <= ratios[i].most))
            return error_set(err, "--%s must be from 0 to %g", ratios[i].flag, ratios[i].most);
    }
    if (loop->scale.balancing_labels && loop->scale.balancing_ignored_labels)
        return error_set(err, "--balancing-label and --balancing-ignore-label cannot be used together");
    EACH (name, loop->scale.bypassed_schedulers) {
        if (loop->scale.allowed_schedulers && !list_has(loop->scale.allowed_schedulers, name))
            return error_set(err, "--bypassed-scheduler-names has %s, which --allowed-scheduler-names lacks",
                             atom_text(name));
    }
    if (loop->scan_interval_ms <= 0)
        return error_set(err, "--scan-interval must be more than 0");
    return !loop->election.enabled || election_config_check(&loop->election, err);
}

bool autoscale_options_resolve(struct autoscale_options *options, const struct arguments *arguments,
                               struct error *err)
{
    struct autoscaler_options *loop = &options->loop;

    value_retain(loop->scale.startup_taints);
    EACH (key, options->ignored_taints)
        VALUE_ASSIGN(loop->scale.startup_taints, list_with(loop->scale.startup_taints, key));
    loop->search.defaults.startup_ms = loop->scale.startup_ms;
    if (flag_given(arguments, "max-empty-bulk-delete") &&
        !flag_given(arguments, "max-scale-down-parallelism"))
        loop->max_removals = options->max_empty_removals; /* its name until 1.32 */
    loop->scale.hold_keeping = (enum hold_keeping)options->scheduler;
    loop->seed = (uint64_t)options->source.seed;
    loop->json = strcmp(options->content_type, CONTENT_JSON) == 0;
    loop->namespace = *atom_text(options->source.namespace) ? options->source.namespace : "kube-system";
    options->lease.enabled &= !loop->watch_only;
    options->lease.namespace = loop->namespace;
    lease_flags_apply(&options->lease, NULL, &loop->election);
    return refuse_unsupported(options, arguments, err) &&
           resolve_expanders(options->expanders, &loop->scale, err) && resolve_limits(options, err) &&
           resolve_discovery(options, err) && resolve_quiet_hours(options, err) &&
           check_ranges(options, err) && resolve_prices(options, err);
}

void autoscale_options_release(struct autoscale_options *options)
{
    const struct autoscaler_options *loop = &options->loop;

    price_list_free(&options->prices.list);
    value_release(loop->scale.startup_taints);
    value_release(loop->scale.limits);
    value_release(loop->search.filters);
    value_release(loop->search.default_architecture);
    value_release(loop->election.namespace);
    value_release(loop->election.name);
}

struct client *autoscale_open_management(const struct autoscale_options *options, struct client *workload,
                                         struct error *err)
{
    struct kubeconfig_options where = {.path =
                                           *atom_text(options->cloud_config) ? options->cloud_config : NULL,
                                       .component = true,
                                       .no_variable = true};
    struct client_options limits = {
        .qps = options->qps, .burst = (int)options->burst, .component = "autoscaler"};

    if (!options->loop.scope.is_elsewhere)
        return workload;
    struct client *client = client_open(client_loop(workload), &where, &limits, err);
    if (!client)
        error_wrap(err, "management cluster");
    return client;
}
