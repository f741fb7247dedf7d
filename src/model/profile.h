/* profile.h: a KubeSchedulerConfiguration with its defaults applied and its plugin lists merged. Every value
 * in it is retained by the `config` that owns it. */
#pragma once
#include "model/pod.h"

/* kube-scheduler's in-tree plugins, in its default order. */
enum plugin_id {
    PLUGIN_SCHEDULING_GATES,
    PLUGIN_PRIORITY_SORT,
    PLUGIN_NODE_UNSCHEDULABLE,
    PLUGIN_NODE_NAME,
    PLUGIN_TAINT_TOLERATION,
    PLUGIN_NODE_AFFINITY,
    PLUGIN_NODE_PORTS,
    PLUGIN_RESOURCES_FIT,
    PLUGIN_VOLUME_RESTRICTIONS,
    PLUGIN_VOLUME_LIMITS,
    PLUGIN_VOLUME_BINDING,
    PLUGIN_VOLUME_ZONE,
    PLUGIN_TOPOLOGY_SPREAD,
    PLUGIN_POD_AFFINITY,
    PLUGIN_DYNAMIC_RESOURCES,
    PLUGIN_DEFAULT_PREEMPTION,
    PLUGIN_BALANCED_ALLOCATION,
    PLUGIN_IMAGE_LOCALITY,
    PLUGIN_DEFAULT_BINDER,
    PLUGIN_DECLARED_FEATURES,
    PLUGIN_GANG, /* berth's own, at no extension point: it always runs */
    PLUGIN_COUNT,
};

#define PLUGIN_BIT(id) (1U << (id))

enum extension_point {
    POINT_PRE_ENQUEUE,
    POINT_QUEUE_SORT,
    POINT_PRE_FILTER,
    POINT_FILTER,
    POINT_POST_FILTER,
    POINT_PRE_SCORE,
    POINT_SCORE,
    POINT_RESERVE,
    POINT_PERMIT,
    POINT_PRE_BIND,
    POINT_BIND,
    POINT_POST_BIND,
    POINT_COUNT,
};

struct plugin_info {
    const char *name;
    unsigned points; /* a bit for each extension point that it implements */
    int32_t default_weight;
};

extern const struct plugin_info plugin_infos[PLUGIN_COUNT];

struct plugin_list {
    enum plugin_id ids[PLUGIN_COUNT]; /* in running order */
    size_t count;
};

void plugin_list_drop(struct plugin_list *list, unsigned dropped); /* PLUGIN_BITs */

/* Totals are 32-bit, so that twice as many fit in a vector register. */
#define PLUGIN_WEIGHT_LIMIT 1000000

enum fit_strategy { FIT_LEAST_ALLOCATED, FIT_MOST_ALLOCATED, FIT_REQUESTED_TO_CAPACITY_RATIO };

/* A score that depends on how much of something is used. */
struct curve {
    int32_t scores[101]; /* from 0 to 100, at each percentage used */
    int8_t corners[101]; /* as configured, each a score from 0 to 10 plus one; else 0 */
};

#define DEVICE_BINDING_TIMEOUT_MS (10 * MINUTE_MS) /* unless it is configured */

struct profile {
    atom scheduler_name;
    struct plugin_list enabled[POINT_COUNT];
    int32_t weights[PLUGIN_COUNT];

    /* NodeResourcesFit and NodeResourcesBalancedAllocation. A resource's `amount` is its weight. */
    enum fit_strategy fit_strategy;
    LIST(resource) fit_resources;
    struct curve fit_curve; /* RequestedToCapacityRatio */
    atom_list ignored_resources, ignored_resource_groups;
    LIST(resource) balanced_resources;

    /* NodeAffinity */
    const struct node_selector *added_affinity;
    LIST(node_term) added_preferences;

    /* PodTopologySpread */
    LIST(spread) default_spreads; /* without selectors */
    bool system_default_spreads;

    /* InterPodAffinity */
    int32_t hard_affinity_weight;
    bool ignore_existing_preferences;

    /* DefaultPreemption */
    int32_t min_candidates_percent, min_candidates;
    bool strict_budgets;       /* berth's own: preemption never breaks a budget */
    bool preempts_for_devices; /* berth's own: a victim's devices count as freed */

    /* VolumeBinding */
    int64_t bind_timeout_ms;
    struct curve storage_curve;
    bool has_storage_shape; /* the curve is configured */

    /* DynamicResources */
    int64_t device_binding_timeout_ms;
};

/* kube-scheduler's default profile. Profiles start from this one. */
void profile_init(struct profile *profile);
void profile_free(struct profile *profile);
bool profile_runs(const struct profile *profile, enum extension_point point, enum plugin_id id);
bool profile_allocates_devices(const struct profile *profile);

struct extender {
    atom url_prefix, filter_verb, prioritize_verb, preempt_verb, bind_verb;
    atom_list managed_resources;
    atom server_name, ca_file, cert_file, key_file;
    atom ca_pem, cert_pem, key_pem; /* decoded from base64 */
    int64_t weight, timeout_ms;
    bool enable_https, insecure, node_cache_capable, ignorable;
};

struct election_config {
    bool enabled;
    atom namespace, name;
    int64_t lease_duration_ms, renew_deadline_ms, retry_period_ms;
};

struct config {
    VEC(struct profile) profiles;
    VEC(struct extender) extenders; /* in calling order: the ignorable ones last */
    struct election_config election;
    atom kubeconfig, content_type;
    double qps;
    int32_t burst;
    int64_t initial_backoff_ms, max_backoff_ms;
    bool delay_cache_until_active;
    atom_list warnings; /* about settings in the file that change nothing here */
};

void config_init(struct config *config); /* the defaults, with one profile */
void config_free(struct config *config);
const struct profile *config_profile(const struct config *config, atom scheduler_name); /* or NULL */

/* The profile that judges a pod in a plan: a scheduler that is not configured is taken to act as the first.
 */
const struct profile *config_profile_or_first(const struct config *config, atom scheduler_name);
atom config_profile_warning(const struct config *config, atom scheduler_name); /* of that guess, or NULL */
