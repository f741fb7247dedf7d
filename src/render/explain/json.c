#include "render/explain/json.h"

#include "render/output.h"
#include "wording/explain.h"

static void write_scores(const struct verdict *verdict, unsigned scorers, struct json *json)
{
    json_integer(json, "total", verdict->total);
    json_begin_object(json, "scores");
    for (enum plugin_id id = 0; id < PLUGIN_COUNT; id++) {
        if (scorers & PLUGIN_BIT(id))
            json_integer(json, plugin_infos[id].name, verdict->scores[id]);
    }
    json_end_object(json);
}

static void write_objections(const struct verdict *verdict, struct json *json)
{
    json_bool(json, "setAside", verdict->set_aside);
    json_begin_array(json, "reasons");
    VEC_EACH (objection, verdict->objections) {
        json_begin_object(json, NULL);
        json_string(json, "plugin", plugin_infos[objection->plugin].name);
        json_string(json, "reason", objection->reason);
        json_string(json, "detail", objection->detail ? objection->detail : objection->reason);
        json_end_object(json);
    }
    json_end_array(json);
}

static void write_preemption(const struct candidate *preemption, struct json *json)
{
    if (!preemption) {
        json_string(json, "preemption", NULL);
        return;
    }
    json_begin_object(json, "preemption");
    json_string(json, "node", preemption->node_name);
    json_begin_array(json, "victims");
    EACH (victim, preemption->victims)
        json_string(json, NULL, object_name(victim));
    json_end_array(json);
    json_end_object(json);
}

static void write_gang(const struct gang_verdict *gang, struct json *json)
{
    static const char *const results[] = {[GANG_INCOMPLETE] = "Incomplete",
                                          [GANG_UNFIT] = "NoRoom",
                                          [GANG_AWAITS_VICTIMS] = "AwaitsVictims",
                                          [GANG_FITS_BY_PREEMPTION] = "Preempts",
                                          [GANG_FITS] = "Fits"};

    if (!gang->key) {
        json_string(json, "gang", NULL);
        return;
    }
    json_begin_object(json, "gang");
    json_string(json, "name", gang_name(gang->key));
    json_string(json, "kind", gang->key->kind == KIND_COUNT ? gang->key->part : kind_title(gang->key->kind));
    json_integer(json, "minimum", gang->minimum);
    json_integer(json, "bound", gang->bound);
    json_integer(json, "waiting", gang->waiting);
    json_integer(json, "needed", gang->needed);
    json_string(json, "result", gang->decides ? results[gang->result] : NULL);
    json_string(json, "domain", gang->domain);
    json_string(json, "next", gang->next ? object_name(gang->next) : NULL);
    json_begin_array(json, "fitted");
    EACH (member, gang->fitted) {
        json_begin_object(json, NULL);
        json_string(json, "pod", object_name(member));
        json_string(json, "node", member->node_name);
        json_end_object(json);
    }
    json_end_array(json);
    json_end_object(json);
}

static int64_t place_in(LIST(pod_term) terms, const struct pod_term *term)
{
    int64_t place = 0;

    while (terms[place] != term)
        place++;
    return place;
}

