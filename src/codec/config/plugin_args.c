#include "codec/config/plugin_args.h"

#include "codec/config/plugins.h"
#include "codec/config/settings.h"
#include "codec/objects/objects.h"

enum { SHAPE_SCORE_LIMIT = 10, SHAPE_SCALE = 100 / SHAPE_SCORE_LIMIT, USUAL_FILTER_TIMEOUT_MS = 10000 };

const char *const fit_strategy_names[] = {"LeastAllocated", "MostAllocated", "RequestedToCapacityRatio",
                                          NULL};

/* An absent or empty list leaves the default. */
static void read_resources(struct doc *parent, int64_t heaviest, bool unique, LIST(resource) *holder)
{
    LIST(resource) resources = NULL;

    DOC_EACH (entry, field_objects(parent, "resources", 0)) {
        atom name = field_required_atom(entry, "name", 0);
        int64_t weight = field_integer(entry, "weight", 0, 0, heaviest, 0);
        if (unique && resources_get(resources, name))
            doc_fail(entry, "name", "%.80s is listed twice", atom_text(name));
        resources = list_with(resources, resource_intern(&(struct resource){name, MAX(weight, 1)}));
    }
    if (resources)
        VALUE_ASSIGN(*holder, resources);
}

/* Straight lines between the corners, rounded towards the earlier corner, and level beyond the ends. */
static void read_shape(struct curve *curve, struct doc *ratio)
{
    int32_t last_used = -1, last_score = 0;

    DOC_EACH (corner, field_objects(ratio, "shape", 0)) {
        int32_t used = (int32_t)field_integer(corner, "utilization", 0, 0, 100, 0);
        int32_t score = (int32_t)field_integer(corner, "score", 0, 0, SHAPE_SCORE_LIMIT, 0) * SHAPE_SCALE;
        if (used <= last_used) {
            doc_fail(corner, "utilization", "must be greater than the one before");
            return;
        }
        for (int32_t at = last_used + 1; at <= used; at++)
            curve->scores[at] =
                last_used < 0 ? score
                              : last_score + (score - last_score) * (at - last_used) / (used - last_used);
        curve->corners[used] = (int8_t)(score / SHAPE_SCALE + 1);
        last_used = used;
        last_score = score;
    }
    if (last_used < 0)
        doc_fail(ratio, "shape", "needs at least one point");
    for (int32_t at = last_used + 1; at <= 100; at++)
        curve->scores[at] = last_score;
}

static void read_fit(struct profile *profile, struct doc *args)
{
    struct doc *strategy = field_object(args, "scoringStrategy", 0);
    struct doc *ratio = field_object(strategy, "requestedToCapacityRatio", 0);

    DOC_EACH (name, field_strings(args, "ignoredResources", 0))
        config_check_label_name(name, NULL, name->text);
    DOC_EACH (group, field_strings(args, "ignoredResourceGroups", 0)) {
        if (strchr(group->text, '/'))
            doc_fail(group, NULL, "a group is the part of a resource's name before the /");
        config_check_label_name(group, NULL, group->text);
    }
    VALUE_ASSIGN(profile->ignored_resources, field_atoms(args, "ignoredResources", 0));
    VALUE_ASSIGN(profile->ignored_resource_groups, field_atoms(args, "ignoredResourceGroups", 0));
    profile->fit_strategy = field_choice(strategy, "type", 0, fit_strategy_names, -1);
    read_resources(strategy, 100, false, &profile->fit_resources);
    if (ratio)
        read_shape(&profile->fit_curve, ratio);
    else if (profile->fit_strategy == FIT_REQUESTED_TO_CAPACITY_RATIO)
        doc_fail(strategy, "requestedToCapacityRatio", "is required with this type");
}

/* The API server has checked a pod's terms, but nothing has checked these. */
static void check_node_term(struct doc *term)
{
    DOC_EACH (expression, field_objects(term, "matchExpressions", 0)) {
        enum match match = field_choice(expression, "operator", 0, match_names, -1);
        struct doc *values = field_strings(expression, "values", 0);
        const char *text = doc_count(values) == 1 ? values->first->text : "";
        char *end;
        config_check_label_name(expression, "key", atom_text(field_text(expression, "key", 0)));
        if ((match == MATCH_EXISTS || match == MATCH_DOES_NOT_EXIST) && doc_first(values))
            doc_fail(expression, "values", "must be empty with operator %s", match_names[match]);
        (void)strtoll(text, &end, 10);
        if ((match == MATCH_GT || match == MATCH_LT) && (end == text || *end))
            doc_fail(expression, "values", "must be one whole number with operator %s", match_names[match]);
    }
    DOC_EACH (field, field_objects(term, "matchFields", 0)) {
        if (doc_count(field_strings(field, "values", 0)) != 1)
            doc_fail(field, "values", "must be one name");
    }
}

static void read_node_affinity(struct profile *profile, struct doc *args)
{
    struct doc *affinity = field_object(args, "addedAffinity", 0);
    struct doc *required = field_object(affinity, "requiredDuringSchedulingIgnoredDuringExecution", 0);

    VALUE_ASSIGN(profile->added_affinity, decode_required_node_affinity(affinity, NULL));
    VALUE_ASSIGN(profile->added_preferences, decode_node_preferences(affinity));
    DOC_EACH (term, field_objects(required, "nodeSelectorTerms", 0))
        check_node_term(term);
    DOC_EACH (wish, field_objects(affinity, "preferredDuringSchedulingIgnoredDuringExecution", 0))
        check_node_term(field_object(wish, "preference", 0));
}

