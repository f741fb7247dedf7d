#include "plan/gates.h"

atom gate_message(const struct profile *profile, const struct pod *pod)
{
    AUTO(buffer) names = {0};

    if (!pod->shape->gates || !profile_runs(profile, POINT_PRE_ENQUEUE, PLUGIN_SCHEDULING_GATES))
        return NULL;
    EACH (gate, pod->shape->gates) {
        buffer_separate(&names, " ");
        buffer_add(&names, atom_text(gate));
    }
    return atom_format("waiting for scheduling gates: [%s]", buffer_text(&names));
}
