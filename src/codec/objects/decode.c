#include "codec/objects/decode.h"

#include "codec/objects/device_claims.h"
#include "codec/objects/devices.h"
#include "codec/objects/meta.h"
#include "codec/objects/node.h"
#include "codec/objects/pod.h"
#include "codec/objects/pod_group.h"
#include "codec/objects/policy.h"
#include "codec/objects/storage.h"
#include "codec/objects/workload.h"

static const void *decode_body(struct doc *doc, const struct meta *meta, const struct decode_options *options)
{
    switch (meta->kind) {
    case KIND_NAMESPACE:
        return decode_namespace(doc, meta);
    case KIND_NODE:
        return decode_node(doc, meta);
    case KIND_POD:
        return options->selectors_only ? decode_pod_to_schedule(doc, meta) : decode_pod(doc, meta);
    case KIND_SERVICE:
        return decode_service(doc, meta);
    case KIND_REPLICATION_CONTROLLER:
    case KIND_REPLICA_SET:
    case KIND_STATEFUL_SET:
    case KIND_DEPLOYMENT:
    case KIND_DAEMON_SET:
    case KIND_JOB:
        return decode_workload(doc, meta, !options->selectors_only, options->abridged);
    case KIND_BUDGET:
        return decode_budget(doc, meta, options->api_version);
    case KIND_PRIORITY_CLASS:
        return decode_priority_class(doc, meta);
    case KIND_VOLUME:
        return decode_volume(doc, meta);
    case KIND_CLAIM:
        return decode_claim(doc, meta);
    case KIND_STORAGE_CLASS:
        return decode_storage_class(doc, meta);
    case KIND_CSI_NODE:
        return decode_csi_node(doc, meta);
    case KIND_CSI_DRIVER:
        return decode_csi_driver(doc, meta);
    case KIND_STORAGE_CAPACITY:
        return decode_storage_capacity(doc, meta);
    case KIND_ATTACHMENT:
        return decode_attachment(doc, meta);
    case KIND_LEASE:
        return decode_lease(doc, meta);
    case KIND_LIMIT_RANGE:
        return decode_limit_range(doc, meta);
    case KIND_QUOTA:
        return decode_quota(doc, meta);
    case KIND_RUNTIME_CLASS:
        return decode_runtime_class(doc, meta);
    case KIND_POD_AUTOSCALER:
        return decode_pod_autoscaler(doc, meta);
    case KIND_SCALED_OBJECT:
        return decode_scaled_object(doc, meta);
    case KIND_DEVICE_CLASS:
        return decode_device_class(doc, meta);
    case KIND_DEVICE_SLICE:
        return decode_device_slice(doc, meta);
    case KIND_DEVICE_CLAIM:
        return decode_device_claim(doc, meta);
    case KIND_DEVICE_CLAIM_TEMPLATE:
        return decode_device_claim_template(doc, meta);
    case KIND_DEVICE_TAINT_RULE:
        return decode_device_taint_rule(doc, meta);
    case KIND_POD_GROUP:
    case KIND_GANG_WORKLOAD:
    case KIND_COSCHEDULING_GROUP:
    case KIND_VOLCANO_GROUP:
        return decode_pod_group(doc, meta);
    case KIND_COUNT:
        break;
    }
    return NULL;
}

const void *decode_object(enum kind kind, struct doc *doc, const struct decode_options *options)
{
    ASSERT(kind < KIND_COUNT);
    const void *object = decode_body(doc, decode_meta(doc, kind, options->default_namespace), options);

    return doc->document->failed ? NULL : object;
}

static const void *stand_in_for(struct doc *doc, const struct meta *meta, atom why)
{
    if (meta->kind == KIND_POD)
        return decode_pod_stand_in(doc, meta, why);
    if (meta->kind == KIND_BUDGET)
        return decode_budget_stand_in(doc, meta, why);
    if (meta->kind == KIND_DEVICE_CLAIM)
        return decode_device_claim_stand_in(doc, meta, why);
    if (meta->kind != KIND_NODE)
        return NULL;

    struct node node = *decode_node(doc, meta);
    node.unreadable = why;
    return node_intern(&node);
}

const void *decode_or_stand_in(enum kind kind, struct doc *doc, const struct decode_options *options)
{
    const void *object = decode_object(kind, doc, options);

    if (object || !field_text(field_object(doc, "metadata", 1), "name", 1))
        return object;

    struct meta meta = *decode_meta(doc, kind, options->default_namespace);
    if (meta.controller && (!meta.controller->kind || !meta.controller->name))
        meta.controller = NULL;
    return stand_in_for(doc, meta_intern(&meta), atom_from(doc->document->error.text));
}
