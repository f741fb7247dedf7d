#include "codec/objects/storage.h"

#include "codec/objects/meta.h"
#include "codec/objects/resources.h"
#include "codec/objects/selectors.h"

/* The in-tree sources that attach a disk, whose protobuf numbers differ between a pod and a volume. */
static const struct disk_source {
    enum disk_type type;
    const char *name, *handle_name;
    uint32_t in_pod, in_volume, handle, read_only;
} disk_sources[] = {
    {DISK_GCE, "gcePersistentDisk", "pdName", 3, 1, 1, 4},
    {DISK_AWS, "awsElasticBlockStore", "volumeID", 4, 2, 1, 4},
    {DISK_ISCSI, "iscsi", "iqn", 8, 7, 2, 6},
    {DISK_RBD, "rbd", "image", 11, 6, 2, 8},
    {DISK_CINDER, "cinder", "volumeID", 13, 8, 1, 3},
    {DISK_AZURE, "azureDisk", "diskURI", 22, 16, 2, 5},
    {DISK_PORTWORX, "portworxVolume", "volumeID", 24, 18, 1, 3},
};

static const struct disk *decode_in_tree_disk(struct doc *sources, bool in_pod)
{
    for (const struct disk_source *kind = disk_sources; kind < disk_sources + COUNT_OF(disk_sources);
         kind++) {
        struct doc *source = field_object(sources, kind->name, in_pod ? kind->in_pod : kind->in_volume);
        if (!source)
            continue;
        struct disk disk = {.type = kind->type,
                            .driver = migrated_driver(kind->type),
                            .handle = field_atom(source, kind->handle_name, kind->handle),
                            .read_only = field_bool(source, "readOnly", kind->read_only)};
        if (disk.type == DISK_AWS && disk.handle && strrchr(disk.handle, '/')) /* aws://zone/vol-123 */
            disk.handle = atom_from(strrchr(disk.handle, '/') + 1);
        if (disk.type == DISK_RBD) {
            const char *pool = field_text(source, "pool", 4);
            disk.handle = atom_format("%s/%s", pool ? pool : "rbd", atom_text(disk.handle));
            disk.monitors = field_atoms(source, "monitors", 1);
        }
        return disk_intern(&disk);
    }
    return NULL;
}

void decode_pod_volumes(struct doc *spec, atom namespace, struct shape *shape)
{
    struct pointers mounts = {0}, disks = {0}, local = {0}, images = {0};

    DOC_EACH (volume, field_objects(spec, "volumes", 1)) {
        struct doc *sources = field_inline(volume, 2), *source;
        const struct disk *disk;
        atom name = field_atom(volume, "name", 1);
        if ((source = field_object(sources, "persistentVolumeClaim", 10))) {
            pointers_add(&mounts,
                         mount_intern(&(struct mount){field_required_atom(source, "claimName", 1), NULL}));
        } else if ((source = field_object(sources, "ephemeral", 29))) {
            const struct claim *template =
                decode_claim_template(field_object(source, "volumeClaimTemplate", 1), namespace);
            pointers_add(&mounts, mount_intern(&(struct mount){name, template}));
        } else if ((source = field_object(sources, "emptyDir", 2))) {
            shape->has_empty_dir = true;
            if (field_atom(source, "medium", 1) != ATOM("Memory"))
                pointers_add(&local, name);
        } else if (field_object(sources, "hostPath", 1)) {
            pointers_add(&local, name);
        } else if ((source = field_object(sources, "image", 30))) {
            pointers_add(&images, image_name(field_text(source, "reference", 1)));
        } else if ((disk = decode_in_tree_disk(sources, true))) {
            pointers_add(&disks, disk);
        }
    }
    shape->mounts = pointers_to_list(&mounts);
    shape->disks = pointers_to_list(&disks);
    shape->volume_images = pointers_to_list(&images);
    shape->local_volumes = pointers_to_list(&local);
}

static uint32_t decode_access_modes(struct doc *spec, uint32_t number)
{
    static const char *const names[] = {"ReadWriteOnce", "ReadOnlyMany", "ReadWriteMany", "ReadWriteOncePod"};
    uint32_t modes = 0;

    DOC_EACH (mode, field_strings(spec, "accessModes", number)) {
        size_t bit = 0;
        while (bit < COUNT_OF(names) && strcmp(names[bit], mode->text) != 0)
            bit++;
        if (bit == COUNT_OF(names))
            doc_fail(mode, NULL, "\"%.60s\" is not an access mode", mode->text);
        modes |= 1U << bit;
    }
    return modes;
}

