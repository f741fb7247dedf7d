/* work.h: how long work stays in touch with the rest of the process, without knowing who listens.
 *
 *     AUTO(work) work = work_begin("judging the loss of each node");
 *     for (...) {
 *         work_count(i, count, "nodes");
 *         work_tick();
 *     }
 */
#pragma once
#include "base/memory.h"

/* Call it at least every few milliseconds. Each attempt and each change to a cluster does. The
 * listener touches no cluster and frees no value, so the caller need not be in any particular state. It does
 * use the client and the log, so nothing in io/ or kube/ ticks in the middle of its own changes. */
void work_tick(void);
void work_listen(void (*listener)(void *context), void *context); /* NULL ends that */

/* A tick for steps of a microsecond or less. The lookups and the order that passes over a cluster rely on
 * take one, so that few of those passes need to. */
extern unsigned work_steps;
static inline void work_step(void)
{
    if (++work_steps % 64 == 0)
        work_tick();
}

/* What the process is doing. The texts are string constants. */
struct work {
    const char *title;  /* NULL while it does nothing worth a name */
    const char *unit;   /* of the next two, or NULL */
    size_t done, total; /* a total of 0 is not known */
};

struct work work_begin(const char *title); /* returns what work_free() goes back to */
void work_free(const struct work *outer);
void work_count(size_t done, size_t total, const char *unit);

struct work work_current(void);    /* for any thread; its parts may be a moment apart */
const char *work_take_title(void); /* the current one, or else the last to end since the previous call */

/* Whoever shows the work on a terminal must keep off it while a child process, or a person, may be using it.
 * Calls come in pairs. `clear` is called when it is lent. */
void work_lend_terminal(bool begins);
bool work_terminal_is_lent(void); /* for any thread */
void work_on_lending(void (*clear)(void));
