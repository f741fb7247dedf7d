#include "model/device_claim.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

static bool is_tolerated(LIST(device_toleration) tolerations, const struct device_taint *taint)
{
    EACH (toleration, tolerations) {
        if ((!toleration->effect || toleration->effect == taint->effect) &&
            (!toleration->key || toleration->key == taint->key) &&
            (toleration->any_value || toleration->value == taint->value))
            return true;
    }
    return false;
}

const struct device_taint *untolerated_device_taint(LIST(device_toleration) tolerations,
                                                    LIST(device_taint) taints)
{
    EACH (taint, taints) {
        if ((taint->effect == ATOM("NoSchedule") || taint->effect == ATOM("NoExecute")) &&
            !is_tolerated(tolerations, taint))
            return taint;
    }
    return NULL;
}

bool device_requests_cover(atom_list names, const struct device_request *request,
                           const struct device_alternative *alternative)
{
    return !names || list_has(names, request->name) || list_has(names, alternative->name);
}

static bool is_pod(atom name, atom uid, const struct pod *pod)
{
    return uid && pod->meta->uid ? uid == pod->meta->uid : name == pod->meta->name;
}

bool claim_consumer_is(const struct claim_consumer *consumer, const struct pod *pod)
{
    return !consumer->api_group && consumer->resource == RESOURCE_PODS &&
           is_pod(consumer->name, consumer->uid, pod);
}

bool device_claim_is_reserved_for(const struct device_claim *claim, const struct pod *pod)
{
    EACH (consumer, claim->reserved_for) {
        if (claim_consumer_is(consumer, pod))
            return true;
    }
    return false;
}

bool device_claim_is_owned_by(const struct device_claim *claim, const struct pod *pod)
{
    const struct owner *owner = claim->meta->controller;

    return owner && owner->kind == ATOM("Pod") && is_pod(owner->name, owner->uid, pod);
}

bool device_claim_is_for_extended_resources(const struct device_claim *claim)
{
    return claim->meta->controller &&
           labels_get(claim->meta->annotations, ANNOTATION_EXTENDED_CLAIM) == ATOM("true");
}

const struct device_claim *device_claim_allocated(const struct device_claim *claim,
                                                  const struct device_allocation *allocation)
{
    struct device_claim copy = *claim;

    copy.allocation = allocation;
    if (!list_has(copy.finalizers, DEVICE_CLAIM_FINALIZER))
        copy.finalizers = list_with(copy.finalizers, DEVICE_CLAIM_FINALIZER);
    return device_claim_intern(&copy);
}

const struct device_claim *device_claim_deallocated(const struct device_claim *claim)
{
    struct device_claim copy = *claim;

    copy.allocation = NULL;
    copy.reserved_for = NULL;
    copy.statuses = NULL;
    return device_claim_intern(&copy);
}

const struct device_claim *device_claim_reserved(const struct device_claim *claim, const struct pod *pod)
{
    struct device_claim copy = *claim;
    struct claim_consumer consumer = {
        .resource = RESOURCE_PODS, .name = pod->meta->name, .uid = pod->meta->uid};

    if (!device_claim_is_reserved_for(claim, pod))
        copy.reserved_for = list_with(copy.reserved_for, claim_consumer_intern(&consumer));
    return device_claim_intern(&copy);
}

const struct device_claim *device_claim_unreserved(const struct device_claim *claim, const struct pod *pod)
{
    struct device_claim copy = *claim;
    struct pointers others = {0};

    EACH (consumer, claim->reserved_for) {
        if (!claim_consumer_is(consumer, pod))
            pointers_add(&others, consumer);
    }
    copy.reserved_for = pointers_to_list(&others);
    return device_claim_intern(&copy);
}

const struct device_claim *device_claim_for_pod(const struct pod *pod, atom purpose,
                                                const struct device_claim_spec *spec, LIST(label) annotations)
{
    const struct meta *its = pod->meta;
    atom whole = atom_format("%s/%s/%s", atom_text(its->name), atom_text(its->uid), atom_text(purpose));
    int kept = (int)MIN(strlen(atom_text(its->name)), 170); /* so that the name stays within 253 bytes */

    while (kept > 0 && its->name[kept - 1] == '.')
        kept--;
    struct meta meta = {
        .kind = KIND_DEVICE_CLAIM,
        .namespace = its->namespace,
        .name = atom_format("%.*s-%s-%08x", kept, atom_text(its->name), atom_text(purpose),
                            (unsigned)XXH3_64bits(whole, strlen(whole))),
        .annotations = annotations,
        .controller = owner_intern(&(struct owner){ATOM("v1"), ATOM("Pod"), its->name, its->uid}),
    };
    return device_claim_intern(&(struct device_claim){.meta = meta_intern(&meta), .spec = spec});
}

/* The server drops the fields of gates that are off, and writes quantities in its own way. */
static bool have_same_devices(const struct device_allocation *a, const struct device_allocation *b)
{
    size_t count = list_count(a->results), same = 0;

    if (count != list_count(b->results) || a->nodes != b->nodes)
        return false;
    while (same < count && a->results[same]->device == b->results[same]->device)
        same++;
    return same == count;
}

atom device_claim_loss(const struct device_claim *taken, const struct device_claim *now)
{
    const char *fate = NULL;

    if (!now || now->meta->deletion_s || (taken->meta->uid && now->meta->uid != taken->meta->uid))
        fate = "deleted";
    else if (!now->allocation)
        fate = "deallocated";
    else if (!taken->allocation || !have_same_devices(taken->allocation, now->allocation))
        fate = "allocated elsewhere";
    return fate ? atom_format("claim %s got %s in the meantime", object_name(taken), fate) : NULL;
}

bool device_allocation_has_conditions(const struct device_allocation *allocation)
{
    EACH (result, allocation->results) {
        if (result->binding_conditions)
            return true;
    }
    return false;
}

static atom_list true_conditions(const struct device_claim *claim, const struct device_result *result)
{
    EACH (status, claim->statuses) {
        if (status->device == result->device && (!status->share_id || status->share_id == result->share_id))
            return status->true_conditions;
    }
    return NULL;
}

enum device_readiness device_claim_readiness(const struct device_claim *claim, int64_t now_s,
                                             int64_t timeout_s)
{
    int64_t made_s = claim->allocation->made_s;
    bool awaited = false;

    EACH (result, claim->allocation->results) {
        atom_list met = true_conditions(claim, result);
        EACH (failure, result->binding_conditions ? result->binding_failure_conditions : NULL) {
            if (list_has(met, failure))
                return DEVICES_FAILED;
        }
        EACH (condition, result->binding_conditions)
            awaited |= !list_has(met, condition);
    }
    if (!awaited)
        return DEVICES_READY;
    return made_s && now_s - made_s > timeout_s ? DEVICES_FAILED : DEVICES_PREPARING;
}