static void write_remedy(const struct remedy *remedy, const struct pod *pod, struct json *json)
{
    static const char *const names[ACTION_COUNT] = {
        [ACTION_REMOVE_GATES] = "RemoveGates",
        [ACTION_UNCORDON] = "Uncordon",
        [ACTION_REMOVE_TAINT] = "RemoveTaint",
        [ACTION_TOLERATE] = "Tolerate",
        [ACTION_SET_NODE_SELECTOR] = "SetNodeSelector",
        [ACTION_DROP_NODE_SELECTOR] = "DropNodeSelector",
        [ACTION_DROP_NODE_AFFINITY] = "DropNodeAffinity",
        [ACTION_LABEL_NODE] = "LabelNode",
        [ACTION_DROP_HOST_PORT] = "DropHostPort",
        [ACTION_LOWER_REQUEST] = "LowerRequest",
        [ACTION_HONOUR_TAINTS] = "HonorNodeTaints",
        [ACTION_DROP_MIN_DOMAINS] = "DropMinDomains",
        [ACTION_RAISE_MAX_SKEW] = "RaiseMaxSkew",
        [ACTION_SOFTEN_SPREAD] = "ScheduleAnyway",
        [ACTION_SOFTEN_AFFINITY] = "PreferPodAffinity",
        [ACTION_SOFTEN_ANTI_AFFINITY] = "PreferPodAntiAffinity",
        [ACTION_LOWER_DEVICE_COUNT] = "LowerDeviceCount",
        [ACTION_DROP_DEVICE_SELECTOR] = "DropDeviceSelector",
        [ACTION_DROP_DEVICE_CONSTRAINT] = "DropDeviceConstraint",
        [ACTION_DELETE_CLAIM] = "DeleteClaim",
        [ACTION_MOVE_POD] = "RemovePod",
        [ACTION_ADD_NODE] = "AddNodeLike",
        [ACTION_PREFER_TOPOLOGY] = "PreferGangTopology",
        [ACTION_LOWER_MINIMUM] = "LowerGangMinimum",
    };
    enum action action = remedy->action;

    json_begin_object(json, NULL);
    json_string(json, "action", names[action]);
    if (remedy->node)
        json_string(json, "node", remedy->node);
    if (remedy->pod)
        json_string(json, "pod", object_name(remedy->pod));
    if (remedy->claim)
        json_string(json, "claim", object_name(remedy->claim));
    if (remedy->entry)
        json_string(json, "entry", remedy->entry->name);
    if (remedy->key)
        json_string(json, "key", remedy->key);
    if (action == ACTION_LOWER_REQUEST)
        json_string(json, "value", amount_text(remedy->key, remedy->number).text);
    else if (remedy->number)
        json_integer(json, "value", remedy->number);
    else if (action == ACTION_TOLERATE || action == ACTION_SET_NODE_SELECTOR || action == ACTION_LABEL_NODE ||
             action == ACTION_DROP_DEVICE_SELECTOR)
        json_string(json, "value", atom_text(remedy->value));
    if (action == ACTION_TOLERATE)
        json_string(json, "effect", effect_names[remedy->effect]);
    if (remedy->term)
        json_integer(
            json, "index",
            place_in(action == ACTION_SOFTEN_AFFINITY ? pod->shape->affinity : pod->shape->anti_affinity,
                     remedy->term));
    json_end_object(json);
}

static void write_suggestions(const struct suggestions *suggestions, const struct pod *pod, struct json *json)
{
    json_begin_array(json, "suggestions");
    VEC_EACH (suggestion, *suggestions) {
        json_begin_object(json, NULL);
        json_string(json, "text", suggestion_describe(suggestion, pod));
        json_string(json, "node", suggestion->node);
        json_integer(json, "fitCount", (int64_t)suggestion->fit_count);
        json_begin_array(json, "changes");
        EACH (remedy, suggestion->remedies)
            write_remedy(remedy, suggestion->member ? suggestion->member : pod, json);
        json_end_array(json);
        json_end_object(json);
    }
    json_end_array(json);
}

void explanation_write(const struct explanation *explanation, const struct suggestions *suggestions,
                       struct json *json)
{
    atom name = object_name(explanation->pod);

    json_string(json, "pod", name);
    json_string(json, "node", explanation->node);
    json_string(json, "boundTo", explanation->bound_to);
    json_string(json, "headline", atom_format("%s %s.", name, explanation->headline));
    json_string(json, "cause", atom_format("%s %s.", name, explanation->cause));
    json_string(json, "message", explanation->message);
    json_string(json, "waiting", explanation->waiting);
    json_string(json, "terminating",
                explanation->terminating.pod ? object_name(explanation->terminating.pod) : NULL);
    json_bool(json, "undecided", explanation->undecided);
    write_devices(json, explanation->claims);
    write_gang(&explanation->gang, json);
    write_preemption(explanation->preemption, json);
    write_suggestions(suggestions, explanation->pod, json);
    json_begin_array(json, "nodes");
    VEC_EACH (verdict, explanation->verdicts) {
        json_begin_object(json, NULL);
        json_string(json, "name", verdict->node->meta->name);
        json_bool(json, "fits", verdict->objections.count == 0);
        if (verdict->objections.count == 0)
            write_scores(verdict, explanation->scorers, json);
        else
            write_objections(verdict, json);
        json_end_object(json);
        print_json_so_far(json);
    }
    json_end_array(json);
}
