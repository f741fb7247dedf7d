/* ruling.h: the gate's verdict, and what would mend each fault. */
#pragma once
#include "plan/release/release.h"

atom ruling_headline(const struct ruling *ruling);

struct fault_advice {
    atom cause;  /* the detail, in plainer words where there are any */
    atom remedy; /* or NULL */
};

/* It costs an explanation, so ask only about the faults that are shown. */
struct fault_advice fault_advise(struct setting *setting, const struct fault *fault);
