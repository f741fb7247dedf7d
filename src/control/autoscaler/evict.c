/* Emptying a node that is to be removed. */
#include "codec/format/format.h"
#include "codec/objects/objects.h"
#include "control/autoscaler/parts.h"

#define RETRY_MS (2 * SECOND_MS)
#define TERMINATION_SLACK_MS (30 * SECOND_MS)

static int64_t grace_s(const struct eviction *eviction)
{
    return MIN(eviction->pod->shape->grace_s, eviction->removal->autoscaler->options->max_grace_s);
}

static bool evicts_daemon(const struct removal *removal, const struct pod *pod)
{
    const struct autoscaler_options *options = removal->autoscaler->options;
    atom wish =
        labels_get(pod->meta->annotations, ATOM("cluster-autoscaler.kubernetes.io/enable-ds-eviction"));

    if (wish)
        return wish == ATOM("true");
    return removal->occupied ? options->evict_daemons_if_occupied : options->evict_daemons_if_empty;
}

/* Only the pods that the last check has judged are evicted. */
void evictions_begin(struct removal *removal)
{
    const struct autoscaler *autoscaler = removal->autoscaler;
    const struct host *host = cluster_host(mirror_cluster(autoscaler->mirror), removal->node->meta->name);

    removal_enter(removal, STEP_DRAIN);
    VEC_EACH (item, host->pods) {
        const struct pod *pod = *item;
        bool resident = scale_is_resident(pod);
        int64_t ends_in_s = pod->meta->deletion_s - unix_s();
        if (pod_is_mirror(pod) || (resident && !evicts_daemon(removal, pod)) ||
            (pod->meta->deletion_s && (resident || ends_in_s * SECOND_MS < -TERMINATION_SLACK_MS)))
            continue;
        struct eviction eviction = {.removal = removal,
                                    .pod = value_retain(pod),
                                    .required = pod->meta->deletion_s ||
                                                scale_must_move(&autoscaler->options->scale, pod)};
        if (pod->meta->deletion_s)
            eviction.gone_by_ms = monotonic_ms() +
                                  MIN(ends_in_s, autoscaler->options->max_grace_s) * SECOND_MS +
                                  TERMINATION_SLACK_MS;
        VEC_PUSH(removal->evictions, eviction);
    }
}

void evictions_free(struct removal *removal)
{
    VEC_EACH (eviction, removal->evictions) {
        call_cancel(eviction->call);
        value_release(eviction->pod);
        value_release(eviction->refusal);
    }
    VEC_FREE(removal->evictions);
}

static void on_evicted(void *context, const struct reply *reply)
{
    struct eviction *eviction = context;

    eviction->call = NULL;
    eviction->tried = true;
    eviction->retry_ms = monotonic_ms() + RETRY_MS;
    VALUE_ASSIGN(eviction->refusal, atom_from(reply->message));
    if (reply->outcome != OUTCOME_OK) {
        log_verbose(1, "Cannot evict a pod yet", "pod", object_name(eviction->pod), "err", reply->message);
        return;
    }
    eviction->gone_by_ms = monotonic_ms() + grace_s(eviction) * SECOND_MS + TERMINATION_SLACK_MS;
    report_event(eviction->removal->autoscaler, eviction->pod, false, "ScaleDown",
                 "deleting pod for node scale down");
    report_evicted();
}

static void evict(struct eviction *eviction)
{
    const struct meta *meta = eviction->pod->meta;
    AUTO(buffer) body = {0};
    struct json json = {.out = &body};

    json_begin_object(&json, NULL);
    json_string(&json, "apiVersion", "policy/v1");
    json_string(&json, "kind", "Eviction");
    json_begin_object(&json, "metadata");
    json_string(&json, "namespace", meta->namespace);
    json_string(&json, "name", meta->name);
    json_end_object(&json);
    json_begin_object(&json, "deleteOptions");
    json_integer(&json, "gracePeriodSeconds", grace_s(eviction));
    json_begin_object(&json, "preconditions"); /* a StatefulSet's replacement has the same name */
    json_string(&json, "uid", meta->uid);
    json_end_object(&json);
    json_end_object(&json);
    json_end_object(&json);
    eviction->call = client_send(eviction->removal->autoscaler->client,
                                 &(struct request){.method = "POST",
                                                   .path = object_path(eviction->pod, "eviction"),
                                                   .body = body.data,
                                                   .no_retry = true,
                                                   .done = on_evicted,
                                                   .context = eviction});
}

