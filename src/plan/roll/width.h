/* width.h: the search for the most nodes that can share a wave, within a limit on work. */
#pragma once
#include "plan/drain/drain.h"

enum { MISSES_PER_WAVE = 16 }; /* after so many nodes that cannot join, a wave is taken to be full */

/* What keeps some nodes from going together. */
struct faults {
    struct map nodes;
    size_t roomless; /* pods that some other node could take if it had room */
};

void faults_free(struct faults *faults);

/* Nodes that could share a wave, and how many of them may. The first must be in it. */
struct span {
    const void *const *nodes;
    size_t count, room;
};

/* It lasts from wave to wave. */
struct width_search {
    const struct cluster *cluster;
    struct drain_memory *memory;                      /* of the drains that these two make */
    bool (*try_wave)(void *context, atom_list names); /* changes nothing */
    bool (*run_wave)(void *context, atom_list names, struct faults *faults); /* nor does this, if it fails */
    void *context;

    int64_t trial_work; /* what is left for trials, in pods that are moved */
    bool is_hurried;    /* that has run out once, so waves are found by narrowing */
    size_t width;       /* of the wave to try next, once it is hurried */
    bool is_tight;      /* the last wave had fewer nodes than it had room for */
};

/* Runs one wave, and returns its width; or 0 if the first node cannot go. */
size_t width_run_wave(struct width_search *search, struct span span);

/* For each wave that has run, with the pods that it moved. */
void width_note_wave(struct width_search *search, size_t moves);
