/* DynamicResources: a pod's claims must be allocated where it goes, or be able to be. */
#include "engine/plugins/dynamic_resources.h"

#include "engine/columns.h"
#include "engine/extended_claims.h"
#include "engine/pod_devices.h"

enum { POD_CLAIM_LIMIT = 64 }; /* to allocate at once. It bounds the depth of the search. */

/* Its values last until the next sweep. */
struct pod_claims {
    LIST(device_claim) allocated;
    LIST(device_claim) wanted;
    atom refusal;
};

static atom switched_off_need(const struct features *features, const struct device_request *request,
                              const struct device_alternative *alternative)
{
    if (alternative->admin_access && feature_is_switched_off(features, FEATURE_DRA_ADMIN_ACCESS))
        return ATOM("admin access is requested, but the feature is disabled");
    if (alternative->capacities && feature_is_switched_off(features, FEATURE_DRA_CONSUMABLE_CAPACITY))
        return ATOM("has capacity requests, but the DRAConsumableCapacity feature is disabled");
    if (device_request_has_subrequests(request) &&
        feature_is_switched_off(features, FEATURE_DRA_PRIORITIZED_LIST))
        return ATOM("has subrequests, but the DRAPrioritizedList feature is disabled");
    return NULL;
}

static atom why_not_allocatable(const struct cluster *cluster, const struct device_claim *claim)
{
    if (claim->spec->unsupported)
        return atom_format("resource claim %s, %s", object_name(claim), claim->spec->unsupported);
    EACH (request, claim->spec->requests) {
        EACH (alternative, request->alternatives) {
            atom need = switched_off_need(&cluster->features, request, alternative);
            if (need)
                return atom_format("resource claim %s, request %s: %s", object_name(claim), request->name,
                                   need);
            if (!cluster_get(cluster, KIND_DEVICE_CLASS, NULL, alternative->class_name))
                return atom_format("request %s: device class %s does not exist", alternative->name,
                                   alternative->class_name);
        }
    }
    return NULL;
}

/* Claims that cannot be seen may hold any device. */
static atom why_blind(const struct cluster *cluster)
{
    uint64_t unknown = cluster->unknown_kinds & ALLOCATION_KINDS;

    return unknown ? atom_format("berth cannot allocate devices without every %s",
                                 kinds[63 - __builtin_clzll(unknown)].name)
                   : NULL;
}

static struct pod_claims claims_of(const struct cluster *cluster, const struct pod *pod)
{
    AUTO(pointers) all = {0};
    struct pointers allocated = {0}, wanted = {0};
    atom refusal = pod->shape->device_claims ? why_blind(cluster) : NULL;

    refusal = refusal ? refusal : pod_find_claims(cluster, pod, &all);
    for (size_t i = 0; i < all.count && !refusal; i++) {
        const struct device_claim *claim = all.items[i];
        pointers_add(claim->allocation ? &allocated : &wanted, claim);
        if (!claim->allocation)
            refusal = why_not_allocatable(cluster, claim);
        else if (list_count(claim->reserved_for) >= CLAIM_CONSUMER_LIMIT &&
                 !device_claim_is_reserved_for(claim, pod))
            refusal = atom_format("resourceclaim %s is in use by %d pods, which is the limit",
                                  object_name(claim), CLAIM_CONSUMER_LIMIT);
    }
    if (!refusal && wanted.count > POD_CLAIM_LIMIT)
        refusal = atom_format("berth allocates at most %d claims for one pod", POD_CLAIM_LIMIT);
    return (struct pod_claims){pointers_to_list(&allocated), pointers_to_list(&wanted), refusal};
}

static LIST(device_claim) wanted_on(const struct cluster *cluster, const struct pod *pod,
                                    LIST(device_claim) wanted, const struct host *host)
{
    const struct device_claim *extended = extended_claim_on(cluster, pod, host->node).claim;

    return extended ? list_with(wanted, extended) : wanted;
}

/* A profile that does without the plugin would bind the pod without its devices. */
static const char *prefilter(struct attempt *attempt)
{
    const struct profile *profile = attempt->profile;

    if (!attempt->pod->shape->device_claims)
        return NULL;
    if (!profile_allocates_devices(profile) ||
        feature_is_switched_off(&attempt->cluster->features, FEATURE_DRA))
        return "pod has resourceClaims, and the DynamicResources plugin is disabled";

    atom refusal = claims_of(attempt->cluster, attempt->pod).refusal;
    return refusal ? arena_copy(attempt->arena, refusal, strlen(refusal)) : NULL;
}

