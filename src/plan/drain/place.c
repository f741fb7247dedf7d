#include "plan/drain/place.h"

#include "plan/drain/record.h"
#include "plan/drain/taints.h"
#include "plan/relocate.h"

/* One call of drain_place. */
struct placer {
    struct drain *drain;
    bool surging;

    /* Of the last pod that found no node. */
    struct blocker obstacle;
    bool pinned;
};

const struct pod *drain_replacement(struct drain *drain, const struct pod *pod)
{
    AUTO(warnings) warnings = {0};
    struct pod replacement = *replacement_make(drain->cluster, pod, &warnings);

    VEC_EACH (text, warnings.texts)
        drain_warn(drain, "%s", (atom)*text);
    atom guess = config_profile_warning(drain->options->config, replacement.shape->scheduler_name);
    if (guess)
        drain_warn(drain, "%s", guess);
    drain_note_unknown(drain, &replacement);
    if (replacement.shape->has_resource_claims) { /* the rest of it can still be judged */
        struct shape shape = *replacement.shape;
        shape.has_resource_claims = false;
        replacement.shape = shape_intern(&shape);
    }
    replacement.phase = pod->phase;
    replacement.ready = pod->ready && !drain->options->at_once;
    return pod_intern(&replacement);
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
    placer->obstacle = (struct blocker){
        .pod = displaced->original,
        .node = displaced->original->node_name,
        .reason = BLOCKER_RETURNS_TO_NODE,
        .detail = atom_format("it tolerates the cordon and fits nowhere else, so it would land on %s again",
                              node_name),
        .remedy = REMEDY_MAKE_ROOM_OR_TOLERATE_LESS};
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

    AUTO(attempt) attempt = attempt_begin(drain->cluster, displaced->profile, pod_intern(&pod));
    if (own)
        bitset_set(attempt.among, own->slot, false);
    attempt_filter(&attempt);
    bitset_subtract(attempt.among, attempt.hopeless);
    return bitset_is_empty(attempt.among);
}

static void finds_no_room(struct placer *placer, const struct displaced *displaced,
                          const struct attempt *attempt)
{
    AUTO(buffer) detail = {0};

    placer->pinned = is_pinned(placer->drain, displaced);
    attempt_describe_failure(attempt, &detail);
    placer->obstacle =
        (struct blocker){.pod = displaced->original,
                         .node = displaced->original->node_name,
                         .reason = BLOCKER_NO_ROOM,
                         .detail = atom_from(detail.data),
                         .remedy = placer->pinned && is_tied_by_volume(attempt) ? REMEDY_MOVE_VOLUME_OR_WAIT
                                                                                : REMEDY_MAKE_ROOM_OR_WAIT};
}

static struct decision decide(void *context, const struct displaced *displaced)
{
    struct placer *placer = context;
    struct drain *drain = placer->drain;
    AUTO(attempt) attempt = attempt_begin(drain->cluster, displaced->profile, displaced->pod);
    AUTO(preemption) preemption = {.result = PREEMPTION_DISABLED};

    keep_to_allowed_nodes(drain, &attempt);
    if (attempt_filter(&attempt)) {
        struct bitset elsewhere = bitset_copy(attempt.arena, attempt.fits);
        bitset_subtract(elsewhere, drain->closed);
        if (bitset_is_empty(elsewhere)) {
            returns_to(placer, displaced, attempt_choose(&attempt, &drain->random)->name);
            return (struct decision){0};
        }
        warn_if_drawn_back(drain, displaced->original, &attempt);
        bitset_assign(attempt.fits, elsewhere);
        return (struct decision){.host = attempt_choose(&attempt, &drain->random)};
    }
    bitset_unite(attempt.hopeless, drain->closed);
    if (!drain->options->no_preemption && !placer->surging)
        preemption = preemption_plan(&attempt, (struct preemption_options){.now_s = drain->options->now_s},
                                     &drain->random);
    if (preemption.result != PREEMPTION_POSSIBLE) {
        finds_no_room(placer, displaced, &attempt);
        return (struct decision){0};
    }
    const struct candidate *chosen = preemption_choose(preemption.candidates);
    return (struct decision){.host = cluster_host(drain->cluster, chosen->node_name),
                             .victims = chosen->victims};
}

static void record(const struct placer *placer, const struct displaced *displaced, atom why_pending)
{
    drain_record(placer->drain,
                 (struct move){.pod = displaced->original,
                               .replacement = displaced->pod,
                               .preemptor = displaced->preemptor ? displaced->preemptor->original : NULL,
                               .why_pending = why_pending,
                               .surged = placer->surging,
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
    if (!placer->drain->options->allow_pending || obstacle.reason != BLOCKER_NO_ROOM)
        block_victim(placer->drain, victim, obstacle);
}

/* An evictee that finds no node may stay where it is. A victim is gone already. */
static void settled(void *context, const struct displaced *displaced, const struct decision *decision)
{
    const struct placer *placer = context;

    if (decision->host)
        record(placer, displaced, NULL);
    else if (displaced->preemptor)
        strand_victim(placer, displaced, placer->obstacle);
}

static void set_pod(const struct drain *drain, struct displaced *displaced, const struct pod *replacement)
{
    displaced->pod = replacement;
    displaced->profile = config_profile_or_first(drain->options->config, replacement->shape->scheduler_name);
}

static void preempted(void *context, struct displaced *victim, struct replacement replacement)
{
    const struct placer *placer = context;
    struct drain *drain = placer->drain;

    if (replacement_can_move(replacement)) {
        set_pod(drain, victim, drain_replacement(drain, victim->original));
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

bool drain_place(struct drain *drain, struct evictee *evictee)
{
    struct placer placer = {.drain = drain, .surging = evictee->surged};
    const struct relocator relocator = {
        drain->cluster, drain->options->unknown_kinds, &placer, decide, settled, preempted};
    struct displaced displaced = {.original = evictee->pod};

    set_pod(drain, &displaced, evictee->replacement);

    bool placed = relocate(&relocator, &displaced);
    evictee->obstacle = placed ? (struct blocker){0} : placer.obstacle;
    evictee->pinned = !placed && placer.pinned;
    return placed;
}
