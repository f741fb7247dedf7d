#include "plan/explain/inquiry.h"

#include "engine/extended_claims.h"
#include "engine/holds.h"
#include "engine/pod_devices.h"
#include "engine/reserve.h"
#include "plan/explain/devices.h"
#include "plan/explain/gang.h"
#include "plan/explain/terminating.h"
#include "plan/explain/terms.h"
#include "plan/explain/words.h"
#include "plan/gates.h"
#include "plan/uncertainty.h"

struct inquiry {
    struct explanation *explanation;
    struct attempt *attempt;
    struct bitset meant;       /* the nodes that have not been set aside */
    struct verdict **verdicts; /* by slot; NULL if the explanation is brief */
};

static bool is_lack_of_devices(const struct rejection *rejection)
{
    return rejection->plugin == PLUGIN_DYNAMIC_RESOURCES &&
           strcmp(rejection->reason, REASON_DEVICES_LACKING) == 0;
}

static double shortfall_on(const struct attempt *attempt, const struct host *host)
{
    const struct pod *pod = attempt->pod;
    double shortfall = 0;

    EACH (request, pod->shape->requests) {
        int64_t free = host_allocatable(host, request->resource) - host_requested(host, request->resource);
        free = holds_leave(attempt->cluster, host, pod, request->resource, free);
        if (request->amount > MAX(free, 0))
            shortfall += 1 - (double)MAX(free, 0) / (double)request->amount;
    }
    return shortfall;
}

/* Rejections with the same plugin and reason make one objection. */
static void add_objection(struct verdict *verdict, struct objection added)
{
    VEC_EACH (known, verdict->objections) {
        if (known->plugin != added.plugin || known->reason != added.reason)
            continue;
        if (added.detail && !strstr(atom_text(known->detail), added.detail))
            known->detail = known->detail ? atom_format("%s; %s", known->detail, added.detail) : added.detail;
        return;
    }
    VEC_PUSH(verdict->objections, added);

    /* Prefilters run before all filters, whatever their plugin's place. */
    struct objection *items = verdict->objections.items;
    size_t place = verdict->objections.count - 1;
    for (; place > 0 && items[place - 1].plugin > added.plugin; place--)
        items[place] = items[place - 1];
    items[place] = added;
}

static struct verdict judge(const struct attempt *attempt, const struct host *host, atom gates)
{
    struct verdict verdict = {.node = host->node, .shortfall = shortfall_on(attempt, host)};

    if (gates)
        add_objection(&verdict, (struct objection){.plugin = PLUGIN_SCHEDULING_GATES, .reason = gates});
    for (const struct rejection *rejection = attempt->rejections; rejection; rejection = rejection->next) {
        AUTO(buffer) detail = {0};
        if (rejection->summary_only || !bitset_has(rejection->nodes, host->slot))
            continue;
        if (is_lack_of_devices(rejection))
            verdict.shortfall += claims_gap_on(attempt->cluster, attempt->pod, host).shortfall;
        if (rejection->describe)
            rejection->describe(attempt, rejection->context, host, &detail);
        add_objection(&verdict, (struct objection){rejection->plugin, rejection_reason(rejection),
                                                   atom_from(detail.data)});
    }
    if (verdict.objections.count > 0)
        return verdict;
    verdict.total = attempt->totals[host->slot];
    for (enum plugin_id id = 0; id < PLUGIN_COUNT; id++)
        verdict.scores[id] = attempt->scores[id] ? attempt->scores[id][host->slot] : 0;
    return verdict;
}

static void judge_all(struct inquiry *inquiry, atom gates)
{
    const struct attempt *attempt = inquiry->attempt;
    struct explanation *explanation = inquiry->explanation;
    AUTO(pointers) nodes = {0};

    cluster_list(attempt->cluster, KIND_NODE, &nodes);
    inquiry->verdicts = arena_zeroed(attempt->arena, attempt->among.word_count * 64, sizeof(void *));
    VEC_RESERVE(explanation->verdicts, nodes.count);
    VEC_EACH (node, nodes) {
        const struct host *host = cluster_host(attempt->cluster, meta_of(*node)->name);
        VEC_PUSH(explanation->verdicts, judge(attempt, host, gates));
        struct verdict *verdict = &explanation->verdicts.items[explanation->verdicts.count - 1];
        inquiry->verdicts[host->slot] = verdict;
        pointers_add(verdict->objections.count > 0 ? &explanation->misses : &explanation->ranking, verdict);
    }
}

