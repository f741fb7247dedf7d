/* gang_suggestions.h: the changes that would make a whole gang fit. */
#pragma once
#include "plan/explain/explanation.h"
#include "plan/explain/suggestion.h"

/* Finds those that would make the gang's next pod fit. */
typedef struct suggestions pod_suggester(struct setting *setting, const struct explanation *explanation,
                                         atom only);

struct suggestions suggest_for_gang(struct setting *setting, const struct explanation *explanation,
                                    pod_suggester *for_pod);
