#include "control/scheduler/gangs.h"

#include "base/work.h"
#include "control/scheduler/blind_spots.h"
#include "control/scheduler/measures.h"

enum {
    GATHERING_MS = 2000, /* a gang whose pods are still arriving is not reported as incomplete */
    TOLD_IN_FULL = 16,   /* the others get a message that does not change, and so is written once */
};

static struct cluster *cluster_of(const struct gangs *gangs)
{
    return gangs->pending->runtime->cluster;
}

static void note_change(void *context, const struct gang_key *key)
{
    struct gangs *gangs = context;

    kept_map_add(&gangs->changed, key);
    group_reports_notice(gangs->reports, key);
}

void gangs_init(struct gangs *gangs, struct victims *victims, struct random *random, int64_t hold_after_ms)
{
    struct pending *pending = victims->bindings->pending;

    *gangs = (struct gangs){.pending = pending,
                            .victims = victims,
                            .random = random,
                            .holds = {pending->runtime, random, .after_ms = hold_after_ms},
                            .reports = group_reports_new(pending, hold_after_ms),
                            .finished = {pending->runtime, note_change, .context = gangs}};
}

void gangs_free(struct gangs *gangs)
{
    finished_members_free(&gangs->finished);
    group_reports_free(gangs->reports);
    gang_holds_free(&gangs->holds);
    kept_map_free(&gangs->changed);
}

void gangs_abandon(struct gangs *gangs)
{
    group_reports_abandon(gangs->reports);
}

static void note_workload_change(struct gangs *gangs, const struct gang_key *workload)
{
    AUTO(pointers) keys = {0};

    gang_index_list(&cluster_of(gangs)->gangs, STANDING_WAITING, &keys);
    VEC_EACH (item, keys) {
        const struct gang_key *key = *item;
        if (key->kind == workload->kind && key->namespace == workload->namespace &&
            key->name == workload->name)
            note_change(gangs, key);
    }
}

void gangs_notice(struct gangs *gangs, const struct change *change)
{
    const void *sides[] = {change->before, change->after};
    enum kind kind = meta_of(change->after ? change->after : change->before)->kind;

    if (kind == KIND_GANG_WORKLOAD && change->gang)
        note_workload_change(gangs, change->gang);
    else if (kind != KIND_POD && change->gang)
        note_change(gangs, change->gang);
    for (size_t i = 0; kind == KIND_POD && i < COUNT_OF(sides); i++) {
        const struct gang_key *key = sides[i] ? pod_gang(sides[i]) : NULL;

        if (key && change->gang)
            note_change(gangs, key);
        else if (key) /* perhaps its phase */
            group_reports_notice(gangs->reports, key);
    }
}

/* Sees to it that an entry stands for the gang, or that none follows if its pods are to go alone. */
static void wake(struct gangs *gangs, const struct gang_key *key)
{
    struct queue *queue = &gangs->pending->queue;
    const struct map *waiting = gang_index_get(&cluster_of(gangs)->gangs, key, STANDING_WAITING);
    bool is_forming = waiting->count > 0 && gang_is_forming(cluster_of(gangs), waiting->items[0].value);
    bool is_half_bound =
        is_forming && gang_index_get(&cluster_of(gangs)->gangs, key, STANDING_PLACED)->count > 0;
    struct queued *sleeper = NULL;
    bool is_awake = false;

    MAP_EACH (item, *waiting) {
        struct queued *entry = queue_find(queue, item->value);
        if (!entry)
            continue;
        if (entry->goes_first != is_half_bound)
            queue_put_first(queue, entry, is_half_bound, loop_now_ms(gangs->pending->runtime->loop));
        is_awake |= entry->state == QUEUE_ACTIVE || entry->state == QUEUE_BACKOFF;
        if (entry->state != QUEUE_FOLLOWING && (entry->state != QUEUE_PARKED || !entry->leads_gang))
            continue;
        sleeper = sleeper && sleeper->leads_gang ? sleeper : entry;
        if (!is_forming)
            queue_activate(queue, entry);
    }
    if (is_forming && !is_awake && sleeper)
        queue_activate(queue, sleeper);
    if (!is_forming)
        gang_holds_release(&gangs->holds, key);
}

void gangs_wake(struct gangs *gangs)
{
    if (!gang_index_is_empty(&cluster_of(gangs)->gangs))
        finished_members_follow(&gangs->finished);
    MAP_EACH (entry, gangs->changed.map)
        wake(gangs, entry->first);
    kept_map_free(&gangs->changed);
}

