#include "plan/simulate/simulation.h"

void placing_release(const struct placing *placing)
{
    value_release(placing->pod);
    value_release(placing->message);
    value_release(placing->from);
    value_release(placing->claims);
}

static void placings_free(struct placings *placings)
{
    VEC_EACH (placing, *placings)
        placing_release(placing);
    VEC_FREE(*placings);
}

void simulation_free(struct simulation *simulation)
{
    placings_free(&simulation->placed);
    placings_free(&simulation->pending);
    placings_free(&simulation->stranded);
    pointers_release(&simulation->unreachable_nodes);
    VEC_EACH (victim, simulation->preempted) {
        value_release(victim->pod);
        value_release(victim->by);
        value_release(victim->moved_to);
    }
    VEC_FREE(simulation->preempted);
    VEC_EACH (stuck, simulation->stuck) {
        value_release(stuck->workload);
        value_release(stuck->pod);
        value_release(stuck->message);
    }
    VEC_FREE(simulation->stuck);
    pointers_release(&simulation->lost_nodes);
    pointers_release(&simulation->added_nodes);
    pointers_release(&simulation->lost_pods);
    pointers_release(&simulation->retired);
    pointers_release(&simulation->scaled_in);
}
