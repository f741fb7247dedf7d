#include "plan/admission/quota_usage.h"

#define DEVICES_SUFFIX ".deviceclass.resource.k8s.io/devices"

static const char *after(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0 ? text + strlen(prefix) : NULL;
}

/* "deployments.apps", or "services". */
static enum kind kind_counted(const char *resource)
{
    for (enum kind kind = 0; kind < KIND_COUNT; kind++) {
        const char *rest = after(resource, kinds[kind].plural), *group = kinds[kind].group;
        if (rest && (*group ? *rest == '.' && strcmp(rest + 1, group) == 0 : !*rest))
            return kind;
    }
    return KIND_COUNT;
}

struct meter meter_of(const struct quota_limit *limit)
{
    const char *name = atom_text(limit->name), *of_class = strstr(name, ".storageclass.storage.k8s.io/");
    atom resource = quota_resource(limit->name);
    bool is_basic =
        resource == RESOURCE_CPU || resource == RESOURCE_MEMORY || resource == RESOURCE_EPHEMERAL_STORAGE;

    if (text_ends_with(name, DEVICES_SUFFIX))
        return (struct meter){KIND_DEVICE_CLAIM, METER_REQUESTS,
                              .class_name = atom_from_bytes(name, strlen(name) - strlen(DEVICES_SUFFIX))};
    if (of_class || resource == RESOURCE_STORAGE)
        return (struct meter){KIND_CLAIM, resource == RESOURCE_STORAGE ? METER_REQUESTS : METER_OBJECTS,
                              resource, of_class ? atom_from_bytes(name, (size_t)(of_class - name)) : NULL};
    if (resource == RESOURCE_PODS)
        return (struct meter){KIND_POD, .measure = METER_UNFINISHED};
    if (after(name, "limits."))
        return (struct meter){is_basic ? KIND_POD : KIND_COUNT, METER_LIMITS, .resource = resource};
    if (is_basic || resource_is_huge_pages(resource) || after(name, "requests."))
        return (struct meter){KIND_POD, METER_REQUESTS, .resource = resource};
    return (struct meter){kind_counted(after(name, "count/") ? after(name, "count/") : name),
                          .measure = METER_OBJECTS};
}

bool quota_covers(const struct quota *quota, const void *object)
{
    if (!quota->scopes)
        return true;
    if (meta_of(object)->kind != KIND_POD)
        return false;

    const struct shape *shape = ((const struct pod *)object)->shape;
    return shape->spec && requirements_match(quota->scopes, pod_scopes(shape));
}

static int64_t pod_charge(const struct meter *meter, const struct pod *pod)
{
    const struct pod_request *request = shape_request(pod->shape, meter->resource);

    if (meter->measure == METER_OBJECTS)
        return 1;
    if (pod_is_finished(pod))
        return 0;
    if (meter->measure == METER_UNFINISHED)
        return 1;
    return !request ? 0 : meter->measure == METER_LIMITS ? request->limit : request->amount;
}

static int64_t claim_charge(const struct meter *meter, const struct claim *claim)
{
    if (claim->refused || (meter->class_name && meter->class_name != claim->class_name))
        return 0;
    return meter->measure == METER_OBJECTS ? 1 : claim->bytes;
}

/* Each request is charged the most that it could take of the class, whatever it is given. */
static int64_t devices_charge(const struct meter *meter, const struct device_claim *claim)
{
    int64_t sum = 0;

    EACH (request, claim->spec->requests) {
        int64_t most = 0;
        EACH (alternative, request->alternatives) {
            if (alternative->class_name == meter->class_name)
                most =
                    MAX(most, alternative->count ? MIN(alternative->count, INT32_MAX) : CLAIM_DEVICE_LIMIT);
        }
        sum += most;
    }
    return sum;
}

int64_t meter_charge(const struct meter *meter, const void *object)
{
    if (meta_of(object)->kind != meter->kind)
        return 0;
    if (meter->kind == KIND_DEVICE_CLAIM && meter->class_name)
        return devices_charge(meter, object);
    return meter->kind == KIND_POD     ? pod_charge(meter, object)
           : meter->kind == KIND_CLAIM ? claim_charge(meter, object)
                                       : 1;
}

static nanos read_pods(const struct meter *meter, const struct charged_pods *pods)
{
    if (meter->measure == METER_OBJECTS || meter->measure == METER_UNFINISHED)
        return meter->measure == METER_OBJECTS ? pods->count : pods->unfinished;

    const struct quantity *sum =
        quantities_find(meter->measure == METER_LIMITS ? &pods->limits : &pods->requests, meter->resource);
    return sum ? sum->value : 0;
}

nanos meter_read(const struct meter *meter, const struct cluster *cluster, const struct quota *quota)
{
    atom namespace = quota->meta->namespace;
    nanos sum = 0;

    ASSERT(cluster->admission.charges);
    if (meter->kind == KIND_POD) {
        MAP_EACH (entry, *multimap_get(&cluster->admission.charged, namespace, NULL)) {
            const struct charged_pods *pods = entry->value;
            sum += requirements_match(quota->scopes, pods->scopes) ? read_pods(meter, pods) : 0;
        }
    } else if (meter->kind != KIND_COUNT && !quota->scopes) {
        MAP_EACH (entry, *multimap_get(&cluster->admission.objects, namespace, &kinds[meter->kind]))
            sum += meter_charge(meter, entry->value);
    }
    return sum;
}
