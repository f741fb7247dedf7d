/* features.h: the Kubernetes release whose rules are followed, and the feature gates that bear on placement.
 */
#pragma once
#include "base/value.h"

/* A release is its minor number: 34 is Kubernetes 1.34. */
enum { RELEASE_OLDEST = 29, RELEASE_DEFAULT = 34, RELEASE_NEWEST = 37 };

enum feature {
    FEATURE_DRA,
    FEATURE_DRA_ADMIN_ACCESS,
    FEATURE_DRA_PRIORITIZED_LIST,
    FEATURE_DRA_FILTER_TIMEOUT,
    FEATURE_DRA_PARTITIONABLE_DEVICES,
    FEATURE_DRA_DEVICE_TAINTS,
    FEATURE_DRA_TAINT_RULES,
    FEATURE_DRA_CONSUMABLE_CAPACITY,
    FEATURE_DRA_EXTENDED_RESOURCES,
    FEATURE_DRA_BINDING_CONDITIONS,
    FEATURE_NOMINATION_BEFORE_BIND,
    FEATURE_STORAGE_CAPACITY_SCORING,
    FEATURE_DECLARED_FEATURES,
    FEATURE_REQUIRED_CSI_DRIVERS,
    FEATURE_COUNT,
};

/* A zeroed one is RELEASE_DEFAULT with its default gates. */
struct features {
    int chosen_release;                 /* by the user, which wins; or 0 */
    int found_release;                  /* the server's or the dump's; or 0 */
    uint32_t switched_on, switched_off; /* by the user: a bit for each feature */
};

static inline int features_release(const struct features *features)
{
    if (features->chosen_release)
        return features->chosen_release;
    return features->found_release ? features->found_release : RELEASE_DEFAULT;
}

/* Whether the gate is on. An API server drops the fields of a gate that is off, so a field that an object has
 * is honoured at any release: for such a rule ask feature_is_switched_off instead. */
bool feature_is_on(const struct features *features, enum feature feature);

static inline bool feature_is_switched_off(const struct features *features, enum feature feature)
{
    return features->switched_off & 1U << feature;
}

/* Sets a gate by its name in --feature-gates. Returns false, and does nothing, if it is none of the above. */
bool features_switch(struct features *features, const char *gate, bool on);

/* What to warn of if the release that is followed is one that berth does not know; or NULL. */
atom features_caveat(const struct features *features);

/* The release in "1.35", "v1.35.2" or "v1.35.2-eks-1"; 0 for anything else, NULL included. */
int release_parse(const char *version);
