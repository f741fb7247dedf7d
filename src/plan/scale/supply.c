#include "plan/scale/supply.h"

#include "engine/attempt.h"
#include "engine/placement.h"
#include "engine/pod_devices.h"
#include "model/prices.h"
#include "plan/scale/devices.h"
#include "plan/scale/own_labels.h"
#include "plan/scale/survey.h"
#include "plan/workloads/workloads.h"

/* Labels, allocatable resources and daemons can lag behind Ready. */
enum { SETTLED_AFTER_S = 60 };

static const struct pod *resident_of(const struct pod *pod, atom name, atom node_name)
{
    struct meta meta = *pod->meta;
    struct shape shape = *pod->shape;

    meta.name = name;
    meta.uid = NULL;
    shape.node_selector = NULL; /* a daemon's names its own node */
    shape.mounts = NULL;
    shape.device_claims = NULL;
    return pod_intern(
        &(struct pod){.meta = meta_intern(&meta), .shape = shape_intern(&shape), .node_name = node_name});
}

static const struct node_template *template_from(const struct scale_planner *planner,
                                                 const struct node_group *group, const struct node *model)
{
    bool real = model != group->described;
    const struct csi_node *csi =
        real ? cluster_get(planner->cluster, KIND_CSI_NODE, NULL, model->meta->name) : NULL;
    LIST(label) declared = group->described ? group->described->meta->labels : NULL;
    struct meta meta = {.kind = KIND_NODE,
                        .labels = real ? own_labels_blank(planner->cluster, model, declared) : declared};
    struct node node = {.meta = meta_intern(&meta),
                        .allocatable = model->allocatable,
                        .capacity = model->capacity,
                        .declared_features = model->declared_features,
                        .ready = true};
    struct pointers residents = {0};

    EACH (taint, model->taints) {
        if (!scale_is_passing_taint(planner->options, taint))
            node.taints = list_with(node.taints, taint);
    }
    if (real) {
        VEC_EACH (item, cluster_host(planner->cluster, model->meta->name)->pods) {
            const struct pod *pod = *item;
            if (scale_is_resident(pod) && !pod->meta->deletion_s && !controller_of(planner->cluster, pod))
                pointers_add(&residents, resident_of(pod, pod->meta->name, NULL));
        }
    }
    VEC_SORT(residents, objects_compare);
    return node_template_intern(
        &(struct node_template){.node = node_intern(&node),
                                .residents = pointers_to_list(&residents),
                                .attach_limits = csi ? csi->attach_limits : group->attach_limits,
                                .slices = real ? slices_of_node(planner->cluster, model->meta->name)
                                               : scale_slices_known(planner, group),
                                .made_from = group->source->template,
                                .group_uid = group->source->meta->uid});
}

static bool is_good_sample(const struct scale_planner *planner, const struct node_group *group,
                           const struct member *member)
{
    return scale_member_state(planner, group, member) == NODE_READY && !member->node->cordoned &&
           (planner->options->ignore_timers ||
            planner->request->now_s - member->node->ready_changed_s >= SETTLED_AFTER_S);
}

/* The newest is the likeliest to come from the group's present machine template. */
static const struct node *newer(const struct node *best, const struct node *node)
{
    return !best || node->meta->created_s > best->meta->created_s ? node : best;
}

static void choose_template(const struct scale_planner *planner, struct group_plan *plan)
{
    const struct node_group *group = plan->group;
    const struct node_template *remembered =
        kept_map_get(&planner->request->history->templates, group->id, NULL);
    const struct node *good = NULL, *equipped = NULL, *ready = NULL, *any = NULL;
    int equipped_lead = 0;

    VEC_EACH (member, group->members) {
        if (!member->node)
            continue;
        any = newer(any, member->node);
        if (scale_member_state(planner, group, member) == NODE_READY)
            ready = newer(ready, member->node);
        if (!is_good_sample(planner, group, member))
            continue;
        bool lacks = scale_lacks_devices(planner, group, member->node);
        good = newer(good, member->node);
        equipped = lacks ? equipped : newer(equipped, member->node);
        equipped_lead += lacks ? -1 : 1;
    }
    /* One node's broken driver says nothing of the next node, unless most are like that. */
    good = equipped_lead >= 0 ? equipped : good;
    if (!good && remembered && remembered->made_from == group->source->template &&
        remembered->group_uid == group->source->meta->uid) {
        plan->template = remembered;
        return;
    }
    const struct node *model = good ? good : group->described ? group->described : ready ? ready : any;
    plan->sampled = good && good == equipped;
    plan->template = model ? template_from(planner, group, model) : NULL;
}

