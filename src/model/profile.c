#include "model/profile.h"

#define AT(point) (1U << POINT_##point)
#define FILTERS (AT(PRE_FILTER) | AT(FILTER))
#define SCORES (AT(PRE_SCORE) | AT(SCORE))
#define RESERVES (AT(RESERVE) | AT(PRE_BIND))

const struct plugin_info plugin_infos[PLUGIN_COUNT] = {
    [PLUGIN_SCHEDULING_GATES] = {"SchedulingGates", AT(PRE_ENQUEUE), 0},
    [PLUGIN_PRIORITY_SORT] = {"PrioritySort", AT(QUEUE_SORT), 0},
    [PLUGIN_NODE_UNSCHEDULABLE] = {"NodeUnschedulable", AT(FILTER), 0},
    [PLUGIN_NODE_NAME] = {"NodeName", AT(FILTER), 0},
    [PLUGIN_TAINT_TOLERATION] = {"TaintToleration", AT(FILTER) | SCORES, 3},
    [PLUGIN_NODE_AFFINITY] = {"NodeAffinity", FILTERS | SCORES, 2},
    [PLUGIN_NODE_PORTS] = {"NodePorts", FILTERS, 0},
    [PLUGIN_RESOURCES_FIT] = {"NodeResourcesFit", FILTERS | SCORES, 1},
    [PLUGIN_VOLUME_RESTRICTIONS] = {"VolumeRestrictions", FILTERS, 0},
    [PLUGIN_VOLUME_LIMITS] = {"NodeVolumeLimits", FILTERS, 0},
    [PLUGIN_VOLUME_BINDING] = {"VolumeBinding", FILTERS | SCORES | RESERVES, 1},
    [PLUGIN_VOLUME_ZONE] = {"VolumeZone", FILTERS, 0},
    [PLUGIN_TOPOLOGY_SPREAD] = {"PodTopologySpread", FILTERS | SCORES, 2},
    [PLUGIN_POD_AFFINITY] = {"InterPodAffinity", FILTERS | SCORES, 2},
    [PLUGIN_DYNAMIC_RESOURCES] = {"DynamicResources",
                                  AT(PRE_ENQUEUE) | FILTERS | AT(POST_FILTER) | AT(SCORE) | RESERVES, 2},
    [PLUGIN_DEFAULT_PREEMPTION] = {"DefaultPreemption", AT(PRE_ENQUEUE) | AT(POST_FILTER), 0},
    [PLUGIN_BALANCED_ALLOCATION] = {"NodeResourcesBalancedAllocation", SCORES, 1},
    [PLUGIN_IMAGE_LOCALITY] = {"ImageLocality", AT(SCORE), 1},
    [PLUGIN_DEFAULT_BINDER] = {"DefaultBinder", AT(BIND), 0},
    [PLUGIN_DECLARED_FEATURES] = {"NodeDeclaredFeatures", FILTERS, 0},
    [PLUGIN_GANG] = {"GangScheduling", 0, 0},
};

static const struct spread *soft_spread(atom key, int32_t max_skew)
{
    return spread_intern(
        &(struct spread){.key = key, .max_skew = max_skew, .min_domains = 1, .honour_affinity = true});
}

void profile_init(struct profile *profile)
{
    const struct resource *resources[] = {resource_intern(&(struct resource){RESOURCE_CPU, 1}),
                                          resource_intern(&(struct resource){RESOURCE_MEMORY, 1})};
    const struct spread *spreads[] = {soft_spread(LABEL_HOSTNAME, 3), soft_spread(LABEL_ZONE, 5)};

    *profile = (struct profile){
        .scheduler_name = value_retain(DEFAULT_SCHEDULER),
        .fit_resources = value_retain(list_from(resources, COUNT_OF(resources))),
        .balanced_resources = value_retain(list_from(resources, COUNT_OF(resources))),
        .default_spreads = value_retain(list_from(spreads, COUNT_OF(spreads))),
        .system_default_spreads = true,
        .hard_affinity_weight = 1,
        .min_candidates_percent = 10,
        .min_candidates = 100,
        .bind_timeout_ms = 10 * MINUTE_MS,
        .device_binding_timeout_ms = DEVICE_BINDING_TIMEOUT_MS,
    };
    for (int32_t used = 0; used <= 100; used++)
        profile->storage_curve.scores[used] = 100 - used;
    for (enum plugin_id id = 0; id < PLUGIN_COUNT; id++) {
        profile->weights[id] = plugin_infos[id].default_weight;
        for (enum extension_point point = 0; point < POINT_COUNT; point++) {
            if (plugin_infos[id].points & 1U << point)
                profile->enabled[point].ids[profile->enabled[point].count++] = id;
        }
    }
}

