/* tally.h: what a shadow has found. Each finding also goes to the metrics and the log. */
#pragma once
#include "plan/shadow/shadow.h"
#include "plan/warnings.h"

enum { DIFFERENCES_KEPT = 1000 }; /* of each reason */

struct sighting {
    const struct difference *difference;
    int64_t at_s;
};

struct shadow_tally {
    size_t binds, agreed;
    size_t unjudged;  /* binds that were seen out of order, or that depend on an unknown kind */
    size_t unsettled; /* refused pods that fit at the end, but had not for long enough */
    size_t counts[DIFFERENCE_REASON_COUNT];
    VEC(struct sighting) kept[DIFFERENCE_REASON_COUNT]; /* the first of each */
    struct warnings warnings;
    int64_t watched_ms;
    bool was_blind; /* some watch broke, so decisions may have been missed */
    bool finished;
};

void shadow_tally_init(struct shadow_tally *tally);
void shadow_tally_free(struct shadow_tally *tally);

void tally_agreed_bind(struct shadow_tally *tally);
void tally_unjudged_bind(struct shadow_tally *tally);
void tally_difference(struct shadow_tally *tally, struct sighting sighting);

bool tally_has_real_differences(const struct shadow_tally *tally); /* that sampling and timing cannot cause */

/* It has none, and not merely because every bind escaped it. */
bool tally_is_reassuring(const struct shadow_tally *tally);
