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

static bool choose_features(struct schedule_options *options, struct error *err)
{
    struct feature_flags flags = options->settings.features;
    AUTO(warnings) warnings = {0};

    EACH (setting, options->settings.emulated_versions) {
        const char *version = text_starts_with(setting, "kube=") ? setting + strlen("kube=") : setting;
        if (!release_parse(version))
            return error_set(err, "--emulated-version=%.100s: expected a release such as kube=1.%d", setting,
                             RELEASE_DEFAULT);
        flags.version = flags.version ? flags.version : version;
    }
    if (!feature_flags_choose(&flags, &options->features, &warnings, err))
        return false;
    VEC_EACH (warning, warnings.texts)
        warn(options, *warning);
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
    options->write_config_to = is_set(options->write_config_to) ? options->write_config_to : NULL;
    if (options->check && options->write_config_to)
        return error_set(err, "--check changes nothing, so it cannot go with --write-config-to");
    if (!options->check && flag_given(arguments, "output"))
        return error_set(err, "-o is for --check");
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
        if (flag_given(arguments, "preempt-for-devices"))
            profile->preempts_for_devices = settings->preempts_for_devices;
    }
    lease_flags_apply(&settings->lease, arguments, &options->config.election);
    return (election_config_check(&options->config.election, err) || error_wrap(err, "--leader-elect")) &&
           choose_features(options, err) && check_serving(&options->serving, err);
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

    config_write(&options->config, &options->features, &(struct json){.out = &text, .pretty = true});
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
