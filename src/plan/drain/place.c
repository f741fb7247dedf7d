#include "plan/drain/place.h"

#include "engine/owners.h"
#include "plan/admission/admission.h"
#include "plan/drain/devices.h"
#include "plan/drain/disks.h"
#include "plan/drain/gangs.h"
#include "plan/drain/placer.h"
#include "plan/drain/record.h"
#include "plan/drain/taints.h"
#include "plan/uncertainty.h"

static void note_outsiders(struct drain *drain, const struct pod *pod, const struct pod *replacement)
{
    atom container = admission_doubtful_container(drain->cluster, replacement, pod);

    if (container) {
        drain_lacks(drain, ATOM("Webhook"), ATOM("a pod that shows what webhooks add"));
        drain_warn(drain, "the replacement of %s is planned without container %s, which a webhook may add",
                   object_name(pod), container);
    }
    if (replacement->shape->gates) {
        drain_lacks(drain, ATOM("SchedulingGate"), ATOM("the lifting of a scheduling gate"));
        drain_warn(drain, "the replacement of %s waits until something lifts its scheduling gate %s",
                   object_name(pod), replacement->shape->gates[0]);
    }
}

const struct pod *drain_replacement(struct drain *drain, const struct pod *pod)
{
    AUTO(warnings) warnings = {0};
    const struct pod *made = replacement_make(drain->cluster, pod, &warnings);
    struct pod replacement = *made;

    VEC_EACH (text, warnings.texts)
        drain_warn(drain, "%s", (atom)*text);
    atom guess = config_profile_warning(drain->options->config, replacement.shape->scheduler_name);
    if (guess && !map_get(&drain->warnings, guess, NULL)) {
        drain_warn(drain, "%s", guess);
        drain_warn(drain,
                   "pod %s belongs to scheduler %s, which must be running, and may have rules of its own",
                   object_name(pod), replacement.shape->scheduler_name);
    }
    drain_note_unknown(drain, made);
    note_outsiders(drain, pod, made);
    if (replacement_judge(made, drain_unknown_kinds(drain)).doubts & DOUBT_DEVICES) {
        /* The rest of it can still be judged. */
        struct shape shape = *replacement.shape;
        shape.device_claims = NULL;
        replacement.shape = shape_intern(&shape);
    }
    drain_suppose_group(drain, made);
    if (pod_gang(made)) /* a scheduler goes by whether a gang has run */
        replacement.started_s = pod->started_s;
    replacement.phase = pod->phase;
    replacement.ready = pod->ready && !drain->options->at_once;
    return pod_intern(&replacement);
}

/* A replacement is made while its original terminates. If it tolerates the cordon, it does not wait for a
 * claim to be deallocated, but follows the claim back. */
void drain_replace(struct drain *drain, struct evictee *evictee)
{
    if (evictee->surged || (evictee->names_claim && tolerates_cordon(evictee->pod->shape->tolerations)))
        devices_keep_taken(drain->cluster, evictee->pod);
    evictee->replacement = drain_replacement(drain, evictee->pod);
}

static void keep_to_allowed_nodes(const struct drain *drain, struct attempt *attempt)
{
    const struct bitset *among = drain->options->among;

    for (size_t w = 0; among && w < attempt->among.word_count; w++) {
        uint64_t allowed = w < among->word_count ? among->words[w] : 0;
        attempt->among.words[w] &= allowed | drain->closed.words[w];
    }
}

/* kube-scheduler does not hold a cordon against a node that a pod tolerates. */
static void warn_if_drawn_back(struct drain *drain, const struct pod *pod, struct attempt *attempt)
{
    const struct host *old = cluster_host(drain->cluster, pod->node_name);
    const struct taint steer = {.key = TAINT_DRAINING, .effect = EFFECT_PREFER_NO_SCHEDULE};

    if (!old || !bitset_has(drain->closed, old->slot) || !bitset_has(attempt->fits, old->slot))
        return;
    attempt_score(attempt);
    BITSET_EACH (slot, attempt->fits) {
        if (attempt->totals[slot] > attempt->totals[old->slot])
            return;
    }
    drain_warn(drain,
               "pod %s tolerates the cordon, and kube-scheduler would rank %s first for its replacement: %s",
               object_name(pod), old->name,
               tolerates(attempt->pod->shape->tolerations, &steer)
                   ? "it tolerates the berth/draining taint too, so it may come back"
                   : "the berth/draining taint will steer it away");
    attempt->totals = NULL; /* they are relative to the nodes that fit, which are about to be fewer */
}

