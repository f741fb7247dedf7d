/* device_record.h: how the autoscaler stores the devices of a group's nodes. docs/autoscale.md has the
 * format. */
#pragma once
#include "codec/format/format.h"
#include "model/device.h"

struct device_record {
    atom group, machines; /* its id, for people; and its node_group_machine_stamp() */
    LIST(device_slice) slices;
};

/* The record's slices are written as the server has them in `items`, a list of JSON documents. */
atom device_record_encode(const struct device_record *record, const struct doc *items);
bool device_record_decode(const char *text, struct device_record *record, struct error *err);
