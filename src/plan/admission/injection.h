/* injection.h: what webhooks add to a workload's pods, learnt from one that an API server has admitted. */
#pragma once
#include "engine/cluster.h"
#include "plan/admission/draft.h"
#include "plan/warnings.h"

struct evidence {
    const struct pod *witness;
    const struct pod *template; /* that it was made from */
    const struct pod *expected; /* what the server's own plugins would make of that now */
    bool is_proven;     /* its labels show that it is of that revision; otherwise only its images do */
    bool may_be_edited; /* the template may have changed without replacing pods, as a bare ReplicaSet's can */
};

/* Fills in all but `expected`. False if the pod's template is not known, as for an earlier revision. */
bool evidence_find(const struct cluster *cluster, const struct pod *witness, struct evidence *evidence,
                   struct warnings *warnings);

/* Gives the draft what the witness has beyond what was expected. Doing so twice adds no more. */
void apply_injection(const struct evidence *evidence, struct draft *draft);

/* A container of `earlier` that asks for resources and that `later` lacks, or NULL. */
atom container_left_out(const struct pod *earlier, const struct pod *later);
