/* suggest.h: the smallest changes that would make a pod fit. Each suggestion is tried in a what-if, and none
 * of its remedies can be left out. Its values last until the next sweep. */
#pragma once
#include "plan/explain/explanation.h"
#include "plan/explain/suggestion.h"

/* The least drastic first, for a full explanation of a pending pod. With `only`, those that open that node.
 */
struct suggestions suggest(struct setting *setting, const struct explanation *explanation, atom only);
