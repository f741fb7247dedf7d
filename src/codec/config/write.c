#include "codec/config/write.h"

#include "codec/base64.h"
#include "codec/config/plugin_args.h"
#include "codec/config/plugins.h"
#include "codec/config/settings.h"

static void write_if_set(struct json *json, const char *key, atom text)
{
    if (text)
        json_string(json, key, text);
}

static void write_atoms(struct json *json, const char *key, atom_list atoms)
{
    if (!atoms)
        return;
    json_begin_array(json, key);
    EACH (text, atoms)
        json_string(json, NULL, atom_text(text));
    json_end_array(json);
}

static void write_named(struct json *json, const char *name, int64_t weight)
{
    json_begin_object(json, NULL);
    json_string(json, "name", name);
    if (weight > 0)
        json_integer(json, "weight", weight);
    json_end_object(json);
}

/* kube-scheduler refuses a file that names a plugin which it lacks. */
static bool release_has(const struct features *features, enum plugin_id id, enum extension_point point)
{
    if (id == PLUGIN_DYNAMIC_RESOURCES && point == POINT_SCORE)
        return features_release(features) >= 35;
    return id != PLUGIN_DECLARED_FEATURES || feature_is_on(features, FEATURE_DECLARED_FEATURES);
}

/* Every point is spelt out, so that the file shows what runs and in which order. */
static void write_plugins(struct json *json, const struct profile *profile, const struct features *features)
{
    json_begin_object(json, "plugins");
    json_begin_object(json, "multiPoint");
    json_begin_array(json, "disabled");
    write_named(json, "*", 0);
    json_end_array(json);
    json_end_object(json);
    for (enum extension_point point = 0; point < POINT_COUNT; point++) {
        const struct plugin_list *list = &profile->enabled[point];
        if (list->count == 0)
            continue;
        json_begin_object(json, extension_point_names[point]);
        json_begin_array(json, "enabled");
        for (size_t i = 0; i < list->count; i++) {
            if (release_has(features, list->ids[i], point))
                write_named(json, plugin_infos[list->ids[i]].name,
                            point == POINT_SCORE ? profile->weights[list->ids[i]] : 0);
        }
        json_end_array(json);
        json_end_object(json);
    }
    json_end_object(json);
}

static void write_resources(struct json *json, LIST(resource) resources)
{
    json_begin_array(json, "resources");
    EACH (resource, resources)
        write_named(json, resource->name, resource->amount);
    json_end_array(json);
}

static void write_shape(struct json *json, const struct curve *curve)
{
    json_begin_array(json, "shape");
    for (int used = 0; used <= 100; used++) {
        if (curve->corners[used] == 0)
            continue;
        json_begin_object(json, NULL);
        json_integer(json, "utilization", used);
        json_integer(json, "score", curve->corners[used] - 1);
        json_end_object(json);
    }
    json_end_array(json);
}

static void write_fit(struct json *json, const struct profile *profile)
{
    write_atoms(json, "ignoredResources", profile->ignored_resources);
    write_atoms(json, "ignoredResourceGroups", profile->ignored_resource_groups);
    json_begin_object(json, "scoringStrategy");
    json_string(json, "type", fit_strategy_names[profile->fit_strategy]);
    write_resources(json, profile->fit_resources);
    if (profile->fit_strategy == FIT_REQUESTED_TO_CAPACITY_RATIO) {
        json_begin_object(json, "requestedToCapacityRatio");
        write_shape(json, &profile->fit_curve);
        json_end_object(json);
    }
    json_end_object(json);
}

static void write_balance(struct json *json, const struct profile *profile)
{
    write_resources(json, profile->balanced_resources);
}

static void write_requirements(struct json *json, const char *key, LIST(requirement) requirements)
{
    if (!requirements)
        return;
    json_begin_array(json, key);
    EACH (requirement, requirements) {
        json_begin_object(json, NULL);
        json_string(json, "key", requirement->key);
        json_string(json, "operator", match_names[requirement->match]);
        write_atoms(json, "values", requirement->values);
        json_end_object(json);
    }
    json_end_array(json);
}

static void write_node_term(struct json *json, const char *key, const struct node_term *term)
{
    json_begin_object(json, key);
    write_requirements(json, "matchExpressions", term->labels);
    write_requirements(json, "matchFields", term->names);
    json_end_object(json);
}

