#include "plan/explain/gang_suggestions.h"

#include "plan/explain/devices.h"
#include "plan/explain/gang.h"
#include "plan/explain/inquiry.h"
#include "plan/prospect.h"

enum { MOST_REMEDIES = 8, MODELS_TRIED = 4, MOST_NODES = 1000 };

struct search {
    struct setting *setting;
    const struct explanation *explanation;
    pod_suggester *for_pod;
    struct suggestions found;
};

/* A group and its pods declare both with the same annotations. */
static const struct meta *change_annotations(const struct remedy *remedy, const struct meta *given)
{
    struct meta meta = *given;

    if (remedy->action == ACTION_PREFER_TOPOLOGY)
        meta.annotations = labels_with(labels_without(meta.annotations, ANNOTATION_TOPOLOGY_REQUIRED),
                                       ANNOTATION_TOPOLOGY_PREFERRED, remedy->key);
    else if (labels_find(meta.annotations, ANNOTATION_GANG_SIZE))
        meta.annotations =
            labels_with(meta.annotations, ANNOTATION_GANG_SIZE, atom_from(number_text(remedy->number).text));
    return meta_intern(&meta);
}

static const struct pod_group *change_group(const struct remedy *remedy, const struct gang *gang)
{
    struct pod_group group = *gang->group;

    group.meta = change_annotations(remedy, group.meta);
    if (remedy->action == ACTION_PREFER_TOPOLOGY)
        group.topology_key = NULL;
    else if (group.parts)
        group.parts = resources_with(group.parts, gang->key->part, remedy->number);
    else
        group.minimum = (int32_t)remedy->number;
    return pod_group_intern(&group);
}

static void change_gang(const struct remedy *remedy, struct cluster *cluster, const struct pod *pod)
{
    struct gang gang = gang_of(cluster, pod);

    if (gang.group)
        cluster_put(cluster, change_group(remedy, &gang));
    for (enum standing standing = STANDING_WAITING; standing <= STANDING_PLACED; standing++) {
        AUTO(pointers) members = gang_members(cluster, gang.key, standing);
        VEC_EACH (member, members) {
            struct pod copy = *(const struct pod *)*member;
            copy.meta = change_annotations(remedy, copy.meta);
            cluster_put(cluster, pod_intern(&copy));
        }
    }
}

/* Returns the pod that was asked about, as it then is. */
static const struct pod *apply_all(const struct search *search, LIST(remedy) remedies)
{
    struct cluster *cluster = search->setting->cluster;
    const struct pod *pod = search->explanation->pod;

    cluster_put(cluster, pod);
    EACH (remedy, remedies) {
        if (remedy->action == ACTION_PREFER_TOPOLOGY || remedy->action == ACTION_LOWER_MINIMUM) {
            change_gang(remedy, cluster, pod);
        } else if (remedy_changes_pod(remedy)) {
            AUTO(pointers) members = gang_members(cluster, pod_gang(pod), STANDING_WAITING);
            VEC_EACH (member, members)
                cluster_put(cluster, remedy_apply(remedy, search->setting, *member));
        } else {
            remedy_apply(remedy, search->setting, pod);
        }
    }
    return cluster_current(cluster, pod);
}

static bool works(const struct search *search, LIST(remedy) remedies)
{
    struct setting *setting = search->setting;
    AUTO(whatif) whatif = whatif_begin(setting->cluster);

    return prospect_of(setting->cluster, search->explanation->profile, apply_all(search, remedies),
                       setting->random)
        .fits;
}

static LIST(remedy) alone(struct remedy remedy)
{
    return list_with(NULL, remedy_intern(&remedy));
}

/* Returns whether they work. Those that are not needed are left out. */
static bool offer(struct search *search, LIST(remedy) remedies)
{
    struct suggestion suggestion = {.remedies = remedies, .member = search->explanation->judged};

    if (!works(search, remedies))
        return false;
    EACH (remedy, remedies) {
        LIST(remedy) others = list_without(suggestion.remedies, remedy);
        if (others && works(search, others))
            suggestion.remedies = others;
        else
            suggestion.cost += remedy_cost(remedy, suggestion.member);
    }
    VEC_EACH (earlier, search->found) {
        if (earlier->remedies == suggestion.remedies)
            return true;
    }
    VEC_PUSH(search->found, suggestion);
    return true;
}

static void search_declaration(struct search *search)
{
    const struct gang_verdict *verdict = &search->explanation->gang;
    struct gang gang = gang_of(search->setting->cluster, search->explanation->pod);
    int64_t within_reach = verdict->next ? (int64_t)list_count(verdict->fitted) : verdict->waiting;
    AUTO(buffer) keys = {0};

    EACH (key, gang.required) {
        buffer_separate(&keys, ",");
        buffer_add(&keys, key);
    }
    if (keys.data)
        offer(search, alone((struct remedy){.action = ACTION_PREFER_TOPOLOGY, .key = atom_from(keys.data)}));
    if (within_reach > 0 && within_reach < verdict->needed && verdict->needed <= gang.minimum)
        offer(search, alone((struct remedy){.action = ACTION_LOWER_MINIMUM,
                                            .value = atom_from(number_text(gang.minimum).text),
                                            .number = gang.minimum - verdict->needed + within_reach}));
}

