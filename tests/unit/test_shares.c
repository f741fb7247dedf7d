/* The sharing of request slots, against a model of a server, a millisecond at a time. */
#include "support/unit.h"

#include "base/vec.h"
#include "kube/resource.h"
#include "kube/shares.h"

enum { SLOTS = 32, MOST_SOURCES = 300 };

/* One flow's requests, and what the server does with them. */
struct source {
    int count, latency_ms;
    bool is_refused;
    int in_flight, answered, refused;
};

struct exchange {
    struct ticket ticket;
    struct source *source;
    int64_t due_ms;
    bool is_refused;
};

struct model {
    struct shares *shares;
    struct source sources[MOST_SOURCES];
    VEC(struct exchange *) all, under_way; /* in flight, or waiting for their Retry-After */
    int64_t now_ms, busy_until_ms;
    int work_ms; /* the server works on one request at a time */
    int seats;   /* it refuses any beyond these; 0: none */
    int in_flight, most_in_flight, refusals;
};

static int set_up(void **state)
{
    struct model *model = *state = NEW(model);

    model->shares = shares_new(SLOTS);
    return 0;
}

static int tear_down(void **state)
{
    struct model *model = *state;

    VEC_EACH (exchange, model->all) {
        if ((*exchange)->ticket.flow)
            shares_leave(model->shares, &(*exchange)->ticket, 0);
        free(*exchange);
    }
    VEC_FREE(model->all);
    VEC_FREE(model->under_way);
    shares_free(model->shares);
    free(model);
    return 0;
}

static atom namespace_of(size_t source)
{
    return atom_format("ns-%zu", source);
}

static struct ticket *ask(struct model *model, size_t source, int64_t rank)
{
    struct exchange *exchange = NEW(exchange);

    *exchange = (struct exchange){.ticket.rank = rank, .source = &model->sources[source]};
    VEC_PUSH(model->all, exchange);
    shares_join(model->shares, &exchange->ticket, namespace_of(source), ATOM("POST pods/binding"));
    shares_queue(model->shares, &exchange->ticket);
    return &exchange->ticket;
}

static struct source *add(struct model *model, size_t index, struct source source)
{
    model->sources[index] = source;
    for (int i = 0; i < source.count; i++)
        ask(model, index, 0);
    return &model->sources[index];
}

static void receive(struct model *model, struct exchange *exchange)
{
    struct source *source = exchange->source;

    shares_send(model->shares, &exchange->ticket, model->now_ms * 1000);
    exchange->is_refused = source->is_refused || (model->seats && model->in_flight >= model->seats);
    exchange->due_ms = model->now_ms + 1;
    if (!exchange->is_refused) {
        model->busy_until_ms = MAX(model->busy_until_ms, model->now_ms) + model->work_ms;
        exchange->due_ms = model->busy_until_ms + source->latency_ms;
    }
    source->in_flight++;
    model->in_flight++;
    model->most_in_flight = MAX(model->most_in_flight, model->in_flight);
    VEC_PUSH(model->under_way, exchange);
}

/* Returns whether it is still under way. */
static bool advance(struct model *model, struct exchange *exchange)
{
    int64_t now_us = model->now_ms * 1000;

    if (exchange->ticket.state == TICKET_ASIDE) {
        shares_queue(model->shares, &exchange->ticket);
        return false;
    }
    exchange->source->in_flight--;
    model->in_flight--;
    if (exchange->is_refused) {
        shares_throttled(model->shares, &exchange->ticket, INT64_C(1000000), now_us);
        exchange->source->refused++;
        model->refusals++;
        exchange->due_ms = model->now_ms + 1000;
        return true;
    }
    shares_answered(model->shares, &exchange->ticket, true, now_us);
    shares_leave(model->shares, &exchange->ticket, now_us);
    exchange->source->answered++;
    return false;
}

static void run(struct model *model, int64_t duration_ms)
{
    for (int64_t end_ms = model->now_ms + duration_ms; model->now_ms < end_ms; model->now_ms++) {
        for (size_t i = model->under_way.count; i-- > 0;) {
            struct exchange *exchange = model->under_way.items[i];
            if (exchange->due_ms <= model->now_ms && !advance(model, exchange))
                VEC_SWAP_OUT(model->under_way, i);
        }
        shares_pass_time(model->shares, model->now_ms * 1000);
        for (struct ticket *next; (next = shares_next(model->shares, model->now_ms * 1000));)
            receive(model, (struct exchange *)next);
    }
}

