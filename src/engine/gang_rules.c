#include "engine/gang_rules.h"

static atom missing_group(const struct cluster *cluster, const struct gang_key *key)
{
    if (!cluster_knows(cluster, key->kind))
        return atom_format("%s %s is not known, since that kind could not be listed", kind_title(key->kind),
                           gang_name(key));
    return atom_format("%s %s was not found", kind_title(key->kind), gang_name(key));
}

static void read_group(struct gang *gang, const struct pod_group *group)
{
    const struct resource *part = resources_find(group->parts, gang->key->part);

    gang->group = group;
    gang->minimum = part ? (int32_t)part->amount : group->minimum;
    gang->roles = group->roles;
    gang->min_resources = group->min_resources;
    gang->goes_whole = group->goes_whole;
    gang->never_preempts = group->never_preempts;
    if (group->problem)
        gang->problem = atom_format("%s %s cannot be used: %s", kind_title(group->meta->kind),
                                    object_name(group), group->problem);
    else if (group->meta->kind == KIND_GANG_WORKLOAD && !part)
        gang->problem =
            atom_format("Workload %s has no group \"%s\"", object_name(group), atom_text(gang->key->part));
}

static void read_size(struct gang *gang, const struct pod *pod)
{
    const char *text = atom_text(labels_get(pod->meta->annotations, ANNOTATION_GANG_SIZE));
    long size = text[strspn(text, "0123456789")] ? 0 : strtol(text, NULL, 10);

    gang->goes_whole = true;
    gang->minimum = (int32_t)MIN(size, GANG_SIZE_LIMIT);
    if (size < 1 || size > GANG_SIZE_LIMIT)
        gang->problem = atom_format("annotation %s is \"%.40s\", and not a number from 1 to %d",
                                    ANNOTATION_GANG_SIZE, text, GANG_SIZE_LIMIT);
    else if (!pod->meta->controller && size > 1)
        gang->problem = atom_format("annotation %s joins the pods of one controller, and this pod has none",
                                    ANNOTATION_GANG_SIZE);
}

static atom_list join_keys(struct gang *gang, atom_list keys, atom_list more)
{
    EACH (key, more) {
        if (list_has(keys, key))
            continue;
        if (list_count(keys) < TOPOLOGY_LEVEL_LIMIT)
            keys = list_with(keys, key);
        else if (!gang->problem)
            gang->problem = atom_format("its topology has more than %d label keys", TOPOLOGY_LEVEL_LIMIT);
    }
    return keys;
}

/* The group's, the pod's own and one other member's: see gang_heed_all. */
static atom_list read_keys(const struct cluster *cluster, struct gang *gang, const struct pod *pod,
                           atom annotation, enum standing carriers)
{
    const struct map *others = gang_pods(cluster, gang, carriers);
    const void *sources[] = {gang->group, pod, others->count > 0 ? others->items[0].value : NULL};
    const struct label *last = NULL;
    atom_list all = NULL;

    for (size_t i = 0; i < COUNT_OF(sources); i++) {
        const struct label *found =
            sources[i] ? labels_find(meta_of(sources[i])->annotations, annotation) : NULL;
        if (!found || found == last)
            continue;

        atom_list keys = topology_keys_parse(found->value);
        if (!keys && !gang->problem)
            gang->problem =
                atom_format("annotation %s is \"%.100s\", and not a list of at most %d label keys",
                            annotation, atom_text(found->value), TOPOLOGY_LEVEL_LIMIT);
        all = all ? join_keys(gang, all, keys) : keys;
        last = found;
    }
    return all;
}

static struct gang gang_from(const struct cluster *cluster, const struct gang_key *key, const struct pod *pod)
{
    struct gang gang = {.key = key};
    const struct pod_group *group =
        key->kind == KIND_COUNT ? NULL : cluster_get(cluster, key->kind, key->namespace, key->name);

