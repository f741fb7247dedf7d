#include "wording/rollouts.h"

const char *rollout_remedy_text(enum rollout_remedy remedy)
{
    static const char *const texts[] = {
        [ROLLOUT_REMEDY_ONE_UNAVAILABLE] = "maxUnavailable: 1",
        [ROLLOUT_REMEDY_NO_SURGE] = "maxSurge: 0 and maxUnavailable: 1",
        [ROLLOUT_REMEDY_RECREATE] = "type: Recreate",
    };

    return texts[remedy];
}

atom stuck_rollout_text(const struct stuck_rollout *stuck)
{
    return atom_format("it waits for %s: %s", object_name(stuck->pod), atom_text(stuck->message));
}