static int compare_misses(const void *a, const void *b)
{
    const struct verdict *first = *(const struct verdict *const *)a,
                         *second = *(const struct verdict *const *)b;

    if (first->set_aside != second->set_aside)
        return COMPARE(first->set_aside, second->set_aside);
    if (first->objections.count != second->objections.count)
        return COMPARE(first->objections.count, second->objections.count);
    if (first->shortfall != second->shortfall)
        return COMPARE(first->shortfall, second->shortfall);
    return COMPARE(first, second);
}

static int compare_ranks(const void *a, const void *b)
{
    const struct verdict *first = *(const struct verdict *const *)a,
                         *second = *(const struct verdict *const *)b;

    if (first->node->cordoned != second->node->cordoned)
        return COMPARE(first->node->cordoned, second->node->cordoned);
    return first->total != second->total ? COMPARE(second->total, first->total) : COMPARE(first, second);
}

static struct verdict_group group_of(const struct inquiry *inquiry, struct bitset nodes, atom phrase)
{
    struct verdict_group group = {.phrase = phrase, .count = bitset_count(nodes)};

    if (inquiry->verdicts) {
        BITSET_EACH (slot, nodes)
            pointers_add(&group.members, inquiry->verdicts[slot]);
        VEC_SORT(group.members, compare_misses);
    }
    return group;
}

static bool has_pool_taint(const void *tolerations, const struct node *node)
{
    EACH (taint, node->taints) {
        if (taint->effect != EFFECT_PREFER_NO_SCHEDULE && !taint_is_transient(taint) &&
            !tolerates(tolerations, taint))
            return true;
    }
    return false;
}

static bool lacks_resource(const void *resource, const struct node *node)
{
    return resources_get(node->allocatable, resource) == 0;
}

static struct bitset nodes_without_class(const struct attempt *attempt, const struct rejection *rejection)
{
    struct bitset nodes = attempt_empty_set(attempt);
    AUTO(map) firsts = {0}; /* of the hosts that are alike, and on which the pod has the same claims */

    if (!is_lack_of_devices(rejection))
        return nodes;

    bool is_extended = extended_is_asked(attempt->cluster, attempt->pod);
    BITSET_EACH (slot, rejection->nodes) {
        const struct host *host = attempt_host(attempt, slot);
        const void *likeness = device_index_likeness(attempt->cluster->devices, slot);
        const void *extended =
            is_extended ? extended_claim_on(attempt->cluster, attempt->pod, host->node).claim : NULL;
        const struct host *first = map_get(&firsts, likeness, extended);

        bitset_set(nodes, slot,
                   first ? bitset_has(nodes, first->slot)
                         : claims_gap_on(attempt->cluster, attempt->pod, host).lacks_class);
        if (likeness && !first)
            map_put(&firsts, likeness, extended, host);
    }
    return nodes;
}

/* The nodes that a rejection shows to be for other pods, rather than unable to take this one just now. */
static struct bitset foreign_nodes(const struct attempt *attempt, const struct rejection *rejection)
{
    static const struct node_test pool_taint = {.passes = has_pool_taint},
                                  no_resource = {.passes = lacks_resource};
    struct node_views *views = &attempt->cluster->views;
    struct bitset nodes = bitset_copy(attempt->arena, rejection->nodes);

    if (rejection->plugin == PLUGIN_DYNAMIC_RESOURCES)
        return nodes_without_class(attempt, rejection);
    if (rejection->plugin == PLUGIN_TAINT_TOLERATION)
        bitset_intersect(nodes, node_views_set(views, &pool_taint, attempt->pod->shape->tolerations));
    else if (rejection->plugin == PLUGIN_RESOURCES_FIT && resource_is_extended(rejection->subject))
        bitset_intersect(nodes, node_views_set(views, &no_resource, rejection->subject));
    else if (rejection->plugin == PLUGIN_RESOURCES_FIT || rejection->summary_only ||
             (rejection->plugin == PLUGIN_GANG && !strstr(rejection->reason, "topology")) ||
             (rejection->plugin == PLUGIN_VOLUME_BINDING && !strstr(rejection->reason, "node affinity")))
        return bitset_new(attempt->arena, nodes.word_count);
    return nodes;
}

