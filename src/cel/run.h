/* run.h: the memory and the limits of one evaluation. */
#pragma once
#include "base/arena.h"
#include "base/buffer.h"
#include "base/pattern.h"
#include "base/vec.h"

#include <setjmp.h>

/* No operator absorbs a passed limit, so it ends the evaluation with a jump to `stop`. Code that can get
 * there must own nothing that the run does not. A zeroed run is ready. */
struct cel_run {
    struct arena arena;
    struct buffer draft;     /* the one string that is being built */
    struct pattern *pattern; /* the last one compiled */
    VEC(bool) is_wide;       /* for each quantity, whether Kubernetes now holds it as a big decimal */
    uint64_t cost, effort;
    const struct expr *false_term; /* what last made an && false, itself no && */
    jmp_buf stop;
    const char *stopped_by;
};

void cel_run_free(struct cel_run *run);
__attribute__((noreturn)) void cel_stop(struct cel_run *run, const char *cause);

/* Cost is in Kubernetes' units. */
void cel_charge(struct cel_run *run, uint64_t cost);
uint64_t cel_scan_cost(size_t length);

/* Effort bounds the time and memory that cost overlooks. A unit is a byte, or a few nanoseconds. */
enum { CEL_STEP_EFFORT = 4 };
void cel_exert(struct cel_run *run, uint64_t effort);

__attribute__((returns_nonnull)) void *cel_alloc(struct cel_run *run, size_t count, size_t size);
void cel_draft(struct cel_run *run, const char *text, size_t length);
PRINTF(2) void cel_draft_format(struct cel_run *run, const char *format, ...);
