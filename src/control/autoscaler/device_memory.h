/* device_memory.h: keeps each group's devices in a ConfigMap, so that an empty group can grow for a claim
 * after a restart. It fills the history's `slices`. Without the rights, that is all that is lost. */
#pragma once
#include "control/autoscaler/scaling.h"

/* Zero it, and set `scaling`. Its values are retained. */
struct device_memory {
    struct scaling *scaling;
    struct informer *informer;
    LIST(label) records;   /* as they are stored, by the group's UID */
    struct kept_map tried; /* the slices that were last to be stored, by the same */
    int64_t failed_ms;

    /* The one that is being stored. */
    struct call *call;
    atom uid, group, machines;
    atom_list uids; /* of all the groups */
};

/* Whether it has been read, or need not be. It is followed once the cluster has a DeviceClass. */
bool device_memory_load(struct device_memory *memory);
void device_memory_update(struct device_memory *memory, const struct scale_plan *plan);
void device_memory_free(struct device_memory *memory);