static bool runs_pod_of(const struct host *host, const struct owner *owner, atom namespace)
{
    VEC_EACH (pod, host->pods) {
        const struct meta *meta = meta_of(*pod);
        if (meta->controller && meta->namespace == namespace && meta->controller->name == owner->name &&
            meta->controller->kind == owner->kind)
            return true;
    }
    return false;
}

static int compare_priorities(const void *a, const void *b)
{
    const struct pod *first = *(const struct pod *const *)a, *second = *(const struct pod *const *)b;
    int order = COMPARE(second->shape->priority, first->shape->priority);

    return order ? order : objects_compare(a, b);
}

static bool try_resident(struct scale_planner *planner, const struct pod *pod, const struct host *host)
{
    const struct profile *profile =
        config_profile_or_first(planner->options->config, pod->shape->scheduler_name);
    AUTO(attempt) attempt = attempt_begin(planner->cluster, profile, pod);

    attempt_only(&attempt, host);
    return attempt_filter(&attempt) && cluster_place(planner->cluster, profile, pod, host);
}

/* Puts on the node a pod like `model`, with devices of its own, if it fits. */
static bool try_with_devices(struct scale_planner *planner, const struct pod *model, atom name,
                             const struct host *host)
{
    struct pod pod = *resident_of(model, name, NULL);
    struct shape shape = *pod.shape;

    shape.device_claims = model->shape->device_claims;
    pod.shape = shape_intern(&shape);
    return try_resident(planner, pod_make_claims(planner->cluster, pod_intern(&pod)), host);
}

/* Puts on the node the DaemonSet pods that it lacks and has room for. */
static void start_daemons(struct scale_planner *planner, const struct host *host)
{
    AUTO(pointers) daemons = {0};

    expand_daemons(planner->cluster, host->node, &daemons, NULL);
    VEC_SORT(daemons, compare_priorities);
    VEC_EACH (item, daemons) {
        const struct pod *pod = resident_of(*item, meta_of(*item)->name, NULL);
        if (runs_pod_of(host, pod->meta->controller, pod->meta->namespace))
            continue;
        /* One whose devices are not known to be there still takes its room. */
        if (!pod_uses_devices(planner->cluster, *item) ||
            !try_with_devices(planner, *item, pod->meta->name, host))
            try_resident(planner, pod, host);
    }
}

static void install_drivers(struct scale_planner *planner, const struct node_template *template, atom name)
{
    scale_publish_devices(planner->cluster, template->slices, name);
    if (template->attach_limits)
        cluster_put(planner->cluster,
                    csi_node_intern(&(struct csi_node){
                        .meta = meta_intern(&(struct meta){.kind = KIND_CSI_NODE, .name = name}),
                        .attach_limits = template->attach_limits}));
}

/* Puts in the cluster a node like the template, and returns its host. */
static const struct host *put_node(struct scale_planner *planner, const struct node_template *template,
                                   atom name)
{
    struct node node = *template->node;
    struct meta meta = {.kind = KIND_NODE, .name = name, .labels = own_labels_fill(node.meta->labels, name)};

    node.meta = meta_intern(&meta);
    cluster_put(planner->cluster, node_intern(&node));
    install_drivers(planner, template, name);
    return cluster_host(planner->cluster, name);
}

/* No real node has a slash in its name. */
static atom imagined_name(const struct scale_planner *planner, const struct supply *supply, bool upcoming)
{
    const struct node_group *group = supply->plan->group;
    bool shared =
        supply->index > 0 && planner->plan->groups.items[supply->index - 1].group->name == group->name;

    return atom_format("%s#%s%d", shared ? group->id : group->name, upcoming ? "upcoming-" : "",
                       (upcoming ? supply->imagined : supply->bought) + 1);
}

