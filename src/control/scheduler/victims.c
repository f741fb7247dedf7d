#include "control/scheduler/victims.h"

#include "base/log.h"
#include "control/scheduler/bodies.h"
#include "engine/gang_rules.h"

struct removal {
    struct victims *victims;
    struct cycle cycle;
    const struct pod *preemptor, *victim; /* retained */
    atom node_name; /* retained: where the preemptor waits, or NULL if its whole gang does */
    bool is_due;    /* even if nobody waits any more */
    struct call *call;
};

static const void *owner_of(const struct removal *removal)
{
    return removal->node_name ? (const void *)removal->preemptor->meta->uid : pod_gang(removal->preemptor);
}

static void disown(struct removal *removal)
{
    multimap_remove(&removal->victims->by_owner, owner_of(removal), NULL, removal);
    value_release(removal->preemptor);
    value_release(removal->node_name);
}

static void own(struct removal *removal, const struct cycle *cycle, const struct pod *preemptor,
                atom node_name)
{
    removal->cycle = *cycle;
    removal->preemptor = value_retain(preemptor);
    removal->node_name = value_retain(node_name);
    multimap_put(&removal->victims->by_owner, owner_of(removal), NULL, removal);
}

static void end(struct removal *removal)
{
    map_remove(&removal->victims->removals, removal->victim->meta->uid, NULL);
    map_add(&removal->victims->namespaces, removal->victim->meta->namespace, NULL, -1);
    call_cancel(removal->call);
    disown(removal);
    value_release(removal->victim);
    free(removal);
}

void victims_abandon(struct victims *victims)
{
    for (size_t i = victims->removals.count; i-- > 0;)
        end(victims->removals.items[i].value);
    multimap_free(&victims->by_owner);
    map_free(&victims->changed_owners);
}

size_t victims_in_line(const struct victims *victims)
{
    const struct client *client = victims->bindings->pending->runtime->client;
    atom requests[] = {ATOM("PATCH pods/status"), ATOM("DELETE pods")};
    size_t count = 0;

    MAP_EACH (entry, victims->namespaces) {
        for (size_t i = 0; i < COUNT_OF(requests); i++) {
            struct flow_state flow = client_flow(client, LANE_ORDINARY, entry->first, requests[i]);
            count += flow.is_stalled ? 0 : flow.waiting;
        }
    }
    return count;
}

/* Spreading does not count a terminating pod, so a placement may rest on a victim that is still there. */
static bool counts_on_victims(const struct pod *pod, atom node_name)
{
    if (pod->meta->deletion_s)
        return false;
    if (pod->node_name)
        return pod->shape->spreads != NULL;
    return node_name ? pod->nominated_node == node_name : pod->nominated_node != NULL;
}

static bool owner_waits(const struct removal *removal)
{
    const struct cluster *cluster = removal->cycle.pending->runtime->cluster;

    if (removal->node_name) {
        const struct pod *now = cluster_current(cluster, removal->preemptor);
        return now && now->meta->uid == removal->preemptor->meta->uid &&
               counts_on_victims(now, removal->node_name);
    }
    for (enum standing standing = STANDING_WAITING; standing <= STANDING_PLACED; standing++) {
        MAP_EACH (entry, *gang_index_get(&cluster->gangs, pod_gang(removal->preemptor), standing)) {
            if (counts_on_victims(entry->value, NULL))
                return true;
        }
    }
    return false;
}

static void bring_back(const struct removal *removal, const struct pod *reported)
{
    mirror_forget(removal->cycle.pending->runtime->mirror, reported);
    bindings_assume_again(removal->victims->bindings, reported);
}

/* Others that wait for the node may have counted on this victim, so they look again. */
static void wake_nominees(const struct removal *removal)
{
    struct pending *pending = removal->cycle.pending;
    const struct host *host = cluster_host(pending->runtime->cluster, removal->victim->node_name);

    for (size_t i = 0; host && i < host->nominees.count; i++) {
        struct queued *entry = queue_find(&pending->queue, host->nominees.items[i]);
        if (entry)
            queue_unpark(&pending->queue, entry, "assignedPodUpdate");
    }
}

