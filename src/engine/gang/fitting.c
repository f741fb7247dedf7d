#include "engine/gang/fitting.h"

#include "engine/gang/packing.h"
#include "engine/plugins/dynamic_resources.h"
#include "engine/plugins/resources_fit.h"
#include "engine/pod_devices.h"

enum { CLASS_LIMIT = 64, BASE_WORK = 10000, WORK_PER_MEMBER = 8 };

struct deficit deficit_of_gang(const struct cluster *cluster, const struct gang *gang)
{
    struct deficit deficit = {.total = gang_lacking(cluster, gang)};

    EACH (role, gang->roles)
        deficit.in_roles +=
            (int32_t)map_add(&deficit.by_role, role->name, NULL, gang_lacking_in(cluster, gang, role));
    return deficit;
}

bool deficit_wants(const struct deficit *deficit, atom role)
{
    return deficit->total > deficit->in_roles || map_count_of(&deficit->by_role, role, NULL) > 0;
}

bool deficit_take(struct deficit *deficit, atom role)
{
    bool is_for_role = map_count_of(&deficit->by_role, role, NULL) > 0;

    deficit->total--;
    deficit->in_roles -= is_for_role;
    if (is_for_role)
        map_add(&deficit->by_role, role, NULL, -1);
    return is_for_role;
}

void deficit_give_back(struct deficit *deficit, atom role, bool was_for_role)
{
    deficit->total++;
    deficit->in_roles += was_for_role;
    if (was_for_role)
        map_add(&deficit->by_role, role, NULL, 1);
}

void deficit_free(struct deficit *deficit)
{
    map_free(&deficit->by_role);
}

static bool ask_alike(const struct shape *a, const struct shape *b)
{
    return a->requests == b->requests && a->tolerations == b->tolerations &&
           a->node_selector == b->node_selector && a->ports == b->ports && a->priority == b->priority &&
           !a->device_claims == !b->device_claims;
}

static struct pod_class *class_of(struct fitting *fitting, const struct pod *pod)
{
    VEC_EACH (class, fitting->classes) {
        if (!(*class)->sample || ask_alike((*class)->sample->shape, pod->shape))
            return *class;
    }

    struct pod_class *class = arena_zeroed(&fitting->arena, 1, sizeof *class);
    class->sample = fitting->classes.count < CLASS_LIMIT ? pod : NULL;
    VEC_PUSH(fitting->classes, class);
    return class;
}

/* Further pods cannot make any of these rules pass, so what they allow now is a bound. */
static struct profile lenient_profile(const struct profile *profile)
{
    unsigned kept = PLUGIN_BIT(PLUGIN_NODE_UNSCHEDULABLE) | PLUGIN_BIT(PLUGIN_TAINT_TOLERATION) |
                    PLUGIN_BIT(PLUGIN_NODE_AFFINITY) | PLUGIN_BIT(PLUGIN_NODE_PORTS) |
                    PLUGIN_BIT(PLUGIN_RESOURCES_FIT) | PLUGIN_BIT(PLUGIN_DYNAMIC_RESOURCES);
    struct profile lenient = *profile;

    plugin_list_drop(&lenient.enabled[POINT_PRE_FILTER], ~kept);
    plugin_list_drop(&lenient.enabled[POINT_FILTER], ~kept);
    return lenient;
}

/* `curable` may be NULL. */
static int32_t *count_room(struct fitting *fitting, const struct pod *pod, struct bitset *curable)
{
    struct profile lenient = lenient_profile(fitting->profile);
    AUTO(attempt) attempt = attempt_begin(fitting->cluster, &lenient, pod);
    int32_t *room = arena_zeroed(&fitting->arena, fitting->cluster->nodes.capacity, sizeof *room);
    bool is_alone = pod->shape->ports && profile_runs(&lenient, POINT_FILTER, PLUGIN_NODE_PORTS);

    bitset_intersect(attempt.among, fitting->nodes);
    attempt_filter(&attempt);
    resources_count_room(&attempt, is_alone ? 1 : GANG_SIZE_LIMIT, room);
    if (curable) {
        *curable = bitset_copy(&fitting->arena, attempt.among);
        bitset_subtract(*curable, attempt.hopeless);
    }
    return room;
}

/* Its claims are its own, and say nothing of the others'. */
static const struct pod *without_claims(const struct pod *pod)
{
    struct pod copy = *pod;
    struct shape shape = *pod->shape;

    shape.device_claims = NULL;
    copy.shape = shape_intern(&shape);
    return pod_intern(&copy);
}

static void limit_by_devices(struct fitting *fitting, struct pod_class *class)
{
    AUTO(attempt) attempt = attempt_begin(fitting->cluster, fitting->profile, class->sample);
    AUTO(pointers) pods = {0};

    VEC_EACH (member, fitting->members) {
        if (member->class == class)
            pointers_add(&pods, member->unnominated);
    }
    devices_limit_room(&attempt, &pods, class->room);
    BITSET_EACH (slot, fitting->nodes)
        class->likely_room[slot] = MIN(class->likely_room[slot], class->room[slot]);
}

static void measure(struct fitting *fitting, struct pod_class *class)
{
    if (class->sample) {
        class->room = count_room(fitting, without_claims(class->sample), &class->curable);
    } else {
        class->room = arena_zeroed(&fitting->arena, fitting->cluster->nodes.capacity, sizeof *class->room);
        class->curable = fitting->nodes;
        BITSET_EACH (slot, fitting->nodes)
            class->room[slot] = class->count;
    }
    class->likely_room = class->sample && class->sample->shape->device_claims
                             ? count_room(fitting, class->sample, NULL)
                             : class->room;
    if (class->sample && pod_uses_devices(fitting->cluster, class->sample))
        limit_by_devices(fitting, class);
    for (size_t slot = 0; slot < fitting->cluster->nodes.capacity; slot++)
        class->total_room += class->room[slot];
}