static atom example_of(const struct verdict_group *group, const struct rejection *rejection)
{
    ASSERT(group->members.count > 0);
    const struct verdict *first = group->members.items[0];

    VEC_EACH (objection, first->objections) {
        if (objection->reason == rejection_reason(rejection) && objection->detail && !rejection->subject &&
            !is_lack_of_devices(rejection) && rejection->plugin != PLUGIN_GANG)
            return atom_format("%s%s: %s", group->count > 1 ? "such as " : "", first->node->meta->name,
                               objection->detail);
    }
    return NULL;
}

/* Unless no node would be left, in which case the rejection is the cause. */
static void set_aside(struct inquiry *inquiry, const struct rejection *rejection)
{
    struct bitset nodes = foreign_nodes(inquiry->attempt, rejection);

    bitset_intersect(nodes, inquiry->meant);

    size_t count = bitset_count(nodes);
    if (count == 0 || count == bitset_count(inquiry->meant))
        return;
    bitset_subtract(inquiry->meant, nodes);

    const char *absent =
        is_lack_of_devices(rejection) ? "device of the class that it asks for" : rejection->subject;
    struct verdict_group group =
        group_of(inquiry, nodes,
                 absent ? atom_format("%s no %s", count == 1 ? "has" : "have", absent)
                        : reason_phrase(rejection_reason(rejection), count));
    if (inquiry->verdicts) {
        BITSET_EACH (slot, nodes)
            inquiry->verdicts[slot]->set_aside = true;
        group.example = example_of(&group, rejection);
    }
    VEC_PUSH(inquiry->explanation->set_aside, group);
}

static void set_aside_foreign_nodes(struct inquiry *inquiry)
{
    /* From what the pod states outright to what only follows from it. */
    static const enum plugin_id order[] = {PLUGIN_NODE_AFFINITY,
                                           PLUGIN_RESOURCES_FIT,
                                           PLUGIN_DYNAMIC_RESOURCES,
                                           PLUGIN_VOLUME_BINDING,
                                           PLUGIN_VOLUME_ZONE,
                                           PLUGIN_TAINT_TOLERATION,
                                           PLUGIN_GANG};
    const struct attempt *attempt = inquiry->attempt;

    for (size_t i = 0; i < COUNT_OF(order); i++) {
        for (const struct rejection *rejection = attempt->rejections; rejection;
             rejection = rejection->next) {
            if (rejection->plugin == order[i])
                set_aside(inquiry, rejection);
        }
    }
    inquiry->explanation->meant_count = bitset_count(inquiry->meant);
}

/* Nodes that give the same reasons. */
struct part {
    struct bitset nodes;
    atom_list reasons;
};

struct parts {
    struct part *items;
    size_t count, capacity;
};

static void split_parts(struct parts *parts, const struct attempt *attempt, const struct rejection *rejection)
{
    atom reason = rejection_reason(rejection);

    for (size_t i = parts->count; i-- > 0;) {
        struct part *part = &parts->items[i];
        if (list_has(part->reasons, reason) || !bitset_overlaps(part->nodes, rejection->nodes))
            continue;
        struct part failing = {bitset_copy(attempt->arena, part->nodes), list_with(part->reasons, reason)};
        bitset_intersect(failing.nodes, rejection->nodes);
        bitset_subtract(part->nodes, rejection->nodes);
        if (bitset_is_empty(part->nodes))
            VEC_SWAP_OUT(*parts, i);

        struct part *twin = NULL;
        VEC_EACH (other, *parts)
            twin = other->reasons == failing.reasons ? other : twin;
        if (twin)
            bitset_unite(twin->nodes, failing.nodes);
        else
            VEC_PUSH(*parts, failing);
    }
}

