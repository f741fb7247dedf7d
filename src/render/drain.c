#include "render/drain.h"

#include "engine/owners.h"
#include "render/blockers.h"
#include "render/messages.h"
#include "render/stoppages.h"
#include "render/terminal.h"

struct totals {
    size_t moved, pending, deleted, preempted;
};

const char *nodes_text(atom_list names)
{
    AUTO(buffer) text = {0};

    if (list_count(names) > 3)
        return atom_format("%zu nodes", list_count(names));
    EACH (name, names) {
        buffer_separate(&text, ", ");
        buffer_add(&text, name);
    }
    return atom_from(text.data);
}

static struct totals totals_of(const struct drain *drain)
{
    struct totals totals = {0};

    VEC_EACH (move, drain->moves) {
        if (move->preemptor)
            totals.preempted++;
        else if (!move->replacement)
            totals.deleted++;
        else if (move_destination(move))
            totals.moved++;
        else
            totals.pending++;
    }
    return totals;
}

static const char *summarise(const struct drain *drain, atom_list nodes)
{
    struct totals totals = totals_of(drain);
    size_t blocked = drain->blockers.count;
    AUTO(buffer) text = {0};

    buffer_format(&text, "Draining %s is ", nodes_text(nodes));
    if (drain_is_surely_blocked(drain))
        buffer_format(&text, "blocked by %zu pod%s", blocked, plural(blocked));
    else if (drain->unknown.count > 0)
        buffer_format(&text, "not known to be safe, for want of %s", values_text(&drain->unknown));
    else
        buffer_add(&text, "safe");
    if (drain->wave_count == 0) {
        buffer_add(&text, blocked ? "." : ": there is nothing to evict.");
        return atom_from(text.data);
    }
    buffer_format(&text, ". In %d wave%s, %zu %spod%s would move", drain->wave_count,
                  plural((size_t)drain->wave_count), totals.moved, blocked ? "other " : "",
                  plural(totals.moved));
    if (totals.pending > 0)
        buffer_format(&text, ", %zu would be left pending", totals.pending);
    if (totals.deleted > 0)
        buffer_format(&text, ", %zu would be deleted for good", totals.deleted);
    if (totals.preempted > 0)
        buffer_format(&text, ", %zu would be preempted", totals.preempted);
    buffer_add_char(&text, '.');
    summarise_stoppages(&text, &drain->stoppages);
    return atom_from(text.data);
}

static const char *note_on(const struct move *move)
{
    if (move->preemptor)
        return atom_format("preempted by the replacement of %s", object_name(move->preemptor));
    if (move->why_pending)
        return move->why_pending;
    if (move->why_lost)
        return move->why_lost;
    if (!move->replacement)
        return "nothing replaces it";
    if (move->surged)
        return "its replacement starts first";
    return move->pod->ready ? NULL : "not Ready";
}

static const char *destination_of(const struct move *move)
{
    if (!move->replacement)
        return "(deleted)";
    return move_destination(move) ? move_destination(move) : "(pending)";
}

static const char *why_skipped(const struct pod *pod)
{
    if (pod_is_finished(pod))
        return "finished";
    return pod_is_mirror(pod) ? "mirror pod" : "DaemonSet pod";
}

static void print_drain(const struct drain *drain, atom_list nodes)
{
    AUTO(table) moves = {.has_header = true};
    AUTO(table) others = {0};
    enum style good = drain->unknown.count > 0 ? STYLE_WARNING : STYLE_GOOD;

    print_line(drain->blockers.count > 0 ? STYLE_BAD : good, "%s", summarise(drain, nodes));
    print_blockers(drain->blockers.items, drain->blockers.count);
    print_stoppages(&drain->stoppages);
    if (drain->moves.count > 0) {
        print_heading("Moves");
        TABLE_ROW(&moves, "WAVE", "POD", "FROM", "TO", NULL);
        VEC_EACH (move, drain->moves)
            TABLE_ROW(&moves, number_text(move->wave).text, object_name(move->pod), move->pod->node_name,
                      destination_of(move), note_on(move));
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

static void show_drain(const struct setting *setting, const struct drain *drain, atom_list nodes)
{
    AUTO(html_report) report = {0};
    AUTO(map) arrivals = {0};

    html_add_cluster(&report, drain->cluster);
    EACH (name, nodes)
        html_mark_node(&report, name, TONE_NOTE, "draining");
    show_blockers(&report, drain->blockers.items, drain->blockers.count);
    show_stoppages(&report, &drain->stoppages);
    html_add_table(&report, "Moves", TONE_GOOD, CELLS("Wave", "Pod", "From", "To", "Note"));
    VEC_EACH (move, drain->moves) {
        html_add_row(&report, CELLS(number_text(move->wave).text, object_name(move->pod),
                                    move->pod->node_name, destination_of(move), note_on(move)));
        if (move_destination(move))
            map_add(&arrivals, move_destination(move), NULL, 1);
    }
    MAP_EACH (entry, arrivals) {
        size_t count = (size_t)map_count_of(&arrivals, entry->first, NULL);
        html_mark_node(&report, entry->first, TONE_GOOD, atom_format("+%zu pod%s", count, plural(count)));
    }
    html_add_table(&report, "Not evicted", TONE_NOTE, CELLS("Pod", "Why"));
    VEC_EACH (pod, drain->skipped)
        html_add_row(&report, CELLS(object_name(*pod), why_skipped(*pod)));
    VEC_EACH (pod, drain->leaving)
        html_add_row(&report, CELLS(object_name(*pod), "terminating already"));
    html_print(&report, "berth drain", summarise(drain, nodes), &setting->warnings);
}

void output_drain(const struct setting *setting, enum output_format format, const struct drain *drain,
                  atom_list nodes)
{
    if (format == OUTPUT_JSON) {
        write_drain(setting, drain);
    } else if (format == OUTPUT_HTML) {
        show_drain(setting, drain, nodes);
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

void print_drain_stop(atom_list nodes, const char *why)
{
    print_failure("the drain of %s has stopped: %s", nodes_text(nodes), why);
    print_aside("There are pending nodes to be drained:");
    EACH (name, nodes)
        print_aside(" %s", name);
    print_aside("Run the same command to carry on, or \"berth uncordon\" to undo it.");
}
