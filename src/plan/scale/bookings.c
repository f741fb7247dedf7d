#include "plan/scale/bookings.h"

#include "plan/scale/stand_ins.h"
#include "plan/workloads/workloads.h"

enum {
    BOOKING_S = 10 * 60,
    LONGEST_WAIT_S = 7 * 24 * 3600,
    TEMPLATE_LAG_S = 60, /* templates are watched apart from their requests */
};

static bool is_served(const struct scale_options *options, const struct provisioning_request *request)
{
    atom instance = atom_from(options->request_instance);

    if (request->meta->deletion_s || request_is(request, CONDITION_FAILED) ||
        request_is(request, CONDITION_BOOKING_EXPIRED))
        return false;
    return request->class == CLASS_CHECK_CAPACITY ? request->instance == instance
                                                  : request->class == CLASS_ATOMIC_SCALE_UP && !instance;
}

static bool is_older_than(const struct scale_planner *planner, int64_t since_s, int64_t age_s)
{
    return since_s && planner->request->now_s - since_s > age_s;
}

static const struct pod *template_of(const struct scale_planner *planner,
                                     const struct provisioning_request *request, const struct resource *set)
{
    return kept_map_get(&planner->request->provisioning->templates, request->meta->namespace, set->name);
}

/* Whether its pods can be imagined. If not, the verdict says why. */
static bool is_usable(const struct scale_planner *planner, struct request_verdict *verdict)
{
    const struct provisioning_request *request = verdict->request;
    int64_t count = 0;

    EACH (set, request->pod_sets) {
        count += set->amount;
        if (template_of(planner, request, set))
            continue;
        verdict->state = planner->options->ignore_timers ||
                                 is_older_than(planner, request->meta->created_s, TEMPLATE_LAG_S)
                             ? REQUEST_UNUSABLE
                             : REQUEST_WAITING;
        verdict->lack.note =
            atom_format("PodTemplate \"%s\" is missing, or cannot be read", atom_text(set->name));
        return false;
    }
    if (count < 1 || count > GANG_SIZE_LIMIT) {
        verdict->state = REQUEST_UNUSABLE;
        verdict->lack.note = atom_format("it asks for %s pods, and must ask for 1 to %d",
                                         number_text(count).text, GANG_SIZE_LIMIT);
    } else if (planner->stand_in_count >= STAND_IN_LIMIT) {
        verdict->state = REQUEST_WAITING;
        verdict->lack.note = atom_format("others ask for more than %d pods before it", STAND_IN_LIMIT);
    }
    return !verdict->lack.note;
}

/* Nothing says which set a pod is of, so it counts for one that asks the same, or else for the first. */
static size_t count_unconsumed(const struct scale_planner *planner,
                               const struct provisioning_request *request, const struct map *consumers,
                               int64_t *left)
{
    size_t sets = list_count(request->pod_sets), total = 0;

    for (size_t i = 0; i < sets; i++)
        left[i] = request->pod_sets[i]->amount;
    MAP_EACH (entry, *consumers) {
        const struct pod *pod = entry->value;
        size_t chosen = sets;

        for (size_t i = 0; i < sets; i++) {
            if (left[i] > 0 &&
                (chosen == sets || template_of(planner, request, request->pod_sets[i])->shape->requests ==
                                       pod->shape->requests))
                chosen = i;
        }
        if (chosen < sets)
            left[chosen]--;
    }
    for (size_t i = 0; i < sets; i++)
        total += (size_t)left[i];
    return total;
}

static void add_stand_ins(struct scale_planner *planner, struct lot *lot,
                          const struct provisioning_request *request, const int64_t *left, size_t total)
{
    atom name = atom_format("%s/request", request->meta->name);
    struct workload maker = {
        .meta = meta_intern(
            &(struct meta){.kind = KIND_REPLICA_SET, .namespace = request->meta->namespace, .name = name})};

    for (size_t i = 0; i < list_count(request->pod_sets); i++) {
        const struct pod *template = template_of(planner, request, request->pod_sets[i]);
        struct shape shape = *template->shape;

        shape.gates = NULL;
        shape.named_gang = NULL;
        shape.scheduler_name = template_of(planner, request, request->pod_sets[0])->shape->scheduler_name;
        for (int64_t made = 0; made < left[i]; made++) {
            const struct meta *meta = stand_in_meta(template->meta, name, lot->members.count, total);

            maker.template = pod_intern(
                &(struct pod){.meta = meta, .shape = shape_intern(&shape), .node_name = template->node_name});
            stand_in_add(planner, lot, pod_from_template(planner->cluster, &maker, meta->name, NULL), false);
        }
    }
}

