#include "control/autoscaler/requests.h"

#include "base/log.h"
#include "codec/objects/objects.h"
#include "control/autoscaler/report.h"
#include "wording/scale.h"

enum { WRITE_LIMIT = 32 }; /* at once */

#define REASON_COMING ATOM("CapacityIsOnItsWay")

const struct collection request_collection = {
    .resource = {PROVISIONING_API_GROUP, "v1", "provisioningrequests", false}, .versions = "v1,v1beta1"};
const struct collection template_collection = {.resource = {"", "v1", "podtemplates", false}};

struct answer_write {
    struct requests *requests;
    const struct provisioning_request *before, *after; /* retained */
    struct call *call;
};

static void on_request(void *context, struct doc *doc)
{
    struct requests *requests = context;

    if (!provisioning_read_request(&requests->known, doc, NULL))
        report_unreadable("ProvisioningRequest", doc);
    else if (!doc_first(doc_get(doc_get(doc, "status"), "conditions"))) /* it is new */
        scaling_scan_within(requests->scaling, requests->scaling->options->batch_window_ms);
}

static void on_template(void *context, struct doc *doc)
{
    if (!provisioning_read_template(&((struct requests *)context)->known, doc, NULL))
        report_unreadable("PodTemplate", doc);
}

static void on_request_deleted(void *context, atom namespace, atom name)
{
    kept_map_put(&((struct requests *)context)->known.requests, namespace, name, NULL);
}

static void on_template_deleted(void *context, atom namespace, atom name)
{
    kept_map_put(&((struct requests *)context)->known.templates, namespace, name, NULL);
}

void requests_follow_templates(struct requests *requests)
{
    if (!requests->template_informer)
        requests->template_informer = informer_new(
            requests->scaling->runtime->client, &(struct informer_options){.collection = template_collection,
                                                                           .dispensable = true,
                                                                           .updated = on_template,
                                                                           .deleted = on_template_deleted,
                                                                           .context = requests});
}

void requests_start(struct requests *requests)
{
    requests->request_informer = informer_new(requests->scaling->runtime->client,
                                              &(struct informer_options){.collection = request_collection,
                                                                         .optional = true,
                                                                         .dispensable = true,
                                                                         .updated = on_request,
                                                                         .deleted = on_request_deleted,
                                                                         .context = requests});
    requests_follow_templates(requests);
}

void requests_catch_up(struct requests *requests)
{
    if (requests->request_informer)
        informer_catch_up(requests->request_informer);
    if (requests->template_informer)
        informer_catch_up(requests->template_informer);
}

bool requests_are_known(const struct requests *requests)
{
    return (!requests->request_informer || informer_has_synced(requests->request_informer)) &&
           (!requests->template_informer || informer_has_synced(requests->template_informer));
}

/* The reasons are cluster-autoscaler's, except REASON_COMING. */
static const struct provisioning_request *answered(const struct request_verdict *verdict, atom message,
                                                   int64_t now_s)
{
    const struct provisioning_request *request = verdict->request;
    const struct request_condition *last = request_condition_of(request, CONDITION_PROVISIONED);
    bool gives_up = request->no_retry && request->class == CLASS_CHECK_CAPACITY;
    const struct {
        atom type, reason;
        bool holds;
    } rows[REQUEST_STATE_COUNT] = {
        [REQUEST_READY] = {CONDITION_PROVISIONED,
                           last && last->reason == REASON_COMING ? ATOM("CapacityIsProvisioned")
                                                                 : ATOM("CapacityIsFound"),
                           true},
        [REQUEST_COMING] = {CONDITION_PROVISIONED, REASON_COMING, false},
        [REQUEST_NO_ROOM] = {gives_up ? CONDITION_FAILED : CONDITION_PROVISIONED, ATOM("CapacityIsNotFound"),
                             gives_up},
        [REQUEST_WAITING] = {CONDITION_PROVISIONED, ATOM("FailedToCheckCapacity"), false},
        [REQUEST_UNUSABLE] = {CONDITION_FAILED, ATOM("FailedToCreatePods"), true},
        [REQUEST_OUTLIVED] = {CONDITION_FAILED, ATOM("Expired"), true},
        [REQUEST_CONSUMED] = {CONDITION_BOOKING_EXPIRED, ATOM("CapacityBookingConsumed"), true},
        [REQUEST_EXPIRED] = {CONDITION_BOOKING_EXPIRED, ATOM("CapacityReservationTimeExpired"), true},
    };

    if (!rows[verdict->state].type)
        return request;
    if (!request_is(request, CONDITION_ACCEPTED))
        request = request_with_condition(request, CONDITION_ACCEPTED, true, ATOM("Accepted"),
                                         ATOM("berth serves this request"), now_s);
    return request_with_condition(request, rows[verdict->state].type, rows[verdict->state].holds,
                                  rows[verdict->state].reason, message, now_s);
}

