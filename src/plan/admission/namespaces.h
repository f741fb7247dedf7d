/* namespaces.h: what a namespace adds to its pods, and asks of them. */
#pragma once
#include "engine/cluster.h"
#include "plan/admission/draft.h"
#include "plan/warnings.h"

void apply_namespace(const struct cluster *cluster, struct draft *draft, struct warnings *warnings);

atom namespace_refuses_all(const struct cluster *cluster, atom name); /* it is absent, or being deleted */
atom namespace_refuses(const struct cluster *cluster, const struct pod *pod);
