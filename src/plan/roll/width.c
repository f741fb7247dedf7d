#include "plan/roll/width.h"

enum {
    PODS_FOR_A_TRIAL_POD = 8,      /* past the limit, waves earn trials at this rate */
    SEARCHED_NODES_FOR_A_POD = 32, /* in a search for victims */
    MOST_NARROWINGS = 6,
};

void faults_free(struct faults *faults)
{
    map_free(&faults->nodes);
}

static size_t pods_on(const struct width_search *search, atom name)
{
    return cluster_host(search->cluster, name)->pods.count;
}

/* A pod counts each time that it is tried, and at least once. Every node has to be tried alone at worst, so
 * that is free. */
static void charge_trial(struct width_search *search, const struct pointers *names,
                         const struct drain_memory *before)
{
    struct drain_memory *memory = search->memory;
    int64_t searched = before->effort.nodes_left - memory->effort.nodes_left;
    int64_t pods = 0;

    memory->effort = before->effort; /* that is for the waves which count */
    if (names->count == 1)
        return;
    VEC_EACH (name, *names)
        pods += (int64_t)pods_on(search, *name) + 1;
    search->trial_work -=
        MAX(pods, memory->attempts - before->attempts) + searched / SEARCHED_NODES_FOR_A_POD;
    search->is_hurried |= search->trial_work < 0;
}

static bool can_go_together(struct width_search *search, const struct pointers *names)
{
    const struct drain_memory before = *search->memory; /* only its counts are read */
    bool can = search->try_wave(search->context, list_from(names->items, names->count));

    charge_trial(search, names, &before);
    return can;
}

static void add_names(struct span span, size_t from, size_t count, struct pointers *names)
{
    for (size_t i = from; i < from + count; i++)
        pointers_add(names, meta_of(span.nodes[i])->name);
}

/* Adds the nodes that follow the first, in runs that double while they succeed, since each trial drains the
 * whole wave. */
static void widen(struct width_search *search, struct span span, struct pointers *names)
{
    size_t next = 1, run = 1, misses = 0;

    while (next < span.count && names->count < span.room && misses < MISSES_PER_WAVE) {
        size_t taken = MIN(run, MIN(span.count - next, span.room - names->count));
        add_names(span, next, taken, names);
        if (can_go_together(search, names)) {
            next += taken;
            run *= 2;
            continue;
        }
        names->count -= taken;
        if (search->is_hurried)
            return;
        next += taken == 1;
        misses += taken == 1;
        run = 1;
    }
}

/* Drops the nodes at fault, but not the first. If room is short, it drops only enough of the last to make
 * that room, and more after each failure. */
static void narrow(const struct width_search *search, const struct faults *faults, unsigned failures,
                   struct pointers *names)
{
    size_t excess = faults->roomless > 0 ? faults->roomless << 2 * failures : SIZE_MAX, kept = 0;

    for (size_t i = names->count; i-- > 1 && excess > 0;) {
        if (!map_get(&faults->nodes, names->items[i], NULL))
            continue;
        excess -= MIN(excess, pods_on(search, names->items[i]));
        names->items[i] = NULL;
    }
    VEC_EACH (name, *names) {
        if (*name)
            names->items[kept++] = *name;
    }
    names->count = kept < names->count && failures < MOST_NARROWINGS ? kept : (kept + 1) / 2;
}

/* A failure leaves in `names` the next to try. */
static bool run_or_narrow(struct width_search *search, struct pointers *names, unsigned failures)
{
    const struct drain_memory before = *search->memory; /* only its counts are read */
    AUTO(faults) faults = {0};

    if (search->run_wave(search->context, list_from(names->items, names->count), &faults))
        return true;
    charge_trial(search, names, &before);
    narrow(search, &faults, failures, names);
    return false;
}

/* Runs as many of the nodes as it finds can go together, and leaves those in `names`. */
static bool run_narrowing(struct width_search *search, struct pointers *names)
{
    for (unsigned failures = 0;; failures++) {
        bool is_last = names->count == 1;

        if (run_or_narrow(search, names, failures))
            return true;
        if (is_last)
            return false;
    }
}

static bool first_can_go_alone(struct width_search *search, struct span span)
{
    AUTO(pointers) name = {0};

    add_names(span, 0, 1, &name);
    return can_go_together(search, &name);
}

/* Starts from the width that has been working, or from twice that if it can afford to fail. */
static bool run_wave_hastily(struct width_search *search, struct span span, struct pointers *names)
{
    size_t guess = MIN(search->width * (search->trial_work >= 0 ? 2 : 1), span.room);

    add_names(span, 0, guess, names);
    if ((guess > 1 && !first_can_go_alone(search, span)) || !run_narrowing(search, names))
        return false;
    search->width = MAX(names->count, names->count < guess ? guess / 2 : search->width);
    return true;
}

/* The widest wave usually works, and is tried first unless the last one fell short. */
static bool run_widest_wave(struct width_search *search, struct span span, struct pointers *names)
{
    if (!search->is_tight || span.room == 1) {
        add_names(span, 0, span.room, names);
        if (run_or_narrow(search, names, 0))
            return true;
    }
    if (span.room == 1 || !first_can_go_alone(search, span))
        return false;
    if (!search->is_hurried) {
        names->count = 0;
        add_names(span, 0, 1, names);
        widen(search, span, names);
        search->is_tight = names->count < span.room;
    }

    bool ran = run_narrowing(search, names);
    search->width = names->count;
    return ran;
}

size_t width_run_wave(struct width_search *search, struct span span)
{
    AUTO(pointers) names = {0};

    return (search->is_hurried ? run_wave_hastily : run_widest_wave)(search, span, &names) ? names.count : 0;
}

void width_note_wave(struct width_search *search, size_t moves)
{
    search->trial_work += search->is_hurried ? (int64_t)moves / PODS_FOR_A_TRIAL_POD + 1 : 0;
}
