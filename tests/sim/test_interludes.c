/* Long work on the loop. Each tick takes virtual time here, during which the cluster and other replicas go
 * on. */
#include "base/work.h"
#include "fixture.h"

enum { TICK_MS = 5 };

/* A controller that plans for a long time, once. */
struct thinker {
    struct controller controller;
    struct instance *instance;
    int64_t thinks_ms;
    int writes_before; /* and one more after */
    bool is_thinking, had_lease_after;
    size_t nodes_at_next_step;
    int abandons, written, unsent;
};

static void on_written(void *context, const struct reply *reply)
{
    struct thinker *thinker = context;

    assert_false(thinker->is_thinking);
    thinker->written += reply->outcome == OUTCOME_OK;
    thinker->unsent += reply->outcome == OUTCOME_NOT_SENT;
}

static void write_label(struct thinker *thinker, const char *key)
{
    client_send(thinker->instance->client,
                &(struct request){.method = "PATCH",
                                  .path = "/api/v1/nodes/n1",
                                  .content_type = CONTENT_MERGE_PATCH,
                                  .body = atom_format("{\"metadata\":{\"labels\":{\"%s\":\"x\"}}}", key),
                                  .done = on_written,
                                  .context = thinker});
}

static void think(struct thinker *thinker)
{
    const struct runtime *runtime = thinker->instance->runtime;
    int64_t until_ms = loop_now_ms(runtime->loop) + thinker->thinks_ms;
    atom unretained = atom_format("only the plan has %d", 1);
    AUTO(work) work = work_begin("thinking");
    AUTO(whatif) whatif = whatif_begin(runtime->cluster);

    for (int i = 0; i < thinker->writes_before; i++)
        write_label(thinker, atom_format("before-%d", i));

    struct call *regretted =
        client_send(runtime->client,
                    &(struct request){.path = "/api/v1/nodes/n1", .done = on_written, .context = thinker});
    thinker->is_thinking = true;
    virtual_clock_set_tick_us(thinker->instance->world->clock, TICK_MS * INT64_C(1000));
    while (loop_now_ms(runtime->loop) < until_ms)
        work_tick();
    virtual_clock_set_tick_us(thinker->instance->world->clock, 0);
    thinker->is_thinking = false;
    call_cancel(regretted); /* its answer has been kept meanwhile */
    thinker->had_lease_after = runtime_holds_lease(runtime);
    assert_string_equal(unretained, "only the plan has 1");
    if (thinker->writes_before > 0)
        assert_int_equal(count_writes(thinker->instance->world, "a"), thinker->writes_before);
    write_label(thinker, "after");
}

static int64_t step(void *context, int64_t now_ms)
{
    struct thinker *thinker = context;

    (void)now_ms;
    if (thinker->thinks_ms)
        think(thinker);
    else if (!thinker->nodes_at_next_step)
        thinker->nodes_at_next_step = thinker->instance->runtime->cluster->nodes.count;
    thinker->thinks_ms = 0;
    return INT64_MAX;
}

static void on_changed(void *context, const void *before, const void *after)
{
    (void)before, (void)after;
    assert_false(((struct thinker *)context)->is_thinking);
}

static void on_abandon(void *context)
{
    struct thinker *thinker = context;

    assert_false(thinker->is_thinking);
    thinker->abandons++;
}

static void free_thinker(void *program)
{
    struct thinker *thinker = program;

    runtime_remove(thinker->instance->runtime, &thinker->controller);
    free(thinker);
}

static struct thinker *start_thinker(struct world *world, const char *name)
{
    struct thinker *thinker = NEW(thinker);
    struct election_config election = {true, ATOM("kube-system"), ATOM("thinker"), 15000, 10000, 2000};

    thinker->instance = instance_new(world, name);
    thinker->controller = (struct controller){.needs.kinds = KIND_BIT(KIND_NODE),
                                              .step = step,
                                              .changed = on_changed,
                                              .abandon = on_abandon,
                                              .context = thinker};
    thinker->instance->program = thinker;
    thinker->instance->free_program = free_thinker;
    runtime_add(thinker->instance->runtime, &thinker->controller);
    assert_true(runtime_campaign(thinker->instance->runtime, &election, false, &(struct error){0}));
    return thinker;
}

static struct thinker *start_leader(struct world *world)
{
    add_nodes(world, 1, 1000);

    struct thinker *thinker = start_thinker(world, "a");
    WAIT_FOR(runtime_may_act(thinker->instance->runtime), 2 * SECOND_MS);
    return thinker;
}

/* `meanwhile` is called with the world after `after_ms`. */
static void think_for(struct thinker *thinker, int64_t duration_ms, loop_callback *meanwhile,
                      int64_t after_ms)
{
    struct world *world = thinker->instance->world;
    struct timer *timer = timer_new(world->loop, meanwhile, world);

    if (meanwhile)
        timer_start(timer, after_ms);
    thinker->thinks_ms = duration_ms;
    runtime_wake(thinker->instance->runtime);
    WAIT_FOR(!thinker->thinks_ms, SECOND_MS);
    timer_free(timer);
    thinker->nodes_at_next_step = 0;
}

