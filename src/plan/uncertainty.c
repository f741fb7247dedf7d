#include "plan/uncertainty.h"

#include "engine/gang/gang.h"

bool pod_needs_unknown_objects(const struct cluster *cluster, const struct pod *pod)
{
    struct gang gang = gang_of(cluster, pod);

    EACH (entry, pod->shape->device_claims) {
        bool lacks_template = entry->template_name && !labels_find(pod->made_claims, entry->name);
        if (cluster->unknown_kinds & ALLOCATION_KINDS ||
            (lacks_template && !cluster_knows(cluster, KIND_DEVICE_CLAIM_TEMPLATE)))
            return true;
    }
    return gang.key && gang.key->kind != KIND_COUNT && !gang.group && !cluster_knows(cluster, gang.key->kind);
}

bool message_is_undecided(atom message)
{
    return message && (strstr(message, REASON_DEVICES_UNDECIDED) || strstr(message, GANG_SEARCH_STOPPED));
}
