/* The virtual clock, and the runtime with the client, informers, election and recorder beneath it. */
#include "fixture.h"

struct probe {
    struct controller controller;
    struct instance *instance;
    int64_t period_ms; /* between the steps that it asks for; 0 for none */
    const char *problem;
    int steps, waits, wins, abandons;
};

static int64_t step(void *context, int64_t now_ms)
{
    struct probe *probe = context;

    probe->steps++;
    return probe->period_ms ? now_ms + probe->period_ms : INT64_MAX;
}

static int64_t keep_waiting(void *context, int64_t now_ms)
{
    ((struct probe *)context)->waits++;
    return now_ms + SECOND_MS;
}

static void on_won(void *context)
{
    ((struct probe *)context)->wins++;
}

static void on_abandon(void *context)
{
    ((struct probe *)context)->abandons++;
}

static struct fitness fitness(void *context)
{
    return (struct fitness){.problem = ((struct probe *)context)->problem};
}

static void free_probe(void *program)
{
    struct probe *probe = program;

    runtime_remove(probe->instance->runtime, &probe->controller);
    free(probe);
}

static struct probe *start_probe(struct world *world, const char *name, bool campaigns)
{
    struct probe *probe = NEW(probe);
    struct instance *instance = probe->instance = instance_new(world, name);
    struct election_config election = {true, ATOM("kube-system"), ATOM("probe"), 15000, 10000, 2000};
    struct error err;

    probe->controller = (struct controller){.needs.kinds = KIND_BIT(KIND_NODE),
                                            .pause_ms = SECOND_MS,
                                            .step = step,
                                            .wait = keep_waiting,
                                            .fitness = fitness,
                                            .won = on_won,
                                            .abandon = on_abandon,
                                            .context = probe};
    instance->program = probe;
    instance->free_program = free_probe;
    runtime_add(instance->runtime, &probe->controller);
    if (campaigns)
        assert_true(runtime_campaign(instance->runtime, &election, false, &err));
    else
        runtime_follow(instance->runtime);
    return probe;
}

static bool may_act(const struct probe *probe)
{
    return runtime_may_act(probe->instance->runtime);
}

static const struct node *mirrored(const struct probe *probe, const char *name)
{
    return cluster_get(probe->instance->runtime->cluster, KIND_NODE, NULL, atom_from(name));
}

static struct buffer rung;

static void ring(void *context)
{
    buffer_add(&rung, context);
}

WORLD_TEST(timers_of_several_loops_fire_in_order_and_only_when_due)
{
    struct loop *other = loop_new_virtual(world->clock);
    struct timer *timers[] = {timer_new(world->loop, ring, "a"), timer_new(other, ring, "b"),
                              timer_new(world->loop, ring, "c"), timer_new(other, ring, "d")};
    int64_t start_s = loop_unix_s(other);

    timer_start(timers[0], 3 * HOUR_MS);
    timer_start(timers[1], HOUR_MS);
    timer_start(timers[2], HOUR_MS);
    timer_start(timers[3], 1);
    timer_stop(timers[3]);
    pass_time(world, 3 * HOUR_MS - 1);
    assert_string_equal(buffer_text(&rung), "bc");
    assert_true(timer_is_started(timers[0]) && !timer_is_started(timers[1]));
    assert_false(loop_run_until(other, &(bool){false}, SECOND_MS)); /* which runs the world's loop too */
    assert_string_equal(buffer_text(&rung), "bca");
    assert_int_equal(loop_unix_s(other) - start_s, 3 * 3600);
    for (size_t i = 0; i < COUNT_OF(timers); i++)
        timer_free(timers[i]);
    loop_free(other);
    buffer_free(&rung);
}

WORLD_TEST(a_controller_steps_when_it_asks_to_and_no_more)
{
    struct probe *probe = start_probe(world, "probe", false);

    probe->period_ms = HOUR_MS;
    pass_time(world, 5 * HOUR_MS + MINUTE_MS);
    assert_int_equal(probe->steps, 6);
}

WORLD_TEST(changes_cause_a_step_but_not_more_often_than_the_pause)
{
    struct probe *probe = start_probe(world, "probe", false);

    add_nodes(world, 1, 1000);
    pass_time(world, 5 * SECOND_MS);
    probe->steps = 0;
    for (int i = 0; i < 35; i++) {
        edit(world, "Node", "n1", atom_format("metadata: {labels: {round: r%d}}", i));
        pass_time(world, 100);
    }
    pass_time(world, MINUTE_MS);
    assert_int_equal(probe->steps, 5);
}

WORLD_TEST(an_outage_pauses_a_controller_until_it_has_caught_up)
{
    struct probe *probe = start_probe(world, "probe", false);

    add_nodes(world, 2, 1000);
    probe->period_ms = SECOND_MS;
    WAIT_FOR(probe->steps > 0, 2 * SECOND_MS);
    world->faults.outage = true;
    network_break_watches(world->network);
    WAIT_FOR(!may_act(probe), MINUTE_MS + SECOND_MS);
    probe->steps = probe->waits = 0;
    store_remove(world->store, OPERATOR, find(world, "Node", "n2"));
    store_compact(world->store);
    HOLDS_FOR(probe->steps == 0, HOUR_MS);
    assert_true(probe->waits > 0);

    world->faults.outage = false;
    WAIT_FOR(probe->steps > 0, 15 * SECOND_MS);
    assert_non_null(mirrored(probe, "n1"));
    assert_null(mirrored(probe, "n2"));
}

