#include "control/losses.h"

#include "base/log.h"

const char *loss_without(enum kind kind)
{
    switch (kind) {
    case KIND_SERVICE:
    case KIND_REPLICATION_CONTROLLER:
    case KIND_REPLICA_SET:
    case KIND_STATEFUL_SET:
        return "their pods are not spread by default; if default spreading is required, pods wait";
    case KIND_BUDGET:
        return "no pod is preempted";
    case KIND_VOLUME:
    case KIND_CLAIM:
    case KIND_STORAGE_CLASS:
    case KIND_CSI_NODE:
    case KIND_CSI_DRIVER:
    case KIND_STORAGE_CAPACITY:
        return "pods with claims or disks wait";
    case KIND_ATTACHMENT:
        return "before Kubernetes 1.32 nothing, as for kube-scheduler; from then on, pods with claims or "
               "disks wait if any node limits attachments";
    case KIND_DEVICE_CLASS:
    case KIND_DEVICE_SLICE:
    case KIND_DEVICE_CLAIM:
        return "pods that need devices wait";
    case KIND_DEVICE_CLAIM_TEMPLATE:
        return "the devices that a pod will need are not foreseen";
    case KIND_DEVICE_TAINT_RULE:
        return "devices have only the taints that their slices give them";
    case KIND_DEPLOYMENT:
        return "replacements are foreseen from ReplicaSets alone";
    case KIND_PRIORITY_CLASS:
        return "the priority of pods that do not exist yet is not known";
    case KIND_LIMIT_RANGE:
    case KIND_QUOTA:
    case KIND_RUNTIME_CLASS:
        return "what admission does to a replacement is not foreseen";
    default:
        return "pods that use them cannot be placed";
    }
}

void log_access(enum kind kind, enum listing_result access)
{
    const char *resource = kinds[kind].plural, *group = kinds[kind].group;

    if (access == LISTING_OK)
        log_info("Following a resource that was missing", "resource", resource, "apiGroup", group);
    else if (access == LISTING_NOT_FOUND && KIND_BIT(kind) & GANG_KINDS) /* as on most clusters */
        log_verbose(2, "Doing without a resource that the server lacks", "resource", resource, "apiGroup",
                    group);
    else if (access == LISTING_NOT_FOUND)
        log_info("Doing without a resource that the server lacks", "resource", resource, "apiGroup", group,
                 "lost", "pods that need one wait until it appears");
    else if (access == LISTING_FORBIDDEN)
        log_warning("Doing without a resource that may not be listed", "resource", resource, "apiGroup",
                    group, "lost", loss_without(kind));
    else
        log_warning("Doing without a resource that is served at no version that berth can read", "resource",
                    resource, "apiGroup", group, "lost", loss_without(kind));
}
