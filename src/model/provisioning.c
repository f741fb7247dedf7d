#include "model/provisioning.h"

void provisioning_free(struct provisioning *provisioning)
{
    kept_map_free(&provisioning->requests);
    kept_map_free(&provisioning->buffers);
    kept_map_free(&provisioning->templates);
}

static const struct request_condition *find_condition(LIST(request_condition) conditions, atom type)
{
    EACH (condition, conditions) {
        if (condition->type == type)
            return condition;
    }
    return NULL;
}

const struct request_condition *request_condition_of(const struct provisioning_request *request, atom type)
{
    return find_condition(request->conditions, type);
}

bool request_is(const struct provisioning_request *request, atom type)
{
    const struct request_condition *condition = request_condition_of(request, type);

    return condition && condition->status == ATOM("True");
}

atom condition_status(bool holds)
{
    return holds ? ATOM("True") : ATOM("False");
}

LIST(request_condition) conditions_with(LIST(request_condition) conditions,
                                        struct request_condition condition, int64_t generation, int64_t now_s)
{
    const struct request_condition *old = find_condition(conditions, condition.type);
    struct pointers all = {0};

    condition.changed_s = old && old->status == condition.status ? old->changed_s : now_s;
    condition.generation = generation;
    EACH (other, conditions)
        pointers_add(&all, other == old ? request_condition_intern(&condition) : other);
    if (!old)
        pointers_add(&all, request_condition_intern(&condition));
    return pointers_to_list(&all);
}

const struct provisioning_request *request_with_condition(const struct provisioning_request *request,
                                                          atom type, bool holds, atom reason, atom message,
                                                          int64_t now_s)
{
    const struct request_condition condition = {type, condition_status(holds), reason, message, 0, 0};
    struct provisioning_request copy = *request;

    copy.conditions = conditions_with(request->conditions, condition, request->generation, now_s);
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
