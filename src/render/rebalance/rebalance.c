#include "render/rebalance/rebalance.h"

#include "render/rebalance/page.h"
#include "render/rebalance/words.h"

static void print_unmended(const struct rebalance *plan)
{
    if (plan->unmended.count > 0)
        print_heading("Not mended");
    VEC_EACH (left, plan->unmended) {
        print_line(STYLE_PLAIN, "  %s (%s)", left->object, goal_reason(left->goal));
        print_line(STYLE_FAINT, "    %s", left->detail);
    }
}

static enum style style_of(const struct rebalance *plan)
{
    if (plan->unmended.count > 0)
        return STYLE_BAD;
    return plan->stopped ? STYLE_WARNING : STYLE_GOOD;
}

static void print_plan(const struct rebalance *plan)
{
    AUTO(table) moves = {.has_header = true};
    AUTO(table) arrivals = {.has_header = true};

    print_line(style_of(plan), "%s", rebalance_headline(plan));
    if (plan->moves.count > 0) {
        print_heading("Moves");
        TABLE_ROW(&moves, "WAVE", "POD", "FROM", "TO", "REASON", NULL);
        VEC_EACH (move, plan->moves)
            TABLE_ROW(&moves, number_text(move->wave).text, object_name(move->pod), move->pod->node_name,
                      move->replacement->node_name, goal_reason(move->goal), why_it_moves(move));
        table_print(&moves);
    }
    if (plan->arrivals.count > 0) {
        print_heading("Pending pods that then fit");
        TABLE_ROW(&arrivals, "AFTER WAVE", "POD", "NODE");
        VEC_EACH (arrival, plan->arrivals)
            TABLE_ROW(&arrivals, number_text(arrival->wave).text, object_name(arrival->pod),
                      arrival->pod->node_name);
        table_print(&arrivals);
    }
    print_unmended(plan);
}

static void write_move(struct json *json, const struct rebalance_move *move)
{
    json_begin_object(json, NULL);
    json_string(json, "pod", object_name(move->pod));
    json_string(json, "from", move->pod->node_name);
    json_string(json, "to", move->replacement->node_name);
    json_integer(json, "wave", move->wave);
    json_string(json, "reason", goal_reason(move->goal));
    json_string(json, "detail", move->detail);
    if (move->surged)
        json_bool(json, "surge", true);
    json_end_object(json);
    print_json_so_far(json);
}

static void write_plan(const struct setting *setting, const struct rebalance *plan)
{
    AUTO(buffer) text = {0};
    struct json json = begin_result(&text);

    json_begin_array(&json, "moves");
    VEC_EACH (move, plan->moves)
        write_move(&json, move);
    json_end_array(&json);
    json_begin_array(&json, "helped");
    VEC_EACH (arrival, plan->arrivals) {
        json_begin_object(&json, NULL);
        json_string(&json, "pod", object_name(arrival->pod));
        json_string(&json, "node", arrival->pod->node_name);
        json_end_object(&json);
    }
    json_end_array(&json);
    json_begin_array(&json, "unmended");
    VEC_EACH (left, plan->unmended) {
        json_begin_object(&json, NULL);
        json_string(&json, "object", left->object);
        json_string(&json, "reason", goal_reason(left->goal));
        json_string(&json, "detail", left->detail);
        json_end_object(&json);
    }
    json_end_array(&json);
    end_result(&json, setting);
}

void output_rebalance(struct setting *setting, enum output_format format, struct html_report *page,
                      const struct rebalance *plan)
{
    if (format == OUTPUT_JSON) {
        write_plan(setting, plan);
    } else if (format == OUTPUT_HTML) {
        show_rebalance(page, setting, plan);
    } else {
        print_warnings(setting);
        print_plan(plan);
    }
}

void print_rebalance_end(const struct rebalance *last, size_t moved)
{
    if (moved == 0)
        print_line(style_of(last), "%s", rebalance_headline(last));
    else
        print_line(style_of(last), "Moved %zu pod%s.%s", moved, plural(moved), what_is_left(last));
    print_unmended(last);
}
