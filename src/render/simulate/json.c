#include "render/simulate/json.h"

#include "render/output.h"
#include "wording/rollouts.h"

static void write_placings(struct json *json, const struct placings *placings)
{
    AUTO(buffer) name = {0};

    VEC_EACH (placing, *placings) {
        objects_prefetch(placing, sizeof *placing, (size_t)(placings->items + placings->count - placing));
        buffer_set_length(&name, 0);
        object_describe(placing->pod, &name);
        json_begin_object(json, NULL);
        json_string(json, "pod", buffer_text(&name));
        if (placing->pod->node_name)
            json_string(json, "node", placing->pod->node_name);
        else
            json_string(json, "message", placing->message);
        if (placing->from)
            json_string(json, "from", placing->from);
        if (placing->claims)
            write_devices(json, placing->claims);
        json_end_object(json);
        print_json_so_far(json);
        value_sweep();
    }
}

static void write_victims(struct json *json, const struct simulation *simulation)
{
    json_begin_array(json, "preempted");
    VEC_EACH (victim, simulation->preempted) {
        json_begin_object(json, NULL);
        json_string(json, "pod", object_name(victim->pod));
        json_string(json, "by", object_name(victim->by));
        json_end_object(json);
        print_json_so_far(json);
    }
    json_end_array(json);
    json_begin_array(json, "displaced");
    VEC_EACH (victim, simulation->preempted) {
        if (!victim->is_replaced || victim->is_unwanted)
            continue;
        json_begin_object(json, NULL);
        json_string(json, "pod", object_name(victim->pod));
        json_string(json, "from", victim->pod->node_name);
        json_string(json, "node", victim->moved_to);
        json_end_object(json);
        print_json_so_far(json);
    }
    json_end_array(json);
}

static void write_stuck(struct json *json, const struct simulation *simulation)
{
    static const char *const reasons[] = {
        [STUCK_NO_ROOM] = "NoRoom", [STUCK_REFUSED] = "Refused", [STUCK_NOT_READY] = "NotReady"};

    json_begin_array(json, "stuckRollouts");
    VEC_EACH (stuck, simulation->stuck) {
        json_begin_object(json, NULL);
        json_string(
            json, "object",
            atom_format("%s/%s", kinds[stuck->workload->meta->kind].name, object_name(stuck->workload)));
        json_string(json, "reason", reasons[stuck->cause]);
        json_string(json, "pod", object_name(stuck->pod));
        json_string(json, "message", stuck->message);
        json_string(json, "remedy", rollout_remedy_text(stuck->remedy));
        json_end_object(json);
    }
    json_end_array(json);
}

static void write_utilisation(struct json *json, const struct cluster *cluster)
{
    AUTO(utilisations) all = cluster_utilisation(cluster);

    json_begin_object(json, "utilisation");
    VEC_EACH (each, all) {
        json_begin_object(json, each->resource);
        json_integer(json, "requested", each->requested);
        json_integer(json, "allocatable", each->allocatable);
        json_end_object(json);
    }
    json_end_object(json);
}

static void write_refusal(struct json *json, atom object, atom why)
{
    json_begin_object(json, NULL);
    json_string(json, "object", object);
    json_string(json, "reason", why);
    json_end_object(json);
}

static void write_refusals(struct json *json, const struct setting *setting)
{
    json_begin_array(json, "refused");
    MAP_EACH (entry, setting->refusals.map)
        write_refusal(json, fault_object_of(entry->first), entry->value);
    MAP_EACH (entry, setting->other_refusals.map)
        write_refusal(json, entry->first, entry->value);
    json_end_array(json);
}

static void write_ruling(struct json *json, const struct ruling *ruling)
{
    json_begin_array(json, "gate");
    VEC_EACH (fault, ruling->faults) {
        json_begin_object(json, NULL);
        json_string(json, "object", fault->object);
        json_string(json, "reason", fault_reason_name(fault->reason));
        json_string(json, "detail", fault->detail);
        if (fault->remedy)
            json_string(json, "remedy", rollout_remedy_text(fault->remedy));
        json_end_object(json);
    }
    json_end_array(json);
    json_begin_array(json, "notCounted");
    VEC_EACH (note, ruling->notes)
        json_string(json, NULL, *note);
    json_end_array(json);
}

void simulation_print_json(const struct simulation *simulation, const struct ruling *ruling,
                           const struct setting *setting)
{
    AUTO(buffer) text = {0};
    struct json json = begin_result(&text);

    if (ruling)
        write_ruling(&json, ruling);
    json_integer(&json, "nodeCount", (int64_t)simulation->node_count);
    json_integer(&json, "podCount", (int64_t)simulation->pod_count);
    json_begin_array(&json, "placed");
    write_placings(&json, &simulation->placed);
    json_end_array(&json);
    json_begin_array(&json, "pending");
    write_placings(&json, &simulation->pending);
    write_placings(&json, &simulation->stranded);
    json_end_array(&json);
    write_refusals(&json, setting);
    write_victims(&json, simulation);
    write_names(&json, "lostNodes", &simulation->lost_nodes);
    write_names(&json, "unreachableNodes", &simulation->unreachable_nodes);
    write_names(&json, "lostPods", &simulation->lost_pods);
    write_names(&json, "addedNodes", &simulation->added_nodes);
    write_names(&json, "retired", &simulation->retired);
    write_names(&json, "scaledIn", &simulation->scaled_in);
    write_stuck(&json, simulation);
    write_utilisation(&json, setting->cluster);
    end_result(&json, setting);
}