static bool decode_is_block(struct doc *spec, uint32_t number)
{
    return field_choice(spec, "volumeMode", number, CHOICES("Filesystem", "Block"), 0);
}

static const struct label *class_annotation(const struct meta *meta)
{
    return labels_find(meta->annotations, ATOM("volume.beta.kubernetes.io/storage-class"));
}

static atom decode_class_name(struct doc *spec, uint32_t number, const struct meta *meta)
{
    atom name = field_atom(spec, "storageClassName", number);

    return class_annotation(meta) ? class_annotation(meta)->value : name;
}

static atom decode_resource_version(struct doc *doc)
{
    return field_atom(field_object(doc, "metadata", 1), "resourceVersion", 6);
}

static const struct node_selector *any_of(LIST(node_term) terms)
{
    return terms ? node_selector_intern(&(struct node_selector){.any_of = terms}) : NULL;
}

const struct volume *decode_volume(struct doc *doc, const struct meta *meta)
{
    struct doc *spec = field_object(doc, "spec", 2), *claim = field_object(spec, "claimRef", 4);
    struct doc *sources = field_inline(spec, 2), *csi = field_object(sources, "csi", 22);
    atom phase = field_atom(field_object(doc, "status", 3), "phase", 1);
    struct volume volume = {
        .meta = meta,
        .resource_version = decode_resource_version(doc),
        .bytes = resources_get(decode_resources(spec, "capacity", 1), RESOURCE_STORAGE),
        .access_modes = decode_access_modes(spec, 3),
        .claim_namespace = field_atom(claim, "namespace", 2),
        .claim_name = field_atom(claim, "name", 3),
        .claim_uid = field_atom(claim, "uid", 4),
        .class_name = decode_class_name(spec, 6, meta),
        .block = decode_is_block(spec, 8),
        .affinity =
            any_of(decode_node_terms(field_object(field_object(spec, "nodeAffinity", 9), "required", 1))),
        .attributes_class = field_atom(spec, "volumeAttributesClassName", 10),
        .available = !phase || phase == ATOM("Available"), /* a manifest has no phase yet */
        .disk = decode_in_tree_disk(sources, false),
    };

    if (csi)
        volume.disk = disk_intern(&(struct disk){.type = DISK_CSI,
                                                 .driver = field_atom(csi, "driver", 1),
                                                 .handle = field_atom(csi, "volumeHandle", 2)});
    volume.migrated_affinity = volume_migrated_affinity(&volume);
    return volume_intern(&volume);
}

const struct claim *decode_claim(struct doc *doc, const struct meta *meta)
{
    struct doc *spec = field_object(doc, "spec", 2);
    atom phase = field_atom(field_object(doc, "status", 3), "phase", 1);
    struct claim claim = {
        .meta = meta,
        .resource_version = decode_resource_version(doc),
        .access_modes = decode_access_modes(spec, 1),
        .bytes = resources_get(decode_resources(field_object(spec, "resources", 2), "requests", 2),
                               RESOURCE_STORAGE),
        .volume_name = field_atom(spec, "volumeName", 3),
        .selector = decode_selector(field_object(spec, "selector", 4)),
        .class_name = decode_class_name(spec, 5, meta),
        .has_class = field_is_set(spec, "storageClassName", 5) || class_annotation(meta),
        .has_status = phase != NULL,
        .block = decode_is_block(spec, 6),
        .attributes_class = field_atom(spec, "volumeAttributesClassName", 9),
        .lost = phase == ATOM("Lost"),
    };
    bool completed = labels_find(meta->annotations, ATOM("pv.kubernetes.io/bind-completed"));

    /* A manifest has no resource version, and no controller to complete the binding that it states. */
    claim.bound = claim.volume_name && (completed || !claim.resource_version);
    return claim_intern(&claim);
}

const struct claim *decode_claim_template(struct doc *doc, atom namespace)
{
    return decode_claim(doc, decode_template_meta(field_object(doc, "metadata", 1), KIND_CLAIM, namespace));
}