static int compare_groups(const void *a, const void *b)
{
    const struct verdict_group *first = a, *second = b;

    return first->count != second->count ? COMPARE(second->count, first->count)
                                         : atom_compare(first->phrase, second->phrase);
}

static void describe_obstacle(struct explanation *explanation, const struct parts *parts)
{
    AUTO(map) counts = {0};

    VEC_EACH (part, *parts) {
        AUTO(pointers) terms = {0};
        EACH (reason, part->reasons) {
            if (pointers_has(&terms, reason_term(reason)))
                continue;
            pointers_add(&terms, reason_term(reason));
            map_add(&counts, reason_term(reason), NULL, (intptr_t)bitset_count(part->nodes));
        }
    }
    explanation->obstacle = terms_describe(&counts, explanation->meant_count, false);
    explanation->limit = terms_describe(&counts, explanation->meant_count, true);
}

/* Returns the reasons that every node meant for the pod gives. */
static atom_list group_rejected(struct inquiry *inquiry)
{
    const struct attempt *attempt = inquiry->attempt;
    struct parts parts = {0};
    struct pointers shared = {0};

    VEC_PUSH(parts, (struct part){bitset_copy(attempt->arena, inquiry->meant), NULL});
    for (const struct rejection *rejection = attempt->rejections; rejection; rejection = rejection->next) {
        if (!rejection->summary_only)
            split_parts(&parts, attempt, rejection);
    }
    VEC_EACH (part, parts) {
        atom phrase = reasons_phrase(part->reasons, bitset_count(part->nodes));
        if (phrase)
            VEC_PUSH(inquiry->explanation->rejected, group_of(inquiry, part->nodes, phrase));
    }
    VEC_SORT(inquiry->explanation->rejected, compare_groups);
    if (!inquiry->explanation->refused && !inquiry->explanation->node)
        describe_obstacle(inquiry->explanation, &parts);
    EACH (reason, parts.items[0].reasons) {
        bool everywhere = true;
        VEC_EACH (part, parts)
            everywhere &= list_has(part->reasons, reason);
        if (everywhere)
            pointers_add(&shared, reason);
    }
    VEC_FREE(parts);
    return pointers_to_list(&shared);
}

/* "n1: cpu: asks 2, 500m free" */
static atom describe_nearest(const struct attempt *attempt, const struct explanation *explanation,
                             atom_list shared)
{
    const struct verdict *nearest = explanation->misses.count > 0 ? explanation->misses.items[0] : NULL;
    AUTO(buffer) details = {0};

    if (!nearest)
        return NULL;
    VEC_EACH (objection, nearest->objections) {
        if (objection->detail && objection->plugin != PLUGIN_NODE_UNSCHEDULABLE &&
            list_has(shared, objection->reason)) {
            buffer_separate(&details, "; ");
            buffer_add(&details, objection->reason == ATOM(REASON_DEVICES_LACKING)
                                     ? atom_text(claims_describe_briefly(
                                           attempt->cluster, attempt->pod,
                                           cluster_host(attempt->cluster, nearest->node->meta->name)))
                                     : objection->detail);
        }
    }
    return details.data ? atom_format("%s %s: %s", explanation->meant_count > 1 ? "nearest is" : "on",
                                      nearest->node->meta->name, details.data)
                        : NULL;
}

static LIST(device_claim) claims_on(const struct attempt *attempt, const struct host *host)
{
    AUTO(takings) takings = {0};
    struct pointers claims = {0};
    struct error err;

    reserve_choose(attempt->cluster, &(struct placement){attempt->profile, attempt->pod, host}, &takings,
                   &err);
    VEC_EACH (taking, takings) {
        if (meta_of(taking->after)->kind == KIND_DEVICE_CLAIM)
            pointers_add(&claims, taking->after);
    }
    return pointers_to_list(&claims);
}

static void choose(struct explanation *explanation, struct attempt *attempt, const struct host *planned,
                   struct random random)
{
    attempt_score(attempt);

    const struct host *host = planned ? planned : attempt_choose(attempt, &random);
    explanation->node = host->name;
    explanation->claims = claims_on(attempt, host);
    explanation->into_hold = holds_find_for(attempt->cluster, host, attempt->pod) != NULL;
    explanation->fit_count = bitset_count(attempt->fits);
    for (enum plugin_id id = 0; id < PLUGIN_COUNT; id++)
        explanation->scorers |= attempt->scores[id] ? PLUGIN_BIT(id) : 0;
}

