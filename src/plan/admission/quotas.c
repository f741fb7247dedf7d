#include "plan/admission/quotas.h"

#include "engine/owners.h"
#include "plan/admission/quota_usage.h"

bool has_quotas(const struct cluster *cluster, atom namespace)
{
    return multimap_get(&cluster->admission.objects, namespace, &kinds[KIND_QUOTA])->count > 0;
}

/* Only cpu and memory have to be named, and not where the pod as a whole names its resources. */
static atom unspecified(const struct quota *quota, const struct pod_spec *spec)
{
    AUTO(buffer) missing = {0};

    EACH (limit, spec->requests || spec->limits ? NULL : quota->limits) {
        struct meter meter = meter_of(limit);
        AUTO(buffer) names = {0};
        EACH (container,
              meter.resource == RESOURCE_CPU || meter.resource == RESOURCE_MEMORY ? spec->containers : NULL) {
            if (resources_find(meter.measure == METER_LIMITS ? container->limits : container->requests,
                               meter.resource))
                continue;
            buffer_separate(&names, ",");
            buffer_add(&names, container->name ? container->name : "a container");
        }
        if (names.length == 0)
            continue;
        buffer_separate(&missing, "; ");
        buffer_format(&missing, "%s for: %s", limit->name, names.data);
    }
    return missing.data ? atom_format("failed quota: %s: must specify %s", quota->meta->name, missing.data)
                        : NULL;
}

static void add_amount(struct buffer *list, const struct quota_limit *limit, nanos amount)
{
    buffer_separate(list, ",");
    buffer_format(list, "%s=%s", limit->name,
                  amount_text(quota_resource(limit->name), (int64_t)MIN(amount, AMOUNT_LIMIT)).text);
}

/* A new object is made once its namesake has gone. An update is charged only for its growth. */
static atom exceeded(const struct cluster *cluster, const struct quota *quota, const void *object,
                     bool is_new)
{
    const void *namesake = cluster_current(cluster, object);
    bool is_pod = meta_of(object)->kind == KIND_POD;
    bool is_charged = namesake && quota_covers(quota, namesake) &&
                      (!is_pod || (((const struct pod *)namesake)->shape->spec && !pod_refused(namesake)));
    AUTO(buffer) requested = {0};
    AUTO(buffer) used = {0};
    AUTO(buffer) limited = {0};

    EACH (limit, quota->limits) {
        struct meter meter = meter_of(limit);
        int64_t freed = is_charged ? meter_charge(&meter, namesake) : 0;
        int64_t charge = meter_charge(&meter, object) - (is_new ? 0 : freed);
        nanos usage =
            charge > 0 ? meter_read(&meter, cluster, quota) + limit->unseen - (is_new ? freed : 0) : 0;
        if (charge <= 0 || usage + charge <= limit->hard)
            continue;
        add_amount(&requested, limit, charge);
        add_amount(&used, limit, usage);
        add_amount(&limited, limit, limit->hard);
    }
    return requested.data ? atom_format("exceeded quota: %s, requested: %s, used: %s, limited: %s",
                                        quota->meta->name, requested.data, used.data, limited.data)
                          : NULL;
}

static atom refusal(const struct cluster *cluster, const void *object, bool is_new)
{
    const struct meta *meta = meta_of(object);
    AUTO(pointers) quotas = {0};
    atom incomplete = NULL, excessive = NULL;

    admission_index_policies(&cluster->admission, meta->namespace, KIND_QUOTA, &quotas);
    VEC_EACH (quota, quotas) {
        if (!quota_covers(*quota, object))
            continue;
        if (!incomplete && meta->kind == KIND_POD)
            incomplete = unspecified(*quota, ((const struct pod *)object)->shape->spec);
        excessive = excessive ? excessive : exceeded(cluster, *quota, object, is_new);
    }
    return incomplete ? incomplete : excessive;
}

atom quotas_refuse(const struct cluster *cluster, const void *object)
{
    enum kind kind = meta_of(object)->kind;

    return refusal(cluster, object, kind == KIND_POD || kind == KIND_DEVICE_CLAIM);
}

struct quota_room quotas_room_for(const struct cluster *cluster, const struct pod *pod)
{
    AUTO(pointers) quotas = {0};
    struct quota_room room = {0};

    admission_index_policies(&cluster->admission, pod->meta->namespace, KIND_QUOTA, &quotas);
    VEC_EACH (item, quotas) {
        const struct quota *quota = *item;
        EACH (limit, quota_covers(quota, pod) ? quota->limits : NULL) {
            struct meter meter = meter_of(limit);
            int64_t charge = meter_charge(&meter, pod);
            if (charge <= 0)
                continue;
            nanos left = limit->hard - limit->unseen - meter_read(&meter, cluster, quota);
            int64_t count = (int64_t)(MAX(left, 0) / charge);
            if (!room.limit || count < room.count)
                room = (struct quota_room){quota, limit, count};
        }
    }
    return room;
}

atom quotas_refuse_replica_set(const struct cluster *cluster, const struct pod *pod)
{
    const struct workload *set =
        has_quotas(cluster, pod->meta->namespace) ? controller_of(cluster, pod) : NULL;
    bool is_new =
        set && controller_kind(set->meta) == KIND_DEPLOYMENT && !set->meta->uid && !set->meta->created_s;

    return is_new ? refusal(cluster, set, true) : NULL;
}

void quotas_note_unseen(struct cluster *cluster)
{
    AUTO(pointers) quotas = {0};

    cluster_list(cluster, KIND_QUOTA, &quotas);
    VEC_EACH (item, quotas) {
        struct quota quota = *(const struct quota *)*item;
        struct pointers limits = {0};
        EACH (limit, quota.limits) {
            struct quota_limit noted = *limit;
            struct meter meter = meter_of(limit);
            nanos seen = limit->used > 0 ? meter_read(&meter, cluster, &quota) : 0;
            noted.unseen = (int64_t)MAX(0, limit->used - seen);
            pointers_add(&limits, quota_limit_intern(&noted));
        }
        quota.limits = pointers_to_list(&limits);
        cluster_put(cluster, quota_intern(&quota));
    }
}

void quotas_warn_of_uncounted(const struct cluster *cluster, atom namespace, struct warnings *warnings)
{
    AUTO(pointers) quotas = {0};

    admission_index_policies(&cluster->admission, namespace, KIND_QUOTA, &quotas);
    VEC_EACH (quota, quotas) {
        EACH (limit, ((const struct quota *)*quota)->limits) {
            if (limit->used >= limit->hard && meter_of(limit).kind == KIND_COUNT)
                warnings_add(
                    warnings,
                    "ResourceQuota %s has no %s left, and whether the manifests need any is not known",
                    object_name(*quota), atom_text(limit->name));
        }
    }
}