static void returns_to(struct placer *placer, const struct displaced *displaced, atom node_name)
{
    const struct workload *controller = controller_of(placer->drain->cluster, displaced->pod);
    bool is_named = controller && controller->template && controller->template->node_name;

    placer->obstacle =
        (struct blocker){.pod = displaced->original,
                         .node = displaced->original->node_name,
                         .reason = BLOCKER_RETURNS_TO_NODE,
                         .detail = atom_format("%s, so it would land on %s again",
                                               is_named ? "its template names its node"
                                                        : "it tolerates the cordon and fits nowhere else",
                                               node_name),
                         .remedy = is_named ? REMEDY_UNPIN_TEMPLATE : REMEDY_MAKE_ROOM_OR_TOLERATE_LESS};
}

static bool is_tied_by_volume(const struct attempt *attempt)
{
    return attempt->rejectors & (PLUGIN_BIT(PLUGIN_VOLUME_BINDING) | PLUGIN_BIT(PLUGIN_VOLUME_ZONE));
}

/* Whether no other node could take it, however empty and with no cordon anywhere. */
static bool is_pinned(const struct drain *drain, const struct displaced *displaced)
{
    const struct host *own = cluster_host(drain->cluster, displaced->original->node_name);
    struct pod pod = *displaced->pod;
    struct shape shape = *pod.shape;

    shape.tolerations =
        list_with(shape.tolerations,
                  toleration_intern(&(struct toleration){.key = TAINT_UNSCHEDULABLE, .any_value = true}));
    pod.shape = shape_intern(&shape);

    struct profile emptying = *displaced->profile;
    emptying.preempts_for_devices = true; /* so that devices in use make no node hopeless */

    AUTO(attempt) attempt = attempt_begin(drain->cluster, &emptying, pod_intern(&pod));
    if (own)
        bitset_set(attempt.among, own->slot, false);
    attempt_filter(&attempt);
    bitset_subtract(attempt.among, attempt.hopeless);
    return bitset_is_empty(attempt.among);
}

static void note_no_room(struct placer *placer, const struct displaced *displaced, atom detail,
                         enum blocker_remedy remedy)
{
    placer->obstacle = (struct blocker){.pod = displaced->original,
                                        .node = displaced->original->node_name,
                                        .reason = BLOCKER_NO_ROOM,
                                        .detail = detail,
                                        .remedy = remedy,
                                        .undecided = message_is_undecided(detail)};
    if (placer->obstacle.undecided)
        drain_lacks_search(placer->drain);
}

static void finds_no_room(struct placer *placer, const struct displaced *displaced,
                          const struct attempt *attempt)
{
    AUTO(buffer) detail = {0};
    AUTO(buffer) obstacle = {0};

    placer->pinned = is_pinned(placer->drain, displaced);
    attempt_describe_failure(attempt, &detail);

    enum blocker_remedy remedy = devices_describe_lack(attempt, &detail);
    if (gang_describe_tie(attempt->cluster, attempt->pod, &detail))
        remedy = REMEDY_MAKE_ROOM_IN_DOMAIN;
    attempt_describe_obstacle(attempt, &obstacle);
    if (obstacle.length > 0)
        buffer_format(&detail, " %s.", obstacle.data);
    if (!remedy)
        remedy = placer->pinned && is_tied_by_volume(attempt) ? REMEDY_MOVE_VOLUME_OR_WAIT
                                                              : REMEDY_MAKE_ROOM_OR_WAIT;
    note_no_room(placer, displaced, atom_from(detail.data), remedy);
}

static struct decision held_by_disk(struct placer *placer, const struct displaced *displaced,
                                    struct disk_user user)
{
    note_no_room(
        placer, displaced,
        atom_format("it shares claim %s, whose disk attaches to one node at a time, with %s, and the two "
                    "cannot move together",
                    user.claim, object_name(user.pod)),
        REMEDY_MOVE_TOGETHER);
    return (struct decision){0};
}

/* An evictee's were judged before any pod was lifted, but only those that it has today. */
static LIST(mount) exempt_disks_of(const struct placer *placer, const struct displaced *displaced)
{
    if (!displaced->preemptor && displaced->pod->shape->mounts == displaced->original->shape->mounts)
        return placer->exempt_disks;

    LIST(mount) exempt = disks_serving_two_nodes(placer->drain->cluster, displaced->pod);
    drain_doubt_exempt_disks(placer->drain, displaced->pod, exempt);
    return exempt;
}

