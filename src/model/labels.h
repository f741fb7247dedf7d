/* labels.h: labels and the selectors that match them. */
#pragma once
#include "base/buffer.h"
#include "base/value.h"

#define LABEL_HOSTNAME ATOM("kubernetes.io/hostname")
#define LABEL_NAMESPACE_NAME ATOM("kubernetes.io/metadata.name")
#define LABEL_ZONE ATOM("topology.kubernetes.io/zone")
#define LABEL_REGION ATOM("topology.kubernetes.io/region")
#define LABEL_BETA_ZONE ATOM("failure-domain.beta.kubernetes.io/zone")
#define LABEL_BETA_REGION ATOM("failure-domain.beta.kubernetes.io/region")

enum match { MATCH_IN, MATCH_NOT_IN, MATCH_EXISTS, MATCH_DOES_NOT_EXIST, MATCH_GT, MATCH_LT };

/* The API's names for them, then NULL. */
extern const char *const match_names[];

VALUES_BEGIN
/* Lists of labels are sorted by key. Annotations use them too. */
struct label {
    atom key, value;
};

struct requirement {
    atom key;
    atom_list values;
    enum match match;
    char padding[4];
};

/* A NULL selector matches nothing; one without requirements matches everything. */
struct selector {
    LIST(requirement) requirements;
};
VALUES_END
VALUE_TYPE(label, value);
VALUE_TYPE(requirement, values);
VALUE_TYPE(selector, requirements);

/* Sorts the labels, keeps one of each key, and frees `labels`. */
LIST(label) labels_from(struct pointers *labels);
const struct label *labels_find(LIST(label) labels, atom key);
atom labels_get(LIST(label) labels, atom key); /* NULL if absent or empty */
LIST(label) labels_with(LIST(label) labels, atom key, atom value);
LIST(label) labels_without(LIST(label) labels, atom key);

const struct requirement *requirement_of(atom key, enum match match, atom value); /* with that one value */
bool requirement_matches(const struct requirement *requirement, LIST(label) labels);
bool requirement_matches_value(const struct requirement *requirement, atom value);
bool requirements_match(LIST(requirement) requirements, LIST(label) labels);
void requirement_describe(const struct requirement *requirement,
                          struct buffer *out); /* as kubectl -l takes it */

const struct selector *selector_from_labels(LIST(label) labels);
const struct selector *selector_and(const struct selector *a, const struct selector *b);
bool selector_matches(const struct selector *selector, LIST(label) labels);
void selector_describe(const struct selector *selector, struct buffer *out);

/* Adds a requirement for each of `keys` that `labels` has, as matchLabelKeys and mismatchLabelKeys do. */
const struct selector *selector_with_keys(const struct selector *selector, atom_list keys, enum match match,
                                          LIST(label) labels);