static struct flow_state state_of(const struct model *model, size_t source)
{
    return shares_flow(model->shares, namespace_of(source), ATOM("POST pods/binding"), model->now_ms * 1000);
}

TEST(a_slow_flow_takes_no_slot_from_a_prompt_one)
{
    struct model *model = *state;
    const struct source *slow = add(model, 0, (struct source){3000, .latency_ms = 8000});

    run(model, SHARES_PATIENCE_MS);
    assert_int_equal(slow->in_flight, 1);
    run(model, 1000);
    assert_int_equal(slow->in_flight, SLOTS);
    assert_true(state_of(model, 0).is_held_up);
    assert_int_equal(shares_waiting_in_line(model->shares), 0);
    assert_false(shares_keep_server_busy(model->shares));

    const struct source *prompt = add(model, 1, (struct source){200, .latency_ms = 5});
    run(model, 60);
    assert_int_equal(prompt->answered, 200);
}

TEST(a_flow_that_is_only_new_or_long_stays_in_line)
{
    struct model *model = *state;

    add(model, 0, (struct source){1000, .latency_ms = 100});
    run(model, 50);
    assert_false(state_of(model, 0).is_stalled);
    assert_int_equal(shares_waiting_in_line(model->shares), 999);
    run(model, 100);
    assert_false(state_of(model, 0).is_stalled);
    assert_int_equal(shares_waiting_in_line(model->shares), 995);
}

TEST(dozens_of_slow_flows_take_a_seat_each_and_all_advance)
{
    struct model *model = *state;

    for (size_t i = 1; i <= 60; i++)
        add(model, i, (struct source){50, .latency_ms = 8000});
    run(model, 600);

    const struct source *prompt = add(model, 0, (struct source){1, .latency_ms = 5});
    run(model, 6);
    assert_int_equal(prompt->answered, 1);
    run(model, 25000);
    for (size_t i = 1; i <= 60; i++)
        assert_in_range(model->sources[i].answered, 3, 6);
    assert_in_range(model->most_in_flight, 60, 80);
}

TEST(hundreds_of_slow_flows_are_bounded)
{
    struct model *model = *state;

    for (size_t i = 0; i < MOST_SOURCES; i++)
        add(model, i, (struct source){2, .latency_ms = 8000});
    run(model, 3000);
    assert_int_equal(model->most_in_flight, 4 * SLOTS);
}

TEST(a_flow_that_turns_slow_frees_its_slots_and_one_that_recovers_gets_them_back)
{
    struct model *model = *state;
    struct source *fickle = add(model, 0, (struct source){2000, .latency_ms = 10});

    run(model, 45);
    fickle->latency_ms = 3000;
    run(model, 20);

    const struct source *other = add(model, 1, (struct source){1, .latency_ms = 5});
    run(model, SHARES_PATIENCE_MS);
    assert_int_equal(other->answered, 1);
    add(model, 2, (struct source){100, .latency_ms = 60000});
    fickle->latency_ms = 10;
    run(model, 4000);
    assert_int_equal(fickle->answered, 2000);
}

TEST(slots_grow_to_their_bound_while_more_in_flight_helps)
{
    struct model *model = *state;

    add(model, 0, (struct source){8000, .latency_ms = 200});
    run(model, 5000);
    assert_int_equal(model->sources[0].in_flight, 3 * SLOTS);
    assert_false(shares_keep_server_busy(model->shares));
    model->sources[0].latency_ms = 1000;
    run(model, 45000);
    assert_int_equal(model->sources[0].in_flight, 2 * SLOTS);
}

TEST(slots_do_not_grow_for_a_server_nearby)
{
    struct model *model = *state;

    add(model, 0, (struct source){5000, .latency_ms = 5});
    run(model, 500);
    assert_int_equal(model->most_in_flight, SLOTS);
}

TEST(slots_shrink_when_requests_only_queue)
{
    struct model *model = *state;

    model->work_ms = 2;
    add(model, 0, (struct source){5000, .latency_ms = 2});
    run(model, 4000);
    assert_in_range(shares_limit(model->shares, POOL_PROMPT), 24, 28);
    assert_in_range(model->sources[0].answered, 1980, 2000);
    assert_true(shares_keep_server_busy(model->shares));
}

