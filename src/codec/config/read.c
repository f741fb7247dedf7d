#include "codec/config/read.h"

#include "codec/config/extenders.h"
#include "codec/config/plugin_args.h"
#include "codec/config/plugins.h"
#include "codec/config/settings.h"
#include "codec/file.h"

#include <math.h>

bool election_config_check(const struct election_config *election, struct error *err)
{
    if (!election->enabled)
        return true;
    if (!election->name || !election->namespace)
        return error_set(err, "the lease needs a name and a namespace");
    if (election->retry_period_ms <= 0)
        return error_set(err, "the retry period must be positive");
    if (election->lease_duration_ms <= election->renew_deadline_ms)
        return error_set(err, "the lease duration (%s) must be longer than the renew deadline (%s)",
                         duration_text(election->lease_duration_ms).text,
                         duration_text(election->renew_deadline_ms).text);
    if (election->renew_deadline_ms * 10 <=
        election->retry_period_ms * 12) /* retries are jittered by a fifth */
        return error_set(err, "the renew deadline (%s) must be longer than 1.2 times the retry period (%s)",
                         duration_text(election->renew_deadline_ms).text,
                         duration_text(election->retry_period_ms).text);
    return true;
}

static void read_atom(struct doc *parent, const char *name, atom *holder)
{
    atom text = field_atom(parent, name, 0);

    if (text)
        VALUE_ASSIGN(*holder, text);
}

static void read_election(struct election_config *election, struct doc *doc)
{
    struct error err;

    election->enabled = field_bool(doc, "leaderElect", 0) || !field_is_set(doc, "leaderElect", 0);
    election->lease_duration_ms = config_duration_ms(doc, "leaseDuration", election->lease_duration_ms);
    election->renew_deadline_ms = config_duration_ms(doc, "renewDeadline", election->renew_deadline_ms);
    election->retry_period_ms = config_duration_ms(doc, "retryPeriod", election->retry_period_ms);
    read_atom(doc, "resourceName", &election->name);
    read_atom(doc, "resourceNamespace", &election->namespace);
    if (field_text(doc, "resourceLock", 0) && election->enabled)
        field_choice(doc, "resourceLock", 0, CHOICES("leases"), 0);
    /* A misspelt field is the likelier cause, and is reported later. */
    if (doc && !doc_first_unread(doc) && !election_config_check(election, &err))
        doc_fail(doc, NULL, "%s", err.text);
}

static void read_client(struct config *config, struct doc *doc)
{
    const char *qps_text = field_text(doc, "qps", 0);
    double qps = qps_text ? strtod(qps_text, NULL) : 0;
    int64_t burst = field_integer(doc, "burst", 0, 0, INT32_MAX, 0);

    if (qps_text && (doc_get(doc, "qps")->type != DOC_NUMBER || !isfinite(qps)))
        doc_fail(doc, "qps", "expected a number, found \"%.60s\"", qps_text);
    config->qps = qps != 0 ? qps : config->qps;
    config->burst = burst != 0 ? (int32_t)burst : config->burst;
    read_atom(doc, "kubeconfig", &config->kubeconfig);
    field_choice(doc, "contentType", 0, CHOICES("application/vnd.kubernetes.protobuf", "application/json"),
                 0);
    read_atom(doc, "contentType", &config->content_type);
    if (field_text(doc, "acceptContentTypes", 0))
        config_ignore(config, doc, "acceptContentTypes", "contentType decides what berth accepts");
}

static void read_sampling(struct config *config, struct doc *doc)
{
    if (field_integer(doc, "percentageOfNodesToScore", 0, 0, 100, 0) % 100 != 0)
        config_ignore(config, doc, "percentageOfNodesToScore", "berth scores every node");
}

static void read_tuning(struct config *config, struct doc *top)
{
    const int64_t usual_parallelism = 16;
    int64_t initial_s = field_integer(top, "podInitialBackoffSeconds", 0, 1, LONGEST_SECONDS,
                                      config->initial_backoff_ms / SECOND_MS);
    int64_t max_s =
        field_integer(top, "podMaxBackoffSeconds", 0, 1, LONGEST_SECONDS, config->max_backoff_ms / SECOND_MS);

    if (max_s < initial_s)
        doc_fail(top, "podMaxBackoffSeconds", "%s is less than podInitialBackoffSeconds",
                 number_text(max_s).text);
    config->initial_backoff_ms = initial_s * SECOND_MS;
    config->max_backoff_ms = max_s * SECOND_MS;
    config->delay_cache_until_active = field_bool(top, "delayCacheUntilActive", 0);

    read_sampling(config, top);
    if (field_integer(top, "parallelism", 0, 1, INT32_MAX, usual_parallelism) != usual_parallelism)
        config_ignore(config, top, "parallelism", "berth decides on one thread");
    if (field_bool(top, "enableProfiling", 0))
        config_ignore(config, top, "enableProfiling", "berth serves no profiles");
    if (field_bool(top, "enableContentionProfiling", 0))
        config_ignore(config, top, "enableContentionProfiling", "berth serves no profiles");
}

static void read_profiles(struct config *config, struct doc *profiles)
{
    if (!doc_first(profiles))
        return;
    profile_free(&config->profiles.items[0]);
    config->profiles.count = 0;
    DOC_EACH (doc, profiles) {
        struct profile profile;
        profile_init(&profile);
        if (field_text(doc, "schedulerName", 0) || field_is_set(doc, "schedulerName", 0) ||
            profiles->first->next)
            VALUE_ASSIGN(profile.scheduler_name, field_required_atom(doc, "schedulerName", 0));
        if (config_profile(config, profile.scheduler_name))
            doc_fail(doc, "schedulerName", "another profile is named \"%.80s\"",
                     atom_text(profile.scheduler_name));
        read_sampling(config, doc);
        config_read_plugins(config, &profile, field_object(doc, "plugins", 0));
        config_read_plugin_args(config, &profile, field_objects(doc, "pluginConfig", 0));
        VEC_PUSH(config->profiles, profile);
    }
}

bool config_decode(struct config *config, struct doc *top)
{
    AUTO(config) fresh = {0};

    if (!config_check_outline(top, CONFIG_API_VERSION, CONFIG_KIND))
        return false;
    config_init(&fresh);
    read_election(&fresh.election, field_object(top, "leaderElection", 0));
    read_client(&fresh, field_object(top, "clientConnection", 0));
    read_tuning(&fresh, top);
    read_profiles(&fresh, field_objects(top, "profiles", 0));
    config_read_extenders(&fresh, field_objects(top, "extenders", 0));
    config_refuse_unread(top);
    if (top->document->failed)
        return false;
    config_free(config);
    *config = fresh;
    fresh = (struct config){0};
    return true;
}

bool config_load(struct config *config, const char *path, struct error *err)
{
    AUTO(document) document = {0};
    struct doc *top = file_parse(&document, path, err);

    return top && (config_decode(config, top) || file_blame(path, &document, err));
}
