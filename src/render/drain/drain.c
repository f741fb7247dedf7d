#include "render/drain/drain.h"

#include "render/blockers.h"
#include "render/drain/page.h"
#include "render/messages.h"
#include "render/stoppages.h"
#include "render/terminal.h"

static void print_drain(const struct drain *drain, atom_list nodes)
{
    AUTO(table) moves = {.has_header = true};
    AUTO(table) others = {0};
    enum style good = drain->unknown.count > 0 ? STYLE_WARNING : STYLE_GOOD;

    print_line(drain->blockers.count > 0 ? STYLE_BAD : good, "%s", drain_headline(drain, nodes));
    print_blockers(drain->blockers.items, drain->blockers.count);
    print_stoppages(&drain->stoppages);
    if (drain->moves.count > 0) {
        print_heading("Moves");
        TABLE_ROW(&moves, "WAVE", "POD", "FROM", "TO", NULL);
        VEC_EACH (move, drain->moves)
            TABLE_ROW(&moves, number_text(move->wave).text, object_name(move->pod), move->pod->node_name,
                      destination_of(move), note_on_move(move));
        table_print(&moves);
    }
    if (drain->skipped.count + drain->leaving.count > 0) {
        print_heading("Not evicted");
        VEC_EACH (pod, drain->skipped)
            TABLE_ROW(&others, object_name(*pod), why_skipped(*pod));
        VEC_EACH (pod, drain->leaving)
            TABLE_ROW(&others, object_name(*pod), "terminating already");
        table_print(&others);
    }
}

static bool is_move(const struct move *move)
{
    return !move->preemptor && move_destination(move);
}

static bool is_pending(const struct move *move)
{
    return move->why_pending;
}

static bool is_deleted(const struct move *move)
{
    return !move->preemptor && !move->replacement;
}

static bool is_preempted(const struct move *move)
{
    return move->preemptor;
}

static void write_moves(struct json *json, const char *key, const struct drain *drain,
                        bool (*belongs)(const struct move *move))
{
    json_begin_array(json, key);
    VEC_EACH (move, drain->moves) {
        if (!belongs(move))
            continue;
        json_begin_object(json, NULL);
        json_string(json, "pod", object_name(move->pod));
        json_string(json, "from", move->pod->node_name);
        json_string(json, "to", move_destination(move));
        json_integer(json, "wave", move->wave);
        if (move->preemptor)
            json_string(json, "by", object_name(move->preemptor));
        if (move->why_pending || move->why_lost)
            json_string(json, "message", move->why_pending ? move->why_pending : move->why_lost);
        if (move->surged)
            json_bool(json, "surge", true);
        json_end_object(json);
        print_json_so_far(json);
    }
    json_end_array(json);
}

static void write_drain(const struct setting *setting, const struct drain *drain)
{
    AUTO(buffer) text = {0};
    struct json json = begin_result(&text);

    if (!drain_is_surely_blocked(drain) && drain->unknown.count > 0)
        json_string(&json, "safe", NULL);
    else
        json_bool(&json, "safe", drain->blockers.count == 0);
    write_keys(&json, "unknown", &drain->unknown);
    write_moves(&json, "moves", drain, is_move);
    write_blockers(&json, drain->blockers.items, drain->blockers.count);
    write_names(&json, "skipped", &drain->skipped);
    write_moves(&json, "preempted", drain, is_preempted);
    write_moves(&json, "pending", drain, is_pending);
    write_moves(&json, "deleted", drain, is_deleted);
    write_names(&json, "terminating", &drain->leaving);
    write_stoppages(&json, &drain->stoppages);
    end_result(&json, setting);
}

void output_drain(struct setting *setting, enum output_format format, struct html_report *page,
                  const struct drain *drain, atom_list nodes)
{
    if (format == OUTPUT_JSON) {
        write_drain(setting, drain);
    } else if (format == OUTPUT_HTML) {
        show_drain(page, setting, drain, nodes);
    } else {
        print_warnings(setting);
        print_drain(drain, nodes);
    }
}

void print_drain_check(const struct setting *setting, const struct drain *drain, atom_list nodes)
{
    print_live_warnings(setting);
    if (drain->blockers.count > 0)
        print_refusal(atom_format("drain %s", nodes_text(nodes)), drain->blockers.items,
                      drain->blockers.count);
    else if (drain->unknown.count > 0)
        print_aside("Warning: the plan is not known to be safe, for want of %s",
                    values_text(&drain->unknown));
}

void print_drain_stop(atom_list nodes, const char *why, const char *undo)
{
    print_failure("the drain of %s has stopped: %s", nodes_text(nodes), why);
    print_aside("There are pending nodes to be drained:");
    EACH (name, nodes)
        print_aside(" %s", name);
    print_aside("Run the same command to carry on. To undo it, run:");
    print_aside("  %s", undo);
}
