/* classes.h: what a pod gets from its PriorityClass and its RuntimeClass. */
#pragma once
#include "engine/cluster.h"
#include "plan/admission/draft.h"
#include "plan/warnings.h"

const struct priority_class *built_in_priority_class(atom name); /* or NULL */

void apply_priority_class(const struct cluster *cluster, struct draft *draft, struct warnings *warnings);
void apply_runtime_class(const struct cluster *cluster, struct draft *draft, struct warnings *warnings);
atom classes_refuse(const struct cluster *cluster, const struct pod *pod);
