/* checkup.h: whether a scheduler would work here, found without a write. */
#pragma once
#include "control/mirror.h"
#include "kube/auth/auth.h"
#include "kube/rights.h"
#include "model/profile.h"

/* Its values are retained. */
struct checkup {
    int release;         /* the server's, or 0 */
    LIST(right) missing; /* each with its loss */
    atom_list problems;  /* beside those */
    atom_list notes;     /* which need no action */
};

/* Runs the loop, and so sweeps values. It fails if it gets no answer. Free `checkup` even then. */
bool checkup_run(struct checkup *checkup, struct client *client, const struct config *config,
                 const struct mirror_needs *needs, int chosen_release, struct error *err);

/* Likewise for the port of health and metrics, which it does not open. It fails if the start would. */
bool checkup_serving(struct checkup *checkup, struct loop *loop, const struct serving_options *serving,
                     const struct auth_options *auth, struct error *err);
void checkup_free(struct checkup *checkup);

static inline bool checkup_passed(const struct checkup *checkup)
{
    return !checkup->missing && !checkup->problems;
}
