#include "engine/pod_devices.h"

#include "engine/extended_claims.h"
#include "engine/owners.h"

bool pod_uses_devices(const struct cluster *cluster, const struct pod *pod)
{
    return pod->shape->device_claims || extended_is_asked(cluster, pod);
}

static atom find_claim(const struct cluster *cluster, const struct pod *pod, const struct claim_entry *entry,
                       const struct device_claim **found)
{
    const struct label *made = labels_find(pod->made_claims, entry->name);
    atom name = entry->claim_name ? entry->claim_name : made ? made->value : NULL;

    if (!entry->claim_name && !entry->template_name)
        return atom_format("pod \"%s\", spec.resourceClaim \"%s\": none of the supported fields are set",
                           object_name(pod), atom_text(entry->name));
    if (!name)
        return made ? NULL : atom_format("pod \"%s\": ResourceClaim not created yet", object_name(pod));

    const struct device_claim *claim = cluster_get(cluster, KIND_DEVICE_CLAIM, pod->meta->namespace, name);
    if (!claim)
        return atom_format("could not find ResourceClaim \"%s/%s\"", atom_text(pod->meta->namespace), name);
    if (claim->meta->deletion_s)
        return atom_format("resourceclaim \"%s\" is being deleted", name);
    if (!entry->claim_name && !device_claim_is_owned_by(claim, pod))
        return atom_format("ResourceClaim %s was not created for pod %s (pod is not owner)",
                           object_name(claim), object_name(pod));
    *found = claim;
    return NULL;
}

atom pod_find_claims(const struct cluster *cluster, const struct pod *pod, struct pointers *claims)
{
    AUTO(map) seen = {0};

    EACH (entry, pod->shape->device_claims) {
        const struct device_claim *claim = NULL;
        atom obstacle = find_claim(cluster, pod, entry, &claim);
        if (obstacle)
            return obstacle;
        if (claim && map_add(&seen, claim, NULL, 1) == 1)
            pointers_add(claims, claim);
    }
    return NULL;
}

const struct pod *pod_make_claims(struct cluster *cluster, const struct pod *pod)
{
    struct pod copy = *pod;

    EACH (entry, pod->shape->device_claims) {
        const struct device_claim_template *template =
            cluster_get(cluster, KIND_DEVICE_CLAIM_TEMPLATE, pod->meta->namespace, entry->template_name);
        const struct label *made = labels_find(pod->made_claims, entry->name);
        const struct device_claim *claim =
            made ? cluster_get(cluster, KIND_DEVICE_CLAIM, pod->meta->namespace, made->value) : NULL;
        if (!template || (made && !made->value) || (claim && device_claim_is_owned_by(claim, pod)))
            continue;
        claim = device_claim_for_pod(pod, entry->name, template->spec, NULL);
        cluster_put(cluster, claim);
        copy.made_claims = labels_with(copy.made_claims, entry->name, claim->meta->name);
    }
    return pod->shape->device_claims ? pod_intern(&copy) : pod;
}

static void find_claims_of(const struct cluster *cluster, const struct pod *pod, struct pointers *claims)
{
    MAP_EACH (entry, *device_index_claims_of(cluster->devices, pod->meta->namespace, pod->meta->name))
        pointers_add(claims, entry->value);
}

/* The controller deallocates only what a scheduler has allocated, which it knows by the finalizer. */
static void let_go(struct cluster *cluster, const struct pod *pod, bool is_gone)
{
    AUTO(pointers) claims = {0};

    find_claims_of(cluster, pod, &claims);
    VEC_EACH (item, claims) {
        const struct device_claim *before = *item, *claim = device_claim_unreserved(before, pod);
        bool is_doomed = device_claim_is_owned_by(claim, pod) &&
                         (is_gone || device_claim_is_for_extended_resources(claim));
        bool is_spent = claim != before && list_has(claim->finalizers, DEVICE_CLAIM_FINALIZER);
        if (claim->reserved_for)
            cluster_put(cluster, claim);
        else if (is_doomed)
            cluster_remove(cluster, claim);
        else
            cluster_put(cluster, is_spent ? device_claim_deallocated(claim) : claim);
    }
}

void pod_unreserve_claims(struct cluster *cluster, const struct pod *pod)
{
    let_go(cluster, pod, false);
}

void pod_release_claims(struct cluster *cluster, const struct pod *pod)
{
    let_go(cluster, pod, true);
}

void pod_pass_claims(struct cluster *cluster, const struct pod *pod, const struct pod *heir)
{
    AUTO(pointers) claims = {0};

    find_claims_of(cluster, pod, &claims);
    VEC_EACH (item, claims) {
        const struct device_claim *before = *item, *unreserved = device_claim_unreserved(before, pod);
        struct device_claim claim =
            *(unreserved == before ? before : device_claim_reserved(unreserved, heir));
        if (device_claim_is_owned_by(before, pod)) {
            claim.meta =
                device_claim_for_pod(heir, before->meta->name, claim.spec, before->meta->annotations)->meta;
            cluster_remove(cluster, before);
        }
        cluster_put(cluster, device_claim_intern(&claim));
    }
}

LIST(device_claim) pod_held_claims(const struct cluster *cluster, const struct pod *pod)
{
    struct pointers held = {0};

    MAP_EACH (entry, *device_index_claims_of(cluster->devices, pod->meta->namespace, pod->meta->name)) {
        if (device_claim_is_reserved_for(entry->value, pod))
            pointers_add(&held, entry->value);
    }
    VEC_SORT(held, objects_compare);
    return pointers_to_list(&held);
}

const void *pod_claims_key(const struct cluster *cluster, const struct pod *pod)
{
    AUTO(pointers) claims = {0};
    struct pointers parts = {0};
    atom obstacle = pod_find_claims(cluster, pod, &claims);

    if (obstacle)
        return obstacle;
    VEC_EACH (item, claims) {
        const struct device_claim *claim = *item;
        pointers_add(&parts, claim->allocation ? (const void *)claim->allocation : claim->spec);
    }
    return pointers_to_list(&parts);
}

bool pods_fare_alike(const struct cluster *cluster, const struct pod *a, const struct pod *b)
{
    return pods_are_twins(a, b) && (!pod_uses_devices(cluster, a) ||
                                    (pod_claims_key(cluster, a) == pod_claims_key(cluster, b) &&
                                     extended_claim_of(cluster, a) == extended_claim_of(cluster, b)));
}

static bool is_gone(const struct cluster *cluster, atom namespace, const struct claim_consumer *consumer)
{
    const struct pod *pod = cluster_get(cluster, KIND_POD, namespace, consumer->name);

    return !consumer->api_group && consumer->resource == RESOURCE_PODS &&
           (!pod || pod_is_finished(pod) || !claim_consumer_is(consumer, pod));
}

bool host_release_abandoned_claims(struct cluster *cluster, const struct host *host)
{
    AUTO(pointers) holders = {0};
    bool any = false;

    device_index_holders_on(cluster->devices, host, &holders);
    VEC_EACH (item, holders) {
        const struct device_claim *claim = *item;
        bool abandoned = claim->reserved_for && list_has(claim->finalizers, DEVICE_CLAIM_FINALIZER);
        EACH (consumer, claim->reserved_for)
            abandoned &= is_gone(cluster, claim->meta->namespace, consumer);
        if (abandoned)
            cluster_put(cluster, device_claim_deallocated(claim));
        any |= abandoned;
    }
    return any;
}
