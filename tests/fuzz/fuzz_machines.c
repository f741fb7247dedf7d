/* Any YAML, decoded as each kind of the machine APIs and as the priority ConfigMap, and then read as groups;
 * and decoded as a ProvisioningRequest, a CapacityBuffer, a PodTemplate and each kind of OpenShift's upgrade.
 */
#include "codec/format/yaml.h"
#include "codec/objects/objects.h"
#include "plan/audit/audit.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void decode_as_every_kind(struct doc *doc, struct inventory *inventory)
{
    static const char *const names[] = {"MachineDeployment", "MachineSet", "MachinePool", "Machine",
                                        "AMachineTemplate"};
    static const char *const versions[] = {"cluster.x-k8s.io/v1beta2", "machine.openshift.io/v1beta1"};

    for (size_t i = 0; i < COUNT_OF(names) * COUNT_OF(versions); i++) {
        const void *object = decode_machine_object(versions[i % 2], names[i / 2], doc, NULL);

        ASSERT(object || doc->document->failed);
        if (object)
            inventory_put(inventory, object);
        doc->document->failed = false;
    }
}

static void read_groups(struct doc *doc)
{
    AUTO(inventory) inventory = {0};

    decode_as_every_kind(doc, &inventory);
    LIST(group_priority) priorities = decode_group_priorities(doc);
    AUTO(node_groups) groups = node_groups_find(&inventory, &(struct map){0}, &(struct group_search){0});
    VEC_EACH (group, groups) {
        ASSERT(0 <= group->min_size && group->min_size <= group->max_size);
        ASSERT(priorities || group_priorities_rank(priorities, group) == NO_PRIORITY);
    }
}

static void read_provisioning(struct doc *doc)
{
    AUTO(provisioning) provisioning = {0};
    AUTO(buffer) patch = {0};

    provisioning_read_template(&provisioning, doc, NULL);
    doc->document->failed = false;
    if (provisioning_read_request(&provisioning, doc, NULL))
        encode_request_status(provisioning.requests.map.items[0].value, &patch);
    doc->document->failed = false;
    if (provisioning_read_buffer(&provisioning, doc, NULL))
        encode_buffer_status(provisioning.buffers.map.items[0].value, &patch);
    doc->document->failed = false;
}

static void read_upgrade(struct doc *doc)
{
    AUTO(upgrade) upgrade = {0};
    struct cluster *cluster = cluster_new();

    for (enum upgrade_kind kind = 0; kind < UPGRADE_KIND_COUNT; kind++) {
        upgrade_read(&upgrade, kind, doc);
        doc->document->failed = false;
    }
    AUTO(stalls) stalls = stalls_find(&upgrade, cluster, NULL);
    VEC_EACH (stall, stalls.found)
        ASSERT(stall->name && stall->reason && stall->detail);
    cluster_free(cluster);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO(document) document = {0};
    struct error err;
    struct doc *doc = yaml_parse(&document, (const char *)data, size, &err);

    if (doc && doc->type == DOC_MAP) {
        read_provisioning(doc);
        read_upgrade(doc);
        read_groups(doc);
    }
    value_sweep();
    return 0;
}
