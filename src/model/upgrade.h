/* upgrade.h: what OpenShift says of its own upgrade, in its ClusterVersion and MachineConfigPools. Only
 * reports read these, so they are no part of a cluster. */
#pragma once
#include "base/kept_map.h"
#include "model/node.h"
#include "model/workload.h"

#define MACHINE_CONFIG_ANNOTATION(name) "machineconfiguration.openshift.io/" name

enum upgrade_kind { UPGRADE_VERSION, UPGRADE_POOL, UPGRADE_KIND_COUNT };

extern const struct kind_info upgrade_kinds[UPGRADE_KIND_COUNT];

enum upgrade_kind upgrade_kind_find(const char *api_version, const char *name); /* or UPGRADE_KIND_COUNT */

VALUES_BEGIN
struct upgrade_condition {
    atom type, status; /* which is "True", "False" or "Unknown" */
    atom message;      /* or else its reason, or NULL */
    int64_t changed_s;
};

struct cluster_version {
    const struct meta *meta; /* its kind is KIND_COUNT, as is a pool's */
    atom desired;
    LIST(upgrade_condition) conditions;
};

struct config_pool {
    const struct meta *meta;
    LIST(upgrade_condition) conditions;
    struct portion max_unavailable;
    int32_t total, updated, ready, unavailable, degraded; /* nodes */
    bool paused;
    char padding[3];
};
VALUES_END
VALUE_TYPE(upgrade_condition, message);
VALUE_TYPE(cluster_version, conditions);
VALUE_TYPE(config_pool, conditions);

/* A zeroed one is empty. */
struct upgrade {
    struct kept_map objects[UPGRADE_KIND_COUNT]; /* by name */
    bool listed[UPGRADE_KIND_COUNT];             /* by an API server, which may have had none */
    bool refused[UPGRADE_KIND_COUNT];            /* by one that may have some */
};

void upgrade_free(struct upgrade *upgrade);

/* The first of that type, or NULL. */
const struct upgrade_condition *upgrade_condition_of(LIST(upgrade_condition) conditions, atom type);

/* As the machine config daemon's annotations have it. */
atom node_config_pool(const struct node *node); /* its name, or NULL */
bool node_is_reconfiguring(const struct node *node);
