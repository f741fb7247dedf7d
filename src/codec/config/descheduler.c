#include "codec/config/descheduler.h"

#include "codec/config/settings.h"
#include "codec/file.h"
#include "codec/objects/objects.h"
#include "model/selector_text.h"

#define EVICTOR ATOM("DefaultEvictor")

/* The policy so far, and the profile in hand. */
struct reader {
    struct rebalance_policy policy;
    const struct protections *protections;
};

static void warn(struct reader *reader, atom text)
{
    if (!list_has(reader->policy.warnings, text))
        reader->policy.warnings = list_with(reader->policy.warnings, text);
}

static void pass_over(struct doc *doc)
{
    if (doc)
        doc->was_read = true;
    DOC_EACH (child, doc)
        pass_over(child);
}

static const struct selector *read_selector_text(struct doc *parent, const char *name)
{
    const char *text = field_text(parent, name, 0);
    struct error err;
    const struct selector *selector = text && *text ? selector_parse(text, &err) : NULL;

    if (text && *text && !selector)
        doc_fail(parent, name, "%s", err.text);
    return selector;
}

static int32_t read_limit(struct doc *parent, const char *name)
{
    return (int32_t)field_integer(parent, name, 0, 0, NO_MOVE_LIMIT, NO_MOVE_LIMIT);
}

/* A bit for each of the list's items, by its position in `choices`. */
static unsigned read_choices(struct doc *parent, const char *name, const char *const *choices)
{
    unsigned chosen = 0;

    DOC_EACH (item, field_strings(parent, name, 0)) {
        AUTO(buffer) known = {0};
        size_t at = 0;

        for (; choices[at] && strcmp(choices[at], atom_text(doc_atom(item))) != 0; at++) {
            buffer_separate(&known, ", ");
            buffer_add(&known, choices[at]);
        }
        if (choices[at])
            chosen |= 1U << at;
        else
            doc_fail(item, NULL, "\"%.80s\" is not one of %s", atom_text(doc_atom(item)), known.data);
    }
    return chosen;
}

/* Each of these has a name in a list of podProtections, and an older flag. */
enum { LOCAL_STORAGE = 1, DAEMONS = 2, CRITICAL = 4, FAILED = 8 };
enum { CLAIMS = 1, UNBUDGETED = 2, DEVICE_CLAIMS = 4 };

static void read_protected_kinds(struct reader *reader, struct doc *args, struct protections *protections)
{
    struct doc *lists = field_object(args, "podProtections", 0);
    unsigned lifted = read_choices(
        lists, "defaultDisabled",
        CHOICES("PodsWithLocalStorage", "DaemonSetPods", "SystemCriticalPods", "FailedBarePods"));
    unsigned added = read_choices(lists, "extraEnabled",
                                  CHOICES("PodsWithPVC", "PodsWithoutPDB", "PodsWithResourceClaims"));

    lifted |= field_bool(args, "evictLocalStoragePods", 0) ? LOCAL_STORAGE : 0;
    lifted |= field_bool(args, "evictDaemonSetPods", 0) ? DAEMONS : 0;
    lifted |= field_bool(args, "evictSystemCriticalPods", 0) ? CRITICAL : 0;
    lifted |= field_bool(args, "evictFailedBarePods", 0) ? FAILED : 0;
    added |= field_bool(args, "ignorePvcPods", 0) ? CLAIMS : 0;
    added |= field_bool(args, "ignorePodsWithoutPDB", 0) ? UNBUDGETED : 0;
    protections->moves_local_storage = lifted & LOCAL_STORAGE;
    protections->moves_critical = lifted & CRITICAL;
    protections->spares_claims = added & CLAIMS;
    protections->spares_unbudgeted = added & UNBUDGETED;
    protections->spares_device_claims = added & DEVICE_CLAIMS;
    if (lifted & (DAEMONS | FAILED))
        warn(reader,
             ATOM("the policy lets DaemonSet pods or failed pods be evicted, which berth never does"));

    struct doc *of_claims = field_object(field_object(lists, "config", 0), "PodsWithPVC", 0);
    DOC_EACH (class, field_objects(of_claims, "protectedStorageClasses", 0))
        protections->storage_classes =
            list_with(protections->storage_classes, field_required_atom(class, "name", 0));
}

