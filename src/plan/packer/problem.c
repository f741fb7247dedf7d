#include "plan/packer/problem.h"

void pack_problem_free(struct pack_problem *problem)
{
    VEC_FREE(problem->piles);
    VEC_FREE(problem->sites);
    VEC_FREE(problem->families);
}

void bins_free(struct bins *bins)
{
    VEC_EACH (bin, *bins)
        VEC_FREE(bin->guests);
    VEC_FREE(*bins);
}