WORLD_TEST(a_silent_watch_is_replaced)
{
    world->faults.rule = (struct fault_rule){FAULT_LOST_REQUEST, .path = "watch=true", .times = 1};

    struct probe *probe = start_probe(world, "probe", false);
    pass_time(world, SECOND_MS);
    add_nodes(world, 1, 1000);
    HOLDS_FOR(!mirrored(probe, "n1"), 20 * SECOND_MS);
    WAIT_FOR(mirrored(probe, "n1"), 16 * SECOND_MS);
}

WORLD_TEST(two_replicas_never_act_together_whatever_the_faults)
{
    const struct probe *a = start_probe(world, "a", true), *b = start_probe(world, "b", true);

    world->faults.per_mille = 500;
    HOLDS_FOR(!(may_act(a) && may_act(b)), HOUR_MS);
    assert_true(a->wins > 1 && b->wins > 1);
    assert_in_range(a->wins - a->abandons, 0, 1);
}

WORLD_TEST(a_lease_passes_on_at_once_when_handed_back_and_later_after_a_kill)
{
    const struct probe *a = start_probe(world, "a", true);

    WAIT_FOR(may_act(a), SECOND_MS);

    const struct probe *b = start_probe(world, "b", true);
    HOLDS_FOR(!may_act(b), MINUTE_MS);
    runtime_wind_down(a->instance->runtime, SECOND_MS);
    WAIT_FOR(may_act(b), 3 * SECOND_MS);

    const struct probe *c = start_probe(world, "c", true);
    pass_time(world, MINUTE_MS);
    instance_kill(b->instance);
    HOLDS_FOR(!may_act(c), 12 * SECOND_MS);
    WAIT_FOR(may_act(c), 6 * SECOND_MS);
}

static const char *ill_health(const struct probe *probe)
{
    return leadership_liveness_problem(probe->instance->runtime->leadership);
}

WORLD_TEST(a_replica_that_cannot_list_does_not_campaign)
{
    world->faults.rule = (struct fault_rule){FAULT_SERVER_ERROR, .path = "/nodes"};

    const struct probe *probe = start_probe(world, "probe", true);
    HOLDS_FOR(!store_list(world->store, "Lease") && !ill_health(probe), 10 * MINUTE_MS);
    world->faults.rule.fault = FAULT_NONE;
    WAIT_FOR(may_act(probe), 6 * SECOND_MS);
}

WORLD_TEST(a_leader_that_loses_its_rights_is_unhealthy_and_makes_way)
{
    struct probe *a = start_probe(world, "a", true);

    WAIT_FOR(may_act(a), SECOND_MS);

    const struct probe *b = start_probe(world, "b", true);
    a->problem = "it may not";
    assert_false(may_act(a));
    assert_string_equal(ill_health(a), "it may not");
    WAIT_FOR(may_act(b), MINUTE_MS);
    assert_null(ill_health(a));
}

WORLD_TEST(a_leader_that_cannot_list_is_unhealthy_and_makes_way)
{
    const struct probe *a = start_probe(world, "a", true);

    WAIT_FOR(may_act(a), SECOND_MS);

    const struct probe *b = start_probe(world, "b", true);
    world->faults.rule = (struct fault_rule){FAULT_SERVER_ERROR, .actor = "a", .path = "/nodes"};
    network_break_watches(world->network);
    WAIT_FOR(ill_health(a), MINUTE_MS);
    WAIT_FOR(may_act(b), MINUTE_MS);
}

WORLD_TEST(an_outage_is_no_ill_health)
{
    const struct probe *probe = start_probe(world, "probe", true);

    WAIT_FOR(may_act(probe), SECOND_MS);
    world->faults.outage = true;
    network_break_watches(world->network);
    HOLDS_FOR(!ill_health(probe), 10 * MINUTE_MS);
}

WORLD_TEST(an_event_is_written_once_though_its_reply_is_lost)
{
    struct probe *probe = start_probe(world, "probe", false);
    struct recorder *recorder = probe->instance->runtime->recorder;

    add_nodes(world, 1, 1000);
    WAIT_FOR(mirrored(probe, "n1"), SECOND_MS);
    world->faults.rule = (struct fault_rule){FAULT_LOST_REPLY, .path = "/events", .times = 1};
    recorder_add(recorder, &(struct event_report){.regarding = reference_to(mirrored(probe, "n1")),
                                                  .controller = "probe",
                                                  .reason = "Seen"});
    HOLDS_FOR(recorder_backlog(recorder) == 1, 29 * SECOND_MS);
    WAIT_FOR(recorder_backlog(recorder) == 0, 5 * SECOND_MS);
    assert_int_equal(list_count(store_list(world->store, "Event")), 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_A_WORLD(timers_of_several_loops_fire_in_order_and_only_when_due),
        IN_A_WORLD(a_controller_steps_when_it_asks_to_and_no_more),
        IN_A_WORLD(changes_cause_a_step_but_not_more_often_than_the_pause),
        IN_A_WORLD(an_outage_pauses_a_controller_until_it_has_caught_up),
        IN_A_WORLD(a_silent_watch_is_replaced),
        IN_A_WORLD(two_replicas_never_act_together_whatever_the_faults),
        IN_A_WORLD(a_lease_passes_on_at_once_when_handed_back_and_later_after_a_kill),
        IN_A_WORLD(a_replica_that_cannot_list_does_not_campaign),
        IN_A_WORLD(a_leader_that_loses_its_rights_is_unhealthy_and_makes_way),
        IN_A_WORLD(a_leader_that_cannot_list_is_unhealthy_and_makes_way),
        IN_A_WORLD(an_outage_is_no_ill_health),
        IN_A_WORLD(an_event_is_written_once_though_its_reply_is_lost),
    };

    return RUN_TESTS(tests);
}
