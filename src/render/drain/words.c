#include "render/drain/words.h"

#include "engine/owners.h"
#include "render/output.h"
#include "render/stoppages.h"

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

const char *drain_headline(const struct drain *drain, atom_list nodes)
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

const char *note_on_move(const struct move *move)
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

const char *destination_of(const struct move *move)
{
    if (!move->replacement)
        return "(deleted)";
    return move_destination(move) ? move_destination(move) : "(pending)";
}

const char *why_skipped(const struct pod *pod)
{
    if (pod_is_finished(pod))
        return "finished";
    return pod_is_mirror(pod) ? "mirror pod" : "DaemonSet pod";
}
