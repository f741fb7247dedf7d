/* wave.h: surges or evicts the pods of one wave, one after another. */
#pragma once
#include "control/evacuation/next_wave.h"
#include "control/evacuation/notices.h"
#include "control/evacuation/pacing.h"
#include "control/surge.h"

enum wave_stage { WAVE_CHECK, WAVE_CONFIRM, WAVE_EVICT, WAVE_RELIEVE, WAVE_SURGE, WAVE_LEAD };

/* Zero it, and set the first fields. It serves for all of an evacuation's waves. */
struct eviction_wave {
    struct scope *scope;
    struct shortfalls *shortfalls;
    struct wave_planner *planner;
    struct notices *notices;
    struct surger *surger;
    struct errand errand;

    /* Private. Its values are retained. */
    struct pacing pacing;
    struct kept_map setbacks; /* by UID */
    LIST(pod) pods;           /* NULL between waves */
    LIST(hold) rivals;        /* as the plan knew them */
    bool surging;
    size_t next;
    enum wave_stage stage;
    struct kept_map confirmed; /* the workloads that the server has been asked about */
    int32_t placed_before, slow_binds;
    int64_t patience_ends_ms;
};

void wave_free(struct eviction_wave *wave);
bool wave_is_under_way(const struct eviction_wave *wave);

/* Begins with those of the plan's pods that may go now, and is then MADE. DONE if the plan has none, and
 * WAITING if none may go, or if `may_evict` is false. */
enum progress wave_begin(struct eviction_wave *wave, const struct next_wave *next, bool may_evict,
                         struct error *err);

/* `noticed` is what notices_step has just said, and `err` has its words. */
enum progress wave_step(struct eviction_wave *wave, enum progress noticed, bool may_evict, struct error *err);
void wave_end(struct eviction_wave *wave); /* spares the pods that it has not come to */