static void release_all(const void *const *values, size_t count)
{
    for (size_t i = 0; i < count; i++)
        value_release(values[i]);
}

void profile_free(struct profile *profile)
{
    const void *held[] = {profile->scheduler_name,     profile->fit_resources,
                          profile->ignored_resources,  profile->ignored_resource_groups,
                          profile->balanced_resources, profile->added_affinity,
                          profile->added_preferences,  profile->default_spreads};

    release_all(held, COUNT_OF(held));
    *profile = (struct profile){0};
}

void plugin_list_drop(struct plugin_list *list, unsigned dropped)
{
    size_t kept = 0;

    for (size_t i = 0; i < list->count; i++) {
        if (!(dropped & PLUGIN_BIT(list->ids[i])))
            list->ids[kept++] = list->ids[i];
    }
    list->count = kept;
}

bool profile_runs(const struct profile *profile, enum extension_point point, enum plugin_id id)
{
    for (size_t i = 0; i < profile->enabled[point].count; i++) {
        if (profile->enabled[point].ids[i] == id)
            return true;
    }
    return false;
}

bool profile_allocates_devices(const struct profile *profile)
{
    return profile_runs(profile, POINT_FILTER, PLUGIN_DYNAMIC_RESOURCES) &&
           profile_runs(profile, POINT_RESERVE, PLUGIN_DYNAMIC_RESOURCES);
}

void config_init(struct config *config)
{
    struct profile profile;

    *config = (struct config){
        .election = {.enabled = true,
                     .namespace = value_retain(atom_from("kube-system")),
                     .name = value_retain(atom_from("kube-scheduler")),
                     .lease_duration_ms = 15 * SECOND_MS,
                     .renew_deadline_ms = 10 * SECOND_MS,
                     .retry_period_ms = 2 * SECOND_MS},
        .content_type = value_retain(atom_from("application/vnd.kubernetes.protobuf")),
        .qps = 50,
        .burst = 100,
        .initial_backoff_ms = SECOND_MS,
        .max_backoff_ms = 10 * SECOND_MS,
    };
    profile_init(&profile);
    VEC_PUSH(config->profiles, profile);
}

void config_free(struct config *config)
{
    const void *held[] = {config->election.namespace, config->election.name, config->kubeconfig,
                          config->content_type, config->warnings};

    release_all(held, COUNT_OF(held));
    VEC_EACH (profile, config->profiles)
        profile_free(profile);
    VEC_EACH (extender, config->extenders) {
        const void *its[] = {extender->url_prefix,   extender->filter_verb, extender->prioritize_verb,
                             extender->preempt_verb, extender->bind_verb,   extender->managed_resources,
                             extender->server_name,  extender->ca_file,     extender->cert_file,
                             extender->key_file,     extender->ca_pem,      extender->cert_pem,
                             extender->key_pem};
        release_all(its, COUNT_OF(its));
    }
    VEC_FREE(config->profiles);
    VEC_FREE(config->extenders);
    *config = (struct config){0};
}

const struct profile *config_profile(const struct config *config, atom scheduler_name)
{
    VEC_EACH (profile, config->profiles) {
        if (profile->scheduler_name == scheduler_name)
            return profile;
    }
    return NULL;
}

const struct profile *config_profile_or_first(const struct config *config, atom scheduler_name)
{
    const struct profile *profile = config_profile(config, scheduler_name);

    return profile ? profile : &config->profiles.items[0];
}

atom config_profile_warning(const struct config *config, atom scheduler_name)
{
    const struct profile *profile = config_profile_or_first(config, scheduler_name);

    if (profile->scheduler_name == scheduler_name)
        return NULL;
    return atom_format("no profile is called %s, so pods of that scheduler are judged as %s would",
                       atom_text(scheduler_name), profile->scheduler_name);
}