static const struct protections *read_evictor(struct reader *reader, struct doc *args)
{
    struct doc *threshold = field_object(args, "priorityThreshold", 0);
    struct protections protections = {
        .pods = decode_selector(field_object(args, "labelSelector", 0)),
        .namespaces = decode_selector(field_object(args, "namespaceLabelSelector", 0)),
        .destinations = read_selector_text(args, "nodeSelector"),
        .threshold_class = field_atom(threshold, "name", 0),
        .threshold = (int32_t)field_integer(threshold, "value", 0, INT32_MIN, INT32_MAX, 0),
        .has_threshold = field_is_set(threshold, "value", 0),
        .min_age_s = config_duration_ms(args, "minPodAge", 0) / SECOND_MS,
        .min_replicas = (int32_t)field_integer(args, "minReplicas", 0, 0, INT32_MAX, 0),
        .spares_reluctant = field_choice(args, "noEvictionPolicy", 0, CHOICES("Preferred", "Mandatory"), 0)};

    if (protections.has_threshold && protections.threshold_class)
        doc_fail(threshold, NULL, "takes a name or a value, not both");
    if (protections.namespaces && !protections.namespaces->requirements)
        protections.namespaces = NULL;
    field_bool(args, "nodeFit", 0); /* berth always asks more than this does */
    read_protected_kinds(reader, args, &protections);
    return protections_intern(&protections);
}

static void add_mandate(struct reader *reader, struct mandate mandate, enum rebalance_goal goal)
{
    mandate.goal = goal;
    reader->policy.mandates = list_with(reader->policy.mandates, mandate_intern(&mandate));
}

static void read_taints(struct reader *reader, struct doc *args, struct mandate mandate)
{
    bool soft_too = field_bool(args, "includePreferNoSchedule", 0);

    mandate.taints = field_atoms(args, "includedTaints", 0);
    mandate.excluded_taints = field_atoms(args, "excludedTaints", 0);
    if (!mandate.taints && field_is_set(args, "includedTaints", 0)) /* an empty list includes none */
        return;
    add_mandate(reader, mandate, GOAL_TAINTS);
    if (soft_too)
        add_mandate(reader, mandate, GOAL_SOFT_TAINTS);
}

static void add_chosen(struct reader *reader, struct mandate mandate, unsigned chosen,
                       enum rebalance_goal hard, enum rebalance_goal soft)
{
    if (!chosen || chosen & 1)
        add_mandate(reader, mandate, hard);
    if (chosen & 2)
        add_mandate(reader, mandate, soft);
}

static void read_node_affinity(struct reader *reader, struct doc *args, struct mandate mandate)
{
    add_chosen(reader, mandate,
               read_choices(args, "nodeAffinityType",
                            CHOICES("requiredDuringSchedulingIgnoredDuringExecution",
                                    "preferredDuringSchedulingIgnoredDuringExecution")),
               GOAL_NODE_AFFINITY, GOAL_PREFERRED_NODES);
}

static void read_spread(struct reader *reader, struct doc *args, struct mandate mandate)
{
    field_bool(args, "topologyBalanceNodeFit", 0);
    add_chosen(reader, mandate, read_choices(args, "constraints", CHOICES("DoNotSchedule", "ScheduleAnyway")),
               GOAL_SPREAD, GOAL_SOFT_SPREAD);
}

static void read_anti_affinity(struct reader *reader, struct doc *args, struct mandate mandate)
{
    (void)args;
    add_mandate(reader, mandate, GOAL_POD_ANTI_AFFINITY);
}

static void read_duplicates(struct reader *reader, struct doc *args, struct mandate mandate)
{
    mandate.excluded_owner_kinds = field_atoms(args, "excludeOwnerKinds", 0);
    add_mandate(reader, mandate, GOAL_NO_DUPLICATES);
}

