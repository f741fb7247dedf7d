#include "simulation/cast.h"

#include "programs/autoscaler.h"
#include "programs/scheduler.h"
#include "simulation/random_cluster.h"

#define COMMAND_TIMEOUT_MS (6 * MINUTE_MS)

static const char *kept(const char *text)
{
    return value_retain(atom_from(text));
}

static atom random_autoscaler_flags(const struct world *world)
{
    int unneeded_s = (int)between(world, 5, 120), threshold = (int)between(world, 4, 9),
        drains = (int)between(world, 1, 3);
    const char *thrift = one_in(world, 3)   ? ""
                         : one_in(world, 2) ? " --expander=price --consolidate"
                                            : " --expander=price --consolidate --surge";

    return atom_format(
        "--scale-down-unneeded-time=%ds --scale-down-utilization-threshold=0.%d --max-drain-parallelism=%d"
        " --scale-down-delay-after-add=1m --scale-down-delay-after-failure=30s "
        "--cordon-node-before-terminating=%s%s",
        unneeded_s, threshold, drains, one_in(world, 4) ? "false" : "true", thrift);
}

static struct maintenance random_drain(const struct world *world, const char *name)
{
    struct maintenance drain = {.name = name, .timeout_ms = COMMAND_TIMEOUT_MS};
    atom first = name_of(any_of(world, "Node")), second = name_of(any_of(world, "Node"));

    drain.nodes = kept(second != first && one_in(world, 5) ? atom_format("%s %s", first, second) : first);
    drain.surge = one_in(world, 2);
    return drain;
}

static struct maintenance random_roll(const struct world *world)
{
    struct maintenance roll = {.timeout_ms = COMMAND_TIMEOUT_MS, .update_timeout_ms = COMMAND_TIMEOUT_MS};
    const char *verb = one_in(world, 3) ? "sleep" : "reboot";
    AUTO(buffer) pool = {0};

    EACH (node, store_list(world->store, "Node")) {
        if (!pool.data || !one_in(world, 4))
            buffer_format(&pool, "%s ", name_of(node));
    }
    roll.nodes = kept(pool.data);
    roll.command = kept(atom_format("%s %ds", verb, (int)between(world, 5, 80)));
    roll.max_unavailable = (int)between(world, 1, 4);
    roll.surge = one_in(world, 2);
    return roll;
}

static void add_role(struct cast *cast, struct role role, int64_t from_ms, int64_t within_ms)
{
    role.start_ms = from_ms + between(cast->world, 0, within_ms);
    VEC_PUSH(cast->roles, role);
}

struct cast cast_at_random(struct world *world, int64_t within_ms)
{
    struct cast cast = {.world = world};
    int64_t now_ms = world_now_ms(world);
    atom flags = random_autoscaler_flags(world);

    for (int64_t left = between(world, 1, 2); left > 0; left--)
        add_role(&cast, (struct role){.part = PART_SCHEDULER}, now_ms, SECOND_MS);
    for (int64_t left = one_in(world, 4) ? 2 : 1; left > 0; left--)
        add_role(&cast, (struct role){.part = PART_AUTOSCALER, .flags = kept(flags)}, now_ms, within_ms / 2);

    /* Races need commands that start together. */
    int64_t spread_ms = one_in(world, 2) ? within_ms : between(world, 0, SECOND_MS);
    int64_t from_ms = now_ms + between(world, 0, within_ms - spread_ms);
    add_role(&cast, (struct role){PART_MAINTENANCE, .maintenance = random_drain(world, "drain-a")}, from_ms,
             spread_ms);
    add_role(&cast, (struct role){PART_MAINTENANCE, .maintenance = random_drain(world, "drain-b")}, from_ms,
             spread_ms);
    add_role(&cast, (struct role){PART_MAINTENANCE, .maintenance = random_roll(world)}, from_ms, spread_ms);
    add_role(&cast,
             (struct role){PART_MAINTENANCE, .maintenance = {.name = "rebalance",
                                                             .rebalances = true,
                                                             .surge = one_in(world, 2),
                                                             .timeout_ms = COMMAND_TIMEOUT_MS}},
             from_ms, spread_ms);
    return cast;
}

void cast_free(struct cast *cast)
{
    VEC_EACH (role, cast->roles) {
        if (role->instance)
            instance_kill(role->instance);
        value_release(role->flags);
        value_release(role->maintenance.nodes);
        value_release(role->maintenance.command);
    }
    VEC_FREE(cast->roles);
}

static void start(struct cast *cast, struct role *role)
{
    role->start_ms = INT64_MAX;
    role->calm_runs += cast->calm;
    if (role->part == PART_SCHEDULER)
        role->instance = start_scheduler(cast->world);
    else if (role->part == PART_AUTOSCALER)
        role->instance = start_autoscaler(cast->world, role->flags);
    else
        role->instance = start_maintenance(cast->world, role->maintenance);
}

/* A command is run until it succeeds, or has failed with nothing going wrong around it. */
static void note_exit(struct cast *cast, struct role *role)
{
    role->instance = NULL;
    if (!role->verdict.succeeded)
        role->stopped_short_s = loop_unix_s(cast->world->loop);
    /* A rebalance runs again and again, as from a CronJob. */
    if ((!role->verdict.succeeded || role->maintenance.rebalances) && role->calm_runs == 0)
        role->start_ms = world_now_ms(cast->world) +
                         between(cast->world, 0, one_in(cast->world, 2) ? SECOND_MS : 90 * SECOND_MS);
}

int64_t cast_attend(struct cast *cast)
{
    int64_t next_ms = INT64_MAX;

    VEC_EACH (role, cast->roles) {
        if (role->instance && role->part == PART_MAINTENANCE && has_ended(role->instance)) {
            role->verdict = reap(role->instance);
            note_exit(cast, role);
        }
        if (role->start_ms <= world_now_ms(cast->world))
            start(cast, role);
        next_ms = MIN(next_ms, role->start_ms);
    }
    return next_ms;
}

void cast_kill(struct cast *cast, struct role *role)
{
    instance_kill(role->instance);
    role->verdict.succeeded = false;
    note_exit(cast, role);
}

void cast_signal(struct cast *cast, struct role *role)
{
    if (role->part == PART_MAINTENANCE) {
        interrupt(role->instance);
        return;
    }
    (role->part == PART_SCHEDULER ? stop_scheduler : stop_autoscaler)(role->instance);
    note_exit(cast, role);
}

bool cast_is_finished(const struct cast *cast)
{
    VEC_EACH (role, cast->roles) {
        if (role->part == PART_MAINTENANCE && (role->instance || role->start_ms < INT64_MAX))
            return false;
    }
    return true;
}
