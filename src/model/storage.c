#include "model/storage.h"

static const struct {
    const char *provisioner, *driver;
    const char *zone_key; /* if migration puts it in the place of the zone label */
} migrations[] = {
    [DISK_AWS] = {"kubernetes.io/aws-ebs", "ebs.csi.aws.com", "topology.ebs.csi.aws.com/zone"},
    [DISK_GCE] = {"kubernetes.io/gce-pd", "pd.csi.storage.gke.io", "topology.gke.io/zone"},
    [DISK_AZURE] = {"kubernetes.io/azure-disk", "disk.csi.azure.com", NULL},
    [DISK_CINDER] = {"kubernetes.io/cinder", "cinder.csi.openstack.org",
                     "topology.cinder.csi.openstack.org/zone"},
    [DISK_PORTWORX] = {"kubernetes.io/portworx-volume", "pxd.portworx.com", NULL},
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

bool csi_node_has_migrated(const struct csi_node *csi_node, enum disk_type type)
{
    return csi_node && csi_node->migrated_types >> type & 1;
}

static bool mentions(LIST(node_term) terms, atom key)
{
    EACH (term, terms) {
        EACH (requirement, term->labels) {
            if (requirement->key == key)
                return true;
        }
    }
    return false;
}

static LIST(node_term) with_key_renamed(LIST(node_term) terms, atom from, atom to)
{
    struct pointers renamed = {0};

    EACH (term, terms) {
        struct node_term copy = *term;
        copy.labels = NULL;
        EACH (requirement, term->labels) {
            struct requirement changed = *requirement;
            changed.key = changed.key == from ? to : changed.key;
            copy.labels = list_with(copy.labels, requirement_intern(&changed));
        }
        pointers_add(&renamed, node_term_intern(&copy));
    }
    return pointers_to_list(&renamed);
}

/* `zones` is a label's value, which lists several as a__b. */
static LIST(node_term) kept_to_zones(LIST(node_term) terms, atom key, const char *zones)
{
    struct requirement within = {.key = key, .match = MATCH_IN};
    struct pointers narrowed = {0};

    while (zones) {
        const char *separator = strstr(zones, "__");
        atom zone = atom_from_bytes(zones, separator ? (size_t)(separator - zones) : strlen(zones));
        within.values = zone ? list_with(within.values, zone) : within.values;
        zones = separator ? separator + 2 : NULL;
    }
    if (!within.values)
        return terms;
    if (!terms)
        terms = list_with(NULL, node_term_intern(&(struct node_term){0}));
    EACH (term, terms) {
        struct node_term copy = *term;
        copy.labels = list_with(copy.labels, requirement_intern(&within));
        pointers_add(&narrowed, node_term_intern(&copy));
    }
    return pointers_to_list(&narrowed);
}

const struct node_selector *volume_migrated_affinity(const struct volume *volume)
{
    enum disk_type type = volume->disk ? volume->disk->type : DISK_CSI;
    atom key = type < COUNT_OF(migrations) ? atom_from(migrations[type].zone_key) : NULL;
    LIST(node_term) original = volume->affinity ? volume->affinity->any_of : NULL;
    LIST(label) labels = volume->meta->labels;

    if (!key)
        return NULL;

    /* The affinity says which zone label the volume goes by, and failing that its own labels do. */
    bool is_beta = !mentions(original, LABEL_ZONE) &&
                   (mentions(original, LABEL_BETA_ZONE) ||
                    (!labels_find(labels, LABEL_ZONE) && labels_find(labels, LABEL_BETA_ZONE)));
    atom zone_label = is_beta ? LABEL_BETA_ZONE : LABEL_ZONE;
    LIST(node_term) terms = mentions(original, zone_label)
                                ? with_key_renamed(original, zone_label, key)
                                : kept_to_zones(original, key, labels_get(labels, zone_label));
    if (is_beta)
        terms = with_key_renamed(terms, LABEL_BETA_REGION, LABEL_REGION);
    return terms == original ? NULL : node_selector_intern(&(struct node_selector){.any_of = terms});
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