static LIST(node_term) decode_topologies(struct doc *topologies)
{
    struct pointers terms = {0};

    DOC_EACH (topology, topologies) {
        struct pointers requirements = {0};
        DOC_EACH (expression, field_objects(topology, "matchLabelExpressions", 1))
            pointers_add(&requirements, requirement_intern(&(struct requirement){
                                            .key = field_required_atom(expression, "key", 1),
                                            .values = field_atoms(expression, "values", 2),
                                            .match = MATCH_IN}));
        pointers_add(&terms,
                     node_term_intern(&(struct node_term){.labels = pointers_to_list(&requirements)}));
    }
    return pointers_to_list(&terms);
}

const struct storage_class *decode_storage_class(struct doc *doc, const struct meta *meta)
{
    atom yes = ATOM("true");

    return storage_class_intern(&(struct storage_class){
        .meta = meta,
        .provisioner = field_atom(doc, "provisioner", 2),
        .expands = field_bool(doc, "allowVolumeExpansion", 6),
        .waits_for_consumer =
            field_choice(doc, "volumeBindingMode", 7, CHOICES("Immediate", "WaitForFirstConsumer"), 0),
        .allowed_topologies = any_of(decode_topologies(field_objects(doc, "allowedTopologies", 8))),
        .is_default =
            labels_get(meta->annotations, ATOM("storageclass.kubernetes.io/is-default-class")) == yes ||
            labels_get(meta->annotations, ATOM("storageclass.beta.kubernetes.io/is-default-class")) == yes,
    });
}

static uint64_t migrated_types(const char *plugins)
{
    uint64_t types = 0;

    while (*plugins) {
        size_t length = strcspn(plugins, ",");
        enum disk_type type = provisioner_disk_type(atom_from_bytes(plugins, length));
        types |= type == DISK_CSI ? 0 : UINT64_C(1) << type;
        plugins += length + (plugins[length] == ',');
    }
    return types;
}

const struct csi_node *decode_csi_node(struct doc *doc, const struct meta *meta)
{
    atom migrated = labels_get(meta->annotations, ATOM("storage.alpha.kubernetes.io/migrated-plugins"));
    struct pointers limits = {0};

    DOC_EACH (driver, field_objects(field_object(doc, "spec", 2), "drivers", 1)) {
        atom name = field_required_atom(driver, "name", 1);
        int64_t count =
            field_integer(field_object(driver, "allocatable", 4), "count", 1, 0, INT32_MAX, INT32_MAX);
        pointers_add(&limits, resource_intern(&(struct resource){name, count}));
    }
    return csi_node_intern(&(struct csi_node){.meta = meta,
                                              .attach_limits = pointers_to_list(&limits),
                                              .migrated_types = migrated_types(atom_text(migrated))});
}

const struct csi_driver *decode_csi_driver(struct doc *doc, const struct meta *meta)
{
    struct doc *spec = field_object(doc, "spec", 2);

    return csi_driver_intern(&(struct csi_driver){
        .meta = meta,
        .reports_capacity = field_bool(spec, "storageCapacity", 4),
        .must_be_installed = field_bool(spec, "preventPodSchedulingIfMissing", 11),
        .skips_attach = field_is_set(spec, "attachRequired", 1) && !field_bool(spec, "attachRequired", 1)});
}

const struct storage_capacity *decode_storage_capacity(struct doc *doc, const struct meta *meta)
{
    nanos free_space = 0, largest = 0;
    bool has_free_space = field_quantity(doc, "capacity", 4, &free_space);
    bool has_largest = field_quantity(doc, "maximumVolumeSize", 5, &largest);

    return storage_capacity_intern(&(struct storage_capacity){
        .meta = meta,
        .nodes = decode_selector(field_object(doc, "nodeTopology", 2)),
        .class_name = field_atom(doc, "storageClassName", 3),
        .largest_volume_bytes = has_largest || has_free_space
                                    ? quantity_amount(RESOURCE_STORAGE, has_largest ? largest : free_space)
                                    : -1,
        .free_bytes = quantity_amount(RESOURCE_STORAGE, free_space)});
}

const struct attachment *decode_attachment(struct doc *doc, const struct meta *meta)
{
    struct doc *spec = field_object(doc, "spec", 2);

    return attachment_intern(&(struct attachment){
        .meta = meta,
        .driver = field_atom(spec, "attacher", 1),
        .volume_name = field_atom(field_object(spec, "source", 2), "persistentVolumeName", 1),
        .node_name = field_atom(spec, "nodeName", 3)});
}
