/* progress.h: the lines of a command that changes the cluster, as they come. They are kubectl's where it has
 * any. */
#pragma once
#include "control/progress.h"
#include "plan/setting.h"

/* Everything is borrowed. */
struct progress_printer {
    enum dry_run dry_run;
    bool deletes;            /* pods, rather than evicting them */
    struct setting *setting; /* for a plan's warnings */
    atom_list nodes;         /* of a drain */
    const char *stamp;       /* optional: begins each line that is no warning or error */
};

struct observer progress_observer(struct progress_printer *printer);
