#include "cli/explain_output.h"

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

void explanation_write(const struct explanation *explanation, struct json *json)
{
    atom name = object_name(explanation->pod);

    json_string(json, "pod", name);
    json_string(json, "node", explanation->node);
    json_string(json, "boundTo", explanation->bound_to);
    json_string(json, "cause", atom_format("%s %s.", name, explanation->cause));
    json_string(json, "message", explanation->message);
    json_string(json, "waiting", explanation->waiting);
    write_preemption(explanation->preemption, json);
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