static LIST(resource) read_percentages(struct doc *args, const char *name)
{
    LIST(resource) percentages = NULL;

    DOC_EACH (entry, field_quantities(args, name, 0)) {
        nanos percent = doc_quantity(entry);

        if (!*entry->key || percent < 0 || percent > (nanos)100 * NANOS_PER_UNIT)
            doc_fail(entry, NULL, "expected a resource with a percentage from 0 to 100");
        else
            percentages = resources_with(percentages, atom_from(entry->key),
                                         (int64_t)(percent * (BAND_WHOLE / 100) / NANOS_PER_UNIT));
    }
    return percentages;
}

static void check_band(const struct doc *args, const struct use_band *band)
{
    bool same_resources = band->low && list_count(band->low) == list_count(band->high);

    EACH (low, band->low) {
        const struct resource *high = resources_find(band->high, low->name);

        same_resources &= high != NULL;
        if (high && low->amount > high->amount && !band->around_mean)
            doc_fail(args, "thresholds", "%.80s is above that of targetThresholds", low->name);
    }
    if (!same_resources)
        doc_fail(args, NULL,
                 "thresholds and targetThresholds must name the same resources, and at least one");
}

static void read_relief(struct reader *reader, struct doc *args, struct mandate mandate)
{
    struct doc *metrics = field_object(args, "metricsUtilization", 0);
    const struct use_band band = {
        .low = read_percentages(args, "thresholds"),
        .high = read_percentages(args, "targetThresholds"),
        .spare_nodes = (int32_t)field_integer(args, "numberOfNodes", 0, 0, INT32_MAX, 0),
        .most_per_node = read_limit(field_object(args, "evictionLimits", 0), "node"),
        .around_mean = field_bool(args, "useDeviationThresholds", 0)};

    mandate.band = use_band_intern(&band);
    atom_list spared = field_atoms(field_object(args, "evictableNamespaces", 0), "exclude", 0);
    EACH (namespace, spared)
        mandate.excluded_namespaces = list_with(mandate.excluded_namespaces, namespace);
    pass_over(metrics);
    if (!args || metrics) {
        warn(reader,
             atom_format("the policy's plugin LowNodeUtilization is not run, since %s",
                         args ? "berth goes by requests and reads no metrics" : "it has no thresholds"));
        return;
    }
    check_band(args, &band);
    add_mandate(reader, mandate, GOAL_RELIEF);
}

static const struct {
    const char *name;
    void (*read)(struct reader *reader, struct doc *args, struct mandate mandate);
} known_plugins[] = {
    {"RemovePodsViolatingNodeTaints", read_taints},
    {"RemovePodsViolatingNodeAffinity", read_node_affinity},
    {"RemovePodsViolatingInterPodAntiAffinity", read_anti_affinity},
    {"RemovePodsViolatingTopologySpreadConstraint", read_spread},
    {"RemoveDuplicates", read_duplicates},
    {"LowNodeUtilization", read_relief},
};

static struct mandate read_scope(const struct reader *reader, struct doc *args)
{
    struct doc *namespaces = field_object(args, "namespaces", 0);
    struct mandate mandate = {.protections = reader->protections,
                              .pods = decode_selector(field_object(args, "labelSelector", 0)),
                              .namespaces = field_atoms(namespaces, "include", 0),
                              .excluded_namespaces = field_atoms(namespaces, "exclude", 0)};

    if (mandate.namespaces && mandate.excluded_namespaces)
        doc_fail(namespaces, NULL, "takes include or exclude, not both");
    return mandate;
}

/* Returns whether berth has it. */
static bool read_plugin(struct reader *reader, atom name, struct doc *args)
{
    for (size_t i = 0; i < COUNT_OF(known_plugins); i++) {
        if (strcmp(known_plugins[i].name, atom_text(name)) == 0) {
            known_plugins[i].read(reader, args, read_scope(reader, args));
            return true;
        }
    }
    return false;
}

