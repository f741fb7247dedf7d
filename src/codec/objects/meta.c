#include "codec/objects/meta.h"
#include "codec/objects/template_digest.h"

/* Other annotations are often large, and may hold secrets. */
static bool bears_on_decisions(const char *annotation)
{
    static const char *const prefixes[] = {
        "berth/",
        "cluster-autoscaler.kubernetes.io/safe-to-evict",
        "cluster-autoscaler.kubernetes.io/scale-down-disabled",
        "cluster-autoscaler.kubernetes.io/enable-ds-eviction",
        "cluster-autoscaler.kubernetes.io/pod-scale-up-delay",
        "cluster-autoscaler.kubernetes.io/consume-provisioning-request",
        "autoscaling.x-k8s.io/consume-provisioning-request",
        "delay-deletion.cluster-autoscaler.kubernetes.io/",
        "karpenter.sh/do-not-",
        "descheduler.alpha.kubernetes.io/evict",
        "descheduler.alpha.kubernetes.io/prefer-no-eviction",
        "batch.kubernetes.io/job-index-failure-count",
        "cluster.x-k8s.io/machine",
        "cluster.x-k8s.io/cluster-namespace",
        "machine.openshift.io/machine",
        "machineconfiguration.openshift.io/currentConfig",
        "machineconfiguration.openshift.io/desiredConfig",
        "machineconfiguration.openshift.io/reason",
        "machineconfiguration.openshift.io/state",
        "scheduling.k8s.io/group-name",
        "volcano.sh/task-spec",
        "kubernetes.io/config.mirror",
        "argocd.argoproj.io/hook",
        "helm.sh/hook",
        "resource.kubernetes.io/extended-resource-claim",
        "pv.kubernetes.io/bind-completed",
        "volume.kubernetes.io/selected-node",
        "volume.beta.kubernetes.io/storage-class",
        "storageclass.kubernetes.io/is-default-class",
        "storageclass.beta.kubernetes.io/is-default-class",
        "storage.alpha.kubernetes.io/migrated-plugins",
    };

    for (size_t i = 0; i < COUNT_OF(prefixes); i++) {
        if (strncmp(annotation, prefixes[i], strlen(prefixes[i])) == 0)
            return strcmp(annotation, ANNOTATION_TEMPLATE_DIGEST) != 0; /* the snapshot's, not the object's */
    }
    return false;
}

static LIST(label) decode_annotations(struct doc *metadata)
{
    struct pointers kept = {0};

    DOC_EACH (entry, field_string_map(metadata, "annotations", 12)) {
        if (bears_on_decisions(entry->key))
            pointers_add(&kept, label_intern(&(struct label){atom_from(entry->key), doc_atom(entry)}));
    }
    return labels_from(&kept);
}

static const struct owner *decode_controller(struct doc *metadata)
{
    DOC_EACH (owner, field_objects(metadata, "ownerReferences", 13)) {
        if (field_bool(owner, "controller", 6))
            return owner_intern(&(struct owner){.api_version = field_atom(owner, "apiVersion", 5),
                                                .kind = field_required_atom(owner, "kind", 1),
                                                .name = field_required_atom(owner, "name", 3),
                                                .uid = field_atom(owner, "uid", 4)});
    }
    return NULL;
}

const struct meta *decode_template_meta(struct doc *metadata, enum kind kind, atom namespace)
{
    return meta_intern(&(struct meta){.kind = kind,
                                      .namespace = namespace,
                                      .name = field_atom(metadata, "name", 1),
                                      .labels = field_labels(metadata, "labels", 11),
                                      .annotations = decode_annotations(metadata)});
}

/* The API server would add five random characters. Counting instead keeps a run repeatable. */
static atom generated_name(const char *prefix)
{
    static unsigned generated;

    return atom_format("%s%05u", prefix, ++generated);
}

const struct meta *decode_meta(struct doc *doc, enum kind kind, atom default_namespace)
{
    struct doc *metadata = field_object(doc, "metadata", 1);
    struct meta meta = {
        .kind = kind,
        .name = field_atom(metadata, "name", 1),
        .uid = field_atom(metadata, "uid", 5),
        .labels = field_labels(metadata, "labels", 11),
        .annotations = decode_annotations(metadata),
        .controller = decode_controller(metadata),
        .created_s = field_time(metadata, "creationTimestamp", 8),
        .deletion_s = field_time(metadata, "deletionTimestamp", 9),
    };

    if (!meta.name) {
        const char *prefix = field_text(metadata, "generateName", 2);
        if (prefix)
            meta.name = generated_name(prefix);
        else
            doc_fail(doc, "metadata.name", "is required");
    }
    if (kinds[kind].namespaced && !(meta.namespace = field_atom(metadata, "namespace", 3)))
        meta.namespace = default_namespace ? default_namespace : ATOM("default");
    if (kind == KIND_NAMESPACE)
        meta.labels = labels_with(meta.labels, LABEL_NAMESPACE_NAME, meta.name);
    if (meta.deletion_s) {
        int64_t grace_s = field_integer(metadata, "deletionGracePeriodSeconds", 10, INT64_MIN, INT64_MAX, 0);
        meta.deletion_grace_s = (int32_t)MAX(0, MIN(grace_s, INT32_MAX));
        meta.finalizers = field_atoms(metadata, "finalizers", 14);
    }
    return meta_intern(&meta);
}
