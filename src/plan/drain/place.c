/* Finding room for one replacement, and for the pods that it preempts. */
#include "plan/drain/evictee.h"
#include "plan/workloads/workloads.h"

void drain_record(struct drain *drain, struct move move)
{
    const struct meta *meta = move.pod->meta;
    size_t position = (size_t)map_count_of(&drain->origins, meta->namespace, meta->name);

    if (position == 0) {
        VEC_PUSH(drain->moves, move);
        position = drain->moves.count;
    } else {
        struct move *first = &drain->moves.items[position - 1];
        VEC_PUSH(drain->revisions, (struct drain_revision){position - 1, *first});
        first->replacement = move.replacement;
        first->why_pending = move.why_pending;
        first->pinned = move.pinned;
    }
    if (move.replacement) {
        meta = move.replacement->meta;
        map_remove(&drain->origins, meta->namespace, meta->name);
        map_add(&drain->origins, meta->namespace, meta->name, (intptr_t)position);
    }
}

const struct pod *drain_replacement(struct drain *drain, const struct pod *pod)
{
    AUTO(warnings) warnings = {0};
    struct pod replacement = *expand_replacement(drain->cluster, pod, &warnings);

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

static void returns_to(struct evictee *evictee, atom node_name)
{
    evictee->obstacle = (struct blocker){
        .pod = evictee->pod,
        .node = evictee->pod->node_name,
        .reason = BLOCKER_RETURNS_TO_NODE,
        .detail = atom_format("it tolerates the cordon and fits nowhere else, so it would land on %s again",
                              node_name),
        .remedy = ATOM("make room for it on another node, or narrow its tolerations")};
}

static bool is_held_by_volume(const struct attempt *attempt)
{
    return attempt->rejectors & (PLUGIN_BIT(PLUGIN_VOLUME_BINDING) | PLUGIN_BIT(PLUGIN_VOLUME_ZONE));
}

/* Whether no other node could take it, however empty and with no cordon anywhere. */
static bool is_pinned(const struct drain *drain, const struct evictee *evictee, const struct profile *profile)
{
    const struct host *own = cluster_host(drain->cluster, evictee->pod->node_name);
    struct pod pod = *evictee->replacement;
    struct shape shape = *pod.shape;

    shape.tolerations =
        list_with(shape.tolerations,
                  toleration_intern(&(struct toleration){.key = TAINT_UNSCHEDULABLE, .any_value = true}));
    pod.shape = shape_intern(&shape);

    AUTO(attempt) attempt = attempt_begin(drain->cluster, profile, pod_intern(&pod));
    if (own)
        bitset_set(attempt.among, own->slot, false);
    attempt_filter(&attempt);
    bitset_subtract(attempt.among, attempt.hopeless);
    return bitset_is_empty(attempt.among);
}

static void finds_no_room(const struct drain *drain, struct evictee *evictee, const struct attempt *attempt)
{
    AUTO(buffer) detail = {0};

    evictee->pinned = is_pinned(drain, evictee, attempt->profile);
    attempt_describe_failure(attempt, &detail);
    evictee->obstacle = (struct blocker){
        .pod = evictee->pod,
        .node = evictee->pod->node_name,
        .reason = BLOCKER_NO_ROOM,
        .detail = atom_from(detail.data),
        .remedy = evictee->pinned && is_held_by_volume(attempt)
                      ? ATOM("move its volume, or pass --allow-pending to let it wait for the node")
                      : ATOM("add or free a node that suits it, or pass --allow-pending to let it wait")};
}

static struct decision decide(struct drain *drain, struct evictee *evictee, const struct profile *profile)
{
    AUTO(attempt) attempt = attempt_begin(drain->cluster, profile, evictee->replacement);
    AUTO(preemption) preemption = {.result = PREEMPTION_DISABLED};

    keep_to_allowed_nodes(drain, &attempt);
    if (attempt_filter(&attempt)) {
        struct bitset elsewhere = bitset_copy(attempt.arena, attempt.fits);
        bitset_subtract(elsewhere, drain->closed);
        if (bitset_is_empty(elsewhere)) {
            returns_to(evictee, attempt_choose(&attempt, &drain->random)->name);
            return (struct decision){0};
        }
        warn_if_drawn_back(drain, evictee->pod, &attempt);
        bitset_assign(attempt.fits, elsewhere);
        return (struct decision){.host = attempt_choose(&attempt, &drain->random)};
    }
    bitset_unite(attempt.hopeless, drain->closed);
    if (!drain->options->no_preemption && !evictee->surged)
        preemption = preemption_plan(&attempt, (struct preemption_options){.now_s = drain->options->now_s},
                                     &drain->random);
    if (preemption.result != PREEMPTION_POSSIBLE) {
        finds_no_room(drain, evictee, &attempt);
        return (struct decision){0};
    }
    const struct candidate *chosen = preemption_choose(preemption.candidates);
    return (struct decision){.host = cluster_host(drain->cluster, chosen->node_name),
                             .victims = chosen->victims};
}

static void block_victim(struct drain *drain, struct blocker blocker, const struct pod *preemptor)
{
    const struct meta *meta = blocker.pod->meta;
    size_t position = (size_t)map_count_of(&drain->origins, meta->namespace, meta->name);

    if (position > 0) /* people know it by the name that it has today */
        blocker.pod = drain->moves.items[position - 1].pod;
    blocker.detail = atom_format("the replacement of %s would preempt it, and then: %s",
                                 object_name(preemptor), blocker.detail);
    blocker.node = preemptor->node_name;
    VEC_PUSH(drain->blockers, blocker);
}

static bool place(struct drain *drain, struct evictee *evictee, const struct pod *preemptor);

/* Nothing makes this pod again, so room elsewhere does not help it. */
static void lose_victim(struct drain *drain, const struct pod *victim, const struct pod *preemptor)
{
    drain_record(drain, (struct move){.pod = victim, .preemptor = preemptor, .wave = drain->wave_count + 1});
    if (!victim->meta->deletion_s && !drain->options->force)
        block_victim(drain,
                     (struct blocker){.pod = victim,
                                      .reason = BLOCKER_NO_ROOM,
                                      .detail = ATOM("it has no controller, so nothing would replace it"),
                                      .remedy = ATOM("add or free a node, or pass --force to lose it")},
                     preemptor);
}

// NOLINTNEXTLINE(misc-no-recursion): each victim has a lower priority than the last
static void rehouse(struct drain *drain, const struct pod *victim, const struct pod *preemptor)
{
    if (victim->meta->deletion_s || (!victim->meta->controller && !pod_is_mirror(victim))) {
        lose_victim(drain, victim, preemptor);
        return;
    }

    struct evictee evictee = {.pod = victim, .replacement = drain_replacement(drain, victim)};
    if (pod_is_daemon(victim) || pod_is_mirror(victim))
        evictee.obstacle = (struct blocker){.pod = victim,
                                            .reason = BLOCKER_NO_ROOM,
                                            .detail = atom_format("it can run only on %s", victim->node_name),
                                            .remedy = ATOM("add or free a node, or raise its priority")};
    else if (place(drain, &evictee, preemptor))
        return;
    drain_record(drain, (struct move){.pod = victim,
                                      .replacement = evictee.replacement,
                                      .preemptor = preemptor,
                                      .why_pending = evictee.obstacle.detail,
                                      .wave = drain->wave_count + 1});
    if (!drain->options->allow_pending || evictee.obstacle.reason != BLOCKER_NO_ROOM)
        block_victim(drain, evictee.obstacle, preemptor);
}

// NOLINTNEXTLINE(misc-no-recursion): see rehouse
static bool place(struct drain *drain, struct evictee *evictee, const struct pod *preemptor)
{
    const struct profile *profile =
        config_profile_or_first(drain->options->config, evictee->replacement->shape->scheduler_name);
    struct decision decision = decide(drain, evictee, profile);

    if (!decision.host)
        return false;
    EACH (victim, decision.victims)
        cluster_remove(drain->cluster, victim);
    evictee->obstacle = (struct blocker){0};
    drain_record(drain, (struct move){.pod = evictee->pod,
                                      .replacement = cluster_place(drain->cluster, profile,
                                                                   evictee->replacement, decision.host),
                                      .preemptor = preemptor,
                                      .surged = evictee->surged,
                                      .wave = drain->wave_count + 1});
    EACH (victim, decision.victims)
        rehouse(drain, victim, evictee->pod);
    return true;
}

bool drain_place(struct drain *drain, struct evictee *evictee)
{
    return place(drain, evictee, NULL);
}
