/* Seeded properties of the engine under random histories. A failure names its seed and step. */
#include "engine/holds.h"
#include "engine/placement.h"
#include "engine/plugins/plugins.h"
#include "engine/reserve.h"
#include "support/random_objects.h"
#include "support/unit.h"

/* A cluster, and beside it a plain record of what it should hold. */
struct history {
    struct generator generator;
    struct profile profile;
    struct cluster *cluster;
    const void *const *expected; /* a retained list */
    unsigned seed, step;
    size_t fitted, refused, preempted, held_out,
        held_for; /* so that a test can tell that it tried something */
};

static void history_begin(struct history *history, unsigned seed, unsigned node_names, unsigned salt)
{
    *history = (struct history){
        .generator = {{seed}, node_names, 4 * node_names, salt}, .cluster = cluster_new(), .seed = seed};
    random_profile(&history->generator, &history->profile);
}

static void history_free(struct history *history)
{
    cluster_free(history->cluster);
    profile_free(&history->profile);
    value_release(history->expected);
    value_sweep();
}

static size_t draw(struct history *history, size_t bound)
{
    return random_below(&history->generator.random, bound);
}

/* Records the object, or its absence. Returns the one that it replaces. */
static const void *expect(struct history *history, const void *object, bool present)
{
    struct pointers objects = {0};
    const void *before = NULL;

    for (size_t i = 0, count = list_count(history->expected); i < count; i++) {
        const struct meta *a = meta_of(history->expected[i]), *b = meta_of(object);
        if (a->kind == b->kind && a->namespace == b->namespace && a->name == b->name)
            before = history->expected[i];
        else
            pointers_add(&objects, history->expected[i]);
    }
    if (present)
        pointers_add(&objects, object);
    VALUE_ASSIGN(history->expected, pointers_to_list(&objects));
    return before;
}

static struct change apply(struct history *history, const void *object, bool present)
{
    const void *before = expect(history, object, present);

    (present ? cluster_put : cluster_remove)(history->cluster, object);
    return change_between(history->cluster, before, present ? object : NULL);
}

static struct change change_something(struct history *history)
{
    size_t count = list_count(history->expected);

    if (count > 0 && draw(history, 4) == 0)
        return apply(history, history->expected[draw(history, count)], false);
    return apply(history, random_object(&history->generator), draw(history, 20) > 0);
}

/* Decides, as the scheduler does between changes, and so fills the caches. */
static void schedule_something(struct history *history)
{
    const struct pod *pod = random_incoming_pod(&history->generator);
    struct decision decision =
        cluster_decide(history->cluster, &history->profile, pod,
                       (struct decision_options){.preempt = true, .explain = true, .now_s = GENERATED_NOW_S},
                       &(struct random){1});
    AUTO(takings) takings = {0};
    struct error err;

    if (!decision.host || draw(history, 3) > 0)
        return;
    EACH (victim, decision.victims)
        apply(history, victim, false);
    assert_true(reserve_take(history->cluster, &(struct placement){&history->profile, pod, decision.host}, 1,
                             &takings, &err));
    if (draw(history, 8) == 0)
        reserve_give_back(history->cluster, &takings);
    VEC_EACH (taking, takings)
        expect(history, taking->after, true);
}

static void add_verdict(const struct attempt *attempt, const struct host *host, struct pointers *lines)
{
    AUTO(buffer) detail = {0};

    pointers_add(lines,
                 atom_format("%s: fits %d, hopeless %d", host->name, bitset_has(attempt->fits, host->slot),
                             bitset_has(attempt->hopeless, host->slot)));
    for (const struct rejection *rejection = attempt->rejections; rejection; rejection = rejection->next) {
        if (!bitset_has(rejection->nodes, host->slot))
            continue;
        pointers_add(lines, atom_format("%s: %s", host->name, rejection_reason(rejection)));
        if (rejection->describe) /* it may name any one of several pods, so it is run but not compared */
            rejection->describe(attempt, rejection->context, host, &detail);
    }
    for (size_t id = 0; id < PLUGIN_COUNT && bitset_has(attempt->fits, host->slot); id++) {
        if (attempt->scores[id])
            pointers_add(lines, atom_format("%s: %s scores %d", host->name, plugin_infos[id].name,
                                            attempt->scores[id][host->slot]));
    }
}

