#include "cli/lookup.h"
#include "cli/source.h"
#include "render/explain_output.h"

struct explain_options {
    struct source_options source;
    const char *node;
};

/* As kubectl takes it: deploy, deployment, deployments or deployment.apps. */
static enum kind kind_called(const char *text)
{
    static const char *const short_names[KIND_COUNT] = {
        [KIND_POD] = "po",           [KIND_REPLICATION_CONTROLLER] = "rc", [KIND_REPLICA_SET] = "rs",
        [KIND_STATEFUL_SET] = "sts", [KIND_DEPLOYMENT] = "deploy",         [KIND_DAEMON_SET] = "ds",
        [KIND_JOB] = "job",
    };
    const char *word = atom_text(atom_from_bytes(text, strcspn(text, ".")));

    for (enum kind kind = 0; kind < KIND_COUNT; kind++) {
        if (short_names[kind] &&
            (strcasecmp(word, short_names[kind]) == 0 || strcasecmp(word, kinds[kind].name) == 0 ||
             strcasecmp(word, kinds[kind].plural) == 0))
            return kind;
    }
    return KIND_COUNT;
}

/* POD, NAMESPACE/POD, KIND/NAME or NAMESPACE/KIND/NAME. A pod wins where two readings are possible. */
static const void *find_subject(const struct source *source, const char *text, struct error *err)
{
    const struct cluster *cluster = source->setting.cluster;
    const char *first = strchr(text, '/'), *last = strrchr(text, '/');

    if (!first)
        return lookup(cluster, KIND_POD, source->namespace, atom_from(text), err);

    atom head = atom_from_bytes(text, (size_t)(first - text)), name = atom_from(last + 1);
    if (first == last &&
        (cluster_get(cluster, KIND_POD, head, name) || kind_called(atom_text(head)) == KIND_COUNT))
        return lookup(cluster, KIND_POD, head, name, err);

    const char *word =
        atom_text(first == last ? head : atom_from_bytes(first + 1, (size_t)(last - first - 1)));
    if (kind_called(word) != KIND_COUNT)
        return lookup(cluster, kind_called(word), first == last ? source->namespace : head, name, err);
    error_set(err, "\"%.100s\" is neither a pod nor a workload; expected deploy, sts, ds, job, rs, rc or pod",
              word);
    return NULL;
}

static enum exit_status report_failure(const struct source *source, const struct error *err)
{
    print_warnings(&source->setting);
    return report_error("%s", err->text);
}

static void print_workload(const struct workload *workload, const struct sample *sample)
{
    print_text(STYLE_STRONG, "%s %s has %zu pod%s on nodes", kinds[workload->meta->kind].name,
               object_name(workload), sample->bound, plural(sample->bound));
    if (sample->placed + sample->pending == 0) {
        print_line(STYLE_STRONG, ", and lacks none.%s", sample->is_extra ? " If it had one more:" : "");
        return;
    }
    print_text(STYLE_STRONG, " and needs %zu more: %zu would be placed", sample->placed + sample->pending,
               sample->placed);
    if (sample->preempted > 0)
        print_text(STYLE_STRONG, " (preempting %zu)", sample->preempted);
    print_line(STYLE_STRONG, ". The %s:", sample->pending > 0 ? "first that would not" : "last of them");
}

static void write_workload(const struct workload *workload, const struct sample *sample, struct json *json)
{
    json_begin_object(json, "workload");
    json_string(json, "kind", kinds[workload->meta->kind].name);
    json_string(json, "name", object_name(workload));
    json_integer(json, "bound", (int64_t)sample->bound);
    json_integer(json, "placed", (int64_t)sample->placed);
    json_integer(json, "pending", (int64_t)sample->pending);
    json_integer(json, "preempted", (int64_t)sample->preempted);
    json_end_object(json);
}

