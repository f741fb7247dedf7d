#include "plan/scale/balance.h"

#include "plan/scale/devices.h"

static bool tells_groups_apart(const struct scale_options *options, atom key)
{
    const atom per_place[] = {LABEL_HOSTNAME,
                              LABEL_ZONE,
                              LABEL_REGION,
                              LABEL_BETA_ZONE,
                              LABEL_BETA_REGION,
                              ATOM("beta.kubernetes.io/fluentd-ds-ready"),
                              ATOM("kops.k8s.io/instancegroup")};

    if (options->balancing_labels)
        return list_has(options->balancing_labels, key);
    for (size_t i = 0; i < COUNT_OF(per_place); i++) {
        if (key == per_place[i])
            return false;
    }
    return !list_has(options->balancing_ignored_labels, key);
}

static bool is_close(LIST(resource) a, LIST(resource) b, atom resource, double tolerance)
{
    double first = (double)resources_get(a, resource), second = (double)resources_get(b, resource);

    return MAX(first, second) - MIN(first, second) <= MAX(0, MAX(first, second)) * tolerance;
}

static bool has_resources_of(const struct scale_options *options, const struct supply *a,
                             const struct supply *b)
{
    const struct node *first = a->plan->template->node, *second = b->plan->template->node;

    EACH (slice, b->plan->template->slices) {
        if (slices_count_devices(a->plan->template->slices, slice->driver) !=
            slices_count_devices(b->plan->template->slices, slice->driver))
            return false;
    }
    EACH (resource, second->allocatable) {
        atom name = resource->name;
        if (!is_close(first->capacity, second->capacity, name,
                      name == RESOURCE_MEMORY ? options->memory_tolerance : 0) ||
            !is_close(first->allocatable, second->allocatable, name, options->allocatable_tolerance) ||
            !is_close(a->room, b->room, name, options->free_tolerance))
            return false;
    }
    return true;
}

const void *supply_likeness(const struct scale_options *options, const struct supply *supply)
{
    const struct node *node = supply->plan->template->node;
    struct pointers parts = {0};

    EACH (label, node->meta->labels) {
        if (tells_groups_apart(options, label->key))
            pointers_add(&parts, label);
    }
    if (!options->balancing_labels && resources_find(node->allocatable, RESOURCE_CPU))
        pointers_add(&parts, resource_intern(&(struct resource){
                                 RESOURCE_CPU, resources_get(node->capacity, RESOURCE_CPU)}));
    return pointers_to_list(&parts);
}

bool supplies_are_similar(const struct scale_options *options, const struct supply *a, const struct supply *b)
{
    return options->balancing_labels || (has_resources_of(options, a, b) && has_resources_of(options, b, a));
}