static void write_node_affinity(struct json *json, const struct profile *profile)
{
    if (!profile->added_affinity && !profile->added_preferences)
        return;
    json_begin_object(json, "addedAffinity");
    if (profile->added_affinity) {
        json_begin_object(json, "requiredDuringSchedulingIgnoredDuringExecution");
        json_begin_array(json, "nodeSelectorTerms");
        EACH (term, profile->added_affinity->any_of)
            write_node_term(json, NULL, term);
        json_end_array(json);
        json_end_object(json);
    }
    json_begin_array(json, "preferredDuringSchedulingIgnoredDuringExecution");
    EACH (term, profile->added_preferences) {
        json_begin_object(json, NULL);
        json_integer(json, "weight", term->weight);
        write_node_term(json, "preference", term);
        json_end_object(json);
    }
    json_end_array(json);
    json_end_object(json);
}

static void write_spread(struct json *json, const struct profile *profile)
{
    json_string(json, "defaultingType", profile->system_default_spreads ? "System" : "List");
    if (profile->system_default_spreads)
        return;
    json_begin_array(json, "defaultConstraints");
    EACH (spread, profile->default_spreads) {
        json_begin_object(json, NULL);
        json_integer(json, "maxSkew", spread->max_skew);
        json_string(json, "topologyKey", spread->key);
        json_string(json, "whenUnsatisfiable", spread->hard ? "DoNotSchedule" : "ScheduleAnyway");
        if (spread->min_domains > 1)
            json_integer(json, "minDomains", spread->min_domains);
        json_string(json, "nodeAffinityPolicy", spread->honour_affinity ? "Honor" : "Ignore");
        json_string(json, "nodeTaintsPolicy", spread->honour_taints ? "Honor" : "Ignore");
        write_atoms(json, "matchLabelKeys", spread->match_label_keys);
        json_end_object(json);
    }
    json_end_array(json);
}

static void write_pod_affinity(struct json *json, const struct profile *profile)
{
    json_integer(json, "hardPodAffinityWeight", profile->hard_affinity_weight);
    json_bool(json, "ignorePreferredTermsOfExistingPods", profile->ignore_existing_preferences);
}

static void write_preemption(struct json *json, const struct profile *profile)
{
    json_integer(json, "minCandidateNodesPercentage", profile->min_candidates_percent);
    json_integer(json, "minCandidateNodesAbsolute", profile->min_candidates);
    if (profile->strict_budgets) /* kube-scheduler would refuse the field */
        json_bool(json, "strictBudgets", true);
    if (profile->preempts_for_devices)
        json_bool(json, "preemptForDevices", true);
}

static void write_volume_binding(struct json *json, const struct profile *profile)
{
    json_integer(json, "bindTimeoutSeconds", profile->bind_timeout_ms / SECOND_MS);
    if (profile->has_storage_shape)
        write_shape(json, &profile->storage_curve);
}

static void write_dynamic_resources(struct json *json, const struct profile *profile)
{
    if (profile->device_binding_timeout_ms != DEVICE_BINDING_TIMEOUT_MS) /* 1.34 would refuse the field */
        json_string(json, "bindingTimeout", duration_text(profile->device_binding_timeout_ms).text);
}

static void write_profile(struct json *json, const struct profile *profile, const struct features *features)
{
    static void (*const write_args[PLUGIN_COUNT])(struct json *, const struct profile *) = {
        [PLUGIN_DYNAMIC_RESOURCES] = write_dynamic_resources,
        [PLUGIN_NODE_AFFINITY] = write_node_affinity,
        [PLUGIN_RESOURCES_FIT] = write_fit,
        [PLUGIN_VOLUME_BINDING] = write_volume_binding,
        [PLUGIN_TOPOLOGY_SPREAD] = write_spread,
        [PLUGIN_POD_AFFINITY] = write_pod_affinity,
        [PLUGIN_DEFAULT_PREEMPTION] = write_preemption,
        [PLUGIN_BALANCED_ALLOCATION] = write_balance,
    };

    json_begin_object(json, NULL);
    json_string(json, "schedulerName", profile->scheduler_name);
    write_plugins(json, profile, features);
    json_begin_array(json, "pluginConfig");
    for (enum plugin_id id = 0; id < PLUGIN_COUNT; id++) {
        if (!write_args[id])
            continue;
        json_begin_object(json, NULL);
        json_string(json, "name", plugin_infos[id].name);
        json_begin_object(json, "args");
        write_args[id](json, profile);
        json_end_object(json);
        json_end_object(json);
    }
    json_end_array(json);
    json_end_object(json);
}

