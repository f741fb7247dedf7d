/* selectors.h: each selector is compiled once, and judges each device once. */
#pragma once
#include "base/cache.h"
#include "cel/cel.h"
#include "model/device.h"

struct selectors {
    struct cache compiled; /* by expression */
    size_t verdict_count;
};

struct selection {
    enum cel_verdict verdict;
    size_t position; /* of the first selector that did not hold */
};

void selectors_init(struct selectors *selectors);
void selectors_free(struct selectors *selectors);
void selectors_trim(struct selectors *selectors);

/* Whether all the expressions hold. Costly ones that have to be evaluated are charged to `work`. */
struct selection selectors_apply(struct selectors *selectors, atom_list expressions,
                                 const struct device_traits *traits, int64_t *work);

/* "CEL runtime error: no such key: model" for one that failed, or the term that is false. */
atom selectors_explain(struct selectors *selectors, atom expression, const struct device_traits *traits);