/* `workload` is NULL where the question was about the pod itself. */
static enum exit_status report_pod(const struct explain_options *options, struct source *source,
                                   const struct workload *workload, const struct sample *sample)
{
    const struct host *host =
        options->node ? cluster_host(source->setting.cluster, atom_from(options->node)) : NULL;
    AUTO(explanation) explanation = explain_pod(&source->setting, sample->pod, DEPTH_FULL);
    AUTO(suggestions) suggestions = suggest(&source->setting, &explanation, host ? host->name : NULL);
    AUTO(buffer) text = {0};
    struct json json = {.out = &text, .pretty = true};

    if (options->source.output == OUTPUT_JSON) {
        json_begin_object(&json, NULL);
        if (workload)
            write_workload(workload, sample, &json);
        explanation_write(&explanation, &suggestions, &json);
        write_warnings(&json, &source->setting);
        json_end_object(&json);
        print_json_end(&json);
    } else {
        print_warnings(&source->setting);
        if (workload)
            print_workload(workload, sample);
        if (host)
            explanation_print_node(&explanation, &suggestions, host);
        else
            explanation_print(&explanation, &suggestions);
    }
    return explanation.node ? EXIT_YES : EXIT_NO;
}

static enum exit_status report_subject(const struct explain_options *options, struct source *source,
                                       const char *name)
{
    AUTO(sample) sample = {0};
    struct error err;
    const void *subject = find_subject(source, name, &err);

    if (!subject ||
        (options->node && !lookup(source->setting.cluster, KIND_NODE, NULL, atom_from(options->node), &err)))
        return report_failure(source, &err);
    if (meta_of(subject)->kind == KIND_POD) {
        sample.pod = value_retain(subject);
        return report_pod(options, source, NULL, &sample);
    }
    if (!explain_workload(&source->setting, subject, &sample, &err))
        return report_failure(source, &err);
    return report_pod(options, source, subject, &sample);
}

static enum exit_status report_pending(const struct explain_options *options, struct source *source)
{
    AUTO(causes) causes =
        explain_pending(&source->setting, options->source.namespace ? source->namespace : NULL);
    AUTO(buffer) text = {0};
    struct json json = {.out = &text, .pretty = true};

    if (options->source.output == OUTPUT_JSON) {
        json_begin_object(&json, NULL);
        causes_write(&causes, &json);
        write_warnings(&json, &source->setting);
        json_end_object(&json);
        print_json_end(&json);
    } else {
        print_warnings(&source->setting);
        causes_print(&causes, &source->setting);
    }
    return causes.fit_count == causes.pod_count ? EXIT_YES : EXIT_NO;
}

static enum exit_status run(void *context, const struct arguments *arguments)
{
    const struct explain_options *options = context;
    const char *const *operands = arguments->positional.items;
    size_t count = arguments->positional.count;
    AUTO(source) source = {.kinds = PLACEMENT_KINDS};
    AUTO(buffer) name = {0};
    struct error err;

    if (count == 0 && options->node)
        return report_error("--node needs a pod or a workload to explain");
    if (count == 2 && (strchr(operands[0], '/') || kind_called(operands[0]) == KIND_COUNT))
        return report_error("unexpected argument \"%.100s\"; explain takes one pod or workload", operands[1]);
    if (!source_load(&source, &options->source, &err))
        return report_error("%s", err.text);
    if (count == 0)
        return report_pending(options, &source);
    if (count == 2)
        buffer_format(&name, "%s/%s/", source.namespace, operands[0]);
    buffer_add(&name, operands[count - 1]);
    return report_subject(options, &source, buffer_text(&name));
}

static const struct flag explain_flags[] = {
    {"node", "Show this node in full, and what would make the pod fit there.",
     FLAG_STRING(explain_options, node), .value_name = "NODE"},
    {0},
};

static const struct flag_group groups[] = {
    {"Flags", explain_flags, 0}, SOURCE_GROUPS(explain_options, source, output_flags), {0}};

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