static void write_base64(struct json *json, const char *key, atom text)
{
    AUTO(buffer) encoded = {0};

    if (!text)
        return;
    base64_encode(text, strlen(text), &encoded);
    json_string(json, key, encoded.data);
}

static void write_tls(struct json *json, const struct extender *extender)
{
    json_begin_object(json, "tlsConfig");
    json_bool(json, "insecure", extender->insecure);
    write_if_set(json, "serverName", extender->server_name);
    write_if_set(json, "caFile", extender->ca_file);
    write_base64(json, "caData", extender->ca_pem);
    write_if_set(json, "certFile", extender->cert_file);
    write_if_set(json, "keyFile", extender->key_file);
    /* A PEM bundle may hold the key beside the certificate. */
    if (!extender->key_pem && !strstr(atom_text(extender->cert_pem), "PRIVATE KEY"))
        write_base64(json, "certData", extender->cert_pem);
    json_end_object(json);
}

static const char *without_password(const char *url)
{
    const char *slashes = strstr(url, "://"), *host = slashes ? slashes + 3 : url;
    const char *at = memrchr(host, '@', strcspn(host, "/?#"));

    return at ? atom_text(atom_format("%.*s%s", (int)(host - url), url, at + 1)) : url;
}

static void write_extender(struct json *json, const struct extender *extender)
{
    json_begin_object(json, NULL);
    json_string(json, "urlPrefix", without_password(atom_text(extender->url_prefix)));
    write_if_set(json, "filterVerb", extender->filter_verb);
    write_if_set(json, "prioritizeVerb", extender->prioritize_verb);
    write_if_set(json, "preemptVerb", extender->preempt_verb);
    write_if_set(json, "bindVerb", extender->bind_verb);
    json_integer(json, "weight", extender->weight);
    json_string(json, "httpTimeout", duration_text(extender->timeout_ms).text);
    json_bool(json, "nodeCacheCapable", extender->node_cache_capable);
    json_bool(json, "ignorable", extender->ignorable);
    json_bool(json, "enableHTTPS", extender->enable_https);
    write_tls(json, extender);
    json_begin_array(json, "managedResources"); /* the profiles list those that are ignored */
    EACH (name, extender->managed_resources)
        write_named(json, name, 0);
    json_end_array(json);
    json_end_object(json);
}

static void write_election(struct json *json, const struct election_config *election)
{
    json_begin_object(json, "leaderElection");
    json_bool(json, "leaderElect", election->enabled);
    json_string(json, "leaseDuration", duration_text(election->lease_duration_ms).text);
    json_string(json, "renewDeadline", duration_text(election->renew_deadline_ms).text);
    json_string(json, "retryPeriod", duration_text(election->retry_period_ms).text);
    json_string(json, "resourceLock", "leases");
    write_if_set(json, "resourceName", election->name);
    write_if_set(json, "resourceNamespace", election->namespace);
    json_end_object(json);
}

void config_write_as(const struct config *config, const struct features *features, struct json *json,
                     const char *key)
{
    json_begin_object(json, key);
    json_string(json, "apiVersion", CONFIG_API_VERSION);
    json_string(json, "kind", CONFIG_KIND);
    json_begin_object(json, "clientConnection");
    write_if_set(json, "kubeconfig", config->kubeconfig);
    write_if_set(json, "contentType", config->content_type);
    json_real(json, "qps", config->qps);
    json_integer(json, "burst", config->burst);
    json_end_object(json);
    write_election(json, &config->election);
    json_bool(json, "enableProfiling", false);
    json_integer(json, "percentageOfNodesToScore", 100);
    json_integer(json, "podInitialBackoffSeconds", config->initial_backoff_ms / SECOND_MS);
    json_integer(json, "podMaxBackoffSeconds", config->max_backoff_ms / SECOND_MS);
    json_bool(json, "delayCacheUntilActive", config->delay_cache_until_active);
    json_begin_array(json, "profiles");
    VEC_EACH (profile, config->profiles)
        write_profile(json, profile, features);
    json_end_array(json);
    json_begin_array(json, "extenders");
    VEC_EACH (extender, config->extenders)
        write_extender(json, extender);
    json_end_array(json);
    json_end_object(json);
}

void config_write(const struct config *config, const struct features *features, struct json *json)
{
    config_write_as(config, features, json, NULL);
}