/* Whether the plan chose this user's node, and without asking if others could follow it. */
static bool went_unasked(const struct placer *placer, const struct pod *user)
{
    for (size_t i = 0; placer->company && i < placer->company->count; i++) {
        if (((const struct evictee *)placer->company->items[i])->pod->meta->name == user->meta->name)
            return false;
    }
    return drain_original(placer->drain, user) != user;
}

/* `fits` are the open nodes that have room for it. */
static struct decision follow_disk(struct placer *placer, const struct displaced *displaced,
                                   struct disk_user user, LIST(mount) exempt, struct bitset fits)
{
    struct drain *drain = placer->drain;
    const struct host *host = cluster_host(drain->cluster, user.pod->node_name);

    if (!host || !bitset_has(fits, host->slot) ||
        other_disk_user(drain->cluster, displaced->pod, exempt, host->name).pod)
        return held_by_disk(placer, displaced, user);
    bitset_set(fits, host->slot, false);
    if (!bitset_is_empty(fits) || went_unasked(placer, user.pod)) {
        drain_lacks_disk_rule(drain);
        drain_warn(
            drain,
            "pods %s and %s share a disk that attaches to one node, and nothing makes a scheduler keep "
            "them together: give one a pod affinity to the other",
            object_name(displaced->original), object_name(user.pod));
    }
    return (struct decision){.host = host};
}

static void shun(const struct placer *placer, struct attempt *attempt)
{
    VEC_EACH (name, *placer->shunned)
        bitset_set(attempt->among, cluster_host(placer->drain->cluster, *name)->slot, false);
}

/* For an attempt that found no node. NULL sets the obstacle. */
static const struct candidate *find_victims(struct placer *placer, const struct displaced *displaced,
                                            struct attempt *attempt)
{
    struct drain *drain = placer->drain;
    struct preemption_effort *effort = &drain_memory_of(drain)->effort;
    struct preemption_options options = {
        .effort = effort, .now_s = drain->options->now_s, .only_best = true, .without_reasons = true};
    size_t cut_before = effort->searches_cut;
    AUTO(preemption) preemption = {.result = PREEMPTION_DISABLED};

    bitset_unite(attempt->hopeless, drain->closed);
    if (!drain->options->no_preemption && !placer->surging)
        preemption = preemption_plan(attempt, options, &drain->random);
    if (effort->searches_cut > cut_before) {
        drain_lacks_search(drain);
        drain_warn(drain, "so many pods would preempt that the search for victims stopped at its limit, and "
                          "a scheduler may choose others for the rest");
    }
    if (preemption.result == PREEMPTION_POSSIBLE)
        return preemption_choose(preemption.candidates);
    finds_no_room(placer, displaced, attempt);
    return NULL;
}

static struct decision find_node(struct placer *placer, const struct displaced *displaced)
{
    struct drain *drain = placer->drain;
    AUTO(attempt) attempt = attempt_begin(drain->cluster, displaced->profile, displaced->pod);
    LIST(mount) exempt = exempt_disks_of(placer, displaced);
    struct disk_user user = other_disk_user(drain->cluster, displaced->pod, exempt, NULL);

    drain_memory_of(drain)->attempts++;
    keep_to_allowed_nodes(drain, &attempt);
    if (placer->shunned && !displaced->preemptor)
        shun(placer, &attempt);
    if (attempt_filter(&attempt)) {
        struct bitset elsewhere = bitset_copy(attempt.arena, attempt.fits);
        bitset_subtract(elsewhere, drain->closed);
        if (bitset_is_empty(elsewhere)) {
            returns_to(placer, displaced, attempt_choose(&attempt, &drain->random)->name);
            return (struct decision){0};
        }
        warn_if_drawn_back(drain, displaced->original, &attempt);
        if (user.pod)
            return follow_disk(placer, displaced, user, exempt, elsewhere);
        bitset_assign(attempt.fits, elsewhere);
        return (struct decision){.host = attempt_choose(&attempt, &drain->random)};
    }

    const struct candidate *chosen = find_victims(placer, displaced, &attempt);
    if (!chosen)
        return (struct decision){0};
    if (user.pod)
        return held_by_disk(placer, displaced, user);
    return (struct decision){.host = cluster_host(drain->cluster, chosen->node_name),
                             .victims = chosen->victims};
}

