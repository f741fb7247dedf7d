#include "model/marks.h"

const char *const holder_names[] = {"none", "drain", "roll", "scale-down", "rebalance", NULL};
const char *const roll_state_names[] = {"Waiting", "Draining", "Updating", "Returning",
                                        "Done",    "Degraded", NULL};

enum holder marks_maintainer(const struct marks *marks, bool cordoned)
{
    if (marks->roll && (marks->roll->problem || roll_is_unfinished(marks->roll)))
        return HOLDER_ROLL;
    return marks->drain && (cordoned || marks->drain->problem) ? HOLDER_DRAIN : HOLDER_NONE;
}

enum holder marks_holder(const struct marks *marks, bool cordoned)
{
    enum holder maintainer = marks_maintainer(marks, cordoned);

    return !maintainer && marks->scale_down ? HOLDER_SCALE_DOWN : maintainer;
}

atom marks_problem(const struct marks *marks)
{
    if (marks->drain && marks->drain->problem)
        return marks->drain->problem;
    if (marks->roll && marks->roll->problem)
        return marks->roll->problem;
    if (marks->scale_down && marks->scale_down->problem)
        return marks->scale_down->problem;
    return marks->disturbing ? marks->disturbing->problem : NULL;
}

bool disturbance_has_lapsed(const struct disturbance *disturbance, int64_t now_s)
{
    /* A writer whose clock is far ahead must not hold the others up for that long. */
    enum { FARTHEST_S = 600 };

    return disturbance->until_s <= now_s || disturbance->until_s > now_s + FARTHEST_S;
}
