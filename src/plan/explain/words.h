/* words.h: an explanation's own sentences. They are made here, and not in wording/, because nodes are ordered
 * and pods are grouped by them. */
#pragma once
#include "plan/explain/explanation.h"
#include "plan/setting.h"

/* What nodes that give this reason do, with a verb that agrees with `count`: "have too little cpu". */
atom reason_phrase(atom reason, size_t count);
atom reasons_phrase(atom_list reasons, size_t count);
atom reason_term(atom reason); /* as a noun: "insufficient cpu", "anti-affinity" */

/* Sets `headline`, `detail`, `cause` and `summary` from the rest. `shared` holds the reasons that all the
 * nodes meant for the pod give, and `nearest` says what is in the way on the best of them. */
void explanation_word(struct explanation *explanation, const struct setting *setting, const char *refusal,
                      atom_list shared, atom nearest);
