/* trials.h: how the losses of one check share its limit on the search for victims. */
#pragma once
#include "engine/preemption.h"
#include "plan/audit/auditor.h"

struct trier {
    /* Reports one finding at most. False if some other search than that for victims stopped at its limit. */
    bool (*try_loss)(const void *context, atom name, struct preemption_effort *effort);
    const void *context;
    const char *units; /* what the names are of, in the plural */
};

/* Tries each, some more than once, and keeps their findings in the order of `names`. If any stays cut short,
 * the check is incomplete. Sweeps values. */
void trials_run(const struct auditor *auditor, const struct pointers *names, struct trier trier);