static void read_spread(struct profile *profile, struct doc *args)
{
    struct doc *constraints = field_objects(args, "defaultConstraints", 0);
    LIST(spread) spreads = decode_spreads(constraints);
    size_t index = 0;

    DOC_EACH (constraint, constraints) {
        const struct spread *spread = spreads[index];
        field_required_atom(constraint, "whenUnsatisfiable", 0);
        config_check_label_name(constraint, "topologyKey", atom_text(spread->key));
        if (spread->selector)
            doc_fail(constraint, "labelSelector", "is not allowed, since each pod's owners supply it");
        for (size_t earlier = 0; earlier < index; earlier++) {
            if (spreads[earlier]->key == spread->key && spreads[earlier]->hard == spread->hard)
                doc_fail(constraint, NULL, "repeats an earlier topologyKey and whenUnsatisfiable");
        }
        index++;
    }
    profile->system_default_spreads = field_choice(args, "defaultingType", 0, CHOICES("List", "System"), 1);
    if (!profile->system_default_spreads)
        VALUE_ASSIGN(profile->default_spreads, spreads);
    else if (spreads)
        doc_fail(args, "defaultingType", "must be List when there are defaultConstraints");
}

static void read_pod_affinity(struct profile *profile, struct doc *args)
{
    profile->hard_affinity_weight =
        (int32_t)field_integer(args, "hardPodAffinityWeight", 0, 0, 100, profile->hard_affinity_weight);
    profile->ignore_existing_preferences = field_bool(args, "ignorePreferredTermsOfExistingPods", 0);
}

static void read_preemption(struct profile *profile, struct doc *args)
{
    profile->min_candidates_percent = (int32_t)field_integer(args, "minCandidateNodesPercentage", 0, 0, 100,
                                                             profile->min_candidates_percent);
    profile->min_candidates =
        (int32_t)field_integer(args, "minCandidateNodesAbsolute", 0, 0, INT32_MAX, profile->min_candidates);
    profile->strict_budgets = field_bool(args, "strictBudgets", 0);
    profile->preempts_for_devices = field_bool(args, "preemptForDevices", 0);
    if (profile->min_candidates_percent == 0 && profile->min_candidates == 0)
        doc_fail(args, "minCandidateNodesAbsolute", "cannot be 0 when minCandidateNodesPercentage is");
}

static void read_volume_binding(struct profile *profile, struct doc *args)
{
    profile->bind_timeout_ms = SECOND_MS * field_integer(args, "bindTimeoutSeconds", 0, 0, LONGEST_SECONDS,
                                                         profile->bind_timeout_ms / SECOND_MS);
    profile->has_storage_shape = doc_first(field_objects(args, "shape", 0)) != NULL;
    if (profile->has_storage_shape)
        read_shape(&profile->storage_curve, args);
}

static void read_args(struct config *config, struct profile *profile, enum plugin_id id, struct doc *args)
{
    field_choice(args, "apiVersion", 0, CHOICES(CONFIG_API_VERSION), 0);
    field_choice(args, "kind", 0, CHOICES(atom_format("%sArgs", plugin_infos[id].name)), 0);
    switch (id) {
    case PLUGIN_RESOURCES_FIT:
        read_fit(profile, args);
        break;
    case PLUGIN_BALANCED_ALLOCATION:
        read_resources(args, 1, true, &profile->balanced_resources);
        break;
    case PLUGIN_NODE_AFFINITY:
        read_node_affinity(profile, args);
        break;
    case PLUGIN_TOPOLOGY_SPREAD:
        read_spread(profile, args);
        break;
    case PLUGIN_POD_AFFINITY:
        read_pod_affinity(profile, args);
        break;
    case PLUGIN_DEFAULT_PREEMPTION:
        read_preemption(profile, args);
        break;
    case PLUGIN_VOLUME_BINDING:
        read_volume_binding(profile, args);
        break;
    case PLUGIN_DYNAMIC_RESOURCES:
        if (config_duration_ms(args, "filterTimeout", USUAL_FILTER_TIMEOUT_MS) != USUAL_FILTER_TIMEOUT_MS)
            config_ignore(config, args, "filterTimeout",
                          "berth bounds the search by its work, not by the clock");
        profile->device_binding_timeout_ms =
            config_duration_ms(args, "bindingTimeout", profile->device_binding_timeout_ms);
        if (profile->device_binding_timeout_ms < SECOND_MS)
            doc_fail(args, "bindingTimeout", "must be at least 1s");
        break;
    default:
        break;
    }
}

static void read_coscheduling(struct config *config, struct doc *args)
{
    static const char *const names[] = {"permitWaitingTimeSeconds", "podGroupBackoffSeconds",
                                        "podGroupRejectPercentage"};

    field_choice(args, "apiVersion", 0, CHOICES(CONFIG_API_VERSION), 0);
    field_choice(args, "kind", 0, CHOICES("CoschedulingArgs"), 0);
    for (size_t i = 0; i < COUNT_OF(names); i++) {
        if (field_integer(args, names[i], 0, 0, LONGEST_SECONDS, 0) > 0)
            config_ignore(config, args, names[i],
                          "a gang is placed in one step, and holds nothing while it waits");
    }
}

void config_read_plugin_args(struct config *config, struct profile *profile, struct doc *entries)
{
    unsigned seen = 0;

    DOC_EACH (entry, entries) {
        struct doc *args = field_object(entry, "args", 0);
        if (field_atom(entry, "name", 0) == ATOM("Coscheduling"))
            read_coscheduling(config, args);
        if (config_skips_plugin(config, entry))
            continue;
        enum plugin_id id = config_plugin_id(entry);
        if (id == PLUGIN_COUNT)
            return;
        if (seen & PLUGIN_BIT(id))
            doc_fail(entry, "name", "%s is configured twice", plugin_infos[id].name);
        seen |= PLUGIN_BIT(id);
        if (args)
            read_args(config, profile, id, args);
    }
}