static void reject_without_gang(struct attempt *attempt)
{
    attempt->plugin = PLUGIN_GANG;
    attempt->candidates = attempt->unrejected = bitset_copy(attempt->arena, attempt->fits);
    attempt_reject(attempt, (struct rejection){.reason = REASON_WITHOUT_GANG,
                                               .nodes = bitset_copy(attempt->arena, attempt->fits)});
}

static void try_preemption(struct explanation *explanation, const struct attempt *attempt,
                           const struct setting *setting)
{
    struct random random = setting->random; /* a copy, so that asking about one pod changes no other answer */
    AUTO(buffer) message = {0};
    AUTO(buffer) waiting = {0};
    AUTO(preemption) preemption = preemption_plan(
        attempt, (struct preemption_options){.now_s = setting->now_s, .only_best = true}, &random);
    if (preemption.result == PREEMPTION_POSSIBLE)
        explanation->preemption = preemption_choose(preemption.candidates);
    if (preemption.awaited)
        victim_describe(preemption.awaited, setting->now_s, &waiting);
    preemption_describe_failure(&preemption, attempt, &message);
    explanation->message = atom_from(message.data);
    explanation->waiting = atom_from(waiting.data);
}

const struct pod *take_off_node(struct cluster *cluster, const struct pod *pod)
{
    cluster_remove(cluster, pod);
    pod_unreserve_claims(cluster, pod);
    return pod_make_claims(cluster, pod_on_node(pod, NULL));
}

struct explanation explain_pod(struct setting *setting, const struct pod *pod, enum depth depth)
{
    struct explanation explanation = {.pod = pod,
                                      .judged = pod,
                                      .profile = setting_profile(setting, pod),
                                      .bound_to = pod->node_name,
                                      .node_count = setting->cluster->nodes.count};
    AUTO(whatif) whatif = whatif_begin(setting->cluster);
    atom gates = gate_message(explanation.profile, pod);

    inquire_of_gang(setting, &explanation);
    if (pod->node_name)
        explanation.judged = explanation.pod = take_off_node(setting->cluster, pod);

    const struct host *planned = place_earlier_members(setting->cluster, &explanation);
    bool waits = explanation_waits_for_gang(&explanation);
    AUTO(attempt) attempt = attempt_begin(setting->cluster, explanation.profile, explanation.judged);
    struct inquiry inquiry = {&explanation, &attempt, bitset_copy(attempt.arena, attempt.among), NULL};
    attempt.thorough = true;
    attempt.merges_terms = depth == DEPTH_BRIEF;
    attempt_filter(&attempt);
    if (waits)
        reject_without_gang(&attempt);
    else
        explanation.message = pod_refused(pod) ? pod_refused(pod) : gates;
    explanation.refused = gates || attempt.refusal || (waits && !explanation.gang.next);
    if (!gates && !bitset_is_empty(attempt.fits))
        choose(&explanation, &attempt, planned, setting->random);
    if (depth == DEPTH_FULL)
        judge_all(&inquiry, gates);
    if (!gates && !waits && !explanation.node)
        try_preemption(&explanation, &attempt, setting);
    explanation.undecided =
        !explanation.node && (message_is_undecided(explanation.message) ||
                              pod_needs_unknown_objects(setting->cluster, explanation.pod));
    set_aside_foreign_nodes(&inquiry);
    VEC_SORT(explanation.ranking, compare_ranks);
    VEC_SORT(explanation.misses, compare_misses);

    atom_list shared = group_rejected(&inquiry);
    atom nearest = describe_nearest(&attempt, &explanation, shared);
    if (depth == DEPTH_FULL && explanation.obstacle && !explanation.gang.decides && !explanation.waiting &&
        !explanation.bound_to)
        explanation.terminating = find_terminating_obstacle(setting->cluster, explanation.profile, pod);
    explanation_word(&explanation, setting, attempt.refusal, shared, nearest);
    return explanation;
}
