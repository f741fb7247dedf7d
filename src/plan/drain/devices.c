#include "plan/drain/devices.h"

#include "engine/pod_devices.h"

bool names_device_claim(const struct pod *pod)
{
    return have_device_claim_in_common(pod, pod);
}

bool have_device_claim_in_common(const struct pod *a, const struct pod *b)
{
    EACH (one, a->meta->namespace == b->meta->namespace ? a->shape->device_claims : NULL) {
        EACH (other, b->shape->device_claims) {
            if (one->claim_name && one->claim_name == other->claim_name)
                return true;
        }
    }
    return false;
}

/* A replacement takes its original's name, so the original's claims need another. */
static const struct pod *under_alias(const struct pod *pod)
{
    struct pod alias = *pod;
    struct meta meta = *pod->meta;

    meta.name = atom_format("%s (leaving)", meta.name);
    meta.uid = NULL;
    alias.meta = meta_intern(&meta);
    return pod_intern(&alias);
}

void devices_keep_taken(struct cluster *cluster, const struct pod *pod)
{
    if (pod_uses_devices(cluster, pod))
        pod_pass_claims(cluster, pod, under_alias(pod));
}

void devices_give_back(struct cluster *cluster, const struct pod *pod)
{
    if (pod_uses_devices(cluster, pod))
        pod_release_claims(cluster, under_alias(pod));
}

/* A node with devices of its own has more to tell than one without. */
static const struct host *best_example(const struct attempt *attempt, struct bitset nodes)
{
    AUTO(pointers) slices = {0};

    BITSET_EACH (slot, nodes) {
        device_index_slices_on(attempt->cluster->devices, attempt_host(attempt, slot)->name, &slices);
        if (slices.count > 0)
            return attempt_host(attempt, slot);
    }
    return attempt_host(attempt, bitset_next(nodes, 0));
}

static bool describe_sharers(const struct attempt *attempt, struct buffer *detail)
{
    AUTO(pointers) claims = {0};

    pod_find_claims(attempt->cluster, attempt->pod, &claims);
    VEC_EACH (item, claims) {
        const struct device_claim *claim = *item;
        size_t count = list_count(claim->reserved_for);
        AUTO(buffer) names = {0};

        if (count == 0 || !claim->allocation || !claim->allocation->nodes)
            continue;
        for (size_t i = 0; i < count; i++)
            list_name(&names, claim->reserved_for[i]->name, i, count);
        buffer_format(detail, " Claim %s stays where it is, since it is still in use by %s.",
                      object_name(claim), names.data);
        return true;
    }
    return false;
}

enum blocker_remedy devices_describe_lack(const struct attempt *attempt, struct buffer *detail)
{
    bool lacks = false;

    if (!pod_uses_devices(attempt->cluster, attempt->pod))
        return REMEDY_NONE;
    for (const struct rejection *rule = attempt->rejections; rule; rule = rule->next) {
        bool is_hold = rule->plugin == PLUGIN_GANG && !rule->context; /* the others have a topology key */
        if ((rule->plugin != PLUGIN_DYNAMIC_RESOURCES && !is_hold) || !rule->describe ||
            bitset_is_empty(rule->counted))
            continue;
        const struct host *host = best_example(attempt, rule->counted);
        buffer_format(detail, " Node %s: ", host->name);
        rule->describe(attempt, rule->context, host, detail);
        buffer_add_char(detail, '.');
        lacks |= rule->plugin == PLUGIN_DYNAMIC_RESOURCES;
    }
    if (!lacks)
        return REMEDY_NONE;
    return describe_sharers(attempt, detail) ? REMEDY_STOP_SHARING_CLAIM : REMEDY_FREE_DEVICES_OR_WAIT;
}