/* Moves out of `rest` the nodes on which the pod needs the same claims as on the first of them. */
static struct bitset take_alike(const struct attempt *attempt, struct bitset rest)
{
    struct bitset alike = bitset_copy(attempt->arena, rest);
    size_t first = bitset_next(rest, 0);

    EACH (request, attempt->pod->shape->requests) {
        struct bitset served = extended_nodes(attempt->cluster, request->resource);
        if (served.words && bitset_has(served, first))
            bitset_intersect(alike, served);
        else if (served.words)
            bitset_subtract(alike, served);
    }
    bitset_subtract(rest, alike);
    return alike;
}

/* Files each of `nodes` by its outcome unless that is DEVICES_FOUND, or gives it its score. */
static void judge(struct attempt *attempt, LIST(device_claim) wanted, struct bitset nodes,
                  const struct bitset *by_outcome, int32_t *scores)
{
    struct bitset rest = bitset_copy(attempt->arena, nodes);
    int64_t work = ATTEMPT_WORK;

    while (!bitset_is_empty(rest)) {
        struct bitset alike = take_alike(attempt, rest);
        LIST(device_claim) claims =
            wanted_on(attempt->cluster, attempt->pod, wanted, attempt_host(attempt, bitset_next(alike, 0)));
        if (!claims)
            continue;
        const struct device_verdict *verdicts =
            devices_judge(attempt->cluster->devices, claims, alike, &work);
        BITSET_EACH (slot, alike) {
            if (scores)
                scores[slot] = verdicts[slot].score;
            else if (verdicts[slot].outcome != DEVICES_FOUND)
                bitset_set(by_outcome[verdicts[slot].outcome], slot, true);
        }
    }
}

static bool asks_admin_access(const struct device_claim *claim)
{
    EACH (request, claim->spec->requests) {
        EACH (alternative, request->alternatives) {
            if (alternative->admin_access)
                return true;
        }
    }
    return false;
}

/* The claims that need devices for this pod alone. `users` counts the pods of each claim. */
static LIST(device_claim) own_claims(const struct cluster *cluster, const struct pod *pod,
                                     const struct map *users, const void **specs)
{
    struct pod_claims claims = claims_of(cluster, pod);
    struct pointers own = {0}, own_specs = {0};

    EACH (claim, claims.wanted) {
        if (!claims.refusal && map_count_of(users, claim, NULL) == 1 && !asks_admin_access(claim)) {
            pointers_add(&own, claim);
            pointers_add(&own_specs, claim->spec);
        }
    }
    *specs = pointers_to_list(&own_specs);
    return pointers_to_list(&own);
}

/* Whether each of the pods needs devices of its own for claims like those in `each`. */
static bool find_claims_of_each(const struct cluster *cluster, const struct pointers *pods,
                                LIST(device_claim) *each)
{
    const struct pod *first = pods->items[0];
    const void *first_specs = NULL, *specs = NULL;
    AUTO(map) users = {0};

    VEC_EACH (pod, *pods) {
        EACH (claim, claims_of(cluster, *pod).wanted)
            map_add(&users, claim, NULL, 1);
    }
    *each = own_claims(cluster, first, &users, &first_specs);
    VEC_EACH (item, *pods) {
        const struct pod *pod = *item;
        own_claims(cluster, pod, &users, &specs);
        if (specs != first_specs || pod->shape->extended_requests != first->shape->extended_requests ||
            extended_claim_of(cluster, pod))
            return false;
    }
    return true;
}

/* What cannot be allocated at once cannot be allocated in turn. It uses up `nodes`. */
static void limit_room(struct cluster *cluster, LIST(device_claim) each, struct bitset nodes, int32_t *room)
{
    LIST(device_claim) claims = NULL;
    int64_t work = ATTEMPT_WORK;

    for (int32_t served = 0; each && !bitset_is_empty(nodes); served++) {
        EACH (claim, each)
            claims = list_with(claims, claim);
        if (list_count(claims) > POD_CLAIM_LIMIT)
            return;

        const struct device_verdict *verdicts = devices_judge(cluster->devices, claims, nodes, &work);
        BITSET_EACH (slot, nodes) {
            if (verdicts[slot].outcome == DEVICES_LACKING)
                room[slot] = MIN(room[slot], served);
            if (verdicts[slot].outcome != DEVICES_FOUND || room[slot] <= served + 1)
                bitset_set(nodes, slot, false);
        }
    }
}