/* A gang's pods, with their entries. Pods that are replaced in the cluster meanwhile keep theirs. */
struct party {
    const struct cycle *cycle;
    struct queued *leader;
    VEC(struct queued *) entries; /* the leader's among them */
};

static void party_free(struct party *party)
{
    VEC_FREE(party->entries);
}

static void nominate(const struct gangs *gangs, const struct party *party, const struct gang_plan *plan)
{
    AUTO(map) nodes = {0};

    VEC_EACH (placement, plan->placements) {
        map_put(&nodes, placement->pod->meta->name, NULL, placement->host->name);
        pending_displace_nominees(gangs->pending, placement->pod, placement->host);
    }
    VEC_EACH (entry, party->entries)
        pending_nominate(gangs->pending, (*entry)->pod, map_get(&nodes, (*entry)->pod->meta->name, NULL));
}

static void turn_down(struct gangs *gangs, const struct party *party, const struct gang_plan *plan,
                      struct setback setback)
{
    atom brief = atom_format("gang %s waits: see pod %s", gang_name(plan->gang.key),
                             meta_of(plan->waiting.items[0])->name);
    atom reason = plan->result == GANG_INCOMPLETE ? ATOM("NotEnoughTasks") : ATOM("NotEnoughResources");

    for (size_t i = 0; i < party->entries.count; i++) {
        if (party->entries.items[i] != party->leader)
            cycle_follow(party->cycle, party->entries.items[i], i < TOLD_IN_FULL ? setback.message : brief);
    }
    cycle_park(party->cycle, party->leader, setback);
    gang_tell(gangs->pending, party->leader->pod, true, "Unschedulable", setback.message);
    group_reports_refuse(gangs->reports, plan->gang.key,
                         refusal_intern(&(struct refusal){reason, setback.message}));
}

/* Returns whether it is too early to say anything. */
static bool waits_quietly(struct gangs *gangs, const struct party *party, const struct gang_plan *plan)
{
    struct queue *queue = &gangs->pending->queue;
    int64_t now_ms = cycle_now_us(party->cycle) / 1000, until_ms = 0;

    VEC_EACH (entry, party->entries)
        until_ms = MAX(until_ms, (*entry)->added_ms + GATHERING_MS);
    if (now_ms >= until_ms)
        return false;
    VEC_EACH (entry, party->entries)
        queue_follow(queue, *entry);
    queue_park(queue, party->leader, plan->rejectors, until_ms, now_ms);
    return true;
}

static void commit(struct gangs *gangs, const struct party *party, const struct gang_plan *plan)
{
    struct pending *pending = gangs->pending;

    gang_holds_release(&gangs->holds, plan->gang.key);
    VEC_EACH (entry, party->entries) {
        (*entry)->leads_gang = false;
        (*entry)->attempts = party->leader->attempts;
        queue_activate(&pending->queue, *entry); /* those that are left over */
    }
    measure_algorithm(cycle_elapsed_us(party->cycle));
    group_reports_refuse(gangs->reports, plan->gang.key, NULL);
    if (bindings_start_together(gangs->victims->bindings, party->cycle, plan->placements.items,
                                plan->placements.count))
        gang_tell(pending, plan->placements.items[0].pod, false, "Scheduled",
                  atom_format("Found room for %zu pods of gang %s", plan->placements.count,
                              gang_name(plan->gang.key)));
}

/* Two half-bound gangs could wait for each other's room for ever. So one that cannot be finished in time is
 * taken off its nodes, if controllers will make its pods again. Returns when to look again. */
static int64_t consider_giving_up(struct gangs *gangs, const struct party *party,
                                  const struct gang_plan *plan)
{
    int64_t due_ms = party->leader->first_since_ms + MAX(gangs->holds.after_ms, GATHERING_MS);
    AUTO(pointers) placed = {0};

    MAP_EACH (entry, *gang_pods(cluster_of(gangs), &plan->gang, STANDING_PLACED)) {
        if (!meta_of(entry->value)->controller)
            return INT64_MAX;
        pointers_add(&placed, entry->value);
    }
    if (placed.count == 0 || !party->leader->goes_first || cycle_now_us(party->cycle) / 1000 < due_ms)
        return placed.count > 0 && party->leader->goes_first ? due_ms : INT64_MAX;
    gang_tell(gangs->pending, party->leader->pod, true, "GaveUp",
              atom_format("Deleting the %zu bound pods of gang %s, since the rest have no room", placed.count,
                          gang_name(plan->gang.key)));
    victims_give_up(gangs->victims, party->cycle, party->leader->pod,
                    candidate_of(NULL, &placed, 0)->victims);
    return INT64_MAX;
}