/* Every node of a group has the same residents, so they are worked out once. */
static void find_residents(struct scale_planner *planner, struct supply *supply)
{
    AUTO(whatif) whatif = whatif_begin(planner->cluster);
    const struct node_template *template = supply->plan->template;
    const struct host *host = put_node(planner, template, imagined_name(planner, supply, false));

    EACH (pod, template->residents)
        cluster_put(planner->cluster,
                    resident_of(pod, atom_format("%s/%s", host->name, pod->meta->name), host->name));
    start_daemons(planner, host);
    supply->residents = list_from(host->pods.items, host->pods.count);
    EACH (resource, template->node->allocatable)
        supply->room = list_with(
            supply->room, resource_intern(&(struct resource){
                              resource->name, resource->amount - host_requested(host, resource->name)}));
}

static atom why_closed(const struct scale_planner *planner, const struct group_plan *plan)
{
    const struct node_group *group = plan->group;
    atom failure = kept_map_get(&planner->request->history->backed_off, group->id, NULL);

    if (!plan->template)
        return ATOM("it has no node to copy, and no annotations that give its cpu and memory");
    if (group->inert)
        return atom_format("it %s", group->inert);
    if (failure)
        return atom_format("it is backing off after a failure: %s", failure);
    if (!plan->healthy)
        return atom_format("%d of its %d nodes are unready", plan->counts.unready,
                           registered_nodes(&plan->counts));
    return NULL;
}

void supply_prepare(struct scale_planner *planner, struct supply *supply)
{
    struct group_plan *plan = supply->plan;

    choose_template(planner, plan);
    if (plan->template) {
        find_residents(planner, supply);
        plan->residents = supply->residents;
        plan->price = price_of(planner->options->prices, plan->group, plan->template->node);
    }
    supply->closed = why_closed(planner, plan);
    supply->last_resort = plan->counts.failed + plan->counts.long_unregistered > 0;
    supply->priority = group_priorities_rank(planner->request->priorities, plan->group);
}

/* Unlike the other residents they are placed each time, since other nodes may reach the same devices. */
static void start_device_users(struct scale_planner *planner, const struct supply *supply,
                               const struct host *host)
{
    EACH (pod, supply->residents) {
        if (!pod_uses_devices(planner->cluster, pod))
            continue;
        atom name = atom_format("%s/user-%zu", host->name, host->pods.count);
        if (!try_with_devices(planner, pod, name, host))
            cluster_put(planner->cluster, resident_of(pod, name, host->name));
    }
}

const struct host *supply_add_node(struct scale_planner *planner, struct supply *supply, bool upcoming)
{
    if ((size_t)supply->imagined == supply->made.count) {
        const struct host *host =
            put_node(planner, supply->plan->template, imagined_name(planner, supply, upcoming));
        const void *csi_node = cluster_get(planner->cluster, KIND_CSI_NODE, NULL, host->name);
        struct pointers objects = {0};
        pointers_add(&objects, host->node);
        if (csi_node)
            pointers_add(&objects, csi_node);
        EACH (slice, slices_of_node(planner->cluster, host->name))
            pointers_add(&objects, slice);
        EACH (pod, supply->residents) {
            if (!pod_uses_devices(planner->cluster, pod))
                pointers_add(&objects,
                             resident_of(pod, atom_format("%s/%zu", host->name, objects.count), host->name));
        }
        pointers_add(&supply->made, pointers_to_list(&objects));
    }
    LIST(object) objects = supply->made.items[supply->imagined++];
    EACH (object, objects)
        cluster_put(planner->cluster, object);

    const struct host *host = cluster_host(planner->cluster, meta_of(objects[0])->name);
    start_device_users(planner, supply, host);
    VEC_PUSH(planner->imagined, (struct imagined){supply, host, upcoming});
    scale_count_node(planner, supply->plan->template->node, supply->plan->template->slices, 1);
    supply->bought += !upcoming;
    planner->bought += !upcoming;
    return host;
}

