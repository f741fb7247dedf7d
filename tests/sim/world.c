#include "world.h"

#include "cluster/disruption.h"
#include "cluster/machines.h"
#include "cluster/workloads.h"
#include "trace.h"

struct world *world_new(uint64_t seed)
{
    struct world *world = NEW(world);

    world->clock = virtual_clock_new(seed);
    trace_begin(world->clock);
    world->loop = loop_new_virtual(world->clock);
    world->store = store_new(world->loop);
    world->invariants = invariants_new(world->store);
    world->network = network_new(world->store, &world->faults);
    world->kubelets = kubelets_new(world->store);
    world->workloads = workload_controllers_new(world->store);
    world->disruption = disruption_controller_new(world->store);
    world->machines = machine_controllers_new(world->store);
    store_put(world->store, OPERATOR, tree_yaml("{kind: Namespace, metadata: {name: default}}"));
    return world;
}

void world_free(struct world *world)
{
    for (size_t i = world->instances.count; i-- > 0;)
        instance_kill(world->instances.items[i].value);
    map_free(&world->instances);
    reconciler_free(world->machines);
    reconciler_free(world->disruption);
    reconciler_free(world->workloads);
    kubelets_free(world->kubelets);
    network_free(world->network);
    invariants_free(world->invariants);
    store_free(world->store);
    loop_free(world->loop);
    trace_end();
    virtual_clock_free(world->clock);
    free(world);
    value_sweep();
}

int64_t world_now_ms(const struct world *world)
{
    return loop_now_ms(world->loop);
}

bool world_step(struct world *world, int64_t limit_ms)
{
    return virtual_clock_step(world->clock, limit_ms * 1000);
}

struct instance *instance_new(struct world *world, const char *name)
{
    struct instance *instance = NEW(instance);
    struct kubeconfig *config = NEW(kubeconfig);
    struct loop *loop = loop_new_virtual(world->clock);
    struct error err;

    *config = (struct kubeconfig){.server = "https://sim.invalid", .namespace = "default"};
    *instance = (struct instance){.world = world, .name = name, .loop = loop};
    instance->client =
        client_new(loop, config,
                   &(struct client_options){.transport = network_connect(world->network, loop, name)}, &err);
    ASSERT(instance->client);
    instance->runtime = runtime_new(instance->client);
    map_put(&world->instances, instance, NULL, instance);
    trace(name, "starts");
    return instance;
}

void instance_kill(struct instance *instance)
{
    trace(instance->name, "is gone");
    map_remove(&instance->world->instances, instance, NULL);
    if (instance->program)
        instance->free_program(instance->program);
    runtime_free(instance->runtime);
    client_free(instance->client);
    loop_free(instance->loop);
    free(instance);
}