static void spare(struct removal *removal)
{
    const struct pod *reported = mirror_reported(removal->cycle.pending->runtime->mirror, removal->victim);

    log_verbose(2, "Spared a victim that nobody waits for", "preemptor", object_name(removal->preemptor),
                "victim", object_name(removal->victim));
    wake_nominees(removal);
    if (reported)
        bring_back(removal, reported);
    end(removal);
}

static void note_owner(struct victims *victims, const void *owner)
{
    if (owner && multimap_get(&victims->by_owner, owner, NULL)->count > 0)
        map_put(&victims->changed_owners, owner, NULL, owner);
}

void victims_notice(struct victims *victims, const struct change *change)
{
    if (victims->removals.count == 0 || !change->before || meta_of(change->before)->kind != KIND_POD)
        return;
    note_owner(victims, meta_of(change->before)->uid);
    note_owner(victims, pod_gang(change->before));
}

void victims_spare_needless(struct victims *victims)
{
    AUTO(pointers) needless = {0};

    MAP_EACH (owner, victims->changed_owners) {
        const struct map *removals = multimap_get(&victims->by_owner, owner->first, NULL);
        const struct removal *judged = NULL;
        bool waits = false;

        MAP_EACH (entry, *removals) {
            const struct removal *removal = entry->value;
            if (removal->is_due || call_has_left(removal->call))
                continue;
            if (!judged || judged->node_name != removal->node_name)
                waits = owner_waits(judged = removal);
            if (!waits)
                pointers_add(&needless, removal);
        }
    }
    map_free(&victims->changed_owners);
    VEC_EACH (removal, needless)
        spare((struct removal *)*removal);
}

/* A gang that goes whole is of no use once a member has been deleted. */
static void doom_fellows(const struct removal *removal)
{
    const struct gang_key *key = pod_gang(removal->victim);

    if (!key || !gang_of(removal->cycle.pending->runtime->cluster, removal->victim).goes_whole)
        return;
    MAP_EACH (entry, *multimap_get(&removal->victims->by_owner, owner_of(removal), NULL)) {
        struct removal *other = entry->value;
        other->is_due |= pod_gang(other->victim) == key;
    }
}

/* The preemptor keeps its nomination, and will most likely choose the same victim again. */
static void fail(struct removal *removal, const struct reply *reply)
{
    struct pending *pending = removal->cycle.pending;
    const struct pod *reported = mirror_reported(pending->runtime->mirror, removal->victim);
    struct queued *entry = queue_find(&pending->queue, removal->preemptor);

    if (reported && reply->status != 404) {
        bring_back(removal, reported);
        if (entry && entry->state != QUEUE_TAKEN)
            cycle_fail(&removal->cycle, entry,
                       atom_format("preempting pod %s: %s", object_name(reported), reply->message));
        if (!owner_waits(removal)) /* otherwise it tries again for them all, with a backoff */
            wake_nominees(removal);
    }
    end(removal);
}

static void on_deleted(void *context, const struct reply *reply)
{
    struct removal *removal = context;
    const struct pod *victim = removal->victim, *preemptor = removal->preemptor;

    removal->call = NULL;
    if (reply->outcome != OUTCOME_OK) {
        fail(removal, reply);
        return;
    }
    log_verbose(2, "Preempted a pod", "preemptor", object_name(preemptor), "victim", object_name(victim),
                "node", victim->node_name);
    recorder_add(
        removal->cycle.pending->runtime->recorder,
        &(struct event_report){.regarding = reference_to(victim),
                               .related = reference_to(preemptor),
                               .unique = true,
                               .controller = removal->cycle.profile->scheduler_name,
                               .reason = "Preempted",
                               .action = "Preempting",
                               .note = atom_format("Preempted by pod %s on node %s",
                                                   atom_text(preemptor->meta->uid), victim->node_name)});
    end(removal);
}