static atom_list read_enabled(struct doc *plugins)
{
    static const char *const points[] = {"deschedule",        "balance", "filter", "preevictionfilter",
                                         "preEvictionFilter", "presort", "sort"};
    struct pointers enabled = {0};

    for (size_t i = 0; i < COUNT_OF(points); i++) {
        struct doc *set = field_object(plugins, points[i], 0);
        atom_list names = field_atoms(set, "enabled", 0), disabled = field_atoms(set, "disabled", 0);

        EACH (name, names) {
            if (name != EVICTOR && !list_has(disabled, name) && !pointers_has(&enabled, name))
                pointers_add(&enabled, name);
        }
    }
    return pointers_to_list(&enabled);
}

static void read_profile(struct reader *reader, struct doc *profile)
{
    atom_list enabled = read_enabled(field_object(profile, "plugins", 0));
    AUTO(map) configs = {0};

    field_atom(profile, "name", 0);
    DOC_EACH (config, field_objects(profile, "pluginConfig", 0)) {
        atom name = field_required_atom(config, "name", 0);
        struct doc *args = field_object(config, "args", 0);

        if (map_get(&configs, name, NULL))
            doc_fail(config, "name", "%.80s is configured twice", atom_text(name));
        field_text(args, "apiVersion", 0);
        field_text(args, "kind", 0);
        map_put(&configs, name, NULL, args);
    }
    reader->protections = read_evictor(reader, map_remove(&configs, EVICTOR, NULL));
    EACH (name, enabled) {
        if (read_plugin(reader, name, map_get(&configs, name, NULL)))
            map_remove(&configs, name, NULL);
        else
            warn(reader, atom_format("the policy's plugin %.80s is not run%s", atom_text(name),
                                     name == ATOM("HighNodeUtilization")
                                         ? "; berth autoscale --consolidate empties nodes"
                                         : ""));
    }
    MAP_EACH (entry, configs) {
        if (!list_has(enabled, entry->first)) /* as when DefaultEvictor is misspelt */
            warn(reader,
                 atom_format("the policy configures %.80s, and does not enable it", atom_text(entry->first)));
        pass_over(entry->value);
    }
}

const struct rebalance_policy *descheduler_policy_decode(struct doc *top)
{
    struct reader reader = {.policy = *rebalance_policy_empty()};
    struct rebalance_policy *policy = &reader.policy;

    if (!config_check_outline(top, "descheduler/v1alpha2", "DeschedulerPolicy"))
        return NULL;
    policy->nodes = read_selector_text(top, "nodeSelector");
    policy->most_per_node = read_limit(top, "maxNoOfPodsToEvictPerNode");
    policy->most_per_namespace = read_limit(top, "maxNoOfPodsToEvictPerNamespace");
    policy->most_in_all = read_limit(top, "maxNoOfPodsToEvictTotal");
    policy->grace_s = field_integer(top, "gracePeriodSeconds", 0, 0, INT32_MAX, -1);
    field_bool(top, "evictionFailureEventNotification", 0);
    pass_over(doc_get(top, "metricsCollector"));
    pass_over(doc_get(top, "metricsProviders"));
    DOC_EACH (profile, field_objects(top, "profiles", 0)) {
        read_profile(&reader, profile);
        if (profile == profile->parent->first)
            policy->protections = reader.protections;
    }
    if (!policy->mandates)
        warn(&reader, ATOM("the policy enables no plugin that berth runs"));
    config_refuse_unread(top);
    return top->document->failed ? NULL : rebalance_policy_intern(policy);
}

const struct rebalance_policy *descheduler_policy_load(const char *path, struct error *err)
{
    AUTO(document) document = {0};
    struct doc *top = file_parse(&document, path, err);
    const struct rebalance_policy *policy = top ? descheduler_policy_decode(top) : NULL;

    if (top && !policy)
        file_blame(path, &document, err);
    return policy;
}