static void add_preemption(struct history *history, const struct attempt *attempt, struct pointers *lines)
{
    AUTO(preemption) preemption =
        preemption_plan(attempt, (struct preemption_options){.now_s = GENERATED_NOW_S}, &(struct random){1});
    AUTO(buffer) message = {0};

    preemption_describe_failure(&preemption, attempt, &message);
    pointers_add(lines, atom_from(message.data));
    EACH (candidate, preemption.candidates) {
        EACH (victim, candidate->victims)
            pointers_add(lines, atom_format("%s: evict %s, with %d violations", candidate->node_name,
                                            object_name(victim), (int)candidate->violations));
    }
    history->refused++;
    history->preempted += preemption.candidates != NULL;
}

/* All that the engine says about the pod, in an order that owes nothing to slots. */
static atom_list judge(struct history *history, struct cluster *cluster, const struct pod *pod, bool thorough)
{
    AUTO(attempt) attempt = attempt_begin(cluster, &history->profile, pod);
    struct pointers lines = {0};

    attempt.thorough = thorough;
    if (attempt_filter(&attempt)) {
        attempt_score(&attempt);
        history->fitted++;

        const struct held *held = holds_first_among(cluster, pod, attempt.fits);
        if (held)
            pointers_add(&lines, atom_format("held on %s by %s", held->hold->node_name, held->source));
        history->held_for += held != NULL;
    } else {
        add_preemption(history, &attempt, &lines);
    }
    history->held_out += attempt.met_holds;
    BITSET_EACH (slot, attempt.among) {
        const struct host *host = cluster->nodes.hosts[slot];
        if (thorough)
            add_verdict(&attempt, host, &lines);
        else if (bitset_has(attempt.fits, slot))
            pointers_add(&lines, atom_format("%s: total %d", host->name, attempt.totals[slot]));
    }
    VEC_SORT(lines, atoms_compare);
    return pointers_to_list(&lines);
}

static void assert_same_lines(const struct history *history, atom_list kept, atom_list rebuilt)
{
    for (size_t i = 0; i < MAX(list_count(kept), list_count(rebuilt)); i++) {
        atom a = i < list_count(kept) ? kept[i] : NULL, b = i < list_count(rebuilt) ? rebuilt[i] : NULL;
        if (a != b)
            fail_msg("seed %u, step %u: incremental says \"%s\", rebuilt says \"%s\"", history->seed,
                     history->step, atom_text(a), atom_text(b));
    }
}

/* A thorough attempt tries each nominee in a what-if, where another mostly reckons with their requests. */
static atom_list first_reasons(struct history *history, const struct pod *pod, bool thorough)
{
    AUTO(attempt) attempt = attempt_begin(history->cluster, &history->profile, pod);
    AUTO(buffer) message = {0};
    struct pointers lines = {0};

    attempt.thorough = thorough;
    attempt_filter(&attempt);
    attempt_describe_failure(&attempt, &message);
    pointers_add(&lines, atom_from(message.data));
    BITSET_EACH (slot, attempt.fits)
        pointers_add(&lines, attempt_host(&attempt, slot)->name);
    return pointers_to_list(&lines);
}

static void compare_with_rebuild(struct history *history, const struct pointers *probes)
{
    struct cluster *rebuilt = cluster_new();
    size_t stored = 0;

    for (size_t i = list_count(history->expected); i-- > 0;) {
        const struct meta *meta = meta_of(history->expected[i]);
        assert_ptr_equal(cluster_get(history->cluster, meta->kind, meta->namespace, meta->name),
                         history->expected[i]);
        cluster_put(rebuilt, history->expected[i]);
    }
    for (enum kind kind = 0; kind < KIND_COUNT; kind++)
        stored += history->cluster->objects[kind].count;
    assert_int_equal(stored, list_count(history->expected));
    VEC_EACH (pod, *probes) {
        bool thorough = draw(history, 2);
        assert_same_lines(history, judge(history, history->cluster, *pod, thorough),
                          judge(history, rebuilt, *pod, thorough));
        assert_same_lines(history, first_reasons(history, *pod, false), first_reasons(history, *pod, true));
    }
    cluster_free(rebuilt);
}

/* The same few pods are judged again and again, so that their cached views and tallies live through changes.
 */
static void renew_probes(struct history *history, struct pointers *probes, size_t count)
{
    while (probes->count < count)
        pointers_add(probes, value_retain(random_incoming_pod(&history->generator)));
    const void **oldest = &probes->items[history->step % count];
    VALUE_ASSIGN(*oldest, random_incoming_pod(&history->generator));
}