void devices_limit_room(const struct attempt *attempt, const struct pointers *pods, int32_t *room)
{
    struct bitset rest = bitset_copy(attempt->arena, attempt->among);
    LIST(device_claim) each = NULL;

    if (!profile_allocates_devices(attempt->profile) || !find_claims_of_each(attempt->cluster, pods, &each))
        return;
    BITSET_EACH (slot, rest)
        bitset_set(rest, slot, room[slot] > 0);
    while (!bitset_is_empty(rest)) {
        struct bitset alike = take_alike(attempt, rest);
        const struct host *host = attempt_host(attempt, bitset_next(alike, 0));
        limit_room(attempt->cluster, wanted_on(attempt->cluster, attempt->pod, each, host), alike, room);
    }
}

static void describe_failure(const struct attempt *attempt, const void *context, const struct host *host,
                             struct buffer *out)
{
    struct pod_claims claims = claims_of(attempt->cluster, attempt->pod);

    (void)context;
    if (!claims.refusal)
        devices_describe_failure(attempt->cluster->devices,
                                 wanted_on(attempt->cluster, attempt->pod, claims.wanted, host), host, false,
                                 out);
}

static void describe_undecided(const struct attempt *attempt, const void *context, const struct host *host,
                               struct buffer *out)
{
    (void)attempt, (void)context, (void)host;
    buffer_add(out,
               "the search reached its limit of work, so there may be an allocation that it did not find");
}

/* Nodes that an earlier rule has rejected are not searched by kube-scheduler, so their errors do not count.
 */
static void abort_on_error(struct attempt *attempt, struct bitset failed)
{
    struct bitset reached = bitset_copy(attempt->arena, failed);
    AUTO(buffer) cause = {0};

    bitset_intersect(reached, attempt->fits);
    attempt_reject(attempt, (struct rejection){.reason = "failed to allocate devices",
                                               .nodes = failed,
                                               .describe = describe_failure});
    if (bitset_is_empty(reached))
        return;
    describe_failure(attempt, NULL, attempt_host(attempt, bitset_next(reached, 0)), &cause);
    attempt->error =
        arena_format(attempt->arena, "running \"DynamicResources\" filter plugin: %s", buffer_text(&cause));
    attempt_reject(attempt, (struct rejection){.reason = "failed to allocate devices on another node",
                                               .nodes = bitset_copy(attempt->arena, attempt->fits)});
}

static const struct pod *greater_nominee(const struct attempt *attempt, const struct host *host)
{
    VEC_EACH (item, host->nominees) {
        const struct pod *nominee = *item;
        if (nominee->shape->priority > attempt->pod->shape->priority &&
            pod_uses_devices(attempt->cluster, nominee))
            return nominee;
    }
    return NULL;
}

static void describe_nominee(const struct attempt *attempt, const void *context, const struct host *host,
                             struct buffer *out)
{
    const struct pod *nominee = greater_nominee(attempt, host);

    (void)context;
    if (nominee)
        buffer_format(out, "its devices are kept for nominated pod %s", object_name(nominee));
}

/* Victims give their devices back one at a time. If lesser pods took them, the preemptor would never have
 * enough. */
static void yield_to_preemptors(struct attempt *attempt)
{
    struct bitset kept = attempt_empty_set(attempt);

    BITSET_EACH (slot, attempt->cluster->nodes.nominated)
        bitset_set(kept, slot, greater_nominee(attempt, attempt_host(attempt, slot)) != NULL);
    attempt_reject(attempt, (struct rejection){.reason = "node(s) keep their devices for a nominated pod",
                                               .nodes = kept,
                                               .describe = describe_nominee});
}

