#include "model/group.h"

struct finder {
    const struct inventory *inventory;
    const struct group_search *search;
    const struct map *nodes;
    struct node_groups groups;
    struct map by_source;      /* groups, by their scalable */
    struct map by_provider_id; /* nodes */
    struct map by_machine;     /* nodes, by the namespace and name in their annotations */
    struct map taken;          /* nodes that have a group */
};

static bool is_discovered(const struct scalable *source, LIST(group_filter) filters)
{
    EACH (filter, filters) {
        if ((!filter->api_group || filter->api_group == source->meta->api_group) &&
            (!filter->namespace || filter->namespace == source->meta->namespace) &&
            (!filter->cluster_name || filter->cluster_name == source->cluster_name) &&
            selector_matches(selector_from_labels(filter->labels), source->meta->labels))
            return true;
    }
    return !filters;
}

static void warn(struct finder *finder, const struct node_group *group, const char *result,
                 const struct error *err)
{
    pointers_add(&finder->groups.warnings, atom_format("group %s %s: %s", group->name, result, err->text));
}

/* OpenShift can keep a set in both machine APIs. Returns the other copy, or NULL. */
static const struct scalable *twin_of(const struct finder *finder, const struct scalable *set)
{
    const struct machine_meta *meta = set->meta;

    if (meta->kind != MACHINE_SET)
        return NULL;
    if (meta->api_group == OPENSHIFT_API_GROUP)
        return inventory_get(finder->inventory, CLUSTER_API_GROUP, meta->kind_name,
                             OPENSHIFT_MIRROR_NAMESPACE, meta->name);
    if (meta->namespace != OPENSHIFT_MIRROR_NAMESPACE)
        return NULL;
    return inventory_get(finder->inventory, OPENSHIFT_API_GROUP, meta->kind_name, OPENSHIFT_NAMESPACE,
                         meta->name);
}

/* Whether this is the copy that counts. It warns if none does. */
static bool has_authority(struct finder *finder, const struct node_group *group)
{
    const struct scalable *source = group->source, *twin = twin_of(finder, source);
    struct error err;

    if (source->meta->api_group == CLUSTER_API_GROUP)
        return !twin ||
               (twin->authority ? twin->authority == AUTHORITY_CLUSTER_API : !group_has_bounds(twin));
    if (!source->authority || source->authority == AUTHORITY_MACHINE_API)
        return true;
    if (source->authority != AUTHORITY_CLUSTER_API)
        error_set(&err, "its authoritativeAPI, %s, is not known", source->authority);
    else if (!twin || !group_has_bounds(twin))
        error_set(&err,
                  "its authoritativeAPI is ClusterAPI, and no copy with bounds was found in namespace %s",
                  OPENSHIFT_MIRROR_NAMESPACE);
    else
        return false;
    warn(finder, group, "is not scaled", &err);
    return false;
}

static atom why_inert(const struct finder *finder, const struct scalable *source)
{
    const struct scalable *twin = twin_of(finder, source);
    const struct label *manager =
        labels_find(source->meta->annotations, ATOM("cluster.x-k8s.io/replicas-managed-by"));

    if (source->changing_authority || (twin && twin->changing_authority))
        return ATOM("is moving to the other machine API");
    if (source->meta->paused)
        return ATOM("is paused");
    if (source->meta->kind == MACHINE_POOL && manager && manager->value != ATOM("false"))
        return atom_format("leaves its size to another autoscaler (annotation %s)", manager->key);
    return NULL;
}

static void add_group(struct finder *finder, const struct scalable *source)
{
    const struct machine_meta *meta = source->meta;
    const struct template_reference *reference = source->template;
    struct node_group group = {.name = atom_format("%s/%s", meta->namespace, meta->name),
                               .id = atom_format("%s/%s/%s", meta->kind_name, meta->namespace, meta->name),
                               .source = source,
                               .target = source->replicas,
                               .options = finder->search->defaults,
                               .inert = why_inert(finder, source),
                               .rolling_out = source->rolling_out};
    struct error err;

    /* A MachineSet inherits its MachineDeployment's annotations, but is not a group of its own. */
    if (meta->owner_kind || meta->deleting || !is_discovered(source, finder->search->filters))
        return;
    if (!group_read_bounds(&group, &err)) {
        warn(finder, &group, "is not scaled", &err);
        return;
    }
    if (group.max_size == 0 || !has_authority(finder, &group))
        return;
    if (!group_read_options(&group, &err))
        warn(finder, &group, "keeps a default", &err);
    if (!group_check_taint_effects(&group, &err))
        warn(finder, &group, "has a taint that keeps no pod away", &err);

    const void *template = reference ? inventory_get(finder->inventory, reference->api_group, reference->kind,
                                                     meta->namespace, reference->name)
                                     : NULL;
    if (template && machine_meta_of(template)->kind != MACHINE_TEMPLATE)
        template = NULL;
    if (!group_read_description(&group, template, finder->search->default_architecture, &err))
        warn(finder, &group, "cannot grow from zero", &err);
    VEC_PUSH(finder->groups, group);
}

