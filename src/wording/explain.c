#include "wording/explain.h"

atom verdict_text(const struct verdict *verdict)
{
    AUTO(buffer) text = {0};

    VEC_EACH (objection, verdict->objections) {
        buffer_separate(&text, "; ");
        if (objection->detail && reason_shortage(objection->reason))
            buffer_format(&text, "%s: ", reason_shortage(objection->reason));
        buffer_add(&text, objection->detail ? objection->detail : objection->reason);
    }
    return atom_from(text.data);
}

static atom describe_term(const struct remedy *remedy, const char *sort)
{
    AUTO(buffer) selector = {0};

    selector_describe(remedy->term->selector, &selector);
    return atom_format("make its %s to %s over %s preferred instead of required", sort, selector.data,
                       atom_text(remedy->term->key));
}

static atom claim_title(const struct claim_entry *entry)
{
    return entry->claim_name ? atom_format("claim %s", entry->claim_name)
                             : atom_format("claim template %s", entry->template_name);
}

static atom remedy_describe(const struct remedy *remedy, const struct pod *pod)
{
    const char *key = atom_text(remedy->key), *value = atom_text(remedy->value);

    switch (remedy->action) {
    case ACTION_REMOVE_GATES:
        return atom_format("remove its scheduling gate%s", list_count(pod->shape->gates) > 1 ? "s" : "");
    case ACTION_UNCORDON:
        return atom_format("uncordon %s", remedy->node);
    case ACTION_REMOVE_TAINT:
        return atom_format("clear the cause of taint %s on %s", key, remedy->node);
    case ACTION_TOLERATE:
        return atom_format("tolerate %s%s%s:%s", key, *value ? "=" : "", value, effect_names[remedy->effect]);
    case ACTION_SET_NODE_SELECTOR:
        return atom_format("change its nodeSelector to %s=%s", key, value);
    case ACTION_DROP_NODE_SELECTOR:
        return atom_format("drop %s from its nodeSelector", key);
    case ACTION_DROP_NODE_AFFINITY:
        return atom_format("drop %s from its required node affinity", key);
    case ACTION_LABEL_NODE:
        return atom_format("label %s with %s=%s", remedy->node, key, value);
    case ACTION_DROP_HOST_PORT:
        return atom_format("drop its hostPort %d", (int)remedy->number);
    case ACTION_LOWER_REQUEST:
        return atom_format("lower its %s request from %s to %s", key,
                           amount_text(remedy->key, shape_amount(pod->shape, remedy->key)).text,
                           amount_text(remedy->key, remedy->number).text);
    case ACTION_HONOUR_TAINTS:
        return atom_format("set nodeTaintsPolicy: Honor on its spread over %s", key);
    case ACTION_DROP_MIN_DOMAINS:
        return atom_format("drop minDomains from its spread over %s", key);
    case ACTION_RAISE_MAX_SKEW:
        return atom_format("raise maxSkew to %d on its spread over %s", (int)remedy->number, key);
    case ACTION_SOFTEN_SPREAD:
        return atom_format("make its spread over %s ScheduleAnyway", key);
    case ACTION_SOFTEN_AFFINITY:
        return describe_term(remedy, "affinity");
    case ACTION_SOFTEN_ANTI_AFFINITY:
        return describe_term(remedy, "anti-affinity");
    case ACTION_LOWER_DEVICE_COUNT:
        return atom_format("lower request %s of %s from %s to %d device%s", key, claim_title(remedy->entry),
                           value, (int)remedy->number, plural((size_t)remedy->number));
    case ACTION_DROP_DEVICE_SELECTOR:
        return atom_format("drop the selector `%s` from request %s of %s", value, key,
                           claim_title(remedy->entry));
    case ACTION_DROP_DEVICE_CONSTRAINT:
        return atom_format("drop the constraint on %s from %s", key, claim_title(remedy->entry));
    case ACTION_DELETE_CLAIM:
        return atom_format("delete claim %s, which no pod uses", object_name(remedy->claim));
    case ACTION_MOVE_POD:
        return atom_format(remedy->pod->meta->deletion_s ? "wait for terminating pod %s to leave %s"
                                                         : "take pod %s off %s",
                           object_name(remedy->pod), remedy->pod->node_name);
    case ACTION_ADD_NODE:
        return remedy->number ? atom_format("add %d nodes like %s", (int)remedy->number, remedy->node)
                              : atom_format("add a node like %s", remedy->node);
    case ACTION_PREFER_TOPOLOGY:
        return atom_format("make its gang's topology %s preferred instead of required", key);
    case ACTION_LOWER_MINIMUM:
        return atom_format("lower its gang's minimum from %s to %d", value, (int)remedy->number);
    case ACTION_COUNT:
        break;
    }
    return NULL;
}

atom suggestion_describe(const struct suggestion *suggestion, const struct pod *pod)
{
    AUTO(buffer) text = {0};

    EACH (remedy, suggestion->remedies) {
        atom step = remedy_describe(remedy, suggestion->member ? suggestion->member : pod);

        buffer_separate(&text, ", and ");
        if (suggestion->member && remedy_changes_pod(remedy) && !remedy->entry)
            buffer_add(&text, "in each pod, ");
        buffer_add(&text, step);
    }
    return atom_from(text.data);
}

atom claim_devices_text(const struct device_claim *claim)
{
    AUTO(buffer) text = {0};

    EACH (result, claim->allocation ? claim->allocation->results : NULL) {
        buffer_separate(&text, ", ");
        buffer_format(&text, "%s/%s", atom_text(result->device->pool), atom_text(result->device->name));
    }
    return atom_from(text.data);
}
