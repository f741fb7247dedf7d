#include "control/runtime.h"

static void on_changed(void *context, const void *before, const void *after)
{
    const struct runtime *runtime = context;

    VEC_EACH (item, runtime->controllers) {
        struct controller *controller = *item;

        if (before != after)
            controller->due_ms = MIN(controller->due_ms, controller->stepped_ms + controller->pause_ms);
        if (controller->changed)
            controller->changed(controller->context, before, after);
    }
}

static void step(const struct runtime *runtime, struct controller *controller, int64_t now_ms)
{
    int64_t (*action)(void *, int64_t) = runtime_may_act(runtime) ? controller->step : controller->wait;

    /* The step may wake its own controller. */
    controller->due_ms = INT64_MAX;
    int64_t due_ms = action ? action(controller->context, now_ms) : INT64_MAX;
    controller->due_ms = MIN(controller->due_ms, due_ms);
    controller->stepped_ms = loop_now_ms(runtime->loop);
}

static bool run_controllers(void *context)
{
    struct runtime *runtime = context;
    int64_t now_ms = loop_now_ms(runtime->loop), next_ms = INT64_MAX;

    VEC_EACH (controller, runtime->controllers) {
        if ((*controller)->pause_ms == 0 || (*controller)->due_ms <= now_ms)
            step(runtime, *controller, now_ms);
    }
    VEC_EACH (controller, runtime->controllers)
        next_ms = MIN(next_ms, (*controller)->due_ms);
    if (next_ms <= now_ms)
        return true;
    if (next_ms < INT64_MAX)
        timer_start(runtime->wake, next_ms - loop_now_ms(runtime->loop));
    return false;
}

static void start_a_turn(void *context)
{
    (void)context;
}

static void on_won(void *context)
{
    struct runtime *runtime = context;

    VEC_EACH (controller, runtime->controllers) {
        if ((*controller)->won)
            (*controller)->won((*controller)->context);
    }
    runtime_wake(runtime);
}

static void on_lost(void *context)
{
    struct runtime *runtime = context;

    VEC_EACH (controller, runtime->controllers) {
        if ((*controller)->abandon)
            (*controller)->abandon((*controller)->context);
    }
    runtime_wake(runtime);
}

static void on_rewound(void *context)
{
    struct runtime *runtime = context;

    runtime->rewinds++;
    on_lost(runtime);
    on_won(runtime);
}

static struct fitness fitness_of(const struct runtime *runtime)
{
    VEC_EACH (item, runtime->controllers) {
        const struct controller *controller = *item;
        struct fitness fitness =
            controller->fitness ? controller->fitness(controller->context) : (struct fitness){0};

        if (!is_fit(fitness))
            return fitness;
    }
    return (struct fitness){0};
}

static struct fitness report_fitness(void *runtime)
{
    return fitness_of(runtime);
}

struct runtime *runtime_new(struct client *client)
{
    struct runtime *runtime = NEW(runtime);

    runtime->loop = client_loop(client);
    runtime->client = client;
    runtime->mirror = mirror_new(client, on_changed, on_rewound, runtime);
    runtime->cluster = mirror_cluster(runtime->mirror);
    runtime->recorder = recorder_new(client);
    runtime->wake = timer_new(runtime->loop, start_a_turn, NULL);
    loop_measure_stalls(runtime->loop);
    loop_add_hook(runtime->loop, run_controllers, runtime);
    return runtime;
}

void runtime_free(struct runtime *runtime)
{
    if (!runtime)
        return;
    ASSERT(runtime->controllers.count == 0);
    loop_remove_hook(runtime->loop, run_controllers, runtime);
    leadership_free(runtime->leadership);
    recorder_free(runtime->recorder);
    mirror_free(runtime->mirror);
    timer_free(runtime->wake);
    VEC_FREE(runtime->controllers);
    free(runtime);
}

void runtime_choose_features(struct runtime *runtime, const struct features *chosen)
{
    struct features *features = &runtime->cluster->features;
    int found = features->found_release;

    *features = *chosen;
    features->found_release = found;
}

void runtime_add(struct runtime *runtime, struct controller *controller)
{
    mirror_need(runtime->mirror, &controller->needs);
    VEC_PUSH(runtime->controllers, controller);
    runtime_wake(runtime);
}

void runtime_remove(struct runtime *runtime, const struct controller *controller)
{
    for (size_t i = runtime->controllers.count; i-- > 0;) {
        if (runtime->controllers.items[i] == controller)
            VEC_SWAP_OUT(runtime->controllers, i);
    }
}

void runtime_follow(struct runtime *runtime)
{
    mirror_catch_up(runtime->mirror);
}

bool runtime_campaign(struct runtime *runtime, const struct election_config *election, bool delay_cache,
                      struct error *err)
{
    struct leadership_options options = {.election = *election,
                                         .delay_cache = delay_cache,
                                         .fitness = report_fitness,
                                         .won = on_won,
                                         .lost = on_lost,
                                         .context = runtime};

    ASSERT(!runtime->leadership);
    return (runtime->leadership = leadership_new(runtime->client, runtime->mirror, &options, err)) != NULL;
}

bool runtime_holds_lease(const struct runtime *runtime)
{
    return !runtime->leadership || leadership_holds_lease(runtime->leadership);
}

bool runtime_may_act(const struct runtime *runtime)
{
    return runtime_holds_lease(runtime) && mirror_is_fresh(runtime->mirror) && is_fit(fitness_of(runtime));
}

void runtime_wake(struct runtime *runtime)
{
    VEC_EACH (controller, runtime->controllers)
        (*controller)->due_ms = 0;
    timer_soon(runtime->wake);
}

void runtime_wind_down(struct runtime *runtime, int64_t patience_ms)
{
    if (runtime_holds_lease(runtime))
        recorder_flush(runtime->recorder, patience_ms);
    if (runtime->leadership)
        leadership_resign(runtime->leadership, patience_ms);
}