static void act_on(struct gangs *gangs, const struct party *party, const struct gang_plan *plan)
{
    struct setback setback = {
        .message = plan->message, .rejectors = plan->rejectors, .awaited = plan->awaited};

    if (plan->result == GANG_FITS) {
        commit(gangs, party, plan);
        return;
    }
    if (plan->result != GANG_AWAITS_VICTIMS)
        nominate(gangs, party, plan);
    if (plan->result == GANG_UNFIT && plan->stale_claim)
        claim_writes_give_back(&gangs->victims->bindings->claims, plan->stale_claim, plan->left_out, true);
    if (plan->result == GANG_UNFIT) {
        setback.wake_ms = gang_holds_consider(&gangs->holds, party->cycle->profile, plan);

        int64_t giving_up_ms = consider_giving_up(gangs, party, plan);
        setback.wake_ms = MIN(setback.wake_ms, giving_up_ms);
    } else {
        gang_holds_release(&gangs->holds, plan->gang.key);
    }
    if (plan->result == GANG_FITS_BY_PREEMPTION) {
        VEC_EACH (entry, party->entries)
            (*entry)->gave_up_on_victim |= plan->awaited != NULL;
        measure_victims(list_count(plan->victims));
        setback.awaited = victims_remove(gangs->victims, party->cycle, party->leader->pod,
                                         &(struct candidate){.victims = plan->victims});
        if (!setback.awaited) {
            queue_activate(&gangs->pending->queue, party->leader);
            return;
        }
    }
    if (plan->result != GANG_INCOMPLETE || !waits_quietly(gangs, party, plan))
        turn_down(gangs, party, plan, setback);
}

/* What rules out deciding for the gang's pods, or NULL. An extender is asked about one pod at a time. */
static atom find_obstacle(const struct gangs *gangs, const struct party *party)
{
    VEC_EACH (entry, party->entries) {
        const struct pod *pod = (*entry)->pod;
        enum kind lacking = blind_spot(cluster_of(gangs), party->cycle->profile, pod);

        if (lacking != KIND_COUNT)
            return atom_format("where pod %s fits depends on %s, which the scheduler cannot list",
                               pod->meta->name, kinds[lacking].plural);
        VEC_EACH (extender, gangs->pending->config->extenders) {
            if (extender->filter_verb && !extender->ignorable && extender_manages(extender, pod))
                return atom_format("an extender filters pod %s, and berth cannot ask one about a whole gang",
                                   pod->meta->name);
        }
    }
    return NULL;
}

bool gangs_decide(struct gangs *gangs, const struct cycle *cycle, struct queued *entry)
{
    struct queue *queue = &gangs->pending->queue;

    if (!(entry->leads_gang = gang_is_forming(cluster_of(gangs), entry->pod)))
        return false;

    AUTO(work) work = work_begin("placing a gang");
    struct decision_options options = {.preempt = can_choose_victims(cluster_of(gangs)) &&
                                                  !pending_is_doomed(gangs->pending, entry->pod),
                                       .now_s = loop_unix_s(gangs->pending->runtime->loop)};
    AUTO(gang_plan) plan = gang_decide(cluster_of(gangs), cycle->profile, entry->pod, options,
                                       entry->gave_up_on_victim, gangs->random);
    AUTO(party) party = {.cycle = cycle, .leader = entry};
    bool goes_alone = gang_plan_goes_alone(&plan);

    VEC_EACH (pod, plan.waiting) {
        struct queued *other = queue_find(queue, *pod);
        if (!other || (other != entry && (other->state == QUEUE_TAKEN || other->state == QUEUE_DEFERRED))) {
            queue_back_off(queue, entry, cycle_now_us(cycle) / 1000); /* it is with the extenders */
            return true;
        }
        if (goes_alone && other->state == QUEUE_FOLLOWING)
            queue_activate(queue, other);
        other->leads_gang = other == entry && !goes_alone;
        VEC_PUSH(party.entries, other);
    }
    if (goes_alone)
        return false;

    atom obstacle = find_obstacle(gangs, &party);
    if (obstacle)
        turn_down(
            gangs, &party, &plan,
            (struct setback){.message = atom_format("gang %s waits: %s", gang_name(plan.gang.key), obstacle),
                             .wake_ms = cycle_now_us(cycle) / 1000 + 10 * SECOND_MS});
    else
        act_on(gangs, &party, &plan);
    return true;
}
