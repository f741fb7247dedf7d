#include "model/features.h"

#include <ctype.h>
#include <string.h>

static const struct {
    const char *name;
    int default_from; /* the first release that has it on */
} gates[FEATURE_COUNT] = {
    [FEATURE_DRA] = {"DynamicResourceAllocation", 34},
    [FEATURE_DRA_ADMIN_ACCESS] = {"DRAAdminAccess", 34},
    [FEATURE_DRA_PRIORITIZED_LIST] = {"DRAPrioritizedList", 34},
    [FEATURE_DRA_FILTER_TIMEOUT] = {"DRASchedulerFilterTimeout", 34},
    [FEATURE_DRA_PARTITIONABLE_DEVICES] = {"DRAPartitionableDevices", 36},
    [FEATURE_DRA_DEVICE_TAINTS] = {"DRADeviceTaints", 36},
    [FEATURE_DRA_TAINT_RULES] = {"DRADeviceTaintRules", 37},
    [FEATURE_DRA_CONSUMABLE_CAPACITY] = {"DRAConsumableCapacity", 36},
    [FEATURE_DRA_EXTENDED_RESOURCES] = {"DRAExtendedResource", 36},
    [FEATURE_DRA_BINDING_CONDITIONS] = {"DRADeviceBindingConditions", 36},
    [FEATURE_NOMINATION_BEFORE_BIND] = {"NominatedNodeNameForExpectation", 35},
    [FEATURE_STORAGE_CAPACITY_SCORING] = {"StorageCapacityScoring", 37},
    [FEATURE_DECLARED_FEATURES] = {"NodeDeclaredFeatures", 36},
    [FEATURE_REQUIRED_CSI_DRIVERS] = {"VolumeLimitScaling", 37},
};

bool feature_is_on(const struct features *features, enum feature feature)
{
    return features->switched_on & 1U << feature ||
           (!feature_is_switched_off(features, feature) &&
            features_release(features) >= gates[feature].default_from);
}

bool features_switch(struct features *features, const char *gate, bool on)
{
    for (enum feature feature = 0; feature < FEATURE_COUNT; feature++) {
        if (strcmp(gates[feature].name, gate) != 0)
            continue;
        *(on ? &features->switched_on : &features->switched_off) |= 1U << feature;
        *(on ? &features->switched_off : &features->switched_on) &= ~(1U << feature);
        return true;
    }
    return false;
}

atom features_caveat(const struct features *features)
{
    int release = features_release(features);

    if (release < RELEASE_OLDEST)
        return atom_format(
            "Kubernetes 1.%d is older than any that berth knows, so the rules of 1.%d are followed", release,
            RELEASE_OLDEST);
    if (release > RELEASE_NEWEST)
        return atom_format("Kubernetes 1.%d is newer than any that berth knows, so the rules of 1.%d are "
                           "followed and later fields are not read",
                           release, RELEASE_NEWEST);
    return NULL;
}

int release_parse(const char *version)
{
    if (!version)
        return 0;
    version += *version == 'v';
    if (strncmp(version, "1.", 2) != 0 || !isdigit((unsigned char)version[2]))
        return 0;

    char *rest;
    long minor = strtol(version + 2, &rest, 10);
    return minor < 1000 && strchr(".+-", *rest) ? (int)minor : 0; /* the end of the text matches too */
}