static void require_devices(struct attempt *attempt, LIST(device_claim) wanted)
{
    struct bitset by_outcome[DEVICES_ERROR + 1];
    bool curable = attempt->profile->preempts_for_devices;

    for (size_t i = 0; i < COUNT_OF(by_outcome); i++)
        by_outcome[i] = attempt_empty_set(attempt);
    judge(attempt, wanted, attempt->candidates, by_outcome, NULL);
    attempt_reject(attempt, (struct rejection){.reason = REASON_DEVICES_LACKING,
                                               .nodes = by_outcome[DEVICES_LACKING],
                                               .curable = curable,
                                               .describe = describe_failure});
    attempt_reject(attempt, (struct rejection){.reason = "invalid resource pools were encountered",
                                               .nodes = by_outcome[DEVICES_POOL_INVALID],
                                               .curable = curable,
                                               .describe = describe_failure});
    attempt_reject(attempt, (struct rejection){.reason = REASON_DEVICES_UNDECIDED,
                                               .nodes = by_outcome[DEVICES_UNDECIDED],
                                               .describe = describe_undecided});
    abort_on_error(attempt, by_outcome[DEVICES_ERROR]);
}

static bool is_unprepared(const struct attempt *attempt, const struct device_claim *claim)
{
    return device_claim_readiness(claim, attempt->now_s,
                                  attempt->profile->device_binding_timeout_ms / SECOND_MS) == DEVICES_FAILED;
}

static void describe_unavailable(const struct attempt *attempt, const void *context, const struct host *host,
                                 struct buffer *out)
{
    EACH (claim, claims_of(attempt->cluster, attempt->pod).allocated) {
        if (is_unprepared(attempt, claim)) {
            buffer_format(out, "the devices of claim %s did not meet their binding conditions",
                          object_name(claim));
            return;
        }
        if (!node_selector_matches(claim->allocation->nodes, host->node)) {
            buffer_format(out, "claim %s is allocated already, and ", object_name(claim));
            node_selector_describe_miss(claim->allocation->nodes, host->node, out);
            return;
        }
    }
    (void)context;
}

static void require_reach(struct attempt *attempt, LIST(device_claim) allocated)
{
    struct bitset unavailable = attempt_empty_set(attempt);

    EACH (claim, allocated) {
        if (!is_unprepared(attempt, claim) && !claim->allocation->nodes)
            continue;
        struct bitset its = is_unprepared(attempt, claim)
                                ? attempt->candidates
                                : attempt_failing(attempt, &matches_selector, claim->allocation->nodes);
        if (!attempt->stale_claim && bitset_overlaps(its, attempt->fits) &&
            !device_claim_unreserved(claim, attempt->pod)->reserved_for)
            attempt->stale_claim = claim;
        bitset_unite(unavailable, its);
    }
    attempt_reject(attempt, (struct rejection){.reason = "resourceclaim not available on the node",
                                               .nodes = unavailable,
                                               .describe = describe_unavailable});
}

/* An earlier try has left a claim for extended resources behind, which has to go first. */
static void reject_leftover(struct attempt *attempt)
{
    const struct device_claim *leftover = extended_claim_of(attempt->cluster, attempt->pod);

    if (!leftover)
        return;
    attempt->stale_claim = leftover;
    attempt_reject(attempt, (struct rejection){.reason = "cannot schedule extended resource claim",
                                               .nodes = bitset_copy(attempt->arena, attempt->candidates)});
}

static void filter(struct attempt *attempt)
{
    if (!pod_uses_devices(attempt->cluster, attempt->pod) || !attempt_allocates_devices(attempt))
        return;

    struct pod_claims claims = claims_of(attempt->cluster, attempt->pod);
    if (claims.refusal)
        return;
    reject_leftover(attempt);
    require_devices(attempt, claims.wanted);
    if (attempt->profile->preempts_for_devices &&
        (claims.wanted || extended_is_asked(attempt->cluster, attempt->pod)))
        yield_to_preemptors(attempt);
    if (!attempt->error)
        require_reach(attempt, claims.allocated);
}

/* Victims give their devices back only if the profile preempts for them. */
static void heed(const struct attempt *attempt, struct heeded *heeded)
{
    heeded->devices =
        attempt->profile->preempts_for_devices && pod_uses_devices(attempt->cluster, attempt->pod);
    if (heeded->devices &&
        claims_of(attempt->cluster, attempt->pod).allocated) /* a victim's going may deallocate one */
        bitset_unite(heeded->fragile, attempt->among);
}

static bool has_subrequests(LIST(device_claim) claims)
{
    EACH (claim, claims) {
        EACH (request, claim->spec->requests) {
            if (device_request_has_subrequests(request))
                return true;
        }
    }
    return false;
}

