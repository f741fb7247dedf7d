#include "plan/scale/inferred_groups.h"

#include "model/node_facts.h"
#include "model/prices.h"
#include "plan/scale/own_labels.h"
#include "plan/scale/survey.h"
#include "plan/workloads/workloads.h"

/* Machines of one type differ a little in memory, by their firmware and kernel. */
#define MEMORY_TOLERANCE 0.02

/* On fewer nodes, a label's values may all differ by chance. */
enum { SERIAL_LABEL_NODES = 8 };

struct census {
    struct map nodes_by_label; /* counts, as are the others */
    struct map nodes_by_key, values_by_key;
};

static void census_free(struct census *census)
{
    map_free(&census->nodes_by_label);
    map_free(&census->nodes_by_key);
    map_free(&census->values_by_key);
}

static void census_add(struct census *census, const struct node *node)
{
    EACH (label, node->meta->labels) {
        map_add(&census->nodes_by_key, label->key, NULL, 1);
        if (map_add(&census->nodes_by_label, label, NULL, 1) == 1)
            map_add(&census->values_by_key, label->key, NULL, 1);
    }
}

static bool is_bought(const struct node *node)
{
    LIST(label) labels = node->meta->labels;

    return !node->unreadable && !node_is_control_plane(node) &&
           labels_get(labels, ATOM("type")) != ATOM("virtual-kubelet") &&
           labels_get(labels, ATOM("eks.amazonaws.com/compute-type")) != ATOM("fargate");
}

static atom pool_of(const struct node *node)
{
    const atom keys[] = {ATOM("karpenter.sh/nodepool"),           ATOM("eks.amazonaws.com/nodegroup"),
                         ATOM("cloud.google.com/gke-nodepool"),   ATOM("kubernetes.azure.com/agentpool"),
                         ATOM("doks.digitalocean.com/node-pool"), ATOM("kops.k8s.io/instancegroup")};

    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        if (labels_get(node->meta->labels, keys[i]))
            return labels_get(node->meta->labels, keys[i]);
    }
    return NULL;
}

static bool is_own_label(const struct census *census, const struct node *node, const struct label *label)
{
    intptr_t nodes = map_count_of(&census->nodes_by_key, label->key, NULL);

    if (label->key == LABEL_HOSTNAME)
        return true;
    return map_count_of(&census->nodes_by_label, label, NULL) == 1 &&
           (label_names_node(label, node) ||
            (nodes >= SERIAL_LABEL_NODES && map_count_of(&census->values_by_key, label->key, NULL) == nodes));
}

static int compare_taints(const void *a, const void *b)
{
    const struct taint *first = *(const struct taint *const *)a, *second = *(const struct taint *const *)b;
    int order = atom_compare(first->key, second->key);

    return order ? order : COMPARE(first->effect, second->effect);
}

/* All in which like nodes are equal, as one value. */
static const void *likeness_of(const struct cluster *cluster, const struct scale_options *options,
                               const struct census *census, const struct node *node)
{
    struct pointers parts = {0};
    int64_t devices = 0;

    EACH (taint, node->taints) {
        if (!scale_is_passing_taint(options, taint))
            pointers_add(&parts, taint);
    }
    VEC_SORT(parts, compare_taints);
    EACH (label, node->meta->labels) {
        if (!is_own_label(census, node, label))
            pointers_add(&parts, label);
    }
    EACH (resource, resources_or(node->capacity, node->allocatable)) {
        if (resource->amount > 0 && resource->name != RESOURCE_MEMORY &&
            resource->name != RESOURCE_EPHEMERAL_STORAGE)
            pointers_add(&parts, resource);
    }
    EACH (slice, slices_of_node(cluster, node->meta->name))
        devices += (int64_t)list_count(slice->devices);
    pointers_add(&parts, atom_format("%s %s %s %s %s", number_text(devices).text, atom_text(pool_of(node)),
                                     atom_text(node_instance_type(node)), atom_text(node_zone(node)),
                                     atom_text(labels_get(node->meta->annotations, ANNOTATION_PRICE))));
    return pointers_to_list(&parts);
}

