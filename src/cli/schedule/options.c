#include "cli/schedule/options.h"

#include "cli/scheduler_config.h"
#include "codec/config/config.h"

#include <arpa/inet.h>
#include <errno.h>
#include <fnmatch.h>
#include <stdio.h>

static void warn(struct schedule_options *options, atom warning)
{
    VALUE_ASSIGN(options->warnings, list_with(options->warnings, warning));
}

static bool is_set(const char *text)
{
    return text && *text;
}

static bool apply_client_flags(struct config *config, const struct schedule_settings *settings,
                               struct error *err)
{
    if (!is_set(settings->scheduler_name))
        return error_set(err, "--scheduler-name is empty");
    if (is_set(settings->content_type)) {
        atom type = atom_from(settings->content_type);
        if (type != config->content_type && type != ATOM("application/json"))
            return error_set(err, "--kube-api-content-type=%.100s: expected %s or application/json", type,
                             config->content_type);
        VALUE_ASSIGN(config->content_type, type);
    }
    VALUE_ASSIGN(config->profiles.items[0].scheduler_name, atom_from(settings->scheduler_name));
    VALUE_ASSIGN(config->kubeconfig, atom_from(settings->kubeconfig));
    config->qps = settings->qps != 0 ? settings->qps : config->qps;
    config->burst = settings->burst != 0 ? (int32_t)settings->burst : config->burst;
    return true;
}

static bool load_config_file(struct schedule_options *options, const struct arguments *arguments,
                             struct error *err)
{
    static const char *const overridden[][2] = {{"kubeconfig", "kubeconfig"},
                                                {"kube-api-qps", "qps"},
                                                {"kube-api-burst", "burst"},
                                                {"kube-api-content-type", "contentType"}};
    atom_list warnings = NULL;

    /* Ignoring it could set a second scheduler to work on the default one's pods. */
    if (flag_given(arguments, "scheduler-name"))
        return error_set(
            err, "--scheduler-name cannot go with --config; set schedulerName in the file's profiles");
    if (!scheduler_config_load(&options->config, options->settings.config_path, CONFIG_FOR_SCHEDULING,
                               &warnings, err))
        return false;
    EACH (warning, warnings)
        warn(options, warning);
    for (size_t i = 0; i < COUNT_OF(overridden); i++) {
        if (flag_given(arguments, overridden[i][0]))
            warn(options, atom_format("--%s is ignored: with --config, set clientConnection.%s in the file",
                                      overridden[i][0], overridden[i][1]));
    }
    return true;
}

/* Whether kube-scheduler would place pods differently from its defaults, which are what berth follows. */
static bool gate_changes_decisions(const char *name, bool enabled)
{
    const char *on_by_default =
        "@(AllBeta|CSIMigrationPortworx|InPlacePodVerticalScaling|MatchLabelKeysInPodTopologySpread|"
        "NodeInclusionPolicyInPodTopologySpread|PodLevelResources|SidecarContainers|VolumeAttributesClass)";
    const char *off_or_missing =
        "@(AllAlpha|AllBeta|DRA*|DynamicResourceAllocation|MutableCSINodeAllocatableCount|"
        "NominatedNodeNameForExpectation|StorageCapacityScoring|VolumeCapacityPriority)";

    return fnmatch(enabled ? off_or_missing : on_by_default, name, FNM_EXTMATCH) == 0;
}

static bool review_feature_gates(struct schedule_options *options, struct error *err)
{
    AUTO(buffer) telling = {0};

    EACH (setting, options->settings.feature_gates) {
        const char *start = setting + strspn(setting, " ");
        const char *name = strncmp(start, "kube:", strlen("kube:")) == 0 ? start + strlen("kube:") : start;
        const char *equals = strchr(name, '=');
        bool enabled;
        if (!equals || equals == name || !flag_parse_bool(equals + 1, &enabled))
            return error_set(err, "--feature-gates=%.100s: expected GATE=true or GATE=false", setting);
        if (gate_changes_decisions(atom_from_bytes(name, (size_t)(equals - name)), enabled)) {
            buffer_separate(&telling, ", ");
            buffer_add(&telling, name);
        }
    }
    if (telling.length > 0)
        warn(options,
             atom_format("--feature-gates is ignored, so decisions may differ from kube-scheduler's with %s",
                         telling.data));
    else if (options->settings.feature_gates)
        warn(options, ATOM("--feature-gates is ignored: none of these gates changes a decision"));
    return true;
}

/* The rest is checked by the server, which reads the files. */
static bool check_serving(struct serving_options *serving, struct error *err)
{
    struct in6_addr address;

    if (!is_set(serving->bind_address))
        serving->bind_address = serving_defaults().bind_address;
    if (inet_pton(AF_INET, serving->bind_address, &address) != 1 &&
        inet_pton(AF_INET6, serving->bind_address, &address) != 1)
        return error_set(err, "--bind-address=%.100s: expected an IP address", serving->bind_address);
    if (is_set(serving->tls_min_version) && fnmatch("VersionTLS1[0-3]", serving->tls_min_version, 0) != 0)
        return error_set(
            err,
            "--tls-min-version=%.100s: expected VersionTLS10, VersionTLS11, VersionTLS12 or VersionTLS13",
            serving->tls_min_version);
    return true;
}

bool schedule_options_finish(struct schedule_options *options, const struct arguments *arguments,
                             struct error *err)
{
    const struct schedule_settings *settings = &options->settings;

    config_init(&options->config);
    options->master = is_set(options->master) ? options->master : NULL;
    options->write_config_to = is_set(options->write_config_to) ? options->write_config_to : NULL;
    VEC_EACH (warning, arguments->warnings)
        warn(options, atom_from(*warning));
    if (settings->profiling)
        warn(options, ATOM("--profiling is ignored: berth serves no profiles"));
    if (settings->contention_profiling)
        warn(options, ATOM("--contention-profiling is ignored: berth serves no profiles"));

    if (is_set(settings->config_path) ? !load_config_file(options, arguments, err)
                                      : !apply_client_flags(&options->config, settings, err))
        return false;
    VEC_EACH (profile, options->config.profiles) {
        if (flag_given(arguments, "strict-budgets"))
            profile->strict_budgets = settings->strict_budgets;
    }
    lease_flags_apply(&settings->lease, arguments, &options->config.election);
    return (election_config_check(&options->config.election, err) || error_wrap(err, "--leader-elect")) &&
           review_feature_gates(options, err) && check_serving(&options->serving, err);
}

void schedule_options_free(struct schedule_options *options)
{
    config_free(&options->config);
    VALUE_ASSIGN(options->warnings, NULL);
}

bool schedule_write_config(const struct schedule_options *options, struct error *err)
{
    const char *path = options->write_config_to;
    AUTO(buffer) text = {0};

    config_write(&options->config, &(struct json){.out = &text, .pretty = true});
    if (text.data[text.length - 1] != '\n')
        buffer_add_char(&text, '\n');
    if (strcmp(path, "-") == 0) {
        fputs(text.data, stdout);
        return true;
    }
    FILE *file = fopen(path, "we");
    bool written = file && fputs(text.data, file) >= 0;
    return (file && fclose(file) == 0 && written) ||
           error_set(err, "--write-config-to=%.800s: %s", path, strerror(errno));
}
