#include "base/work.h"
#include "engine/queue.h"
#include "model/profile.h"
#include "support/unit.h"

struct fixture {
    struct cluster *cluster;
    struct queue queue;
};

static struct queued *take_next(struct queue *queue, int64_t now_ms)
{
    struct queued *entry = queue_peek(queue, now_ms);

    if (entry)
        queue_claim(queue, entry);
    return entry;
}

static const struct pod *pod_named(const char *name, int32_t priority)
{
    struct meta meta = {
        .kind = KIND_POD, .namespace = ATOM("default"), .name = atom_from(name), .uid = atom_from(name)};

    return pod_intern(&(struct pod){.meta = meta_intern(&meta),
                                    .shape = shape_intern(&(struct shape){.priority = priority})});
}

static const struct node *node_named(const char *name, bool cordoned)
{
    return node_intern(
        &(struct node){.meta = meta_intern(&(struct meta){.kind = KIND_NODE, .name = atom_from(name)}),
                       .cordoned = cordoned});
}

static int set_up(void **state)
{
    struct fixture *fixture = NEW(fixture);

    fixture->cluster = cluster_new();
    queue_init(&fixture->queue, (struct queue_options){1000, 10000, 300000, NULL});
    *state = fixture;
    return 0;
}

static int tear_down(void **state)
{
    struct fixture *fixture = *state;

    queue_free(&fixture->queue);
    cluster_free(fixture->cluster);
    free(fixture);
    return 0;
}

static struct queue *queue_of(void **state)
{
    return &((struct fixture *)*state)->queue;
}

static const char *take_name(struct queue *queue, int64_t now_ms)
{
    const struct queued *entry = take_next(queue, now_ms);

    return entry ? entry->pod->meta->name : "nothing";
}

static void notice(void **state, const struct node *before, const struct node *after)
{
    struct change change = change_between(((struct fixture *)*state)->cluster, before, after);

    queue_notice(queue_of(state), &change);
}

static struct queued *taken(struct queue *queue, const char *name, int32_t priority)
{
    queue_put(queue, pod_named(name, priority), false, 0);
    return take_next(queue, 0);
}

TEST(pods_go_by_priority_and_then_in_turn)
{
    struct queue *queue = queue_of(state);

    queue_put(queue, pod_named("z-early", 0), false, 0);
    queue_put(queue, pod_named("a-late", 0), false, 0);
    queue_put(queue, pod_named("urgent", 5), false, 0);
    queue_put(queue, pod_named("gated", 9), true, 0);
    assert_string_equal(take_name(queue, 0), "urgent");
    assert_string_equal(take_name(queue, 0), "z-early");
    assert_string_equal(take_name(queue, 0), "a-late");
    assert_string_equal(take_name(queue, 0), "nothing");
    queue_put(queue, pod_named("gated", 9), false, 0);
    assert_string_equal(take_name(queue, 0), "gated");
}

TEST(backoff_after_errors_doubles_up_to_its_limit)
{
    static const int64_t waits_ms[] = {1000, 2000, 4000, 8000, 10000, 10000};
    struct queue *queue = queue_of(state);
    struct queued *entry = taken(queue, "p", 0);
    int64_t now_ms = 0;

    for (size_t i = 0; i < COUNT_OF(waits_ms); i++) {
        queue_back_off(queue, entry, now_ms);
        now_ms += waits_ms[i];
        assert_int_equal(queue_next_due_ms(queue), now_ms);
        assert_null(take_next(queue, now_ms - 1));
        assert_ptr_equal(take_next(queue, now_ms), entry);
    }
}

TEST(a_parked_pod_returns_only_for_a_change_that_concerns_it)
{
    struct queue *queue = queue_of(state);

    queue_park(queue, taken(queue, "cordoned-out", 0), PLUGIN_BIT(PLUGIN_NODE_UNSCHEDULABLE), INT64_MAX, 0);
    queue_park(queue, taken(queue, "too-big", 0), PLUGIN_BIT(PLUGIN_RESOURCES_FIT), INT64_MAX, 0);
    queue_park(queue, taken(queue, "refused-for-good", 0), 0, INT64_MAX, 0);
    notice(state, node_named("n1", true), node_named("n1", false));
    assert_string_equal(take_name(queue, 5000), "cordoned-out");
    assert_string_equal(take_name(queue, 5000), "nothing");
    notice(state, NULL, node_named("n2", false));
    assert_string_equal(take_name(queue, 5000), "too-big");
    assert_string_equal(take_name(queue, 299999), "nothing");
    assert_string_equal(take_name(queue, 300000), "refused-for-good");
}

TEST(only_an_idle_scheduler_cuts_a_backoff_short)
{
    struct queue *queue = queue_of(state);

    queue_park(queue, taken(queue, "urgent", 5), PLUGIN_BIT(PLUGIN_RESOURCES_FIT), INT64_MAX, 0);
    notice(state, NULL, node_named("n1", false));
    assert_string_equal(take_name(queue, 99), "nothing");
    queue_put(queue, pod_named("fresh", 0), false, 100);
    assert_string_equal(take_name(queue, 100), "fresh");
    assert_string_equal(take_name(queue, 100), "urgent");
}

TEST(a_pod_made_again_under_its_name_starts_afresh)
{
    struct queue *queue = queue_of(state);
    struct queued *entry = taken(queue, "p", 0);
    const struct pod *old = entry->pod;
    struct meta meta = *old->meta;

    queue_back_off(queue, entry, 0);
    meta.uid = ATOM("another");
    queue_put(queue, pod_intern(&(struct pod){.meta = meta_intern(&meta), .shape = old->shape}), false, 0);
    assert_null(queue_find(queue, old));
    assert_string_equal(take_name(queue, 0), "p");
    assert_int_equal(queue->entries.count, 1);
}

static void count_tick(void *ticks)
{
    ++*(int *)ticks;
}

TEST(waking_many_pods_at_once_leaves_time_for_interludes)
{
    struct queue *queue = queue_of(state);
    int ticks = 0;

    for (int i = 0; i < 1000; i++)
        queue_park(queue, taken(queue, atom_format("p%d", i), 0), 0, INT64_MAX, 0);
    work_listen(count_tick, &ticks);
    queue_peek(queue, 300000);
    work_listen(NULL, NULL);
    assert_int_equal(queue->counts[QUEUE_ACTIVE], 1000);
    assert_true(ticks >= 10);
}

#define WITH_QUEUE(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        WITH_QUEUE(pods_go_by_priority_and_then_in_turn),
        WITH_QUEUE(backoff_after_errors_doubles_up_to_its_limit),
        WITH_QUEUE(a_parked_pod_returns_only_for_a_change_that_concerns_it),
        WITH_QUEUE(only_an_idle_scheduler_cuts_a_backoff_short),
        WITH_QUEUE(a_pod_made_again_under_its_name_starts_afresh),
        WITH_QUEUE(waking_many_pods_at_once_leaves_time_for_interludes),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