/* Providers disagree on what precedes the last segment. In an Azure scale set, that is only a small number.
 */
static atom provider_key(atom provider_id)
{
    const char *slash = provider_id ? strrchr(provider_id, '/') : NULL;

    return slash && !strstr(provider_id, "/virtualMachineScaleSets/") ? atom_from(slash + 1) : provider_id;
}

static void index_node(struct finder *finder, const struct node *node)
{
    LIST(label) annotations = node->meta->annotations;
    atom machine = labels_get(annotations, ATOM("cluster.x-k8s.io/machine"));
    atom key = provider_key(node->provider_id);

    /* A key that two nodes share identifies neither. */
    if (key && map_add(&finder->by_provider_id, key, &finder->by_provider_id, 1) == 1)
        map_put(&finder->by_provider_id, key, NULL, node);
    else if (key)
        map_remove(&finder->by_provider_id, key, NULL);
    if (key)
        map_put(&finder->by_provider_id, NULL, node->provider_id, node);
    if (machine) {
        atom namespace = labels_get(annotations, ATOM("cluster.x-k8s.io/cluster-namespace"));
        map_put(&finder->by_machine, atom_format("%s/%s", atom_text(namespace), machine), NULL, node);
    }
    if ((machine = labels_get(annotations, ATOM("machine.openshift.io/machine"))))
        map_put(&finder->by_machine, machine, NULL, node);
}

static const struct node *node_with_id(const struct finder *finder, atom provider_id)
{
    const struct node *node = map_get(&finder->by_provider_id, NULL, provider_id);

    return node ? node : map_get(&finder->by_provider_id, provider_key(provider_id), NULL);
}

static const struct node *node_of(const struct finder *finder, const struct machine *machine)
{
    const struct node *node = node_with_id(finder, machine->provider_id);

    if (!node)
        node = map_get(&finder->by_machine,
                       atom_format("%s/%s", machine->meta->namespace, machine->meta->name), NULL);
    if (node)
        return node;
    /* Names are reused, in this cluster and in others that share its management cluster. */
    node = map_get(finder->nodes, NULL, machine->node_name);
    return node && (!node->provider_id || !machine->provider_id) ? node : NULL;
}

static const void *owner_of(const struct finder *finder, const void *object)
{
    const struct machine_meta *meta = machine_meta_of(object);

    return meta->owner_kind ? inventory_get(finder->inventory, meta->api_group, meta->owner_kind,
                                            meta->namespace, meta->owner_name)
                            : NULL;
}

static void add_member(struct finder *finder, struct node_group *group, struct member member)
{
    if (member.node && map_add(&finder->taken, member.node, NULL, 1) > 1)
        member.node = NULL;
    if (member.machine || member.node)
        VEC_PUSH(group->members, member);
}

/* Is given the MachineSets that have machines, or are to have. Two of them, or an old one, mean a rollout. */
static void note_active_set(struct map *active, struct node_group *group, const void *set)
{
    void **known = map_slot(active, group, NULL);
    atom revision = labels_get(machine_meta_of(set)->annotations, ANNOTATION_REVISION);
    atom latest = labels_get(group->source->meta->annotations, ANNOTATION_REVISION);

    group->rolling_out |= (*known && *known != set) || (revision && latest && revision != latest);
    *known = (void *)set;
}

/* A MachineDeployment resizes its active MachineSet, or else its newest. */
static bool is_resized_before(const struct scalable *set, const struct scalable *other)
{
    if ((set->replicas > 0) != (other->replicas > 0))
        return set->replicas > 0;
    return set->meta->created_s >= other->meta->created_s;
}

static void note_resized_set(struct finder *finder, struct node_group *group, const struct scalable *set)
{
    const struct scalable *source = group->source;
    bool is_outdated = set->template != source->template || set->node_labels != source->node_labels ||
                       set->node_taints != source->node_taints;
    struct error err;

    if (set->meta->paused && !group->inert)
        group->inert = atom_format("has a paused MachineSet, %s", set->meta->name);
    if (source->rollout_paused && is_outdated && group->described) {
        group->described = NULL;
        error_set(&err,
                  "its rollout is paused, so new machines would follow the older template of MachineSet %s",
                  set->meta->name);
        warn(finder, group, "cannot grow from zero", &err);
    }
}