/* Whether a pod needs a claim for its extended resources depends on its node. */
static struct decision decide(void *context, const struct displaced *displaced)
{
    struct placer *placer = context;
    struct decision decision = find_node(placer, displaced);
    atom why = decision.host
                   ? extended_claim_refusal(placer->drain->cluster, displaced->pod, decision.host->node)
                   : NULL;

    if (!why)
        return decision;
    placer->pinned = false;
    placer->obstacle = not_replaced(displaced->original, atom_format("the API server would refuse %s", why));
    return (struct decision){0};
}

/* The scheduler knows nothing of the drain but its cordons, so the closed nodes are searched too. */
static struct gang_plan decide_gang(void *context, const struct displaced *member)
{
    struct placer *placer = context;
    struct drain *drain = placer->drain;
    AUTO(attempt) scope = attempt_begin(drain->cluster, member->profile, member->pod);

    keep_to_allowed_nodes(drain, &scope);

    struct decision_options options = {
        .among = &scope.among, .preempt = !drain->options->no_preemption, .now_s = drain->options->now_s};
    struct gang_plan plan =
        gang_decide(drain->cluster, member->profile, member->pod, options, false, &drain->random);
    if (plan.may_split)
        return plan;
    placer->pinned = false;
    placer->has_placed_gang = true;
    if (plan.result < GANG_FITS_BY_PREEMPTION) {
        note_no_room(placer, member, plan.message, REMEDY_MAKE_ROOM_FOR_GANG);
        return plan;
    }
    VEC_EACH (placement, plan.placements) {
        if (!bitset_has(drain->closed, placement->host->slot))
            continue;
        returns_to(placer, member, placement->host->name);
        placer->obstacle.detail = atom_format("gang %s tolerates the cordon, and would be placed on %s again",
                                              gang_name(plan.gang.key), placement->host->name);
        plan.result = GANG_UNFIT;
        return plan;
    }
    if (!member->preemptor && placer->gang_count > 1 && !gang_anchor(drain->cluster, &plan.gang))
        drain_doubt_domain(drain, member->profile, member->pod,
                           cluster_host(drain->cluster, member->original->node_name)->node, scope.among);
    return plan;
}

static void record(const struct placer *placer, const struct displaced *displaced, atom why_pending)
{
    drain_record(placer->drain,
                 (struct move){.pod = displaced->original,
                               .replacement = displaced->pod,
                               .preemptor = displaced->preemptor ? displaced->preemptor->original : NULL,
                               .why_pending = why_pending,
                               .surged = placer->surging,
                               .with_gang = placer->gang_count > 1 && !displaced->preemptor,
                               .wave = placer->drain->wave_count + 1});
}

static void block_victim(struct drain *drain, const struct displaced *victim, struct blocker blocker)
{
    const struct pod *preemptor = victim->preemptor->original;

    blocker.pod = drain_original(drain, victim->original); /* people know it by the name that it has today */
    blocker.detail = atom_format("the replacement of %s would preempt it, and then: %s",
                                 object_name(preemptor), blocker.detail);
    blocker.node = preemptor->node_name;
    VEC_PUSH(drain->blockers, blocker);
}

static void strand_victim(const struct placer *placer, const struct displaced *victim,
                          struct blocker obstacle)
{
    record(placer, victim, obstacle.detail);
    if (!placer->drain->options->allow_pending || !obstacle_may_pass(&obstacle))
        block_victim(placer->drain, victim, obstacle);
}

/* An evictee that finds no node may stay where it is. A victim is gone already. */
static void settled(void *context, const struct displaced *displaced, const struct decision *decision)
{
    const struct placer *placer = context;
    struct evictee *evictee = (struct evictee *)displaced->tag;

    if (decision->host) {
        record(placer, displaced, NULL);
        if (placer->has_placed_gang && pod_gang(displaced->pod) &&
            other_disk_user(placer->drain->cluster, displaced->pod, NULL, NULL).pod)
            drain_doubt_gang_disk(placer->drain, displaced->original);
    } else if (displaced->preemptor) {
        strand_victim(placer, displaced, placer->obstacle);
    } else {
        evictee->obstacle = placer->obstacle;
        evictee->obstacle.pod = evictee->pod;
        evictee->obstacle.node = evictee->pod->node_name;
        evictee->pinned = placer->pinned;
    }
}