/* Returns why the pod will not go, if that is now clear. */
static atom press(struct eviction *eviction)
{
    const struct removal *removal = eviction->removal;
    int64_t now_ms = monotonic_ms();

    if (eviction->gone_by_ms)
        return now_ms > eviction->gone_by_ms ? ATOM("it is still terminating after its grace period") : NULL;
    if (eviction->call)
        return NULL;
    if (eviction->tried && now_ms - removal->step_ms > removal->autoscaler->options->eviction_ms)
        return eviction->refusal ? eviction->refusal : ATOM("no answer");
    if (now_ms >= eviction->retry_ms)
        evict(eviction);
    return NULL;
}

void evictions_advance(struct removal *removal)
{
    const struct autoscaler *autoscaler = removal->autoscaler;
    bool waiting = false;

    VEC_EACH (eviction, removal->evictions) {
        if (!eviction->required || !mirror_reported(autoscaler->mirror, eviction->pod))
            continue;
        atom failure = press(eviction);
        if (failure) {
            report_event(autoscaler, eviction->pod, true, "ScaleDownFailed",
                         "failed to delete pod for ScaleDown");
            removal_fail(removal,
                         atom_format("pod %s was not evicted: %s", object_name(eviction->pod), failure));
            return;
        }
        waiting = true;
    }
    if (waiting)
        return;
    VEC_EACH (eviction, removal->evictions) {
        if (!eviction->required && !eviction->tried && !eviction->call)
            evict(eviction);
        waiting |= eviction->call != NULL;
    }
    if (!waiting)
        removal_enter(removal, STEP_CONFIRM);
}

static void on_listed_pod(void *context, struct doc *doc)
{
    struct removal *removal = context;
    const struct pod *pod = decode_object(KIND_POD, doc, &(struct decode_options){0});

    if (!pod)
        VALUE_ASSIGN(removal->trouble, ATOM("it has a pod that could not be understood"));
    else if (!pod_is_finished(pod) && scale_must_move(&removal->autoscaler->options->scale, pod))
        VALUE_ASSIGN(removal->trouble, atom_format("pod %s has arrived on it", object_name(pod)));
}

static void on_listed(void *context, enum listing_result result, const char *text)
{
    struct removal *removal = context;

    removal->listing = NULL;
    if (removal->trouble || result != LISTING_OK)
        removal_fail(removal, removal->trouble ? removal->trouble : text);
    else
        removal_enter(removal, STEP_SHRINK);
}

static bool asks_for_delay(const struct node *node)
{
    static const char prefix[] = "delay-deletion.cluster-autoscaler.kubernetes.io/";

    EACH (annotation, node->meta->annotations) {
        if (strncmp(annotation->key, prefix, sizeof prefix - 1) == 0)
            return true;
    }
    return false;
}

/* A watch can lag by more than a drain takes, so the last word before the machine goes is the server's. */
void removal_confirm_empty(struct removal *removal)
{
    const struct autoscaler *autoscaler = removal->autoscaler;

    if (removal->listing || (asks_for_delay(mirror_reported(autoscaler->mirror, removal->node)) &&
                             monotonic_ms() - removal->step_ms < autoscaler->options->deletion_delay_ms))
        return;
    VALUE_ASSIGN(removal->trouble, NULL);
    removal->listing = listing_start(
        autoscaler->client,
        &(struct listing_options){
            .collection = {.resource = api_resource_of(KIND_POD),
                           .field_selector = atom_format("spec.nodeName=%s", removal->node->meta->name),
                           .json = autoscaler->options->json},
            .item = on_listed_pod,
            .done = on_listed,
            .context = removal});
}
