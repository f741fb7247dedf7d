#include "codec/config/plugins.h"

#include "base/nearest.h"
#include "codec/config/settings.h"

#include <fnmatch.h>

#define EVERY_PLUGIN (PLUGIN_BIT(PLUGIN_COUNT) - 1)

const char *const extension_point_names[POINT_COUNT] = {
    [POINT_PRE_ENQUEUE] = "preEnqueue",
    [POINT_QUEUE_SORT] = "queueSort",
    [POINT_PRE_FILTER] = "preFilter",
    [POINT_FILTER] = "filter",
    [POINT_POST_FILTER] = "postFilter",
    [POINT_PRE_SCORE] = "preScore",
    [POINT_SCORE] = "score",
    [POINT_RESERVE] = "reserve",
    [POINT_PERMIT] = "permit",
    [POINT_PRE_BIND] = "preBind",
    [POINT_BIND] = "bind",
    [POINT_POST_BIND] = "postBind",
};

/* What the file says of one extension point, or of multiPoint. */
struct plugin_set {
    struct plugin_list listed;
    unsigned enabled, disabled; /* PLUGIN_BITs */
    int32_t weights[PLUGIN_COUNT];
};

/* berth places gangs whatever the profile says. */
static bool is_for_gangs(const char *name)
{
    return fnmatch("@(Coscheduling|GangScheduling|TopologyPlacementGenerator|PodGroupPodsCount)", name,
                   FNM_EXTMATCH) == 0;
}

/* Plugins that some release from RELEASE_OLDEST on has, and berth has not. */
static const char *why_idle(const char *name)
{
    if (fnmatch("@(AzureDisk|Cinder|EBS|GCEPD)Limits", name, FNM_EXTMATCH) == 0)
        return "the plugin was removed from Kubernetes";
    return strcmp(name, "DeferredPodScheduling") == 0 ? "it does nothing yet: berth preempts for no resize"
                                                      : NULL;
}

/* Those that went before it. */
static bool is_retired(const char *name)
{
    return fnmatch("@(SelectorSpread|NodeLabel|ServiceAffinity|NodePreferAvoidPods|"
                   "NodeResources@(Least|Most)Allocated|RequestedToCapacityRatio)",
                   name, FNM_EXTMATCH) == 0;
}

bool config_skips_plugin(struct config *config, struct doc *entry)
{
    const char *name = atom_text(field_text(entry, "name", 0)), *why = why_idle(name);

    if (why)
        config_ignore(config, entry, "name", atom_format("%s: %s", name, why));
    return why || is_for_gangs(name);
}

enum plugin_id config_plugin_id(struct doc *entry)
{
    struct nearest nearest = {.typed = atom_text(field_required_atom(entry, "name", 0))};

    for (enum plugin_id id = 0; id < PLUGIN_COUNT; id++) {
        if (strcmp(plugin_infos[id].name, nearest.typed) == 0)
            return id;
        nearest_offer(&nearest, plugin_infos[id].name);
    }
    if (is_retired(nearest.typed))
        doc_fail(entry, "name", "plugin \"%s\" was removed from Kubernetes", nearest.typed);
    else if (nearest.best)
        doc_fail(entry, "name", "unknown plugin \"%.80s\"; did you mean %s?", nearest.typed, nearest.best);
    else
        doc_fail(entry, "name", "unknown plugin \"%.80s\"; berth has only kube-scheduler's own",
                 nearest.typed);
    return PLUGIN_COUNT;
}

static bool implements(enum plugin_id id, enum extension_point point)
{
    return plugin_infos[id].points & 1U << point;
}

static void add(struct plugin_list *list, enum plugin_id id)
{
    list->ids[list->count++] = id;
}

/* `point` is POINT_COUNT for multiPoint. */
static struct plugin_set read_set(struct config *config, struct doc *doc, enum extension_point point)
{
    struct plugin_set set = {0};

