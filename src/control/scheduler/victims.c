/* Removes a preemptor's victims: marks each as a disruption target, then deletes it. A victim is assumed to
 * be terminating at once, so that no later attempt picks other victims for the same room. */
#include "base/log.h"
#include "control/scheduler/bodies.h"
#include "control/scheduler/state.h"

struct eviction {
    struct cycle cycle;
    const struct pod *preemptor, *victim; /* retained */
    struct call *call;
};

static void end(struct eviction *eviction)
{
    map_remove(&eviction->cycle.scheduler->evictions, eviction, NULL);
    call_cancel(eviction->call);
    value_release(eviction->preemptor);
    value_release(eviction->victim);
    free(eviction);
}

void victims_abandon(struct scheduler *scheduler)
{
    for (size_t i = scheduler->evictions.count; i-- > 0;)
        end(scheduler->evictions.items[i].value);
}

/* The preemptor keeps its nomination, and will most likely choose the same victim again. */
static void fail(struct eviction *eviction, const struct reply *reply)
{
    struct scheduler *scheduler = eviction->cycle.scheduler;
    const struct pod *reported = mirror_reported(scheduler->mirror, eviction->victim);
    struct queued *entry = queue_find(&scheduler->queue, eviction->preemptor);

    if (reported && reply->status != 404) {
        mirror_forget(scheduler->mirror, reported);
        binding_assume_again(scheduler, reported);
        if (entry && entry->state != QUEUE_TAKEN)
            decide_error(&eviction->cycle, entry,
                         atom_format("preempting pod %s: %s", object_name(reported), reply->message));
    }
    end(eviction);
}

static void on_deleted(void *context, const struct reply *reply)
{
    struct eviction *eviction = context;
    const struct pod *victim = eviction->victim, *preemptor = eviction->preemptor;

    eviction->call = NULL;
    if (reply->outcome != OUTCOME_OK) {
        fail(eviction, reply);
        return;
    }
    log_verbose(2, "Preempted a pod", "preemptor", object_name(preemptor), "victim", object_name(victim),
                "node", victim->node_name);
    recorder_add(
        eviction->cycle.scheduler->recorder,
        &(struct event_report){.regarding = reference_to(victim),
                               .related = reference_to(preemptor),
                               .unique = true,
                               .controller = eviction->cycle.profile->scheduler_name,
                               .reason = "Preempted",
                               .action = "Preempting",
                               .note = atom_format("Preempted by pod %s on node %s",
                                                   atom_text(preemptor->meta->uid), victim->node_name)});
    end(eviction);
}

static void on_marked(void *context, const struct reply *reply)
{
    struct eviction *eviction = context;
    AUTO(buffer) body = {0};

    eviction->call = NULL;
    if (reply->outcome != OUTCOME_OK) {
        fail(eviction, reply);
        return;
    }
    body_for_deletion(eviction->victim, &body);
    eviction->call = client_send(eviction->cycle.scheduler->client,
                                 &(struct request){.method = "DELETE",
                                                   .path = object_path(eviction->victim, NULL),
                                                   .accept = CONTENT_PROTOBUF "," CONTENT_JSON,
                                                   .body = body.data,
                                                   .urgent = true,
                                                   .done = on_deleted,
                                                   .context = eviction});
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

void victims_evict(const struct cycle *cycle, const struct pod *preemptor, const struct candidate *candidate)
{
    struct scheduler *scheduler = cycle->scheduler;

    EACH (victim, candidate->victims) {
        AUTO(buffer) body = {0};
        if (victim->preempted && victim->meta->deletion_s)
            continue;
        struct eviction *eviction = NEW(eviction);
        *eviction = (struct eviction){*cycle, value_retain(preemptor), value_retain(victim), NULL};
        map_put(&scheduler->evictions, eviction, NULL, eviction);
        mirror_assume(scheduler->mirror, leaving(victim, victim, unix_s() + victim->shape->grace_s),
                      keep_leaving);
        body_for_disruption(victim, cycle->profile->scheduler_name, &body);
        eviction->call =
            client_send(scheduler->client, &(struct request){.method = "PATCH",
                                                             .path = object_path(victim, "status"),
                                                             .content_type = CONTENT_STRATEGIC_PATCH,
                                                             .accept = CONTENT_PROTOBUF "," CONTENT_JSON,
                                                             .body = body.data,
                                                             .done = on_marked,
                                                             .context = eviction});
    }
}
