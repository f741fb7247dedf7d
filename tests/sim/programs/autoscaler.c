#include "programs/autoscaler.h"

#include "apps.h"
#include "cli/autoscale/flags.h"
#include "cli/autoscale/options.h"
#include "control/autoscaler/autoscaler.h"

struct program {
    atom_list words;
    struct arguments arguments;
    struct autoscale_options options;
    struct config config;
    struct autoscaler *autoscaler;
};

static void free_program(void *context)
{
    struct program *program = context;

    autoscaler_free(program->autoscaler);
    config_free(&program->config);
    autoscale_options_release(&program->options);
    arguments_free(&program->arguments);
    value_release(program->words);
    free(program);
}

struct instance *start_autoscaler(struct world *world, const char *flags)
{
    struct instance *instance = instance_new(world, "autoscaler");
    struct program *program = NEW(program);
    struct autoscaler_options *options = &program->options.loop;
    struct error err;

    program->words = value_retain(words_of(flags));
    ASSERT(flags_parse(autoscale_flag_groups, &program->options, (int)list_count(program->words),
                       (char *const *)program->words, &program->arguments, &err));
    ASSERT(autoscale_options_resolve(&program->options, &program->arguments, &err));
    config_init(&program->config);
    options->scale.config = &program->config;
    options->scope = (struct provider_scope){0}; /* whatever the environment says */
    options->seed = loop_random(instance->loop);
    program->autoscaler = autoscaler_new(instance->runtime, instance->client, options, &err);
    ASSERT(program->autoscaler);
    instance->program = program;
    instance->free_program = free_program;
    return instance;
}

void stop_autoscaler(struct instance *instance)
{
    autoscaler_stop(((struct program *)instance->program)->autoscaler);
    instance_kill(instance);
}
