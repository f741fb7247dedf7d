#include "render/autoscale/autoscale.h"

#include "plan/scale_forecast.h"
#include "render/autoscale/page.h"
#include "render/autoscale/words.h"
#include "render/terminal.h"
#include "wording/scale.h"

#include <stdio.h>

/* Prints the heading before the first row of its section. */
static void open_section(const char **heading)
{
    if (*heading)
        printf("\n%s\n", *heading);
    *heading = NULL;
}

static void print_unhelped(const struct scale_plan *plan)
{
    const char *heading = "Cannot be helped:";
    AUTO(multimap) by_message = {0};
    AUTO(map) worded = {0};

    VEC_EACH (need, plan->needs) {
        if (!need->group)
            multimap_put(&by_message, scale_need_message(plan, need, &worded), NULL, need->pod);
    }
    MAP_EACH (entry, by_message.sets) {
        AUTO(pointers) pods = {0};
        MAP_EACH (pod, *multimap_get(&by_message, entry->first, NULL))
            pointers_add(&pods, pod->value);
        open_section(&heading);
        print_line(STYLE_PLAIN, "  %s", name_some(&pods));
        for (const char *part = entry->first, *end; part; part = end ? end + 2 : NULL) {
            end = strstr(part, "; ");
            print_line(STYLE_PLAIN, "    %.*s", (int)(end ? (size_t)(end - part) : strlen(part)), part);
        }
    }
}

/* Busy nodes are the normal case, so they are only counted. */
static void print_kept(const struct scale_plan *plan)
{
    const char *heading = "Kept:";
    size_t busy = 0;

    VEC_EACH (verdict, plan->verdicts) {
        busy += verdict->kept == KEEP_UTILIZED;
        if (verdict->kept)
            open_section(&heading);
        if (verdict->kept && verdict->kept != KEEP_UTILIZED)
            print_line(STYLE_PLAIN, "  %s (%s): %s", verdict->node->meta->name, verdict->group->group->name,
                       scale_verdict_detail(verdict));
    }
    if (busy)
        print_line(STYLE_PLAIN, "  %s above the utilization threshold", counted(busy, "node"));
}

static void print_plan(const struct scale_plan *plan)
{
    const char *up = "Scale up:", *down = "Scale down:", *requests = "Provisioning requests:";

    print_line(STYLE_PLAIN, "%s", scale_headline(plan));
    VEC_EACH (group, plan->groups) {
        if (group->increase == 0)
            continue;
        open_section(&up);
        print_line(STYLE_PLAIN, "  %s: %d -> %d, %s", group->group->name, group->group->target,
                   group->group->target + group->increase, reason_to_grow(plan, group));
    }
    VEC_EACH (verdict, plan->verdicts) {
        if (verdict->kept)
            continue;
        open_section(&down);
        print_line(STYLE_PLAIN, "  %s (%s): %s", verdict->node->meta->name, verdict->group->group->name,
                   reason_to_go(verdict));
    }
    VEC_EACH (verdict, plan->requests) {
        open_section(&requests);
        print_line(STYLE_PLAIN, "  %s: %s", object_name(verdict->request),
                   scale_request_message(plan, verdict));
    }
    print_unhelped(plan);
    print_kept(plan);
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
            json_bool(json, "upcoming", need->upcoming);
        } else {
            json_string(json, "message", scale_need_message(plan, need, &worded));
        }
        json_end_object(json);
    }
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

static void write_plan(const struct scale_plan *plan, const struct setting *setting)
{
    AUTO(buffer) text = {0};
    struct json json = begin_result(&text);

    write_increases(&json, plan);
    write_verdicts(&json, "scaleDown", plan, false);
    write_needs(&json, "unhelped", plan, false);
    write_needs(&json, "helped", plan, true);
    write_verdicts(&json, "kept", plan, true);
    write_groups(&json, plan);
    write_requests(&json, plan);
    json_bool(&json, "halted", plan->halted != NULL);
    end_result(&json, setting);
}

void draw_scaled_cluster(void *report, const struct cluster *cluster)
{
    html_add_cluster(report, cluster);
}

void output_scale_plan(const struct setting *setting, enum output_format format,
                       const struct scale_plan *plan, struct html_report *nodes)
{
    if (format == OUTPUT_JSON) {
        write_plan(plan, setting);
    } else if (format == OUTPUT_HTML) {
        show_scale_plan(plan, setting, nodes);
    } else {
        print_warnings(setting);
        print_plan(plan);
    }
}