    if (group)
        read_group(&gang, group);
    else if (key->kind == KIND_COUNT && pod)
        read_size(&gang, pod);
    else
        gang.problem = missing_group(cluster, key);
    gang.minimum = MAX(gang.minimum, 1);
    gang.required = read_keys(cluster, &gang, pod, ANNOTATION_TOPOLOGY_REQUIRED, STANDING_REQUIRES_TOPOLOGY);
    gang.preferred = read_keys(cluster, &gang, pod, ANNOTATION_TOPOLOGY_PREFERRED, STANDING_PREFERS_TOPOLOGY);
    if (group && group->topology_key && !list_has(gang.required, group->topology_key))
        gang.required = list_with(gang.required, group->topology_key);
    return gang;
}

struct gang gang_of(const struct cluster *cluster, const struct pod *pod)
{
    const struct gang_key *key = pod_gang(pod);

    return key ? gang_from(cluster, key, pod) : (struct gang){0};
}

struct gang gang_of_group(const struct cluster *cluster, const struct pod_group *group)
{
    return gang_from(cluster, gang_key_of_group(group), NULL);
}

static bool declare_alike(const struct meta *a, const struct meta *b)
{
    return labels_find(a->annotations, ANNOTATION_GANG_SIZE) ==
               labels_find(b->annotations, ANNOTATION_GANG_SIZE) &&
           labels_find(a->annotations, ANNOTATION_TOPOLOGY_REQUIRED) ==
               labels_find(b->annotations, ANNOTATION_TOPOLOGY_REQUIRED);
}

struct gang gang_heed_all(const struct cluster *cluster, const struct pod *pod)
{
    struct gang gang = gang_of(cluster, pod);

    MAP_EACH (entry, *gang_pods(cluster, &gang, STANDING_WAITING)) {
        if (declare_alike(pod->meta, meta_of(entry->value)))
            continue;
        pod = entry->value;

        struct gang other = gang_of(cluster, pod);
        if (other.problem) /* that pod says so itself */
            continue;
        gang.minimum = MAX(gang.minimum, other.minimum);
        gang.required = join_keys(&gang, gang.required, other.required);
    }
    return gang;
}

static bool shares_a_controller(const struct map *pods, const struct pod *pod)
{
    MAP_EACH (entry, *pods) {
        if (meta_of(entry->value)->controller == pod->meta->controller)
            return true;
    }
    return false;
}

/* Pods that have succeeded stand in only for pods that do not exist, since a later run of the same group must
 * start whole too. For that reason they do not count beside another controller's pods that all wait. */
static int32_t count_lacking(const struct cluster *cluster, const struct gang *gang, atom role,
                             int64_t minimum)
{
    const struct map *placed = gang_pods(cluster, gang, STANDING_PLACED);
    const struct map *waiting = gang_pods(cluster, gang, STANDING_WAITING);
    const struct map *succeeded = gang_pods(cluster, gang, STANDING_SUCCEEDED);
    const struct map *sets[] = {placed, waiting, succeeded};
    int64_t counts[COUNT_OF(sets)];

    for (size_t i = 0; i < COUNT_OF(sets); i++) {
        counts[i] = role ? 0 : (int64_t)sets[i]->count;
        for (size_t at = 0; role && at < sets[i]->count; at++)
            counts[i] += gang_role(meta_of(sets[i]->items[at].value)) == role;
    }

    int64_t lacking = minimum - counts[0];
    if (lacking > counts[1] && succeeded->count > 0 &&
        (placed->count > 0 || waiting->count == 0 || shares_a_controller(succeeded, waiting->items[0].value)))
        lacking = MAX(counts[1], lacking - counts[2]);
    return (int32_t)MAX(lacking, 0);
}

int32_t gang_lacking_in(const struct cluster *cluster, const struct gang *gang, const struct resource *role)
{
    return count_lacking(cluster, gang, role->name, role->amount);
}

int32_t gang_lacking(const struct cluster *cluster, const struct gang *gang)
{
    int32_t in_all = count_lacking(cluster, gang, NULL, gang->minimum), in_roles = 0;

    EACH (role, gang->roles)
        in_roles += gang_lacking_in(cluster, gang, role);
    return MAX(in_all, in_roles);
}

