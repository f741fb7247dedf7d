#include "render/autoscale/json.h"

#include "render/output.h"
#include "wording/scale.h"

/* Without the noise that sums leave in the last digits. */
static void write_money(struct json *json, const char *key, double amount, bool known)
{
    json_raw(json, key, known ? atom_format("%.12g", amount) : "null");
}

static void write_increases(struct json *json, const struct scale_plan *plan)
{
    json_begin_array(json, "scaleUp");
    VEC_EACH (group, plan->groups) {
        if (group->increase == 0)
            continue;
        json_begin_object(json, NULL);
        json_string(json, "group", group->group->name);
        json_integer(json, "from", group->group->target);
        json_integer(json, "to", group->group->target + group->increase);
        json_end_object(json);
    }
    json_end_array(json);
}

static void write_verdicts(struct json *json, const char *key, const struct scale_plan *plan, bool kept)
{
    json_begin_array(json, key);
    VEC_EACH (verdict, plan->verdicts) {
        if ((verdict->kept != KEEP_NONE) != kept)
            continue;
        json_begin_object(json, NULL);
        json_string(json, "node", verdict->node->meta->name);
        if (verdict->price > 0) {
            write_money(json, "price", verdict->price, true);
            write_money(json, "idleCost", verdict->idle_cost, true);
        }
        if (kept) {
            json_string(json, "reason", keep_reason_names[verdict->kept]);
            json_string(json, "detail", scale_verdict_detail(verdict));
        }
        json_end_object(json);
    }
    json_end_array(json);
}

static void write_needs(struct json *json, const char *key, const struct scale_plan *plan, bool helped)
{
    AUTO(map) worded = {0};

    json_begin_array(json, key);
    VEC_EACH (need, plan->needs) {
        if ((need->group != NULL) != helped)
            continue;
        json_begin_object(json, NULL);
        json_string(json, "pod", object_name(need->pod));
        if (need->group) {
            json_string(json, "group", need->group->group->name);
            json_string(json, "node", need->node);
            json_bool(json, "upcoming", need->upcoming);
        } else {
            json_string(json, "message", scale_need_message(plan, need, &worded));
        }
        json_end_object(json);
    }
    json_end_array(json);
}

static void write_members(struct json *json, const struct node_group *group)
{
    json_begin_array(json, "nodes");
    VEC_EACH (member, group->members)
        json_string(json, NULL, member->node->meta->name);
    json_end_array(json);
}

static void write_groups(struct json *json, const struct scale_plan *plan)
{
    json_begin_array(json, "groups");
    VEC_EACH (group, plan->groups) {
        json_begin_object(json, NULL);
        json_string(json, "group", group->group->name);
        json_string(json, "kind", group->group->source->meta->kind_name);
        json_integer(json, "minSize", group->group->min_size);
        json_integer(json, "maxSize", group->group->max_size);
        json_integer(json, "target", group->group->target);
        json_integer(json, "ready", group->counts.ready);
        json_integer(json, "upcoming", group->upcoming);
        write_money(json, "price", group->price, group->price > 0);
        if (group->group->inferred)
            write_members(json, group->group);
        json_end_object(json);
    }
    json_end_array(json);
}

static void write_requests(struct json *json, const struct scale_plan *plan)
{
    json_begin_array(json, "provisioningRequests");
    VEC_EACH (verdict, plan->requests) {
        json_begin_object(json, NULL);
        json_string(json, "request", object_name(verdict->request));
        json_string(json, "state", request_state_names[verdict->state]);
        json_string(json, "message", scale_request_message(plan, verdict));
        json_end_object(json);
    }
    json_end_array(json);
}

static void write_buffers(struct json *json, const struct scale_plan *plan)
{
    json_begin_array(json, "capacityBuffers");
    VEC_EACH (verdict, plan->buffers) {
        json_begin_object(json, NULL);
        json_string(json, "buffer", object_name(verdict->buffer));
        json_integer(json, "replicas", verdict->count);
        json_integer(json, "ready", verdict->ready);
        json_integer(json, "coming", verdict->coming);
        json_string(json, "message", scale_buffer_message(verdict));
        json_end_object(json);
    }
    json_end_array(json);
}

static void write_moves(struct json *json, const struct scale_plan *plan)
{
    json_begin_array(json, "moves");
    VEC_EACH (move, plan->moves) {
        json_begin_object(json, NULL);
        json_string(json, "pod", object_name(move->pod));
        json_string(json, "from", move->pod->node_name);
        json_string(json, "to", move->to);
        json_end_object(json);
        print_json_so_far(json);
    }
    json_end_array(json);
}

static void write_atoms(struct json *json, const char *key, atom_list names)
{
    json_begin_array(json, key);
    EACH (name, names)
        json_string(json, NULL, name);
    json_end_array(json);
}

static void write_swaps(struct json *json, const struct scale_plan *plan)
{
    json_begin_array(json, "swaps");
    VEC_EACH (swap, plan->swaps) {
        json_begin_object(json, NULL);
        write_atoms(json, "remove", swap->old_nodes);
        write_atoms(json, "add", swap->new_nodes);
        write_money(json, "saving", swap->old_price - swap->new_price, plan->bill.known);
        json_integer(json, "pods", (int64_t)swap->pod_count);
        json_end_object(json);
    }
    json_end_array(json);
}

static void write_bill(struct json *json, const struct bill *bill)
{
    if (!bill->known) {
        json_string(json, "cost", NULL);
        return;
    }
    json_begin_object(json, "cost");
    write_money(json, "before", bill->before, true);
    write_money(json, "after", bill->after, true);
    json_integer(json, "unpricedNodes", bill->unpriced);
    json_end_object(json);
}

void write_scale_plan(const struct scale_plan *plan, const struct setting *setting)
{
    AUTO(buffer) text = {0};
    struct json json = begin_result(&text);

    write_increases(&json, plan);
    write_verdicts(&json, "scaleDown", plan, false);
    write_needs(&json, "unhelped", plan, false);
    write_needs(&json, "helped", plan, true);
    write_moves(&json, plan);
    write_swaps(&json, plan);
    write_bill(&json, &plan->bill);
    write_verdicts(&json, "kept", plan, true);
    write_groups(&json, plan);
    write_requests(&json, plan);
    write_buffers(&json, plan);
    json_bool(&json, "halted", plan->halted != NULL);
    json_bool(&json, "cutShort", plan->cut_short);
    end_result(&json, setting);
}
