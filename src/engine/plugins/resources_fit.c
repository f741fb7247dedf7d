/* NodeResourcesFit: the node must have room for each request. fit_score.c has its score. */
#include "engine/plugins/resources_fit.h"

#include "base/simd.h"
#include "engine/columns.h"
#include "engine/extended_claims.h"
#include "engine/holds.h"
#include "engine/plugins/fit_score.h"

/* Finds the nodes where `asked` exceeds all that there is. */
VECTORISED static void find_small(const double *allocatable, double asked, struct bitset nodes)
{
    EACH_WORD (base, nodes) {
        uint64_t lacking = 0;
        for (uint64_t i = 0; i < 64; i++)
            lacking |= (uint64_t)(asked > allocatable[base + i]) << i;
        nodes.words[base / 64] &= lacking;
    }
}

static int64_t free_on(const struct host *host, atom resource)
{
    return host_allocatable(host, resource) - host_requested(host, resource);
}

static void describe(const struct attempt *attempt, const void *context, const struct host *host,
                     struct buffer *out)
{
    atom resource = context;
    int64_t asked = shape_amount(attempt->pod->shape, resource),
            allocatable = host_allocatable(host, resource);
    int64_t free = MAX(free_on(host, resource), 0);
    int64_t unheld = holds_leave(attempt->cluster, host, attempt->pod, resource, free);

    if (resource == RESOURCE_PODS)
        buffer_format(out, "runs %zu pods of at most %s", host->pods.count, number_text(allocatable).text);
    else if (allocatable == 0)
        buffer_format(out, "asks %s, the node has none", amount_text(resource, asked).text);
    else
        buffer_format(out, "asks %s, %s free", amount_text(resource, asked).text,
                      amount_text(resource, unheld).text);
    if (unheld < free) {
        buffer_format(out, ", and %s more held by ", amount_text(resource, free - unheld).text);
        holds_describe(attempt->cluster, host, attempt->pod, resource, out);
    }
}

/* Finds the nodes where `asked` exceeds what is neither requested nor held. */
VECTORISED static void find_held(const struct resource_column *column, const double *held, double asked,
                                 struct bitset nodes)
{
    EACH_WORD (base, nodes) {
        const double *allocatable = column->allocatable + base, *requested = column->requested + base;
        uint64_t lacking = 0;
        for (uint64_t i = 0; i < 64; i++)
            lacking |= (uint64_t)(asked > allocatable[i] - requested[i] - held[base + i]) << i;
        nodes.words[base / 64] &= lacking;
    }
}

/* Adds the nodes that have room, but keep it for other pods. */
static void add_held(struct attempt *attempt, const struct resource_column *column, int64_t asked,
                     struct bitset lacking)
{
    struct cluster *cluster = attempt->cluster;
    const struct pod *pod = attempt->pod;
    struct bitset held = bitset_copy(attempt->arena, attempt->candidates);

    bitset_subtract(held, lacking);
    find_held(column, hold_index_column(&cluster->holds, column->resource, pod->shape->priority),
              (double)asked, held);
    if (hold_index_of_controller(&cluster->holds, pod)->count > 0) { /* some may be its own */
        BITSET_EACH (slot, held) {
            const struct host *host = attempt_host(attempt, slot);
            bitset_set(
                held, slot,
                asked > holds_leave(cluster, host, pod, column->resource, free_on(host, column->resource)));
        }
    }
    attempt->met_holds |= !bitset_is_empty(held);
    bitset_unite(lacking, held);
}

struct rejection resources_shortage(atom resource)
{
    bool pod_slots = resource == RESOURCE_PODS;

    return (struct rejection){.reason = pod_slots ? "Too many pods" : "Insufficient ",
                              .subject = pod_slots ? NULL : resource,
                              .curable = true,
                              .describe = describe,
                              .context = resource};
}

static void reject_short(struct attempt *attempt, atom resource, struct bitset lacking)
{
    struct rejection shortage = resources_shortage(resource);

    shortage.nodes = lacking;
    attempt_reject(attempt, shortage);
}