static void search_new_nodes(struct search *search)
{
    const struct verdict_groups *groups = &search->explanation->rejected;

    for (size_t i = 0; i < MIN(groups->count, MODELS_TRIED); i++) {
        const struct node *model = ((const struct verdict *)groups->items[i].members.items[0])->node;
        size_t count = count_nodes_needed(search->setting, model, search->explanation->pod, MOST_NODES);
        if (count > 0 && offer(search, alone((struct remedy){.action = ACTION_ADD_NODE,
                                                             .node = model->meta->name,
                                                             .number = count > 1 ? (int64_t)count : 0})))
            return;
    }
}

/* The most that each pod could ask. */
static void search_request(struct search *search, atom resource)
{
    int64_t unit = resource == RESOURCE_MEMORY || resource == RESOURCE_EPHEMERAL_STORAGE ? 1 << 20 : 1;
    int64_t low = 1, too_high = (shape_amount(search->explanation->judged->shape, resource) - 1) / unit + 1;
    struct remedy remedy = {.action = ACTION_LOWER_REQUEST, .key = resource, .number = unit};

    if (low >= too_high || !works(search, alone(remedy)))
        return;
    while (low + 1 < too_high) {
        int64_t middle = low + (too_high - low) / 2;
        remedy.number = middle * unit;
        *(works(search, alone(remedy)) ? &low : &too_high) = middle;
    }
    remedy.number = low * unit;
    offer(search, alone(remedy));
}

static void search_device_counts(struct search *search)
{
    AUTO(pointers) changes = {0};

    claims_list_changes(search->setting->cluster, search->explanation->judged, &changes);
    VEC_EACH (item, changes) {
        const struct remedy *change = *item;
        if (change->action == ACTION_LOWER_DEVICE_COUNT && offer(search, alone(*change)))
            return;
    }
}

static void search_amounts(struct search *search, const struct verdict *nearest)
{
    VEC_EACH (objection, nearest->objections) {
        if (reason_shortage(objection->reason))
            search_request(search, atom_from(reason_shortage(objection->reason)));
        else if (objection->plugin == PLUGIN_DYNAMIC_RESOURCES)
            search_device_counts(search);
    }
}

/* Amounts and new nodes are worked out for the whole gang, and not pod by pod. */
static bool is_a_step(const struct suggestion *suggestion, bool is_first)
{
    EACH (remedy, suggestion->remedies) {
        enum action action = remedy->action;
        if (action == ACTION_ADD_NODE || action == ACTION_LOWER_REQUEST ||
            action == ACTION_LOWER_DEVICE_COUNT || (!is_first && remedy_changes_pod(remedy)))
            return false;
    }
    return true;
}

/* Adds the mildest step that makes room for one more pod. NULL if there is none. */
static LIST(remedy) with_next_step(const struct search *search, LIST(remedy) remedies)
{
    AUTO(whatif) whatif = whatif_begin(search->setting->cluster);
    AUTO(explanation) explanation = explain_pod(search->setting, apply_all(search, remedies), DEPTH_FULL);
    AUTO(suggestions) steps = search->for_pod(search->setting, &explanation, NULL);

    VEC_EACH (step, steps) {
        if (!is_a_step(step, false))
            continue;
        EACH (remedy, step->remedies)
            remedies = list_with(remedies, remedy);
        return remedies;
    }
    return NULL;
}

static void search_steps(struct search *search)
{
    AUTO(suggestions) steps = search->for_pod(search->setting, search->explanation, NULL);

    VEC_EACH (step, steps) {
        LIST(remedy) remedies = is_a_step(step, true) ? step->remedies : NULL;
        while (remedies && list_count(remedies) <= MOST_REMEDIES && !offer(search, remedies))
            remedies = with_next_step(search, remedies);
    }
}

static int compare_costs(const void *a, const void *b)
{
    const struct suggestion *first = a, *second = b;

    return first->cost != second->cost ? COMPARE(first->cost, second->cost)
                                       : COMPARE(first->remedies[0]->action, second->remedies[0]->action);
}

struct suggestions suggest_for_gang(struct setting *setting, const struct explanation *explanation,
                                    pod_suggester *for_pod)
{
    struct search search = {setting, explanation, for_pod, {0}};

    search_declaration(&search);
    if (explanation->gang.result != GANG_INCOMPLETE)
        search_new_nodes(&search);
    if (!explanation->refused && explanation->misses.count > 0) {
        search_amounts(&search, explanation->misses.items[0]);
        search_steps(&search);
    }
    VEC_SORT(search.found, compare_costs);
    search.found.count = MIN(search.found.count, MOST_SUGGESTIONS);
    return search.found;
}