static int32_t score(struct attempt *attempt, int32_t *scores)
{
    if (!attempt->pod->shape->device_claims || features_release(&attempt->cluster->features) < 35)
        return 0;

    LIST(device_claim) wanted = claims_of(attempt->cluster, attempt->pod).wanted;
    if (!has_subrequests(wanted))
        return 0;
    memset(scores, 0, attempt->fits.word_count * 64 * sizeof *scores);
    judge(attempt, wanted, attempt->fits, NULL, scores);

    int32_t best = MAX(column_range(scores, attempt->fits).most, 1);
    BITSET_EACH (slot, attempt->fits)
        scores[slot] = scores[slot] * MAX_SCORE / best;
    return SCORED_BY_NODE;
}

static atom reserve(struct cluster *cluster, const struct profile *profile, const struct pod *pod,
                    const struct host *host, struct pointers *objects)
{
    if (!pod_uses_devices(cluster, pod) || !profile_allocates_devices(profile))
        return NULL;

    struct pod_claims claims = claims_of(cluster, pod);
    LIST(device_claim) wanted = wanted_on(cluster, pod, claims.wanted, host);
    AUTO(pointers) given = {0};
    if (claims.refusal)
        return claims.refusal;
    EACH (claim, claims.allocated) {
        if (!node_selector_matches(claim->allocation->nodes, host->node))
            return ATOM("resourceclaim not available on the node");
        pointers_add(&given, claim);
    }
    if (wanted &&
        (why_blind(cluster) || devices_allocate(cluster->devices, wanted, host, &given) != DEVICES_FOUND))
        return ATOM(REASON_DEVICES_LACKING);
    VEC_EACH (claim, given)
        pointers_add(objects, device_claim_reserved(*claim, pod));
    return NULL;
}

static bool names_claim(const struct pod *pod, const struct device_claim *claim)
{
    if (claim->meta->namespace != pod->meta->namespace)
        return false;
    EACH (entry, pod->shape->device_claims) {
        if (entry->claim_name == claim->meta->name)
            return true;
    }
    return device_claim_is_owned_by(claim, pod);
}

static bool may_help(const struct change *change, const struct pod *pod)
{
    if (change->types == CHANGE_DEVICE_CLAIM)
        return names_claim(pod, change->after ? change->after : change->before);
    if (!(change->types & (CHANGE_POD_LEFT | CHANGE_POD_ARRIVED)))
        return true;

    const struct pod *before = change->before; /* devices may have been kept for it */
    return before && before->nominated_node && !before->node_name &&
           pod_uses_devices(change->cluster, before);
}

const struct plugin dynamic_resources_plugin = {
    .prefilter = prefilter,
    .filter = filter,
    .heed = heed,
    .score = score,
    .reserve = reserve,
    .retry_on = CHANGE_NODE_LABELS | CHANGE_NODE_ROOM | CHANGE_DEVICE_SUPPLY | CHANGE_DEVICE_CLASS |
                CHANGE_DEVICE_CLAIM | CHANGE_POD_LEFT | CHANGE_POD_ARRIVED,
    .may_help = may_help};

const char *dynamic_resources_last_word(const struct attempt *attempt)
{
    bool uses_devices = pod_uses_devices(attempt->cluster, attempt->pod);

    if (attempt->error || bitset_is_empty(attempt->among) ||
        !(uses_devices || feature_is_on(&attempt->cluster->features, FEATURE_DRA)) ||
        !profile_runs(attempt->profile, POINT_POST_FILTER, PLUGIN_DYNAMIC_RESOURCES))
        return NULL;
    if (attempt->stale_claim)
        return device_claim_is_for_extended_resources(attempt->stale_claim)
                   ? "deletion of ResourceClaim completed"
                   : "deallocation of ResourceClaim completed";
    return attempt->refusal || !uses_devices ? "no new claims to deallocate" : "still not schedulable";
}

bool dynamic_resources_describe_broken_pool(const struct attempt *attempt, struct buffer *out)
{
    for (const struct rejection *rejection = attempt->rejections; rejection; rejection = rejection->next) {
        if (rejection->describe != describe_failure || attempt->error)
            continue;
        BITSET_EACH (slot, rejection->counted) {
            const struct host *host = attempt_host(attempt, slot);
            if (device_index_has_broken_pool(attempt->cluster->devices, host)) {
                buffer_format(out, "On node %s, ", host->name);
                describe_failure(attempt, NULL, host, out);
                return true;
            }
        }
    }
    return false;
}
