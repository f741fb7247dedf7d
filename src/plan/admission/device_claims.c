#include "plan/admission/device_claims.h"

#include "engine/extended_claims.h"
#include "engine/pod_devices.h"
#include "plan/admission/quotas.h"

static const struct device_claim_spec *spec_of(const void *object)
{
    return meta_of(object)->kind == KIND_DEVICE_CLAIM ? ((const struct device_claim *)object)->spec
                                                      : ((const struct device_claim_template *)object)->spec;
}

static bool asks_admin_access(const struct device_claim_spec *spec)
{
    EACH (request, spec->requests) {
        EACH (alternative, request->alternatives) {
            if (alternative->admin_access)
                return true;
        }
    }
    return false;
}

atom device_claim_refusal(const struct cluster *cluster, const void *object)
{
    const atom label = ATOM("resource.kubernetes.io/admin-access");
    const void *namespace = cluster_get(cluster, KIND_NAMESPACE, NULL, meta_of(object)->namespace);

    if (asks_admin_access(spec_of(object)) && namespace && meta_of(namespace)->created_s &&
        labels_get(meta_of(namespace)->labels, label) != ATOM("true"))
        return atom_format("adminAccess needs the label %s=true on the namespace", label);
    return has_quotas(cluster, meta_of(object)->namespace) ? quotas_refuse(cluster, object) : NULL;
}

/* The claim that an entry of `made_claims` names, if a plan has made it and no server has. */
static const struct device_claim *fresh_claim(const struct cluster *cluster, const struct pod *pod,
                                              const struct label *made)
{
    const struct device_claim *claim =
        cluster_get(cluster, KIND_DEVICE_CLAIM, pod->meta->namespace, made->value);

    return !claim || claim->meta->uid || claim->meta->created_s || claim->allocation ? NULL : claim;
}

atom made_claims_refusal(const struct cluster *cluster, const struct pod *pod)
{
    EACH (made, pod->node_name ? NULL : pod->made_claims) {
        const struct device_claim *claim = fresh_claim(cluster, pod, made);
        atom why = claim ? device_claim_refusal(cluster, claim) : NULL;
        if (why)
            return atom_format("its claim %s: %s", atom_text(made->key), why);
    }
    return NULL;
}

const struct pod *admit_device_claims(struct cluster *cluster, const struct pod *pod, atom *why)
{
    if (!pod->shape->device_claims || pod->node_name)
        return pod;
    pod = pod_make_claims(cluster, pod);
    *why = *why ? *why : made_claims_refusal(cluster, pod);
    EACH (made, *why ? pod->made_claims : NULL) {
        const struct device_claim *claim = fresh_claim(cluster, pod, made);
        if (claim)
            cluster_remove(cluster, claim);
    }
    return pod;
}

atom extended_claim_refusal(const struct cluster *cluster, const struct pod *pod, const struct node *node)
{
    if (!extended_is_asked(cluster, pod))
        return NULL;

    const struct device_claim *claim = extended_claim_on(cluster, pod, node).claim;
    atom why = claim ? device_claim_refusal(cluster, claim) : NULL;
    return why ? atom_format("its claim for extended resources: %s", why) : NULL;
}

static const void *comparable_requests(const struct device_claim_spec *spec)
{
    struct pointers all = {0};

    EACH (request, spec->requests) {
        EACH (alternative, request->alternatives) {
            struct device_alternative bare = *alternative;
            bare.tolerations = NULL;
            bare.capacities = NULL;
            pointers_add(&all, device_alternative_intern(&bare));
        }
    }
    return pointers_to_list(&all);
}

bool device_specs_differ(const void *earlier, const void *manifest)
{
    const struct device_claim_spec *old = spec_of(earlier), *given = spec_of(manifest);

    return old->constraints != given->constraints || comparable_requests(old) != comparable_requests(given);
}
