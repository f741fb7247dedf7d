/* cel.h: device selectors, in the Common Expression Language as Kubernetes sets it up. docs/selectors.md
 * lists what they may use. Evaluation is pure, so a verdict can be kept for as long as the device is the
 * same. */
#pragma once
#include "base/error.h"

enum cel_attribute_type {
    CEL_ATTRIBUTE_INT,
    CEL_ATTRIBUTE_BOOL,
    CEL_ATTRIBUTE_STRING,
    CEL_ATTRIBUTE_VERSION
};

/* Names are as a ResourceSlice has them, in any order: "domain/name", or "name" in the driver's domain. */
struct cel_attribute {
    const char *name;
    enum cel_attribute_type type;
    int64_t number;   /* an int, or a bool as 0 or 1 */
    const char *text; /* a string or a version; NULL is empty */
};

struct cel_capacity {
    const char *name;
    const char *quantity; /* as written, such as "80Gi": isInteger() depends on the form */
};

/* Borrowed for one call. */
struct cel_device {
    const char *driver;
    const struct cel_attribute *attributes;
    size_t attribute_count;
    const struct cel_capacity *capacities;
    size_t capacity_count;
    bool allows_multiple_allocations;
};

enum cel_verdict { CEL_FALSE, CEL_TRUE, CEL_FAILED };

/* NULL if the selector is malformed, ill-typed or too large: "1:8: undefined field 'drivr'". Copies `text`.
 */
struct cel_selector *cel_compile(const char *text, struct error *err);
void cel_selector_free(struct cel_selector *selector); /* takes NULL */

/* Takes bounded time and memory. On CEL_FAILED, `err` has what kube-scheduler puts after "CEL runtime error:
 * ", such as "no such key: model". */
enum cel_verdict cel_evaluate(const struct cel_selector *selector, const struct cel_device *device,
                              struct error *err);

/* The same, and says how much it took, in steps of a few nanoseconds. */
enum cel_verdict cel_evaluate_measured(const struct cel_selector *selector, const struct cel_device *device,
                                       uint64_t *effort, struct error *err);

/* The first operand of the outermost && that is false for the device, in the selector's own words, on one
 * line. Without an && it is the whole selector. NULL unless the verdict is CEL_FALSE. The selector owns the
 * text, and the same term is always the same pointer. */
const char *cel_false_term(const struct cel_selector *selector, const struct cel_device *device);