static void release_all(struct pointers *values)
{
    VEC_EACH (value, *values)
        value_release(*value);
    pointers_free(values);
}

static void act(struct history *history, const struct pointers *probes, int depth);

static void try_whatif(struct history *history, const struct pointers *probes, int depth)
{
    const void *const *before = value_retain(history->expected);
    AUTO(whatif) whatif = whatif_begin(history->cluster);

    for (size_t actions = draw(history, 8); actions > 0; actions--)
        act(history, probes, depth + 1);
    if (draw(history, 4) == 0)
        compare_with_rebuild(history, probes);
    if (draw(history, 3) == 0)
        whatif_keep(&whatif);
    else
        VALUE_ASSIGN(history->expected, before);
    value_release(before);
}

static void act(struct history *history, const struct pointers *probes, int depth)
{
    size_t lot = draw(history, 100);

    if (lot < 8 && depth < 3)
        try_whatif(history, probes, depth);
    else if (lot < 25)
        schedule_something(history);
    else if (lot == 25)
        cluster_expire_caches(history->cluster);
    else
        change_something(history);
    value_sweep();
}

static void live_through(struct history *history, unsigned steps)
{
    struct pointers probes = {0};

    for (history->step = 0; history->step < steps; history->step++) {
        renew_probes(history, &probes, 7);
        for (int i = 0; i < 10; i++)
            act(history, &probes, 0);
        compare_with_rebuild(history, &probes);
    }
    release_all(&probes);
}

TEST(a_small_cluster_equals_its_rebuild)
{
    size_t fitted = 0, refused = 0, preempted = 0, held_out = 0, held_for = 0;

    for (unsigned seed = 1; seed <= seed_count(12); seed++) {
        AUTO(history) history;
        history_begin(&history, seed, 2 + seed % 7, 0);
        live_through(&history, 50);
        fitted += history.fitted;
        refused += history.refused;
        preempted += history.preempted;
        held_out += history.held_out;
        held_for += history.held_for;
    }
    assert_true(fitted > 1000 && refused > 1000 && preempted > 100);
    assert_true(held_out > 100 && held_for > 50);
}

TEST(a_cluster_that_outgrows_its_node_sets_equals_its_rebuild)
{
    AUTO(history) history;

    history_begin(&history, 1, 170, 0);
    for (int round = 0; round < 6; round++) {
        for (int i = 0; i < 70; i++)
            apply(&history, random_node(&history.generator), true);
        live_through(&history, 5);
    }
    assert_true(history.cluster->nodes.count > 128);
}

TEST(views_catch_up_after_more_node_changes_than_are_logged)
{
    AUTO(history) history;
    struct pointers probes = {0};

    history_begin(&history, 2, 20, 0);
    live_through(&history, 20);
    renew_probes(&history, &probes, 20);
    compare_with_rebuild(&history, &probes);
    for (int i = 0; i < 20; i++)
        apply(&history, random_node(&history.generator), true);
    history.generator.node_names = 1; /* the changes above drop out of the log */
    for (int i = 0; i < NODE_CHANGES_KEPT; i++)
        apply(&history, random_node(&history.generator), true);
    compare_with_rebuild(&history, &probes);
    release_all(&probes);
}

static void assert_empty(const struct cluster *cluster)
{
    const struct map *const tables[] = {
        &cluster->nodes.by_name,
        &cluster->nodes.images.keys,
        &cluster->nodes.soft_taints.bearers.keys,
        &cluster->nodes.hard_taints.bearers.keys,
        &cluster->lineups.items,
        &cluster->lesser.items,
        &cluster->accounts.by_name,
        &cluster->nodes.columns.items,
        &cluster->views.sets.items,
        &cluster->views.topologies.items,
        &cluster->pods.cohorts,
        &cluster->pods.by_label.sets,
        &cluster->pods.tallies.items,
        &cluster->pods.tally_queries.filings,
        &cluster->pods.bearers.keys,
        &cluster->pods.placed_queries.filings,
        &cluster->holds.by_node,
        &cluster->holds.columns.items,
        &cluster->ports.keys,
        &cluster->priorities,
        &cluster->services.by_anchor.sets,
        &cluster->budgets.by_anchor.sets,
    };

    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        if (tables[i]->count > 0)
            fail_msg("table %zu still has %zu entries", i, tables[i]->count);
    }
    assert_true(storage_index_is_empty(&cluster->storage));
    assert_true(bitset_is_empty(cluster->nodes.present) && bitset_is_empty(cluster->nodes.nominated));
    assert_true(bitset_is_empty(cluster->nodes.unreadable));
    assert_int_equal(cluster->nodes.free_slots.count, cluster->nodes.capacity);
    assert_int_equal(cluster->undo_log.count, 0);
}

