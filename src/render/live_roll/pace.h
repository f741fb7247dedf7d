/* pace.h: how far a live roll has come and how long it has to go, as its news shows. A zeroed one has heard
 * nothing. */
#pragma once
#include "control/progress.h"

struct pace {
    size_t done, total;             /* nodes */
    size_t wave, waves;             /* of this run, from 1; `waves` is an estimate */
    VEC(size_t) planned;            /* each wave's size */
    int64_t first_wave_ms, wave_ms; /* when they began */
    bool finished;
};

void pace_hear(struct pace *pace, const struct news *news, int64_t now_ms);
void pace_free(struct pace *pace);

atom pace_text(const struct pace *pace, int64_t now_ms); /* "wave 2/7, 3/20 nodes done, about 12m left" */
