#include "plan/scale/stand_ins.h"

#include "plan/replacement.h"

enum { GRAINS_PER_NODE = 8, GRAIN_LIMIT = 4000 };

static LIST(label) without(LIST(label) labels, atom key)
{
    struct pointers kept = {0};

    EACH (label, labels) {
        if (label->key != key)
            pointers_add(&kept, label);
    }
    return pointers_to_list(&kept);
}

const struct meta *stand_in_meta(const struct meta *model, atom gang_name, size_t index, size_t size)
{
    return meta_intern(&(struct meta){
        .kind = KIND_POD,
        .namespace = model->namespace,
        .name = atom_format("%s-%zu", gang_name, index),
        .labels = without(model->labels, LABEL_COSCHEDULING_GROUP),
        .annotations = labels_with(without(model->annotations, ANNOTATION_VOLCANO_GROUP),
                                   ANNOTATION_GANG_SIZE, atom_format("%zu", size)),
        .controller = owner_intern(&(struct owner){.kind = OWNER_OF_STAND_INS, .name = gang_name})});
}

void stand_in_add(struct scale_planner *planner, struct lot *lot, const struct pod *pod, bool extra)
{
    struct demand *demand = lot_add(planner, lot, pod);

    demand->stands_in = true;
    demand->extra = extra;
    planner->stand_in_count++;
}

/* Nothing says how the sum is divided, so it is cut fine enough to pack into any group's nodes. */
static int64_t count_grains(const struct scale_planner *planner, LIST(resource) total)
{
    int64_t count = 1;

    VEC_EACH (supply, planner->supplies) {
        EACH (resource, total) {
            int64_t room = resources_get(supply->room, resource->name);
            if (room > 0 && resource->name != RESOURCE_PODS)
                count = MAX(count, (resource->amount - 1) / MAX(room / GRAINS_PER_NODE, 1) + 1);
        }
    }
    return MIN(count, GRAIN_LIMIT);
}

/* A launcher has no GPU, which shows when the others' share is whole only without it. */
static int64_t count_members(const struct gang *gang)
{
    EACH (resource, gang->min_resources) {
        if (resource_is_extended(resource->name) && resource->amount % gang->minimum != 0 &&
            resource->amount % (gang->minimum - 1) == 0)
            return gang->minimum - 1;
    }
    return gang->minimum;
}

/* One of `count` parts. It tolerates the taints that are named after its extended resources. */
static const struct shape *share_of(LIST(resource) total, int64_t index, int64_t count,
                                    const struct shape *like)
{
    struct shape shape = {.scheduler_name = like->scheduler_name,
                          .tolerations = like->tolerations,
                          .node_selector = like->node_selector,
                          .priority = like->priority,
                          .has_priority = true};

    total = resources_with(total, RESOURCE_CPU, resources_get(total, RESOURCE_CPU));
    total = resources_with(total, RESOURCE_MEMORY, resources_get(total, RESOURCE_MEMORY));
    EACH (resource, total) {
        int64_t amount = resource->amount / count + (index < resource->amount % count);

        if (resource->name != RESOURCE_PODS)
            shape.requests = list_with(shape.requests, pod_request_intern(&(struct pod_request){
                                                           resource->name, amount, amount, amount, 0}));
        if (resource_is_extended(resource->name))
            shape.tolerations =
                list_with(shape.tolerations,
                          toleration_intern(&(struct toleration){.key = resource->name, .any_value = true}));
    }
    return shape_intern(&shape);
}

static atom name_for(const struct gang *gang)
{
    return atom_format("%s/%s", gang->key->name, gang->key->kind == KIND_VOLCANO_GROUP ? "task" : "member");
}

void stand_ins_for_group(struct scale_planner *planner, struct lot *lot, const struct gang *gang)
{
    int64_t count = gang->minimum > 1 ? count_members(gang) : count_grains(planner, gang->min_resources);
    const struct meta model = {.namespace = gang->key->namespace,
                               .annotations = gang->group->meta->annotations};
    const struct shape plain = {.scheduler_name = planner->options->config->profiles.items[0].scheduler_name};

    for (int64_t i = 0; i < count; i++)
        stand_in_add(
            planner, lot,
            pod_intern(&(struct pod){.meta = stand_in_meta(&model, name_for(gang), (size_t)i, (size_t)count),
                                     .shape = share_of(gang->min_resources, i, count, &plain)}),
            false);
}

LIST(resource) resources_beyond(const struct gang *gang, const struct pointers *pods)
{
    LIST(resource) rest = NULL;

    EACH (resource, gang->min_resources) {
        int64_t left = resource->name == RESOURCE_PODS ? 0 : resource->amount;
        for (size_t i = 0; i < pods->count && left > 0; i++)
            left -= shape_amount(((const struct pod *)pods->items[i])->shape, resource->name);
        if (left > 0)
            rest = resources_with(rest, resource->name, left);
    }
    return rest;
}

void stand_ins_for_rest(struct scale_planner *planner, struct lot *lot, const struct gang *gang,
                        LIST(resource) rest)
{
    const struct shape *like = lot_leader(lot)->pod->shape;
    int64_t count = rest && planner->stand_in_count < STAND_IN_LIMIT ? count_grains(planner, rest) : 0;

    for (int64_t i = 0; i < count; i++) {
        struct meta meta = {.kind = KIND_POD,
                            .namespace = gang->key->namespace,
                            .name = atom_format("%s-%d", name_for(gang), (int)i)};
        stand_in_add(
            planner, lot,
            pod_intern(&(struct pod){.meta = meta_intern(&meta), .shape = share_of(rest, i, count, like)}),
            true);
    }
}