WORLD_TEST(a_leader_keeps_its_lease_through_a_long_plan)
{
    struct thinker *a = start_leader(world);
    const struct thinker *b = start_thinker(world, "b");

    think_for(a, 50 * SECOND_MS, NULL, 0);
    assert_true(a->had_lease_after);
    HOLDS_FOR(!runtime_holds_lease(b->instance->runtime), MINUTE_MS);
    assert_int_equal(a->abandons, 0);
    assert_int_equal(a->written, 1);
}

WORLD_TEST(queued_writes_leave_during_a_plan_and_their_replies_wait)
{
    struct thinker *a = start_leader(world);

    a->writes_before = 200; /* more than the slots, and than the burst */
    think_for(a, 5 * SECOND_MS, NULL, 0);
    WAIT_FOR(a->written == 201, SECOND_MS);
}

static void add_two_nodes(void *world)
{
    add_nodes(world, 3, 1000);
}

WORLD_TEST(changes_during_a_plan_are_applied_before_the_next_step)
{
    struct thinker *a = start_leader(world);

    think_for(a, 45 * SECOND_MS, add_two_nodes, SECOND_MS); /* the server ends the watch meanwhile */
    WAIT_FOR(a->nodes_at_next_step, SECOND_MS);
    assert_int_equal(a->nodes_at_next_step, 3);
    edit(world, "Node", "n3", "spec: {unschedulable: true}");
    WAIT_FOR(cluster_host(a->instance->runtime->cluster, ATOM("n3"))->node->cordoned, SECOND_MS);
}

static void flood_the_watch(void *context)
{
    struct world *world = context;
    AUTO(buffer) text = {0};

    for (int i = 0; i < 40; i++) {
        buffer_format(&text, "%*d", 1 << 20, i);
        store_put(world->store, OPERATOR,
                  tree_set(store_get(world->store, "Node", NULL, "n1"), "metadata.annotations.ballast",
                           tree_string(text.data)));
        buffer_set_length(&text, 0);
    }
    add_nodes(world, 3, 1000);
}

WORLD_TEST(a_watch_that_piles_up_during_a_plan_is_resumed_and_misses_nothing)
{
    struct thinker *a = start_leader(world);

    think_for(a, 5 * SECOND_MS, flood_the_watch, SECOND_MS);
    WAIT_FOR(a->instance->runtime->cluster->nodes.count == 3, 2 * SECOND_MS);
    assert_null(strstr(trace_log(), "Failed to watch"));
}

static void refuse_six_renewals(void *context)
{
    ((struct world *)context)->faults.rule =
        (struct fault_rule){FAULT_SERVER_ERROR, .path = "/leases", .times = 12};
}

WORLD_TEST(a_plan_that_outlasts_the_lease_is_not_acted_on_though_the_server_is_back)
{
    struct thinker *a = start_leader(world);

    think_for(a, 40 * SECOND_MS, refuse_six_renewals, SECOND_MS);
    assert_false(a->had_lease_after);
    WAIT_FOR(a->unsent == 1 && a->abandons == 1, SECOND_MS);
    WAIT_FOR(runtime_may_act(a->instance->runtime), 20 * SECOND_MS);
    assert_int_equal(count_writes(world, "a"), 0);
}

static void take_the_lease(void *context)
{
    struct world *world = context;

    store_put(world->store, OPERATOR,
              tree_set(store_get(world->store, "Lease", "kube-system", "thinker"), "spec.holderIdentity",
                       tree_string("another")));
}

WORLD_TEST(a_lease_that_is_taken_during_a_plan_stops_its_writes)
{
    struct thinker *a = start_leader(world);

    think_for(a, 5 * SECOND_MS, take_the_lease, SECOND_MS);
    assert_false(a->had_lease_after);
    WAIT_FOR(a->unsent == 1 && a->abandons == 1, SECOND_MS);
    assert_non_null(strstr(trace_log(), "another holds it"));
}

WORLD_TEST(a_plan_that_never_ends_costs_the_lease_and_is_named)
{
    struct thinker *a = start_leader(world);

    think_for(a, 2 * MINUTE_MS, NULL, 0);
    assert_false(a->had_lease_after);
    assert_non_null(strstr(trace_log(), "left to expire\" work=\"thinking\""));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_A_WORLD(a_leader_keeps_its_lease_through_a_long_plan),
        IN_A_WORLD(queued_writes_leave_during_a_plan_and_their_replies_wait),
        IN_A_WORLD(changes_during_a_plan_are_applied_before_the_next_step),
        IN_A_WORLD(a_watch_that_piles_up_during_a_plan_is_resumed_and_misses_nothing),
        IN_A_WORLD(a_plan_that_outlasts_the_lease_is_not_acted_on_though_the_server_is_back),
        IN_A_WORLD(a_lease_that_is_taken_during_a_plan_stops_its_writes),
        IN_A_WORLD(a_plan_that_never_ends_costs_the_lease_and_is_named),
    };

    return RUN_TESTS(tests);
}