static void end_write(struct answer_write *write)
{
    struct requests *requests = write->requests;

    for (size_t i = requests->writes.count; i-- > 0;) {
        if (requests->writes.items[i] == write)
            VEC_SWAP_OUT(requests->writes, i);
    }
    value_release(write->before);
    value_release(write->after);
    free(write);
}

static void on_written(void *context, const struct reply *reply)
{
    struct answer_write *write = context;
    struct provisioning *known = &write->requests->known;
    const struct meta *meta = write->before->meta;

    if (reply->outcome != OUTCOME_OK &&
        kept_map_get(&known->requests, meta->namespace, meta->name) == write->after)
        kept_map_put(&known->requests, meta->namespace, meta->name, write->before);
    if (reply->status == 409) {
        scaling_scan_within(write->requests->scaling, SECOND_MS);
    } else if (reply->outcome != OUTCOME_OK && reply->outcome != OUTCOME_NOT_SENT && reply->status != 404) {
        log_warning("Cannot answer a ProvisioningRequest", "request", object_name(write->before), "err",
                    reply->message);
        report_failure("apiCallError");
    }
    end_write(write);
}

/* The answer counts from now on, or the next decision could promise the same room again. */
static void send_answer(struct requests *requests, const struct provisioning_request *before,
                        const struct provisioning_request *after)
{
    const struct meta *meta = before->meta;
    struct answer_write *write = NEW(answer_write);
    AUTO(buffer) body = {0};

    *write = (struct answer_write){requests, value_retain(before), value_retain(after), NULL};
    VEC_PUSH(requests->writes, write);
    kept_map_put(&requests->known.requests, meta->namespace, meta->name, after);
    encode_request_status(after, &body);
    write->call =
        client_send(requests->scaling->runtime->client,
                    &(struct request){.method = "PATCH",
                                      .path = api_path(informer_resource(requests->request_informer),
                                                       meta->namespace, meta->name, "status"),
                                      .content_type = CONTENT_MERGE_PATCH,
                                      .body = body.data,
                                      .done = on_written,
                                      .context = write});
}

static bool is_following(const struct informer *informer, const struct collection *collection)
{
    enum listing_result access = informer_access(informer);

    if (access == LISTING_FORBIDDEN || access == LISTING_UNREADABLE)
        log_warning("ProvisioningRequests are not served, since a resource cannot be listed", "resource",
                    collection->resource.plural);
    return access == LISTING_OK && informer_is_fresh(informer);
}

void requests_answer(struct requests *requests, const struct scale_plan *plan)
{
    struct scaling *scaling = requests->scaling;

    if (!requests->request_informer || !is_following(requests->request_informer, &request_collection) ||
        !is_following(requests->template_informer, &template_collection))
        return;
    VEC_EACH (verdict, plan->requests) {
        atom message = atom_format("%.4000s", atom_text(scale_request_message(plan, verdict)));
        const struct provisioning_request *after =
            answered(verdict, message, loop_unix_s(scaling->runtime->loop));

        if (after == verdict->request)
            continue;
        if (requests->writes.count == WRITE_LIMIT) {
            scaling_scan_within(scaling, SECOND_MS);
            return;
        }
        log_info(scaling->options->watch_only ? "Would answer a ProvisioningRequest"
                                              : "Answering a ProvisioningRequest",
                 "request", object_name(after), "state", request_state_names[verdict->state], "reason",
                 message);
        if (!scaling->options->watch_only)
            send_answer(requests, verdict->request, after);
    }
}

void requests_free(struct requests *requests)
{
    VEC_EACH (write, requests->writes) {
        call_cancel((*write)->call);
        value_release((*write)->before);
        value_release((*write)->after);
        free(*write);
    }
    VEC_FREE(requests->writes);
    informer_free(requests->request_informer);
    informer_free(requests->template_informer);
    provisioning_free(&requests->known);
}