TEST(a_crowded_server_is_not_taken_for_a_webhook)
{
    struct model *model = *state;

    model->work_ms = 20;
    add(model, 0, (struct source){5000, .latency_ms = 2});
    run(model, 5000);
    assert_true(state_of(model, 0).is_held_up);
    assert_true(shares_keep_server_busy(model->shares));
    assert_false(state_of(model, 0).is_stalled);
    assert_int_equal(shares_limit(model->shares, POOL_SLOW), SLOTS);
    model->work_ms = 0;
    model->sources[0].latency_ms = 8000;
    run(model, 3000);
    assert_true(state_of(model, 0).is_stalled);
    run(model, 7000);
    assert_false(shares_keep_server_busy(model->shares));
}

TEST(a_server_with_few_seats_is_seldom_made_to_refuse)
{
    struct model *model = *state;

    model->seats = 6;
    add(model, 0, (struct source){5000, .latency_ms = 10});
    run(model, 10000);
    assert_in_range(model->refusals, 1, 50);
    assert_in_range(model->sources[0].answered, 3000, 5000);
}

TEST(a_server_that_refuses_everything_meets_no_storm)
{
    struct model *model = *state;

    for (size_t i = 0; i < MOST_SOURCES; i++)
        add(model, i, (struct source){3, .latency_ms = 5, .is_refused = true});
    run(model, 5000);
    assert_in_range(model->refusals, SLOTS, 2 * SLOTS + 50);
    for (size_t i = 0; i < MOST_SOURCES; i++)
        model->sources[i].is_refused = false;
    run(model, 3000);
    for (size_t i = 0; i < MOST_SOURCES; i++)
        assert_int_equal(model->sources[i].answered, 3);
}

TEST(one_refused_flow_waits_and_costs_the_others_nothing)
{
    struct model *model = *state;

    add(model, 0, (struct source){100, .is_refused = true});
    run(model, 5000);
    assert_int_equal(model->refusals, 5);
    assert_int_equal(shares_limit(model->shares, POOL_PROMPT), SLOTS);
    assert_in_range(shares_next_due_us(model->shares, 5000 * 1000), 5001 * 1000, 5010 * 1000);
}

TEST(rank_orders_a_flow_and_urgency_all_flows)
{
    struct model *model = *state;
    const struct ticket *last = ask(model, 0, 2), *first = ask(model, 0, 1);

    assert_ptr_equal(shares_next(model->shares, 0), first);
    assert_ptr_not_equal(first, last);

    const struct ticket *urgent = ask(model, 1, -1);
    assert_ptr_equal(shares_next(model->shares, 0), urgent);
}

TEST(a_path_names_its_flow)
{
    static const char *const cases[][3] = {
        {"/api/v1/namespaces/shop/pods/web/binding", "shop", "pods/binding"},
        {"/api/v1/namespaces/shop/pods/web?dryRun=All", "shop", "pods"},
        {"/apis/events.k8s.io/v1/namespaces/shop/events", "shop", "events"},
        {"/api/v1/nodes/n1/status", NULL, "nodes/status"},
        {"/api/v1/namespaces/shop", NULL, "namespaces"},
        {"/api/v1/pods?labelSelector=a/b", NULL, "pods"},
        {"/version", NULL, NULL},
        {"", NULL, NULL},
    };

    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct path_subject subject = path_subject(cases[i][0]);
        if (subject.namespace != atom_from(cases[i][1]) || subject.resource != atom_from(cases[i][2]))
            fail_msg("%s: %s, %s", cases[i][0], atom_text(subject.namespace), atom_text(subject.resource));
    }
}

#define IN_MODEL(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
    const struct CMUnitTest tests[] = {
        IN_MODEL(a_slow_flow_takes_no_slot_from_a_prompt_one),
        IN_MODEL(a_flow_that_is_only_new_or_long_stays_in_line),
        IN_MODEL(dozens_of_slow_flows_take_a_seat_each_and_all_advance),
        IN_MODEL(hundreds_of_slow_flows_are_bounded),
        IN_MODEL(a_flow_that_turns_slow_frees_its_slots_and_one_that_recovers_gets_them_back),
        IN_MODEL(slots_grow_to_their_bound_while_more_in_flight_helps),
        IN_MODEL(slots_do_not_grow_for_a_server_nearby),
        IN_MODEL(slots_shrink_when_requests_only_queue),
        IN_MODEL(a_crowded_server_is_not_taken_for_a_webhook),
        IN_MODEL(a_server_with_few_seats_is_seldom_made_to_refuse),
        IN_MODEL(a_server_that_refuses_everything_meets_no_storm),
        IN_MODEL(one_refused_flow_waits_and_costs_the_others_nothing),
        IN_MODEL(rank_orders_a_flow_and_urgency_all_flows),
        cmocka_unit_test(a_path_names_its_flow),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
