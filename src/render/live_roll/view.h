/* view.h: the picture of a live roll that a terminal shows below its lines. A zeroed one is not shown. */
#pragma once
#include "control/runtime.h"
#include "render/footer.h"
#include "render/live_roll/pace.h"

/* Its values are retained. */
struct roll_view {
    struct footer footer;
    atom revision; /* NULL until the roll has started */
    atom_list wave;
    atom awaited; /* what the roll last said that it waits for, if it has said nothing since */
    int64_t started_ms, awaited_since_ms;
};

void roll_view_hear(struct roll_view *view, const struct news *news, int64_t now_ms);
void roll_view_draw(struct roll_view *view, const struct pace *pace, const struct runtime *runtime);
void roll_view_free(struct roll_view *view); /* erases it */