static void on_marked(void *context, const struct reply *reply)
{
    struct removal *removal = context;
    AUTO(buffer) body = {0};

    removal->call = NULL;
    if (reply->outcome != OUTCOME_OK) {
        fail(removal, reply);
        return;
    }
    if (!removal->is_due && !owner_waits(removal)) {
        spare(removal);
        return;
    }
    if (!removal->is_due)
        doom_fellows(removal);
    body_for_deletion(removal->victim, &body);
    removal->call = client_send(removal->cycle.pending->runtime->client,
                                &(struct request){.method = "DELETE",
                                                  .path = object_path(removal->victim, NULL),
                                                  .accept = CONTENT_PROTOBUF "," CONTENT_JSON,
                                                  .body = body.data,
                                                  .urgent = true,
                                                  .done = on_deleted,
                                                  .context = removal});
}

/* `pod` on its way out, with the node and the deadline of `model` unless it has its own. */
static const struct pod *leaving(const struct pod *pod, const struct pod *model, int64_t deletion_s)
{
    struct pod copy = *pod_on_node(pod, pod->node_name ? pod->node_name : model->node_name);
    struct meta meta = *pod->meta;

    if (!meta.deletion_s) {
        meta.deletion_s = deletion_s;
        meta.deletion_grace_s = pod->shape->grace_s;
    }
    copy.meta = meta_intern(&meta);
    copy.preempted = true;
    return pod_intern(&copy);
}

static const void *keep_leaving(const void *reported, const void *assumed)
{
    const struct pod *pod = reported;

    return pod->meta->deletion_s && pod->preempted ? NULL
                                                   : leaving(pod, assumed, meta_of(assumed)->deletion_s);
}

static void begin(struct victims *victims, const struct cycle *cycle, const struct pod *preemptor,
                  atom node_name, const struct pod *victim)
{
    const struct runtime *runtime = cycle->pending->runtime;
    int64_t now_s = loop_unix_s(runtime->loop);
    struct removal *removal = NEW(removal);
    AUTO(buffer) body = {0};

    *removal = (struct removal){.victims = victims, .victim = value_retain(victim)};
    own(removal, cycle, preemptor, node_name);
    map_put(&victims->removals, victim->meta->uid, NULL, removal);
    map_add(&victims->namespaces, victim->meta->namespace, NULL, 1);
    mirror_assume(runtime->mirror, leaving(victim, victim, now_s + victim->shape->grace_s), keep_leaving);
    body_for_disruption(victim, cycle->profile->scheduler_name, now_s, &body);

    struct request request = status_patch(victim, &body, on_marked, removal);
    removal->call = client_send(runtime->client, &request);
}

const struct pod *victims_remove(struct victims *victims, const struct cycle *cycle,
                                 const struct pod *preemptor, const struct candidate *candidate)
{
    const struct pod *awaited = NULL;

    EACH (victim, candidate->victims) {
        struct removal *removal = map_get(&victims->removals, victim->meta->uid, NULL);

        if (removal && !owner_waits(removal)) { /* as when this preemptor has displaced that one */
            disown(removal);
            own(removal, cycle, preemptor, candidate->node_name);
        } else if (!removal && !(victim->preempted && victim->meta->deletion_s)) {
            if (bindings_take_back(victims->bindings, victim))
                continue;
            begin(victims, cycle, preemptor, candidate->node_name, victim);
        }
        awaited = awaited ? awaited : victim;
    }
    return awaited ? cluster_current(cycle->pending->runtime->cluster, awaited) : NULL;
}

void victims_give_up(struct victims *victims, const struct cycle *cycle, const struct pod *member,
                     LIST(pod) placed)
{
    victims_remove(victims, cycle, member, &(struct candidate){.victims = placed});
    EACH (pod, placed) {
        struct removal *removal = map_get(&victims->removals, pod->meta->uid, NULL);
        if (removal)
            removal->is_due = true;
    }
}
