#include "programs/scheduler.h"

#include "control/scheduler/scheduler.h"

struct program {
    struct config config;
    struct scheduler *scheduler;
};

static void free_program(void *context)
{
    struct program *program = context;

    scheduler_free(program->scheduler);
    config_free(&program->config);
    free(program);
}

struct instance *start_scheduler(struct world *world)
{
    struct instance *instance = instance_new(world, "scheduler");
    struct program *program = NEW(program);
    struct scheduler_options options = {.config = &program->config,
                                        .max_parked_ms = 5 * MINUTE_MS,
                                        .hold_room_after_ms = 40 * SECOND_MS,
                                        .seed = loop_random(instance->loop)};
    struct error err;

    config_init(&program->config);
    program->scheduler = scheduler_new(instance->runtime, &options, &err);
    ASSERT(program->scheduler && runtime_campaign(instance->runtime, &program->config.election, false, &err));
    instance->program = program;
    instance->free_program = free_program;
    return instance;
}

void stop_scheduler(struct instance *instance)
{
    scheduler_wind_down(((struct program *)instance->program)->scheduler);
    runtime_wind_down(instance->runtime, 3 * SECOND_MS);
    instance_kill(instance);
}