static atom title_of(const struct node *node)
{
    atom type = node_instance_type(node), pool = pool_of(node), zone = node_zone(node);

    if (!type)
        type = atom_format("%scpu-%.0fgi", amount_text(RESOURCE_CPU, node_capacity(node, RESOURCE_CPU)).text,
                           (double)node_capacity(node, RESOURCE_MEMORY) / (1 << 30));
    return atom_format("%s%s%s%s%s", atom_text(pool), pool ? "-" : "", type, zone ? "-" : "",
                       atom_text(zone));
}

static const struct machine_meta *invented_meta(enum machine_kind kind, atom name)
{
    return machine_meta_intern(&(struct machine_meta){.api_group = CLUSTER_API_GROUP,
                                                      .kind_name = ATOM("Inferred"),
                                                      .namespace = ATOM("inferred"),
                                                      .name = name,
                                                      .kind = kind});
}

static void complete(struct node_group *group, const struct group_options *options, struct map *titles)
{
    atom title = title_of(group->members.items[0].node), name = title;

    while (map_add(titles, name, NULL, 1) > 1)
        name = atom_format("%s-%d", title, (int)map_add(titles, title, titles, 1) + 1);
    group->name = group->id = atom_format("inferred/%s", name);
    group->target = (int32_t)group->members.count;
    group->max_size = group->target + INFERRED_GROWTH;
    group->options = *options;
    group->inferred = true;
    group->source = scalable_intern(
        &(struct scalable){.meta = invented_meta(MACHINE_SET, name), .replicas = group->target});
}

static int compare_memory(const void *a, const void *b)
{
    int order = COMPARE(node_capacity(*(const struct node *const *)a, RESOURCE_MEMORY),
                        node_capacity(*(const struct node *const *)b, RESOURCE_MEMORY));

    return order ? order : objects_compare(a, b);
}

static int compare_names(const void *a, const void *b)
{
    return atom_compare(((const struct node_group *)a)->name, ((const struct node_group *)b)->name);
}

/* Nodes come by rising memory, so only the latest group of their likeness can take them. */
static struct node_group *group_for(struct node_groups *groups, struct map *latest, const void *likeness,
                                    const struct node *node)
{
    intptr_t number = map_count_of(latest, likeness, NULL);

    if (number > 0) {
        const struct node *smallest = groups->items[number - 1].members.items[0].node;
        if ((double)node_capacity(node, RESOURCE_MEMORY) <=
            (double)node_capacity(smallest, RESOURCE_MEMORY) * (1 + MEMORY_TOLERANCE))
            return &groups->items[number - 1];
    }
    VEC_PUSH(*groups, (struct node_group){0});
    map_add(latest, likeness, NULL, (intptr_t)groups->count - number);
    return &groups->items[groups->count - 1];
}

void scale_infer_groups(struct node_groups *groups, const struct cluster *cluster,
                        const struct scale_options *options, const struct group_options *defaults)
{
    AUTO(pointers) nodes = {0};
    AUTO(census) census = {0};
    AUTO(map) latest = {0};
    AUTO(map) titles = {0};

    MAP_EACH (entry, cluster->objects[KIND_NODE]) {
        census_add(&census, entry->value);
        if (is_bought(entry->value))
            pointers_add(&nodes, entry->value);
    }
    VEC_SORT(nodes, compare_memory);
    VEC_EACH (item, nodes) {
        const struct node *node = *item;
        struct node_group *group =
            group_for(groups, &latest, likeness_of(cluster, options, &census, node), node);
        const struct machine machine = {.meta = invented_meta(MACHINE_SINGLE, node->meta->name),
                                        .node_name = node->meta->name};
        VEC_PUSH(group->members, (struct member){machine_intern(&machine), node});
    }
    VEC_EACH (group, *groups)
        complete(group, defaults, &titles);
    VEC_SORT(*groups, compare_names);
}