void supply_imagine_ready(struct scale_planner *planner, struct supply *supply, const struct node *booting)
{
    const struct node_template *template = supply->plan->template;
    const struct host *host = cluster_host(planner->cluster, booting->meta->name);
    struct node node = *template->node;
    struct meta meta = *booting->meta;

    /* Its own labels win, since a group may span zones. */
    EACH (label, own_labels_fill(template->node->meta->labels, meta.name)) {
        if (!labels_find(meta.labels, label->key))
            meta.labels = labels_with(meta.labels, label->key, label->value);
    }
    node.meta = meta_intern(&meta);
    cluster_put(planner->cluster, node_intern(&node));
    install_drivers(planner, template, meta.name);
    start_daemons(planner, host);
    VEC_PUSH(planner->imagined, (struct imagined){supply, host, true});
}

void supply_forget_nodes(struct scale_planner *planner, size_t keep)
{
    while (planner->imagined.count > keep) {
        struct supply *supply = planner->imagined.items[--planner->imagined.count].supply;
        scale_count_node(planner, supply->plan->template->node, supply->plan->template->slices, -1);
        supply->imagined--;
        supply->bought--;
        planner->bought--;
    }
}

static const struct total_limit *exceeded_limit(const struct scale_planner *planner,
                                                const struct supply *supply)
{
    const double *total = planner->totals;

    EACH (limit, planner->options->limits) {
        int64_t more = scale_limited_amount(planner, supply->plan->template->node,
                                            supply->plan->template->slices, limit->resource);
        if (more > 0 && *total + (double)more > (double)limit->most)
            return limit;
        total++;
    }
    return NULL;
}

enum ceiling supply_ceiling(const struct scale_planner *planner, const struct supply *supply)
{
    const struct scale_options *options = planner->options;
    const struct node_group *group = supply->plan->group;

    if (supply->closed || supply->barred)
        return CEILING_CLOSED;
    if (group->target == 0 && !options->from_zero)
        return CEILING_FROM_ZERO;
    if (group->target + supply->bought >= group->max_size)
        return CEILING_GROUP;
    if (options->max_nodes && planner->node_total >= options->max_nodes)
        return CEILING_NODES;
    if (exceeded_limit(planner, supply))
        return CEILING_TOTAL;
    return options->max_nodes_per_step && planner->bought >= options->max_nodes_per_step ? CEILING_STEP
                                                                                         : CEILING_NONE;
}

struct group_refusal supply_refusal(const struct scale_planner *planner, const struct supply *supply)
{
    struct group_refusal refusal = {.ceiling = supply_ceiling(planner, supply),
                                    .detail = supply->closed ? supply->closed : supply->barred};

    if (refusal.ceiling == CEILING_GROUP) {
        refusal.limit = supply->plan->group->max_size;
    } else if (refusal.ceiling == CEILING_NODES) {
        refusal.limit = planner->options->max_nodes;
    } else if (refusal.ceiling == CEILING_STEP) {
        refusal.limit = planner->options->max_nodes_per_step;
    } else if (refusal.ceiling == CEILING_TOTAL) {
        const struct total_limit *limit = exceeded_limit(planner, supply);
        refusal.resource = limit->resource;
        refusal.limit = limit->most;
    }
    return refusal;
}

int32_t supply_headroom(const struct scale_planner *planner, const struct supply *supply)
{
    const struct node_template *template = supply->plan->template;
    const double *total = planner->totals;
    double room = supply->plan->group->max_size - supply->plan->group->target - supply->bought;

    EACH (limit, planner->options->limits) {
        int64_t more = scale_limited_amount(planner, template->node, template->slices, limit->resource);
        room = more > 0 ? MIN(room, ((double)limit->most - *total) / (double)more) : room;
        total++;
    }
    return (int32_t)MAX(0, room);
}

int64_t scale_headroom(const struct scale_planner *planner)
{
    const struct scale_options *options = planner->options;

    return MIN(options->max_nodes ? options->max_nodes - planner->node_total : INT64_MAX,
               options->max_nodes_per_step ? options->max_nodes_per_step - planner->bought : INT64_MAX);
}