static void set_pod(const struct drain *drain, struct displaced *displaced, const struct pod *replacement)
{
    displaced->pod = replacement;
    displaced->decide_gang = decide_gang;
    displaced->profile = config_profile_or_first(drain->options->config, replacement->shape->scheduler_name);
}

static void preempted(void *context, struct displaced *victim, struct replacement replacement)
{
    const struct placer *placer = context;
    struct drain *drain = placer->drain;
    const struct pod *successor =
        replacement_can_move(replacement) ? drain_replacement(drain, victim->original) : NULL;
    atom why_lost = successor ? replacement_refusal(drain->cluster, successor, false) : replacement.why;

    if (why_lost) {
        record(placer, victim, NULL);
        if (!drain->options->force)
            block_victim(drain, victim, not_replaced(victim->original, why_lost));
    } else if (successor) {
        set_pod(drain, victim, successor);
    } else if (replacement.outcome == REPLACEMENT_NOTHING) { /* so room elsewhere does not help it */
        record(placer, victim, NULL);
        if (replacement.absence == ABSENCE_NO_CONTROLLER && !drain->options->force)
            block_victim(drain, victim,
                         (struct blocker){.reason = BLOCKER_NO_ROOM,
                                          .detail = ATOM("it has no controller, so nothing would replace it"),
                                          .remedy = REMEDY_MAKE_ROOM_OR_FORCE});
    } else {
        struct displaced tied = *victim;
        tied.pod = drain_replacement(drain, victim->original);
        strand_victim(
            placer, &tied,
            (struct blocker){.reason = BLOCKER_NO_ROOM,
                             .detail = atom_format("it can run only on %s", victim->original->node_name),
                             .remedy = REMEDY_MAKE_ROOM_OR_RAISE_PRIORITY});
    }
}

struct blocker not_replaced(const struct pod *pod, atom why)
{
    return (struct blocker){.pod = pod,
                            .node = pod->node_name,
                            .reason = BLOCKER_NO_REPLACEMENT,
                            .detail = why,
                            .remedy = REMEDY_MEND_OR_FORCE};
}

bool drain_give_up(struct drain *drain, struct evictee *evictee, atom why)
{
    const struct meta *meta = evictee->pod->meta;
    bool consents = drain->options->may_fail_evictable_jobs && controller_kind(meta) == KIND_JOB &&
                    labels_get(meta->annotations, ANNOTATION_SAFE_TO_EVICT) == ATOM("true");

    if (!drain->options->force && !consents)
        return false;
    drain_warn(drain, "nothing replaces pod %s: %s", object_name(evictee->pod), why);
    evictee->replaced = false;
    evictee->why_lost = why;
    return true;
}

struct relocator placer_relocator(struct placer *placer)
{
    const struct drain *drain = placer->drain;

    return (struct relocator){drain->cluster, drain->options->unknown_kinds, placer, decide, settled,
                              preempted};
}

bool placer_displace(const struct drain *drain, struct evictee *evictee, struct displaced *displaced)
{
    atom refusal = replacement_refusal(drain->cluster, evictee->replacement, evictee->surged);

    *displaced = (struct displaced){.original = evictee->pod, .tag = evictee};
    set_pod(drain, displaced, evictee->replacement);
    evictee->obstacle = refusal ? not_replaced(evictee->pod, refusal) : (struct blocker){0};
    evictee->pinned = false;
    return !refusal;
}

bool drain_place_in_company(struct drain *drain, struct evictee *evictee, const struct pointers *company,
                            const struct pointers *shunned)
{
    struct placer placer = {.drain = drain,
                            .surging = evictee->surged,
                            .company = company,
                            .exempt_disks = evictee->exempt_disks,
                            .shunned = shunned};
    const struct relocator relocator = placer_relocator(&placer);
    struct displaced displaced;

    if (!placer_displace(drain, evictee, &displaced))
        return false;
    if (evictee->surged || !pod_gang(displaced.pod) || pod_gang(displaced.pod) == pod_gang(evictee->pod))
        return relocate(&relocator, &displaced);

    AUTO(whatif) whatif =
        whatif_begin(drain->cluster); /* its template has joined a gang, which may be forming */
    relocate_await(drain->cluster, displaced.pod);
    relocate_all(&relocator, &displaced, 1);
    if (displaced.pod->node_name)
        whatif_keep(&whatif);
    return displaced.pod->node_name;
}

bool drain_place(struct drain *drain, struct evictee *evictee)
{
    return drain_place_in_company(drain, evictee, NULL, NULL);
}
