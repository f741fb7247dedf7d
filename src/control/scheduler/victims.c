#include "control/scheduler/victims.h"

#include "base/log.h"
#include "control/scheduler/bodies.h"

struct removal {
    struct victims *victims;
    struct cycle cycle;
    const struct pod *preemptor, *victim; /* retained */
    struct call *call;
};

static void end(struct removal *removal)
{
    map_remove(&removal->victims->removals, removal, NULL);
    map_add(&removal->victims->namespaces, removal->victim->meta->namespace, NULL, -1);
    call_cancel(removal->call);
    value_release(removal->preemptor);
    value_release(removal->victim);
    free(removal);
}

void victims_abandon(struct victims *victims)
{
    for (size_t i = victims->removals.count; i-- > 0;)
        end(victims->removals.items[i].value);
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

/* The preemptor keeps its nomination, and will most likely choose the same victim again. */
static void fail(struct removal *removal, const struct reply *reply)
{
    struct pending *pending = removal->cycle.pending;
    const struct pod *reported = mirror_reported(pending->runtime->mirror, removal->victim);
    struct queued *entry = queue_find(&pending->queue, removal->preemptor);

    if (reported && reply->status != 404) {
        mirror_forget(pending->runtime->mirror, reported);
        bindings_assume_again(removal->victims->bindings, reported);
        if (entry && entry->state != QUEUE_TAKEN)
            cycle_fail(&removal->cycle, entry,
                       atom_format("preempting pod %s: %s", object_name(reported), reply->message));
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

void victims_remove(struct victims *victims, const struct cycle *cycle, const struct pod *preemptor,
                    const struct candidate *candidate)
{
    const struct runtime *runtime = cycle->pending->runtime;
    int64_t now_s = loop_unix_s(runtime->loop);

    EACH (victim, candidate->victims) {
        AUTO(buffer) body = {0};
        if (victim->preempted && victim->meta->deletion_s)
            continue;
        struct removal *removal = NEW(removal);
        *removal = (struct removal){victims, *cycle, value_retain(preemptor), value_retain(victim), NULL};
        map_put(&victims->removals, removal, NULL, removal);
        map_add(&victims->namespaces, victim->meta->namespace, NULL, 1);
        mirror_assume(runtime->mirror, leaving(victim, victim, now_s + victim->shape->grace_s), keep_leaving);
        body_for_disruption(victim, cycle->profile->scheduler_name, now_s, &body);
        removal->call =
            client_send(runtime->client, &(struct request){.method = "PATCH",
                                                           .path = object_path(victim, "status"),
                                                           .content_type = CONTENT_STRATEGIC_PATCH,
                                                           .accept = CONTENT_PROTOBUF "," CONTENT_JSON,
                                                           .body = body.data,
                                                           .done = on_marked,
                                                           .context = removal});
    }
}
