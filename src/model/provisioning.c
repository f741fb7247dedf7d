#include "model/provisioning.h"

void provisioning_free(struct provisioning *provisioning)
{
    kept_map_free(&provisioning->requests);
    kept_map_free(&provisioning->templates);
}

const struct request_condition *request_condition_of(const struct provisioning_request *request, atom type)
{
    EACH (condition, request->conditions) {
        if (condition->type == type)
            return condition;
    }
    return NULL;
}

bool request_is(const struct provisioning_request *request, atom type)
{
    const struct request_condition *condition = request_condition_of(request, type);

    return condition && condition->status == ATOM("True");
}

const struct provisioning_request *request_with_condition(const struct provisioning_request *request,
                                                          atom type, bool holds, atom reason, atom message,
                                                          int64_t now_s)
{
    const struct request_condition *old = request_condition_of(request, type);
    atom status = holds ? ATOM("True") : ATOM("False");
    const struct request_condition *new = request_condition_intern(&(struct request_condition){
        type, status, reason, message, old && old->status == status ? old->changed_s : now_s,
        request->generation});
    struct provisioning_request copy = *request;

    copy.conditions = NULL;
    EACH (condition, request->conditions)
        copy.conditions = list_with(copy.conditions, condition == old ? new : condition);
    if (!old)
        copy.conditions = list_with(copy.conditions, new);
    return provisioning_request_intern(&copy);
}

atom pod_consumed_request(const struct pod *pod)
{
    LIST(label) annotations = pod->meta->annotations;
    atom name = labels_get(annotations, ATOM(PROVISIONING_API_GROUP "/consume-provisioning-request"));

    return name ? name
                : labels_get(annotations,
                             ATOM("cluster-autoscaler.kubernetes.io/consume-provisioning-request"));
}