/* In a full cluster no class has room, and the size of a pod is all there is to go by. */
static int compare_classes(const void *a, const void *b)
{
    const struct pod_class *first = *(struct pod_class *const *)a, *second = *(struct pod_class *const *)b;

    if (first == second || !first->sample || !second->sample)
        return COMPARE(!first->sample, !second->sample);
    if (first->total_room != second->total_room)
        return COMPARE(first->total_room, second->total_room);
    EACH (request, first->sample->shape->requests) {
        int64_t other = shape_amount(second->sample->shape, request->resource);
        if (other != request->amount)
            return COMPARE(other, request->amount);
    }
    return objects_compare(&first->sample, &second->sample);
}

/* A pod that must be near others goes after them. */
static void sort_members(struct fitting *fitting)
{
    struct gang_member *sorted = xcalloc(fitting->members.capacity, sizeof *sorted), *next = sorted;

    VEC_SORT(fitting->classes, compare_classes);
    for (int follows = 0; follows <= 1; follows++) {
        VEC_EACH (class, fitting->classes) {
            VEC_EACH (member, fitting->members) {
                if (member->class == *class && (member->pod->shape->affinity != NULL) == follows)
                    *next++ = *member;
            }
        }
    }
    free(fitting->members.items);
    fitting->members.items = sorted;
}

static size_t count_hard_spreads(const struct profile *profile, const struct shape *shape)
{
    size_t count = 0;

    EACH (spread, shape->spreads ? shape->spreads : profile->default_spreads)
        count += spread->hard;
    return count;
}

static void note_rules(struct fitting *fitting, const struct pod *pod)
{
    const struct shape *shape = pod->shape, *first = fitting->members.items[0].pod->shape;
    bool uses_devices = pod_uses_devices(fitting->cluster, pod);
    bool has_own_needs = shape->affinity || shape->mounts || shape->disks || uses_devices;
    size_t limits = list_count(shape->anti_affinity) + count_hard_spreads(fitting->profile, shape);

    fitting->frees_devices |= uses_devices && fitting->profile->preempts_for_devices;
    fitting->only_needs_room &= !has_own_needs && limits == 0 && !shape->ports;
    fitting->order_is_idle &= !has_own_needs && limits <= 1 && shape->spreads == first->spreads &&
                              shape->anti_affinity == first->anti_affinity;
}

void fitting_init(struct fitting *fitting, const struct pointers *waiting, const struct bitset *among)
{
    fitting->nodes = bitset_copy(&fitting->arena, fitting->cluster->nodes.present);
    if (among)
        bitset_intersect(fitting->nodes, *among);
    fitting->priority = INT32_MAX;
    fitting->only_needs_room = fitting->order_is_idle = true;
    VEC_EACH (item, *waiting) {
        const struct pod *pod = *item;
        const struct pod *bare = pod->nominated_node ? pod_nominated(pod, NULL) : pod;

        bare = bare->holds ? pod_with_holds(bare, NULL) : bare;
        cluster_put(fitting->cluster, bare);
        VEC_PUSH(fitting->members, (struct gang_member){.pod = pod,
                                                        .unnominated = bare,
                                                        .class = class_of(fitting, bare),
                                                        .role = gang_role(pod->meta),
                                                        .wish = pod->nominated_node});
        fitting->members.items[fitting->members.count - 1].class->count++;
        fitting->priority = MIN(fitting->priority, pod->shape->priority);
        note_rules(fitting, pod);
    }
    fitting->order_is_idle &= fitting->classes.count == 1 && !fitting->gang->roles;
    VEC_EACH (class, fitting->classes)
        measure(fitting, *class);
    sort_members(fitting);
    fitting->packing = gang_packing_profile(fitting->profile, fitting->members.items[0].pod);
    fitting_renew_work(fitting);
}

void fitting_renew_work(struct fitting *fitting)
{
    fitting->work_left = BASE_WORK + WORK_PER_MEMBER * (int64_t)fitting->members.count;
}

void fitting_free(struct fitting *fitting)
{
    VEC_FREE(fitting->members);
    VEC_FREE(fitting->classes);
    VEC_FREE(fitting->placed);
    arena_free(&fitting->arena);
}

void fitting_narrow(struct fitting *fitting)
{
    size_t size = fitting->members.count * sizeof *fitting->everyone;

    fitting->everyone = memcpy(arena_alloc(&fitting->arena, size), fitting->members.items, size);
    fitting->everyone_count = fitting->members.count;
    fitting->members.count = 0;
    for (size_t i = 0; i < fitting->everyone_count; i++) {
        if (fitting->everyone[i].passed_over)
            fitting->everyone[i].class->count--;
        else
            fitting->members.items[fitting->members.count++] = fitting->everyone[i];
    }
}

void fitting_widen(struct fitting *fitting)
{
    fitting->members.count = fitting->everyone_count;
    for (size_t i = 0; i < fitting->everyone_count; i++) {
        fitting->members.items[i] = fitting->everyone[i];
        fitting->members.items[i].class->count += fitting->everyone[i].passed_over;
        fitting->members.items[i].passed_over = false;
    }
}
