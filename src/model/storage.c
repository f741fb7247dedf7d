#include "model/storage.h"

static const struct {
    const char *provisioner, *driver;
} migrations[] = {
    [DISK_AWS] = {"kubernetes.io/aws-ebs", "ebs.csi.aws.com"},
    [DISK_GCE] = {"kubernetes.io/gce-pd", "pd.csi.storage.gke.io"},
    [DISK_AZURE] = {"kubernetes.io/azure-disk", "disk.csi.azure.com"},
    [DISK_CINDER] = {"kubernetes.io/cinder", "cinder.csi.openstack.org"},
    [DISK_PORTWORX] = {"kubernetes.io/portworx-volume", "pxd.portworx.com"},
};

atom migrated_driver(enum disk_type type)
{
    return type < COUNT_OF(migrations) ? atom_from(migrations[type].driver) : NULL;
}

enum disk_type provisioner_disk_type(atom provisioner)
{
    for (enum disk_type type = DISK_AWS; type < COUNT_OF(migrations); type++) {
        if (strcmp(migrations[type].provisioner, atom_text(provisioner)) == 0)
            return type;
    }
    return DISK_CSI;
}

bool volume_is_promised_to(const struct volume *volume, const struct claim *claim)
{
    return volume->claim_name == claim->meta->name && volume->claim_namespace == claim->meta->namespace &&
           (!volume->claim_uid || volume->claim_uid == claim->meta->uid);
}

bool storage_class_provisions(const struct storage_class *class)
{
    return class->provisioner && class->provisioner != ATOM("kubernetes.io/no-provisioner");
}
