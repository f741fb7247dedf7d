#include "render/rebalance/words.h"

#include "render/output.h"

atom what_is_left(const struct rebalance *plan)
{
    size_t left = plan->unmended.count;

    if (plan->stopped)
        return atom_format(" The search stopped early, %s.",
                           left > 0 ? atom_format("with %zu problem%s not mended", left, plural(left))
                                    : "so there may be more to mend");
    return left > 0 ? atom_format(" %zu problem%s cannot be mended.", left, plural(left)) : "";
}

atom rebalance_headline(const struct rebalance *plan)
{
    size_t moves = plan->moves.count, waves = (size_t)plan->wave_count;

    if (moves == 0 && plan->stopped)
        return atom_format("No move was found.%s", what_is_left(plan));
    if (moves == 0)
        return atom_format("Nothing %s.%s", plan->unmended.count > 0 ? "can move" : "needs to move",
                           what_is_left(plan));
    return atom_format("%zu pod%s would move, in %zu wave%s.%s", moves, plural(moves), waves, plural(waves),
                       what_is_left(plan));
}

atom why_it_moves(const struct rebalance_move *move)
{
    return atom_format("%s%s", atom_text(move->detail), move->surged ? "; its replacement starts first" : "");
}
