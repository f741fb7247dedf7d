#include "plan/scale/buffers.h"

#include "plan/replacement.h"
#include "plan/scale/buffer_size.h"
#include "plan/scale/demand.h"

/* A stand-in has only this label. With its model's, it would count in real pods' spread and affinity rules,
 * and a plan could put those where no scheduler will. So its own rules about its like are turned to this one.
 */
static LIST(label) own_labels(const struct buffer_verdict *verdict)
{
    return labels_with(NULL, ATOM("berth/buffer"), verdict->buffer->meta->name);
}

static bool is_about_its_like(const struct pod_term *term, const struct meta *meta)
{
    return selector_matches(term->selector, meta->labels) &&
           (!term->namespaces || term->namespace_selector || list_has(term->namespaces, meta->namespace));
}

static LIST(pod_term) turned_terms(const struct buffer_verdict *verdict, LIST(pod_term) terms,
                                   bool keep_original)
{
    struct pointers turned = {0};

    EACH (term, terms) {
        bool own = is_about_its_like(term, verdict->model->meta);
        if (own)
            pointers_add(&turned,
                         pod_term_intern(&(struct pod_term){
                             .key = term->key, .selector = selector_from_labels(own_labels(verdict))}));
        if (!own || keep_original)
            pointers_add(&turned, term);
    }
    return pointers_to_list(&turned);
}

static LIST(spread) turned_spreads(const struct buffer_verdict *verdict)
{
    struct pointers turned = {0};

    EACH (spread, verdict->model->shape->spreads) {
        struct spread copy = *spread;
        if (selector_matches(spread->selector, verdict->model->meta->labels)) {
            copy.selector = selector_from_labels(own_labels(verdict));
            copy.match_label_keys = NULL;
        }
        pointers_add(&turned, spread_intern(&copy));
    }
    return pointers_to_list(&turned);
}

/* Its priority is the lowest that still buys and keeps a node. Without a spec it uses no quota. */
static const struct shape *shape_for(const struct scale_planner *planner,
                                     const struct buffer_verdict *verdict)
{
    struct shape shape = *verdict->model->shape;

    shape.spreads = turned_spreads(verdict);
    shape.anti_affinity = turned_terms(verdict, shape.anti_affinity, true);
    shape.affinity = verdict->has_peers ? shape.affinity : turned_terms(verdict, shape.affinity, false);
    shape.priority = (int32_t)planner->options->expendable_below;
    shape.has_priority = true;
    shape.never_preempts = false;
    shape.gates = NULL;
    shape.named_gang = NULL;
    shape.spec = NULL;
    return shape_intern(&shape);
}

static void add_stand_ins(struct scale_planner *planner, const struct buffer_verdict *verdict)
{
    const struct shape *shape = shape_for(planner, verdict);
    atom name = atom_format("%s/buffer", verdict->buffer->meta->name);
    struct meta meta = {.kind = KIND_POD,
                        .namespace = verdict->buffer->meta->namespace,
                        .labels = own_labels(verdict),
                        .controller =
                            owner_intern(&(struct owner){.kind = OWNER_OF_STAND_INS, .name = name})};

    for (int64_t i = 0; i < verdict->count; i++) {
        meta.name = atom_format("%s-%d", name, (int)i);
        demand_add(planner, &planner->demands,
                   pod_intern(&(struct pod){.meta = meta_intern(&meta), .shape = shape}))
            ->stands_in = true;
    }
}

/* Small pods would otherwise break up the room that large ones need. */
static int compare_sizes(const void *a, const void *b)
{
    const struct buffer_verdict *first = *(const struct buffer_verdict *const *)a,
                                *second = *(const struct buffer_verdict *const *)b;
    int order = COMPARE(shape_amount(second->model->shape, RESOURCE_CPU),
                        shape_amount(first->model->shape, RESOURCE_CPU));

    order = order ? order
                  : COMPARE(shape_amount(second->model->shape, RESOURCE_MEMORY),
                            shape_amount(first->model->shape, RESOURCE_MEMORY));
    return order ? order : COMPARE(first, second);
}

void buffers_gather(struct scale_planner *planner)
{
    struct scale_plan *plan = planner->plan;
    AUTO(pointers) usable = {0};

    if (!planner->options->keeps_buffers)
        return;
    MAP_EACH (entry, planner->request->provisioning->buffers.map) {
        const struct capacity_buffer *buffer = entry->value;
        if (!buffer->meta->deletion_s && buffer->strategy == BUFFER_ACTIVE_STRATEGY)
            VEC_PUSH(plan->buffers, (struct buffer_verdict){.buffer = buffer});
    }
    VEC_SORT(plan->buffers, objects_compare); /* a verdict starts with its buffer */
    buffers_measure(planner);
    VEC_EACH (verdict, plan->buffers) {
        if (verdict->problem)
            pointers_add(&plan->warnings, atom_format("CapacityBuffer %s keeps no room: %s",
                                                      object_name(verdict->buffer), verdict->problem));
        else
            pointers_add(&usable, verdict);
    }
    VEC_SORT(usable, compare_sizes);
    VEC_EACH (verdict, usable)
        add_stand_ins(planner, *verdict);
}

void buffers_judge(struct scale_planner *planner)
{
    AUTO(map) imagined = {0};
    AUTO(map) verdicts = {0};

    if (planner->plan->buffers.count == 0)
        return;
    VEC_EACH (node, planner->imagined)
        map_put(&imagined, node->host->name, NULL, node);
    VEC_EACH (verdict, planner->plan->buffers)
        map_put(&verdicts, verdict->buffer->meta->namespace, own_labels(verdict), verdict);
    VEC_EACH (demand, planner->demands) {
        const struct meta *meta = demand->pod->meta;
        struct buffer_verdict *verdict =
            demand->stands_in ? map_get(&verdicts, meta->namespace, meta->labels) : NULL;

        if (verdict && demand->node_name)
            ++*(map_get(&imagined, demand->node_name, NULL) ? &verdict->coming : &verdict->ready);
    }
}
