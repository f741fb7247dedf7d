/* storage.h: persistent volumes, their claims, and the CSI objects that limit where they can go. */
#pragma once
#include "model/node.h"

#define ANNOTATION_SELECTED_NODE ATOM("volume.kubernetes.io/selected-node")
#define ANNOTATION_BOUND_BY_CONTROLLER ATOM("pv.kubernetes.io/bound-by-controller")

enum access_mode {
    ACCESS_READ_WRITE_ONCE = 1,
    ACCESS_READ_ONLY_MANY = 2,
    ACCESS_READ_WRITE_MANY = 4,
    ACCESS_READ_WRITE_ONCE_POD = 8,
};

enum disk_type { DISK_CSI, DISK_AWS, DISK_GCE, DISK_AZURE, DISK_CINDER, DISK_PORTWORX, DISK_ISCSI, DISK_RBD };

VALUES_BEGIN
/* The storage behind a volume. */
struct disk {
    atom driver; /* the CSI driver that attaches it, if one does */
    atom handle;
    atom_list monitors; /* RBD's */
    enum disk_type type;
    bool read_only;
    char padding[3];
};

struct volume {
    const struct meta *meta;
    atom resource_version;
    atom class_name, attributes_class;
    atom claim_namespace, claim_name, claim_uid;
    const struct node_selector *affinity;
    const struct node_selector
        *migrated_affinity; /* on nodes that have migrated its plugin; NULL if no different */
    const struct disk *disk;
    int64_t bytes;
    uint32_t access_modes;
    bool block, available;
    char padding[2];
};

struct claim {
    const struct meta *meta;
    atom resource_version;
    atom class_name, attributes_class, volume_name;
    atom refused;                    /* why the API server would not create it; or NULL */
    const struct selector *selector; /* NULL takes any volume */
    int64_t bytes;
    uint32_t access_modes;
    bool has_class; /* without one, the default class applies */
    bool block, bound, lost;
    bool has_status; /* a manifest has none */
    char padding[7];
};

struct storage_class {
    const struct meta *meta;
    atom provisioner;
    const struct node_selector *allowed_topologies;
    bool waits_for_consumer, is_default;
    bool expands; /* allowVolumeExpansion */
    char padding[5];
};

struct csi_node {
    const struct meta *meta;
    LIST(resource) attach_limits; /* one for each driver that is installed; INT32_MAX is no limit */
    uint64_t migrated_types; /* a bit for each disk_type whose in-tree plugin hands over to a CSI driver */
};

struct csi_driver {
    const struct meta *meta;
    bool reports_capacity;
    bool skips_attach;
    bool must_be_installed; /* preventPodSchedulingIfMissing */
    char padding[5];
};

struct storage_capacity {
    const struct meta *meta;
    atom class_name;
    const struct selector *nodes;
    int64_t largest_volume_bytes; /* -1 if it does not say */
    int64_t free_bytes;
};

struct attachment {
    const struct meta *meta;
    atom driver, node_name, volume_name;
};
VALUES_END
VALUE_TYPE(disk, monitors);
VALUE_TYPE(volume, disk);
VALUE_TYPE(claim, selector);
VALUE_TYPE(storage_class, allowed_topologies);
VALUE_TYPE(csi_node, attach_limits);
VALUE_TYPE(csi_driver, meta);
VALUE_TYPE(storage_capacity, nodes);
VALUE_TYPE(attachment, volume_name);

/* The CSI driver that took over an in-tree disk type, or NULL. */
atom migrated_driver(enum disk_type type);
enum disk_type provisioner_disk_type(atom provisioner); /* DISK_CSI unless it is a migrated in-tree one */

bool csi_node_has_migrated(const struct csi_node *csi_node, enum disk_type type); /* takes NULL */

/* An in-tree volume's affinity in its CSI driver's terms, or NULL if that changes nothing. */
const struct node_selector *volume_migrated_affinity(const struct volume *volume);

bool storage_class_provisions(const struct storage_class *class);
bool volume_is_promised_to(const struct volume *volume, const struct claim *claim);
