/* world.h: a fake cluster on a virtual clock, and berth's processes on it. Nothing in it touches the system,
 * so a seed replays it. There is one world at a time, and it watches the invariants. */
#pragma once
#include "api/network.h"
#include "cluster/kubelets.h"
#include "control/runtime.h"
#include "invariants.h"

#define HOUR_MS (60 * MINUTE_MS)

/* One process of berth. */
struct instance {
    struct world *world;
    const char *name;
    struct loop *loop;
    struct client *client;
    struct runtime *runtime;
    void *program; /* what runs on the runtime */
    void (*free_program)(void *program);
};

struct world {
    struct virtual_clock *clock;
    struct loop *loop; /* the cluster's own */
    struct store *store;
    struct faults faults;
    struct network *network;
    struct kubelets *kubelets;
    struct invariants *invariants;
    struct reconciler *workloads, *disruption, *machines;
    struct map instances;
};

struct world *world_new(uint64_t seed);
void world_free(struct world *world); /* kills its instances */

int64_t world_now_ms(const struct world *world);

/* One turn of some loop, which sweeps values. False if none was due by `limit_ms`, which it then is. */
bool world_step(struct world *world, int64_t limit_ms);

/* `name` must outlive the world. The runtime is not started. */
struct instance *instance_new(struct world *world, const char *name);
void instance_kill(struct instance *instance); /* it says no goodbye, but what it has sent may still land */