bool gang_is_forming(const struct cluster *cluster, const struct pod *pod)
{
    struct gang gang = gang_of(cluster, pod);

    return gang.key && !gang.problem && gang_lacking(cluster, &gang) > 0;
}

const struct node *gang_anchor(const struct cluster *cluster, const struct gang *gang)
{
    MAP_EACH (entry, *gang_pods(cluster, gang, STANDING_PLACED)) {
        const struct host *host = cluster_host(cluster, ((const struct pod *)entry->value)->node_name);
        if (host)
            return host->node;
    }
    return NULL;
}

static bool is_placed_in(const struct pod *pod, const struct gang_key *key)
{
    return pod->node_name && !pod->meta->deletion_s && pod_gang(pod) == key;
}

bool gang_is_broken_without(const struct cluster *cluster, const struct gang *gang,
                            const struct pointers *leaving)
{
    const struct map *placed = gang_pods(cluster, gang, STANDING_PLACED);
    AUTO(map) left = {0}; /* by role */
    int64_t lost = 0;

    VEC_EACH (pod, *leaving) {
        if (is_placed_in(*pod, gang->key)) {
            lost++;
            map_add(&left, gang_role(meta_of(*pod)), NULL, -1);
        }
    }
    if (lost == 0 || (int64_t)placed->count - lost < gang->minimum)
        return lost > 0;
    for (size_t at = 0; gang->roles && at < placed->count; at++)
        map_add(&left, gang_role(meta_of(placed->items[at].value)), NULL, 1);
    EACH (role, gang->roles) {
        if (map_count_of(&left, role->name, NULL) < role->amount)
            return true;
    }
    return false;
}

void gang_add_fellow_victims(const struct cluster *cluster, struct pointers *victims)
{
    AUTO(map) seen = {0}; /* victims, and gangs that have been judged */
    size_t direct = gang_index_is_empty(&cluster->gangs) ? 0 : victims->count;

    for (size_t i = 0; i < direct; i++)
        map_add(&seen, victims->items[i], NULL, 1);
    for (size_t i = 0; i < direct; i++) {
        const struct pod *victim = victims->items[i];
        const struct gang_key *key = victim->meta->deletion_s ? NULL : pod_gang(victim);
        if (!key || map_add(&seen, key, NULL, 1) > 1)
            continue;

        struct gang gang = gang_of(cluster, victim);
        bool has_surplus = key->kind != KIND_POD_GROUP && !gang_is_broken_without(cluster, &gang, victims);
        if (!gang.goes_whole || has_surplus)
            continue;
        MAP_EACH (entry, *gang_pods(cluster, &gang, STANDING_PLACED)) {
            if (!map_get(&seen, entry->value, NULL))
                pointers_add(victims, entry->value);
        }
    }
}

static nanos free_below(const struct host *host, atom resource, int64_t priority)
{
    nanos room = host_allocatable(host, resource) - host_requested(host, resource);

    for (size_t i = 0; priority > INT32_MIN && i < host->pods.count; i++) {
        const struct pod *pod = host->pods.items[i];
        if (pod->shape->priority < priority)
            room += pod_amount(pod, resource);
    }
    return MAX(room, 0);
}

atom gang_resources_lacking(struct cluster *cluster, const struct gang *gang, int64_t priority)
{
    return gang_resources_lacking_on(cluster, gang, priority, cluster->nodes.present, "the cluster");
}

atom gang_resources_lacking_on(struct cluster *cluster, const struct gang *gang, int64_t priority,
                               struct bitset nodes, const char *where)
{
    EACH (wanted, gang->min_resources) {
        nanos room = 0;

        BITSET_EACH (slot, nodes) {
            const struct host *host = cluster->nodes.hosts[slot];
            if (!host->node->cordoned && (room += free_below(host, wanted->name, priority)) >= wanted->amount)
                break;
        }
        if (room < wanted->amount)
            return atom_format("minResources asks for %s %s, and %s has room for %s",
                               amount_text(wanted->name, wanted->amount).text, wanted->name, where,
                               amount_text(wanted->name, (int64_t)room).text);
    }
    return NULL;
}
