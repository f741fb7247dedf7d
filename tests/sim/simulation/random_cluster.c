#include "simulation/random_cluster.h"

#include "apps.h"
#include "cluster/machines.h"

enum { NODE_MILLICPU = 4000, MOST_NODES = 7, SPARE_MACHINES = 3, DAEMON_MILLICPU = 100 };

struct room {
    int node_count;
    int free_millicpu[MOST_NODES];
};

int64_t between(const struct world *world, int64_t least, int64_t most)
{
    return loop_jitter(world->loop, least, most);
}

bool one_in(const struct world *world, int odds)
{
    return between(world, 1, odds) == 1;
}

const struct tree *any_of(const struct world *world, const char *kind)
{
    LIST(tree) all = store_list(world->store, kind);

    return all ? all[between(world, 0, (int64_t)list_count(all) - 1)] : NULL;
}

/* Chooses a node for each replica, and drops those that fit nowhere. */
static void place(const struct world *world, struct room *room, struct app *app, bool apart)
{
    AUTO(buffer) on = {0};
    bool taken[MOST_NODES] = {0};
    int wanted = app->replicas;

    app->replicas = 0;
    for (int tries = 0; tries < 30 && app->replicas < wanted; tries++) {
        int node = (int)between(world, 0, room->node_count - 1);
        if (room->free_millicpu[node] < app->millicpu || (apart && taken[node]))
            continue;
        room->free_millicpu[node] -= app->millicpu;
        taken[node] = true;
        app->replicas++;
        buffer_format(&on, NODE_GROUP "-%d ", node + 1);
    }
    app->on = atom_from(on.data);
}

static const char *random_budget(const struct world *world, int replicas)
{
    switch (between(world, 0, 11)) {
    case 0:
    case 1:
        return "maxUnavailable: 1";
    case 2:
        return "maxUnavailable: 50%";
    case 3:
    case 4:
        return atom_format("minAvailable: %d", replicas - 1);
    case 5:
        return one_in(world, 2) ? atom_format("minAvailable: %d", replicas) /* only a surge gets past it */
                                : "minAvailable: 50%";
    default:
        return NULL;
    }
}

static const char *random_template(const struct world *world, const char *name, bool apart)
{
    int start_s = (int)between(world, 1, one_in(world, 4) ? 40 : 6);
    int stop_s = (int)between(world, 0, one_in(world, 4) ? 25 : 4);
    const char *affinity =
        atom_format("{podAntiAffinity: {requiredDuringSchedulingIgnoredDuringExecution:"
                    " [{topologyKey: kubernetes.io/hostname, labelSelector: {matchLabels: {app: %s}}}]}}",
                    name);

    const char *spread =
        atom_format("[{topologyKey: kubernetes.io/hostname, maxSkew: 1, whenUnsatisfiable: ScheduleAnyway,"
                    " labelSelector: {matchLabels: {app: %s}}}]",
                    name);

    return atom_format("{metadata: {annotations: {sim/start: %ds, sim/stop: %ds}}, spec: {affinity: %s, "
                       "topologySpreadConstraints: %s}}",
                       start_s, stop_s, apart ? affinity : "null", one_in(world, 2) ? spread : "null");
}

/* Returns the cpu that it takes. */
static int add_random_app(struct world *world, struct room *room, const char *name)
{
    struct app app = {.name = name};
    bool apart = one_in(world, 8);

    app.kind = one_in(world, 4) ? "StatefulSet" : "Deployment";
    app.replicas = (int)between(world, 1, 4);
    app.millicpu = 250 * (int)between(world, 1, 6);
    place(world, room, &app, apart);
    app.budget = random_budget(world, app.replicas);
    app.pod = random_template(world, name, apart);
    if (app.replicas > 0)
        add_app(world, app);
    return app.replicas * app.millicpu;
}

static void add_daemons(struct world *world, struct room *room)
{
    struct app daemons = {"agent", "DaemonSet", .replicas = room->node_count, .millicpu = DAEMON_MILLICPU};

    place(world, room, &daemons, true);
    add_app(world, daemons);
}

/* One is declared by an annotation, and the other by a group. */
static void add_gangs(struct world *world)
{
    const char *const templates[] = {
        atom_format("metadata: {annotations: {berth/gang-size: '%d'}}", GANG_SIZE),
        "metadata: {labels: {scheduling.x-k8s.io/pod-group: group}}"};

    store_put(world->store, OPERATOR,
              tree_yaml("{kind: PodGroup, metadata: {name: group}, spec: {minMember: %d}}", GANG_SIZE));
    for (size_t i = 0; i < COUNT_OF(templates); i++)
        add_app(world, (struct app){words_of(GANG_APPS)[i], .millicpu = 500 * (int)between(world, 1, 7),
                                    .pod = templates[i]});
}

/* Its nodes are smaller or larger, and may be sold out. Only an autoscaler that goes by price prefers them.
 */
static void add_cheaper_group(struct world *world)
{
    int halves = one_in(world, 2) ? 1 : 3, cents = halves * (int)between(world, 25, 48);

    machine_group_add(world->store, "bargain", 0, SPARE_MACHINES, halves * NODE_MILLICPU / 2);
    edit(world, "MachineDeployment", NODE_GROUP, "metadata: {annotations: {berth/price: '100'}}");
    edit(world, "MachineDeployment", "bargain",
         atom_format("metadata: {annotations: {berth/price: '%d', sim/boot: %s}}", cents,
                     one_in(world, 6) ? "99h" : "30s"));
}

void fill_at_random(struct world *world)
{
    struct room room = {.node_count = (int)between(world, 4, MOST_NODES)};
    int percent = (int)(one_in(world, 3) ? between(world, 60, 85) : between(world, 15, 50));
    int left_millicpu = room.node_count * NODE_MILLICPU * percent / 100;

    machine_group_add(world->store, NODE_GROUP, room.node_count, room.node_count + SPARE_MACHINES,
                      NODE_MILLICPU);
    add_cheaper_group(world);
    for (int i = 0; i < room.node_count; i++)
        room.free_millicpu[i] = NODE_MILLICPU;
    if (one_in(world, 2))
        add_daemons(world, &room);
    for (char letter = 'a'; letter <= 'l' && left_millicpu > 0; letter++)
        left_millicpu -= add_random_app(world, &room, atom_format("app-%c", letter));
    add_app(world, (struct app){BURST_APP, .millicpu = 500 * (int)between(world, 1, 4)});
    if (one_in(world, 2))
        add_gangs(world);
}
