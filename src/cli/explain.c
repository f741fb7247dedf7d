/* berth explain */
#include "render/explain/explain.h"
#include "cli/named_object.h"
#include "model/selector_text.h"
#include "plan/lookup.h"

struct explain_options {
    struct source_options source;
    const char *node, *selector;
    bool all_namespaces;
};

/* `workload` is NULL where the question was about the pod itself. */
static enum exit_status report_pod(const struct explain_options *options, struct source *source,
                                   const struct workload *workload, const struct sample *sample,
                                   struct html_report *page)
{
    const struct host *host =
        options->node ? cluster_host(source->setting.cluster, atom_from(options->node)) : NULL;
    AUTO(explanation) explanation = explain_pod(&source->setting, sample->pod, DEPTH_FULL);
    AUTO(suggestions) suggestions = suggest(&source->setting, &explanation, host ? host->name : NULL);

    output_explanation(&source->setting, options->source.output,
                       &(struct pod_answer){.explanation = &explanation,
                                            .suggestions = &suggestions,
                                            .workload = workload,
                                            .sample = sample,
                                            .host = host,
                                            .page = page});
    return explanation.node ? EXIT_YES : EXIT_NO;
}

static enum exit_status report_subject(const struct explain_options *options, struct source *source,
                                       const struct named_object *named)
{
    AUTO(sample) sample = {0};
    struct error err;
    const void *subject = named_object_find(named, &err);

    if (!subject ||
        (options->node && !lookup(source->setting.cluster, KIND_NODE, NULL, atom_from(options->node), &err)))
        return source_report_error(source, &err);

    AUTO(html_report) page = html_begin(options->source.output, source->setting.cluster);
    if (meta_of(subject)->kind == KIND_POD) {
        sample.pod = value_retain(subject);
        return report_pod(options, source, NULL, &sample, &page);
    }
    if (!explain_workload(&source->setting, subject, &sample, &err))
        return source_report_error(source, &err);
    return report_pod(options, source, subject, &sample, &page);
}

static enum exit_status report_pending(const struct explain_options *options, struct source *source,
                                       const struct selector *selector)
{
    atom namespace = options->source.namespace && !options->all_namespaces ? source->namespace : NULL;
    AUTO(pointers) pods = {0};
    struct error err;

    if (!lookup_pods(source->setting.cluster, namespace, selector, &pods, &err))
        return source_report_error(source, &err);

    AUTO(causes) causes = explain_pending(&source->setting, &pods);
    output_causes(&source->setting, options->source.output, &causes);
    return causes.fit_count == causes.pod_count ? EXIT_YES : EXIT_NO;
}

static enum exit_status run(void *context, const struct arguments *arguments)
{
    const struct explain_options *options = context;
    const char *const *operands = arguments->positional.items;
    size_t count = arguments->positional.count;
    AUTO(source) source = {.purpose = "explaining", .kinds = EXPANSION_KINDS};
    AUTO(named_object) subject = {.kind = count == 2 ? operands[0] : NULL,
                                  .text = count > 0 ? operands[count - 1] : NULL,
                                  .any_namespace = options->all_namespaces};
    AUTO(retained) selector = {0};
    struct error err;

    if (count == 0 && options->node)
        return report_error("--node needs a pod or a workload to explain");
    if (count == 2 && (strchr(operands[0], '/') || !names_a_kind(operands[0])))
        return report_error("unexpected argument \"%.100s\"; explain takes one pod or workload", operands[1]);
    if (count > 0 && options->selector)
        return report_error("-l chooses the pods, so it takes no name");
    if (options->selector && !(selector = retain(selector_parse(options->selector, &err))).value)
        return report_error("%s", err.text);
    named_object_prepare(&subject, &source);
    if (!source_load(&source, &options->source, &err))
        return report_error("%s", err.text);
    return count == 0 ? report_pending(options, &source, selector.value)
                      : report_subject(options, &source, &subject);
}

static const struct flag explain_flags[] = {
    {"node", "Show this node in full, and what would make the pod fit there.",
     FLAG_STRING(explain_options, node), .value_name = "NODE"},
    {"selector", "Explain the pending pods with these labels.", FLAG_STRING(explain_options, selector),
     .letter = 'l', .value_name = "SELECTOR"},
    {"all-namespaces", "Look in every namespace, whatever -n or the kubeconfig says.",
     FLAG_BOOL(explain_options, all_namespaces), .letter = 'A'},
    {0},
};

static const struct flag_group groups[] = {
    {"Flags", explain_flags, 0}, SOURCE_GROUPS(explain_options, source, output_flags_with_html), {0}};

const struct command explain_command = {
    .name = "explain",
    .operands = "[[NAMESPACE/]POD | KIND/NAME]",
    .summary = "Say where a pod would go now, or why nowhere and what would help",
    .description =
        "Gives the cause in one sentence, then the nodes by reason, the nearest misses, and the smallest "
        "changes that would make the pod fit, each of which has been tried. A bound pod is judged as if "
        "it were taken off its node. For a workload, the first pod that does not fit is explained. With "
        "no argument, all pending pods are grouped by cause. Nothing is written to a cluster.\n\n"
        "The exit status is 0 if the pod fits without preemption, 1 if not, and 2 if there is no answer.",
    .examples = "# Why is anything pending?\n"
                "berth explain\n"
                "berth explain -A -l app=web\n"
                "\n"
                "# Why this pod, and why not on that node?\n"
                "berth explain shop/web-0\n"
                "berth explain shop/web-0 --node worker-3\n"
                "\n"
                "# A workload, in a dump\n"
                "berth explain deploy/web -n shop -f must-gather/",
    .groups = groups,
    .most_operands = 2,
    .options_size = sizeof(struct explain_options),
    .run = run,
};