static void require_room(struct attempt *attempt, atom resource, int64_t asked)
{
    const struct resource_column *column = nodes_column(&attempt->cluster->nodes, resource);
    struct bitset lacking = bitset_copy(attempt->arena, attempt->candidates);

    resource_column_keep_short(column, (double)asked, lacking);
    if (!hold_index_is_empty(&attempt->cluster->holds) && !attempt->ignores_holds)
        add_held(attempt, column, asked, lacking);
    if (bitset_is_empty(lacking))
        return;

    struct bitset served = extended_nodes(attempt->cluster, resource); /* by DynamicResources */
    if (served.words && attempt_allocates_devices(attempt))
        bitset_subtract(lacking, served);
    if (resource != RESOURCE_PODS) {
        struct bitset too_small = bitset_copy(attempt->arena, lacking);
        if ((double)asked <= column->smallest)
            bitset_subtract(too_small, column->offered);
        else
            find_small(column->allocatable, (double)asked, too_small);
        attempt_give_up_on(attempt, too_small);
    }
    reject_short(attempt, resource, lacking);
}

static bool is_ignored(const struct profile *profile, atom resource)
{
    if ((!profile->ignored_resources && !profile->ignored_resource_groups) || !resource_is_extended(resource))
        return false;
    return list_has(profile->ignored_resources, resource) ||
           list_has(profile->ignored_resource_groups, atom_from_bytes(resource, strcspn(resource, "/")));
}

static void filter(struct attempt *attempt)
{
    if (attempt->room) {
        for (size_t i = 0; i < attempt->room->count; i++) {
            if (attempt->room->items[i].free < attempt->room->items[i].asked)
                reject_short(attempt, attempt->room->items[i].resource,
                             bitset_copy(attempt->arena, attempt->candidates));
        }
        return;
    }
    require_room(attempt, RESOURCE_PODS, 1);
    EACH (request, attempt->pod->shape->requests) {
        if (request->amount > 0 &&
            !is_ignored(attempt->profile, request->resource)) /* zero fits even an overcommitted node */
            require_room(attempt, request->resource, request->amount);
    }
}

static nanos total_of(const void *const *pods, size_t count, atom resource)
{
    nanos total = 0;

    for (size_t i = 0; i < count; i++)
        total += shape_amount(((const struct pod *)pods[i])->shape, resource);
    return total;
}

/* A nominee may be one that a hold is for, so the two are not added up. A NULL `holding` ignores holds. */
static bool has_room(const struct cluster *holding, const struct host *host, const struct pod *pod,
                     atom resource, nanos more_requested)
{
    int64_t asked = shape_amount(pod->shape, resource);
    nanos free = free_on(host, resource) - more_requested, beside_nominees = free;

    VEC_EACH (nominee, host->nominees) {
        if (nominee_goes_first(*nominee, pod))
            beside_nominees -= total_of(nominee, 1, resource);
    }
    if (asked == 0 || asked > beside_nominees)
        return asked == 0;
    return !holding || free > AMOUNT_LIMIT ||
           asked <= holds_leave(holding, host, pod, resource, (int64_t)free);
}

bool resources_may_fit(const struct attempt *attempt, const struct host *host, const void *const *pods,
                       size_t count, int sign)
{
    const struct cluster *holding = hold_index_is_empty(&attempt->cluster->holds) ? NULL : attempt->cluster;

    for (size_t i = 0; i < count && holding; i++)
        holding = holds_count_on(holding, host->name, pods[i]) ? NULL : holding;
    EACH (request, attempt->pod->shape->requests) {
        if (!has_room(holding, host, attempt->pod, request->resource,
                      sign * total_of(pods, count, request->resource)) &&
            !is_ignored(attempt->profile, request->resource) &&
            !extended_is_served(attempt->cluster, request->resource, host->node))
            return !profile_runs(attempt->profile, POINT_FILTER, PLUGIN_RESOURCES_FIT);
    }
    return true;
}

static struct room room_asked(const struct profile *profile, const struct pod *pod)
{
    struct room room = {.items = {{RESOURCE_PODS, 1, 0}}, .count = 1};

