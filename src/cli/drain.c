#include "render/drain.h"
#include "cli/drain_shared.h"
#include "control/evict.h"

struct drain_flags {
    struct source_options source;
    struct eviction_flags eviction;
    const char *selector;
    int64_t timeout_ms;
    int dry_run;
    bool plan;
};

static enum exit_status print_plan(const struct drain_flags *flags, const struct arguments *arguments,
                                   struct drain_options options)
{
    AUTO(source) source = {.kinds = PLACEMENT_KINDS};
    AUTO(retained) nodes = {0};
    struct error err;

    if (!source_load(&source, &flags->source, &err) ||
        !choose_nodes(source.setting.cluster, arguments, flags->selector, &nodes, &err))
        return report_error("%s", err.text);
    options.config = &source.setting.config;
    options.unknown_kinds = source.setting.unknown_kinds;

    AUTO(drain) drain = drain_begin(source.setting.cluster, &options);
    bool unblocked = drain_empty(&drain, nodes.value);
    drain_skip_finished(&drain);
    take_warnings(&source.setting, &drain.warnings);
    output_drain(&source.setting, flags->source.output, &drain, nodes.value);
    return unblocked && drain.unknown.count == 0 ? EXIT_YES : EXIT_NO;
}

/* `*resumes` is whether each node is in the middle of a drain. */
static bool read_records(const struct cluster *cluster, atom_list nodes, bool *resumes, struct error *err)
{
    *resumes = true;
    EACH (name, nodes) {
        const struct node *node = cluster_host(cluster, name)->node;
        struct drain_record record;
        if (!drain_record_read(node, &record, err))
            return false;
        *resumes &= node->cordoned && record.exists && !record.finished;
    }
    return true;
}

/* If nothing blocks, `evictees` holds the pods that would go, less those that need a surge first. */
static enum exit_status check(struct link *link, struct setting *setting, const struct drain_options *options,
                              atom_list nodes, struct retained *evictees)
{
    AUTO(whatif) whatif = whatif_begin(link->cluster);
    AUTO(drain) drain = drain_begin(link->cluster, options);
    struct pointers pods = {0};

    drainer_anticipate(link->cluster, nodes, options->now_s);
    bool unblocked = drain_empty(&drain, nodes);
    take_warnings(setting, &drain.warnings);
    print_drain_check(setting, &drain, nodes);
    if (!unblocked)
        return EXIT_NO;
    VEC_EACH (move, drain.moves) {
        if (!move->preemptor && !move->surged)
            pointers_add(&pods, move->pod);
    }
    *evictees = retain(pointers_to_list(&pods));
    return EXIT_YES;
}

static bool rehearse(struct link *link, const struct drain_flags *flags, atom_list nodes, LIST(pod) evictees,
                     struct error *err)
{
    struct eviction_options eviction = {flags->eviction.grace_s, flags->eviction.disable_eviction};
    const char *suffix = dry_run_suffix(flags->dry_run);

    link->dry_run = true;
    EACH (name, nodes) {
        const struct host *host = cluster_host(link->cluster, name);
        bool was = host && host->node->cordoned;
        if (flags->dry_run == DRY_RUN_SERVER && !node_cordon(link, name, &was, err))
            return false;
        say("node/%s %s%s", name, was ? "already cordoned" : "cordoned", suffix);
    }
    EACH (pod, evictees) {
        if (flags->dry_run == DRY_RUN_CLIENT)
            say("%s pod %s%s", eviction.disable_eviction ? "deleting" : "evicting", object_name(pod), suffix);
        else if (evict(link, pod, eviction, err) != EVICTION_ACCEPTED)
            return false;
    }
    EACH (name, nodes)
        say("node/%s drained%s", name, suffix);
    return true;
}

static enum exit_status carry_out(struct link *link, const struct drainer_options *options, atom_list nodes)
{
    struct drainer *drainer = drainer_new(link, options);
    struct error err;
    bool done = drainer_run(drainer, nodes, &err);

    drainer_free(drainer);
    if (done)
        return EXIT_YES;
    print_drain_stop(nodes, err.text);
    return EXIT_NO;
}

static enum exit_status drain_live(const struct drain_flags *flags, const struct arguments *arguments,
                                   struct drainer_options options)
{
    AUTO(setting) setting = {0};
    AUTO(link) link = {0};
    AUTO(retained) nodes = {0};
    AUTO(retained) evictees = {0};
    struct error err;
    bool resumes;

    if (!open_live(&flags->source, &link, &setting, &err) ||
        !choose_nodes(link.cluster, arguments, flags->selector, &nodes, &err) ||
        !read_records(link.cluster, nodes.value, &resumes, &err))
        return report_error("%s", err.text);
    options.plan.config = &setting.config;
    options.timeout_ms = flags->timeout_ms;

    /* Replacements that are still starting would look like blockers. The drainer waits for them, then plans.
     */
    if ((!resumes || flags->dry_run) &&
        check(&link, &setting, &options.plan, nodes.value, &evictees) != EXIT_YES)
        return EXIT_NO;
    if (!flags->dry_run)
        return carry_out(&link, &options, nodes.value);
    if (rehearse(&link, flags, nodes.value, evictees.value, &err))
        return EXIT_YES;
    report_error("%s", err.text);
    return EXIT_NO;
}

static enum exit_status run(void *context, const struct arguments *arguments)
{
    const struct drain_flags *flags = context;
    AUTO(retained) pod_selector = {0};
    struct drainer_options options;
    struct error err;

    if (!check_node_choice(arguments, flags->selector, &err) ||
        !drainer_options_from(&flags->eviction, flags->source.seed, &options, &pod_selector, &err))
        return report_error("%s", err.text);
    return flags->plan ? print_plan(flags, arguments, options.plan) : drain_live(flags, arguments, options);
}

static const struct flag own_flags[] = {
    {"plan", "Only print the plan.", FLAG_BOOL(drain_flags, plan)},
    {"selector", "Drain the nodes with these labels.", FLAG_STRING(drain_flags, selector), .letter = 'l',
     .value_name = "SELECTOR"},
    {"timeout", "Give up after this long; 0 never does.", FLAG_DURATION(drain_flags, timeout_ms),
     .fallback = "0s"},
    DRY_RUN_FLAG(
        drain_flags,
        "Print the progress lines and change nothing; with server, the API server checks each step."),
    {0},
};

static const struct flag_group groups[] = {{"Drain", own_flags, 0},
                                           {"Pods", eviction_flags, offsetof(struct drain_flags, eviction)},
                                           SOURCE_GROUPS(drain_flags, source, output_flags_with_html),
                                           {0}};

const struct command drain_command = {
    .name = "drain",
    .operands = "NODE...",
    .summary = "Empty nodes, with a plan first",
    .description =
        "Finds a destination or a blocker for every pod. If anything blocks, it says so and changes nothing. "
        "Otherwise it cordons the nodes and evicts their pods in waves that respect disruption budgets, "
        "waiting "
        "for the replacements to be Ready.\n\n"
        "It takes the flags of kubectl drain. After an interruption, running it again carries on, and berth "
        "uncordon undoes it.",
    .examples = "# Would it work?\n"
                "berth drain n1 --ignore-daemonsets --plan\n"
                "\n"
                "# Do it, with no downtime for Deployments of one replica\n"
                "berth drain n1 --ignore-daemonsets --surge",
    .groups = groups,
    .most_operands = ANY_NUMBER,
    .options_size = sizeof(struct drain_flags),
    .run = run,
};