    DOC_EACH (entry, field_objects(doc, "enabled", 0)) {
        int64_t weight = field_integer(entry, "weight", 0, 0, PLUGIN_WEIGHT_LIMIT, 0);
        bool sorts = point == POINT_QUEUE_SORT && field_atom(entry, "name", 0) == ATOM("Coscheduling");
        if (!sorts && config_skips_plugin(config, entry))
            continue;
        enum plugin_id id = sorts ? PLUGIN_PRIORITY_SORT : config_plugin_id(entry);
        if (id == PLUGIN_NODE_NAME && point == POINT_PRE_FILTER) /* a shortcut of 1.37 for its filter */
            continue;
        if (id == PLUGIN_COUNT)
            break;
        if (set.enabled & PLUGIN_BIT(id)) {
            doc_fail(entry, "name", "%s is enabled twice", plugin_infos[id].name);
            break;
        }
        if (point != POINT_COUNT && !implements(id, point))
            doc_fail(entry, "name", "%s is not a %s plugin", plugin_infos[id].name,
                     extension_point_names[point]);
        add(&set.listed, id);
        set.enabled |= PLUGIN_BIT(id);
        set.weights[id] = (int32_t)MAX(weight, 1); /* naming a plugin forgets its default weight */
    }
    DOC_EACH (entry, field_objects(doc, "disabled", 0)) {
        const char *name = atom_text(field_text(entry, "name", 0));
        field_integer(entry, "weight", 0, INT32_MIN, INT32_MAX, 0);
        if (is_retired(name))
            config_ignore(config, entry, "name", "the plugin was removed from Kubernetes");
        else if (is_for_gangs(name))
            config_ignore(config, entry, "name", "berth always places gangs whole");
        else if (!why_idle(name))
            set.disabled |= strcmp(name, "*") == 0 ? EVERY_PLUGIN : PLUGIN_BIT(config_plugin_id(entry));
    }
    return set;
}

/* Defaults keep their places, even if they are named again. Those that were disabled and enabled go last. */
static struct plugin_list merge_with_defaults(const struct plugin_set *multi)
{
    struct plugin_list merged = {0};

    for (enum plugin_id id = 0; id < PLUGIN_COUNT; id++) {
        if (!(multi->disabled & PLUGIN_BIT(id)))
            add(&merged, id);
    }
    for (size_t i = 0; i < multi->listed.count; i++) {
        if (multi->disabled & PLUGIN_BIT(multi->listed.ids[i]))
            add(&merged, multi->listed.ids[i]);
    }
    return merged;
}

static void add_those_in(struct plugin_list *list, const struct plugin_list *from, unsigned wanted)
{
    for (size_t i = 0; i < from->count; i++) {
        if (wanted & PLUGIN_BIT(from->ids[i]))
            add(list, from->ids[i]);
    }
}

/* First the point's own entries that override multiPoint's, then multiPoint's, then the rest of its own. */
static struct plugin_list expand(const struct plugin_list *multi, const struct plugin_set *own,
                                 enum extension_point point)
{
    struct plugin_list list = {0};
    unsigned inherited = 0;

    for (size_t i = 0; i < multi->count; i++)
        inherited |= implements(multi->ids[i], point) ? PLUGIN_BIT(multi->ids[i]) & ~own->disabled : 0;
    add_those_in(&list, &own->listed, inherited);
    add_those_in(&list, multi, inherited & ~own->enabled);
    add_those_in(&list, &own->listed, ~inherited);
    return list;
}

static void apply_weights(struct profile *profile, const struct plugin_set *set)
{
    for (enum plugin_id id = 0; id < PLUGIN_COUNT; id++) {
        if (set->enabled & PLUGIN_BIT(id) && implements(id, POINT_SCORE))
            profile->weights[id] = set->weights[id];
    }
}

/* The extension points that place a group of pods as one. */
static void skip_group_points(struct config *config, struct doc *plugins)
{
    static const char *const names[] = {"placementGenerate", "placementScore", "podGroupPostFilter"};

    for (size_t i = 0; i < COUNT_OF(names); i++) {
        struct doc *set = field_object(plugins, names[i], 0);
        if (read_set(config, set, POINT_COUNT).enabled)
            config_ignore(config, plugins, names[i],
                          "berth has its own way to choose a gang's domain and victims");
    }
}

void config_read_plugins(struct config *config, struct profile *profile, struct doc *plugins)
{
    if (!plugins)
        return;
    const struct plugin_set multi = read_set(config, field_object(plugins, "multiPoint", 0), POINT_COUNT);
    const struct plugin_list merged = merge_with_defaults(&multi);

    apply_weights(profile, &multi);
    for (enum extension_point point = 0; point < POINT_COUNT; point++) {
        const struct plugin_set own =
            read_set(config, field_object(plugins, extension_point_names[point], 0), point);
        profile->enabled[point] = expand(&merged, &own, point);
        if (point == POINT_SCORE)
            apply_weights(profile, &own);
    }
    skip_group_points(config, plugins);
    if (profile->enabled[POINT_QUEUE_SORT].count == 0)
        doc_fail(plugins, "queueSort", "a profile needs PrioritySort");
    if (profile->enabled[POINT_BIND].count == 0)
        doc_fail(plugins, "bind", "a profile needs DefaultBinder");
}