    if (!profile_runs(profile, POINT_FILTER, PLUGIN_RESOURCES_FIT))
        return (struct room){0};
    EACH (request, pod->shape->requests) {
        if (request->amount > 0 && !is_ignored(profile, request->resource) &&
            room.count < COUNT_OF(room.items)) {
            room.items[room.count].resource = request->resource;
            room.items[room.count++].asked = request->amount;
        }
    }
    return room;
}

void resources_count_room(const struct attempt *attempt, int32_t most, int32_t *counts)
{
    struct room room = room_asked(attempt->profile, attempt->pod);

    column_add_on(counts, attempt->fits, most);
    for (size_t i = 0; i < room.count; i++) {
        const struct resource_column *column = nodes_column(&attempt->cluster->nodes, room.items[i].resource);
        double asked = (double)room.items[i].asked;

        BITSET_EACH (slot, attempt->fits) {
            double fitting = (column->allocatable[slot] - column->requested[slot]) / asked;
            if (column->allocatable[slot] > 0 && fitting < counts[slot])
                counts[slot] = (int32_t)MAX(fitting, 1);
        }
    }
}

struct room room_on(const struct profile *profile, const struct host *host, const struct pod *pod)
{
    struct room room = room_asked(profile, pod);

    for (size_t i = 0; i < room.count; i++) {
        atom resource = room.items[i].resource;
        room.items[i].free = host_allocatable(host, resource) > 0 ? free_on(host, resource)
                                                                  : (nanos)INT64_MAX * GANG_SIZE_LIMIT;
    }
    return room;
}

bool room_decides_on(const struct attempt *attempt, const struct host *host, struct room *room)
{
    *room = room_asked(attempt->profile, attempt->pod);
    for (size_t i = 0; i < room->count; i++) {
        if (host_requested(host, room->items[i].resource) >= AMOUNT_LIMIT)
            return false;
        room->items[i].free = free_on(host, room->items[i].resource);
    }
    return room->count < COUNT_OF(room->items) &&
           hold_index_on(&attempt->cluster->holds, host->name)->count == 0;
}

void room_count(struct room *room, const struct pod *other, int sign)
{
    for (size_t i = 0; i < room->count; i++) {
        atom resource = room->items[i].resource;
        room->items[i].free -= (nanos)sign * pod_amount(other, resource);
    }
}

int32_t room_holds(const struct room *room, int32_t most)
{
    for (size_t i = 0; i < room->count; i++) {
        if (room->items[i].free < (nanos)room->items[i].asked * most)
            most = (int32_t)(MAX(room->items[i].free, 0) / room->items[i].asked);
    }
    return most;
}

static bool looks_roomy(const struct change *change, const struct host *host, const struct pod *pod)
{
    return host && has_room(change->cluster, host, pod, RESOURCE_CPU, 0) &&
           has_room(change->cluster, host, pod, RESOURCE_MEMORY, 0);
}

static bool holds_may_help(const struct change *change, const struct pod *pod)
{
    if (change->holds_ended_up_to >= pod->shape->priority &&
        cluster_has_pod_below(change->cluster, pod->shape->priority))
        return true; /* preemption may now free enough */
    EACH (name, change->hold_nodes) {
        if (looks_roomy(change, cluster_host(change->cluster, name), pod))
            return true;
    }
    return false;
}

/* Pods leave all the time, and most leave too little room for most of those that wait. */
static bool may_help(const struct change *change, const struct pod *pod)
{
    const struct host *host = change->host;

    if (change->types & (CHANGE_NODE_ROOM | CHANGE_DEVICE_CLASS) ||
        (change->types & CHANGE_HOLDS && holds_may_help(change, pod)))
        return true;
    if (!host)
        return false;
    bool may_preempt = pod->nominated_node ? pod->nominated_node == host->name && !change->victims_remain
                                           : change->lowest_priority < pod->shape->priority;
    return may_preempt || looks_roomy(change, host, pod);
}

const struct plugin resources_fit_plugin = {.filter = filter,
                                            .reports_every_reason = true,
                                            .score = fit_score,
                                            .estimate = fit_estimate,
                                            .score_few = fit_score_few,
                                            .retry_on = CHANGE_NODE_ROOM | CHANGE_POD_LEFT | CHANGE_HOLDS |
                                                        CHANGE_DEVICE_CLASS,
                                            .may_help = may_help};