/* How many values there are once the cluster, which is still open, has been emptied and left idle. */
static size_t values_left_by(unsigned seed, unsigned salt)
{
    AUTO(history) history;

    history_begin(&history, seed, 6, salt);
    live_through(&history, 30);
    while (history.expected)
        apply(&history, history.expected[draw(&history, list_count(history.expected))], false);
    cluster_expire_caches(history.cluster);
    cluster_expire_caches(history.cluster);
    assert_empty(history.cluster);
    value_sweep();
    return value_count();
}

/* Literals are interned for good on first use, so the baseline is the same history under other names. */
TEST(nothing_is_left_once_everything_is_deleted)
{
    for (unsigned seed = 1; seed <= 3; seed++) {
        size_t baseline = values_left_by(seed, 2 * seed);
        assert_int_equal(values_left_by(seed, 2 * seed + 1), baseline);
    }
}

/* A pod as the queue holds it: with the plugins that rejected it when it was last tried. */
struct parked {
    const struct pod *pod;
    unsigned rejectors;
    atom message;
};

static bool fits(struct history *history, const struct pod *pod, struct parked *parked)
{
    AUTO(attempt) attempt = attempt_begin(history->cluster, &history->profile, pod);
    AUTO(buffer) message = {0};

    if (attempt_filter(&attempt))
        return true;
    if (parked) {
        attempt_describe_failure(&attempt, &message);
        VALUE_ASSIGN(parked->pod, pod);
        VALUE_ASSIGN(parked->message, atom_from(message.data));
        parked->rejectors = attempt.rejectors;
    }
    return false;
}

static void check_hint(struct history *history, const struct change *change, struct parked *parked)
{
    if (parked->pod && change->types & changes_awaited(parked->rejectors) &&
        change_may_help(change, parked->pod, parked->rejectors)) {
        if (!fits(history, parked->pod, parked))
            return;
        history->fitted++;
        VALUE_ASSIGN(parked->pod, NULL);
    } else if (parked->pod) {
        history->refused++;
        if (fits(history, parked->pod, NULL)) {
            const void *object = change->after ? change->after : change->before;
            fail_msg("seed %u, step %u: a change of types %#x to %s %s made room, unannounced, after: %s",
                     history->seed, history->step, change->types, kinds[meta_of(object)->kind].name,
                     object_name(object), parked->message);
        }
    } else {
        fits(history, random_incoming_pod(&history->generator), parked);
    }
}

TEST(a_change_that_lets_a_parked_pod_fit_always_wakes_it)
{
    size_t woken = 0, left_asleep = 0;

    for (unsigned seed = 1; seed <= seed_count(20); seed++) {
        AUTO(history) history;
        struct parked parked[24] = {0};
        history_begin(&history, seed, 1 + seed % 4, 0);
        for (history.step = 0; history.step < 500; history.step++) {
            struct change change = change_something(&history);
            for (size_t i = 0; i < COUNT_OF(parked); i++)
                check_hint(&history, &change, &parked[i]);
            if (draw(&history, 2)) /* or pods that can never fit would take every place */
                VALUE_ASSIGN(parked[history.step % COUNT_OF(parked)].pod, NULL);
            value_sweep();
        }
        for (size_t i = 0; i < COUNT_OF(parked); i++) {
            value_release(parked[i].pod);
            value_release(parked[i].message);
        }
        woken += history.fitted;
        left_asleep += history.refused;
    }
    assert_true(woken > 500);
    assert_true(left_asleep > 10 * woken); /* hints that always said yes would be sound, and useless */
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_small_cluster_equals_its_rebuild),
        cmocka_unit_test(a_cluster_that_outgrows_its_node_sets_equals_its_rebuild),
        cmocka_unit_test(views_catch_up_after_more_node_changes_than_are_logged),
        cmocka_unit_test(nothing_is_left_once_everything_is_deleted),
        cmocka_unit_test(a_change_that_lets_a_parked_pod_fit_always_wakes_it),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