static void add_machines(struct finder *finder)
{
    AUTO(pointers) sets = {0};
    AUTO(pointers) machines = {0};
    AUTO(map) active = {0};
    AUTO(map) resized = {0};

    inventory_list(finder->inventory, MACHINE_SET, &sets);
    VEC_EACH (set, sets) {
        struct node_group *group = map_get(&finder->by_source, owner_of(finder, *set), NULL);
        if (!group)
            continue;
        if (((const struct scalable *)*set)->replicas > 0)
            note_active_set(&active, group, *set);
        const struct scalable *other = map_get(&resized, group, NULL);
        if (!other || is_resized_before(*set, other))
            map_put(&resized, group, NULL, *set);
    }
    VEC_EACH (group, finder->groups) {
        const struct scalable *set = map_get(&resized, group, NULL);
        if (set)
            note_resized_set(finder, group, set);
    }
    inventory_list(finder->inventory, MACHINE_SINGLE, &machines);
    VEC_EACH (machine, machines) {
        const void *owner = owner_of(finder, *machine);
        struct node_group *group = map_get(&finder->by_source, owner, NULL);
        if (!group && owner && (group = map_get(&finder->by_source, owner_of(finder, owner), NULL)))
            note_active_set(&active, group, owner);
        if (group)
            add_member(finder, group, (struct member){*machine, node_of(finder, *machine)});
    }
}

static int compare_groups(const void *a, const void *b)
{
    const struct node_group *first = a, *second = b;
    int order = atom_compare(first->name, second->name);

    order = order ? order : atom_compare(first->id, second->id);
    return order ? order : atom_compare(first->source->meta->api_group, second->source->meta->api_group);
}

static void add_groups(struct finder *finder)
{
    AUTO(map) ids = {0};

    for (enum machine_kind kind = MACHINE_DEPLOYMENT; kind <= MACHINE_POOL; kind++) {
        AUTO(pointers) sources = {0};
        inventory_list(finder->inventory, kind, &sources);
        VEC_EACH (source, sources)
            add_group(finder, *source);
    }
    VEC_SORT(finder->groups, compare_groups);
    VEC_EACH (group, finder->groups) {
        map_put(&finder->by_source, group->source, NULL, group);
        if (map_add(&ids, group->id, NULL, 1) > 1) /* a MachineSet of each API */
            group->id = atom_format("%s/%s", group->source->meta->api_group, group->id);
    }
}

struct node_groups node_groups_find(const struct inventory *inventory, const struct map *nodes,
                                    const struct group_search *search)
{
    struct finder finder = {.inventory = inventory, .search = search, .nodes = nodes};

    add_groups(&finder);
    MAP_EACH (entry, *nodes)
        index_node(&finder, entry->value);
    add_machines(&finder);
    VEC_EACH (group, finder.groups) {
        EACH (provider_id, group->source->provider_ids)
            add_member(&finder, group, (struct member){.node = node_with_id(&finder, provider_id)});
    }
    map_free(&finder.by_source);
    map_free(&finder.by_provider_id);
    map_free(&finder.by_machine);
    map_free(&finder.taken);
    return finder.groups;
}

void node_groups_free(struct node_groups *groups)
{
    VEC_EACH (group, *groups)
        VEC_FREE(group->members);
    VEC_FREE(*groups);
    pointers_free(&groups->warnings);
}

const struct node_group *node_groups_get(const struct node_groups *groups, atom id)
{
    VEC_EACH (group, *groups) {
        if (group->id == id)
            return group;
    }
    return NULL;
}

int32_t node_group_live_machines(const struct node_group *group)
{
    int32_t live = 0;

    VEC_EACH (member, group->members)
        live += member->machine && !member->machine->meta->deleting;
    return live;
}

/* Another machine that its controller might delete instead of this one, however it is marked, or NULL. Those
 * that berth itself is removing do not count. */
static const struct machine *rival_of(const struct node_group *group, const struct machine *machine)
{
    bool failed_ones_tie = machine->meta->api_group == OPENSHIFT_API_GROUP && !machine->failure;

    VEC_EACH (member, group->members) {
        const struct machine *other = member->machine;
        if (other && other != machine && !other->meta->deleting &&
            !labels_find(other->meta->annotations, ANNOTATION_REMOVAL) &&
            (machine_is_marked(other) || (failed_ones_tie && other->failure)))
            return other;
    }
    return NULL;
}

atom node_group_removal_obstacle(const struct node_group *group, const struct machine *machine)
{
    const struct machine *rival = rival_of(group, machine);

    if (group->inert)
        return atom_format("its group %s", group->inert);
    if (machine->meta->paused)
        return atom_format("machine %s is paused, or left to the other machine API", machine->meta->name);
    if (group->rolling_out)
        return ATOM("its group is in mid-rollout, and might lose another machine instead");
    if (rival)
        return atom_format("its group might lose machine %s instead, which %s", rival->meta->name,
                           rival->failure ? "has failed" : "is marked for deletion");
    return NULL;
}
