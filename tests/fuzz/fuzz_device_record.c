/* Any text, as the record of a group's devices, which are then given to a new node. */
#include "codec/objects/objects.h"
#include "plan/scale/devices.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO(buffer) text = {0};
    struct device_record record;
    struct error err;

    buffer_format(&text, "%.*s", (int)size, size ? (const char *)data : "");
    if (device_record_decode(buffer_text(&text), &record, &err)) {
        struct cluster *cluster = cluster_new();

        scale_publish_devices(cluster, record.slices, ATOM("new"));
        ASSERT(cluster->objects[KIND_DEVICE_SLICE].count == list_count(record.slices));
        cluster_free(cluster);
    }
    value_sweep();
    return 0;
}