static void gather_one(struct scale_planner *planner, struct request_verdict *verdict,
                       const struct map *consumers)
{
    const struct provisioning_request *request = verdict->request;
    bool booked = request_is(request, CONDITION_PROVISIONED);

    if (booked ? is_older_than(planner, request_condition_of(request, CONDITION_PROVISIONED)->changed_s,
                               BOOKING_S)
               : is_older_than(planner, request->meta->created_s, LONGEST_WAIT_S)) {
        verdict->state = booked ? REQUEST_EXPIRED : REQUEST_OUTLIVED;
        return;
    }
    if (!is_usable(planner, verdict)) {
        verdict->state = booked ? REQUEST_BOOKED : verdict->state; /* a failure would evict its job */
        return;
    }

    int64_t *left = arena_zeroed(&planner->arena, list_count(request->pod_sets), sizeof *left);
    size_t total = count_unconsumed(planner, request, consumers, left);
    verdict->state = !booked ? REQUEST_READY : total > 0 ? REQUEST_BOOKED : REQUEST_CONSUMED;
    if (total == 0)
        return;

    struct lot *lot = lot_new(planner, atom_format("ProvisioningRequest %s", object_name(request)),
                              booked ? RANK_FIRST : RANK_LAST, request->meta->created_s);
    lot->may_buy = request->class == CLASS_ATOMIC_SCALE_UP;
    lot->takes_any_room = booked;
    add_stand_ins(planner, lot, request, left, total);
    map_put(&planner->request_lots, request, NULL, lot);
}

static int compare_urgency(const void *a, const void *b)
{
    const struct provisioning_request *first = ((const struct request_verdict *)a)->request,
                                      *second = ((const struct request_verdict *)b)->request;
    int order = COMPARE(request_is(second, CONDITION_PROVISIONED), request_is(first, CONDITION_PROVISIONED));

    order = order ? order : COMPARE(first->meta->created_s, second->meta->created_s);
    return order ? order : objects_compare(&first, &second);
}

void bookings_gather(struct scale_planner *planner)
{
    struct scale_plan *plan = planner->plan;
    AUTO(multimap) consumers = {0};

    if (!planner->options->serves_requests)
        return;
    MAP_EACH (entry, planner->request->provisioning->requests.map) {
        if (is_served(planner->options, entry->value))
            VEC_PUSH(plan->requests, (struct request_verdict){.request = entry->value});
    }
    MAP_EACH (entry, planner->cluster->objects[KIND_POD]) {
        const struct pod *pod = entry->value;
        if (pod->node_name && pod_consumed_request(pod))
            multimap_put(&consumers, pod->meta->namespace, pod_consumed_request(pod), pod);
    }
    VEC_SORT(plan->requests, compare_urgency);
    VEC_EACH (verdict, plan->requests)
        gather_one(planner, verdict,
                   multimap_get(&consumers, verdict->request->meta->namespace, verdict->request->meta->name));
}

void bookings_judge(struct scale_planner *planner)
{
    AUTO(map) imagined = {0};
    AUTO(map) early = {0}; /* lots that have a member on one of those */

    if (planner->request_lots.count == 0)
        return;
    VEC_EACH (node, planner->imagined)
        map_put(&imagined, node->host->name, NULL, node);
    VEC_EACH (demand, planner->demands) {
        if (map_get(&imagined, demand->node_name, NULL))
            map_put(&early, demand->lot, NULL, demand);
    }
    VEC_EACH (verdict, planner->plan->requests) {
        const struct lot *lot = map_get(&planner->request_lots, verdict->request, NULL);

        if (!lot || verdict->state != REQUEST_READY)
            continue;
        if (!lot->placed) {
            verdict->state = REQUEST_NO_ROOM;
            verdict->lack = (struct scale_need){.note = lot->note, .refusals = lot->refusals};
        } else if (map_get(&early, lot, NULL)) {
            verdict->state = REQUEST_COMING;
        }
    }
}
