#include "cli/explain_output.h"
#include "cli/source.h"

struct explain_options {
    struct source_options source;
};

static enum exit_status run(void *context, const struct arguments *arguments)
{
    const struct explain_options *options = context;
    const char *name = arguments->positional.items[0], *slash = strchr(name, '/');
    AUTO(source) source = {.kinds = PLACEMENT_KINDS};
    AUTO(buffer) text = {0};
    struct json json = {.out = &text, .pretty = true};
    struct error err;

    if (!source_load(&source, &options->source, &err))
        return report_error("%s", err.text);

    const struct pod *pod = cluster_get(source.setting.cluster, KIND_POD,
                                        slash ? atom_from_bytes(name, (size_t)(slash - name)) : source.namespace,
                                        atom_from(slash ? slash + 1 : name));
    if (!pod)
        return report_error("pod %s was not found", name);

    AUTO(explanation) explanation = explain_pod(&source.setting, pod, DEPTH_FULL);
    if (options->source.output == OUTPUT_JSON) {
        json_begin_object(&json, NULL);
        explanation_write(&explanation, &json);
        source_write_warnings(&source, &json);
        json_end_object(&json);
        print_json_end(&json);
    } else {
        source_report_warnings(&source);
        print_line(STYLE_STRONG, "%s %s.", object_name(pod), explanation.cause);
    }
    return explanation.node ? EXIT_YES : EXIT_NO;
}

static const struct flag_group groups[] = {SOURCE_GROUPS(explain_options, source, output_flags), {0}};

const struct command explain_command = {
    .name = "explain",
    .operands = "[NAMESPACE/]POD",
    .summary = "Say where a pod would go now, or why nowhere",
    .groups = groups,
    .least_operands = 1,
    .most_operands = 1,
    .options_size = sizeof(struct explain_options),
    .run = run,
};
