#include "fixture.h"

int fixture_set_up(void **state)
{
    const char *seed = getenv("BERTH_SEED");

    *state = world_new(seed ? strtoull(seed, NULL, 10) : 1);
    return 0;
}

int fixture_tear_down(void **state)
{
    world_free(*state);
    return 0;
}

bool fixture_step(struct world *world, int64_t limit_ms)
{
    bool stepped = world_step(world, limit_ms);

    if (invariants_breach(world->invariants))
        fail_msg("%s", invariants_breach(world->invariants));
    return stepped;
}

void pass_time(struct world *world, int64_t duration_ms)
{
    for (int64_t limit_ms = world_now_ms(world) + duration_ms; fixture_step(world, limit_ms);)
        continue;
}

static struct verdict await_end(struct instance *instance, int64_t within_ms)
{
    struct world *world = instance->world;

    WAIT_FOR(has_ended(instance), within_ms);
    return reap(instance);
}

void await_success(struct instance *instance, int64_t within_ms)
{
    struct verdict verdict = await_end(instance, within_ms);

    if (!verdict.succeeded)
        fail_msg("it failed: %s", verdict.error.text);
}

enum error_code await_failure(struct instance *instance, int64_t within_ms, const char *part)
{
    struct verdict verdict = await_end(instance, within_ms);

    assert_false(verdict.succeeded);
    assert_contains(verdict.error.text, part);
    return verdict.error.code;
}
