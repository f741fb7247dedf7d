#include "codec/objects/template_digest.h"

#include <inttypes.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

/* Snapshots keep digests, so whatever changes one needs a new scheme. */
#define JSON_SCHEME "1"
#define PROTOBUF_SCHEME "wire"

/* Values that mean the same as no value: the server fills them in, or drops them. "{}" is an object with
 * nothing else in it. An item of a list goes by the name of the list, and a NULL parent is any. */
static const struct {
    const char *parent, *field, *value;
} implied[] = {
    {NULL, "metadata", "{}"},
    {NULL, "labels", "{}"},
    {NULL, "annotations", "{}"},
    {NULL, "matchLabels", "{}"},
    {NULL, "resources", "{}"},
    {NULL, "requests", "{}"},
    {NULL, "limits", "{}"},
    {NULL, "readOnly", "false"},
    {NULL, "stdin", "false"},
    {NULL, "stdinOnce", "false"},
    {NULL, "tty", "false"},
    {NULL, "terminationMessagePath", "/dev/termination-log"},
    {NULL, "terminationMessagePolicy", "File"},
    {NULL, "initialDelaySeconds", "0"},
    {NULL, "timeoutSeconds", "1"},
    {NULL, "periodSeconds", "10"},
    {NULL, "successThreshold", "1"},
    {NULL, "failureThreshold", "3"},
    {NULL, "defaultMode", "420"},
    {"spec", "dnsPolicy", "ClusterFirst"},
    {"spec", "restartPolicy", "Always"},
    {"spec", "schedulerName", "default-scheduler"},
    {"spec", "terminationGracePeriodSeconds", "30"},
    {"spec", "securityContext", "{}"},
    {"spec", "nodeSelector", "{}"},
    {"spec", "overhead", "{}"},
    {"spec", "hostNetwork", "false"},
    {"spec", "hostPID", "false"},
    {"spec", "hostIPC", "false"},
    {"spec", "volumeMode", "Filesystem"},
    {"ports", "protocol", "TCP"},
    {"ports", "hostPort", "0"},
    {"httpGet", "path", "/"},
    {"httpGet", "scheme", "HTTP"},
    {"fieldRef", "apiVersion", "v1"},
    {"resourceFieldRef", "divisor", "0"},
    {"serviceAccountToken", "expirationSeconds", "3600"},
    {"volumes", "emptyDir", "{}"},
    {"csi", "volumeAttributes", "{}"},
    {"iscsi", "iscsiInterface", "default"},
    {"rbd", "pool", "rbd"},
    {"rbd", "user", "admin"},
    {"rbd", "keyring", "/etc/ceph/keyring"},
    {"azureDisk", "cachingMode", "ReadWrite"},
    {"azureDisk", "kind", "Shared"},
    {"azureDisk", "fsType", "ext4"},
};

static bool is(const char *a, const char *b)
{
    return a && *a == *b && strcmp(a, b) == 0;
}

static uint64_t hash_text(const char *text, uint64_t seed)
{
    return XXH3_64bits_withSeed(text, strlen(text), seed);
}

static const char *default_pull_policy(const char *image)
{
    const char *slash = strrchr(image, '/'), *name = slash ? slash + 1 : image;
    size_t length = strcspn(name, "@");
    const char *tag = memchr(name, ':', length);
    bool is_latest =
        tag ? name + length - tag == strlen(":latest") && strncmp(tag, ":latest", strlen(":latest")) == 0
            : !name[length];

    return is_latest ? "Always" : "IfNotPresent";
}

static bool is_implied(const char *parent, const struct doc *field, const char *value)
{
    if (is(field->key, "imagePullPolicy") || is(field->key, "pullPolicy")) {
        const char *image = doc_get_text(field->parent, is(parent, "image") ? "reference" : "image");
        return is(value, default_pull_policy(atom_text(image)));
    }
    for (size_t i = 0; i < COUNT_OF(implied); i++) {
        if (is(field->key, implied[i].field) && is(value, implied[i].value) &&
            (!implied[i].parent || is(parent, implied[i].parent)))
            return true;
    }
    return false;
}

/* The server gives a Job's template its name and UID together. */
static bool is_generated_label(const struct doc *label)
{
    const char *prefix = "batch.kubernetes.io/", *key = label->key;

    if (is(key, "pod-template-hash"))
        return true;
    key += strncmp(key, prefix, strlen(prefix)) == 0 ? strlen(prefix) : 0;
    return (is(key, "job-name") || is(key, "controller-uid")) &&
           doc_get_text(label->parent, "controller-uid");
}

static bool is_left_out(const char *parent, const struct doc *field)
{
    return (is(parent, "labels") && is_generated_label(field)) ||
           (is(parent, "annotations") && is(field->key, ANNOTATION_RESTARTED_AT));
}

/* A scalar as the server would understand it, however it was written. */
static const char *scalar_text(const char *parent, const struct doc *doc)
{
    bool is_quantity = is(parent, "requests") || is(parent, "limits") || is(parent, "overhead") ||
                       is(doc->key, "sizeLimit") || is(doc->key, "divisor");
    nanos quantity;

    if (doc->type == DOC_BOOL)
        return doc->truth ? "true" : "false";
    if (!is_quantity || !quantity_parse(doc->text, &quantity))
        return doc->text;

    nanos thousandths = (quantity + 999999) / 1000000;
    return quantity == 0
               ? "0"
               : atom_format("%" PRIx64 ".%" PRIx64, (uint64_t)(thousandths >> 64), (uint64_t)thousandths);
}

static uint64_t hash_value(const char *name, const struct doc *doc);

/* 0 if it says nothing. */
static uint64_t hash_field(const char *parent, const struct doc *field)
{
    const char *key = field->key;
    uint64_t hash;

    if (field->type == DOC_NULL || is_left_out(parent, field))
        return 0;
    if (is(parent, "spec") && is(key, "serviceAccount")) { /* the server keeps the two names alike */
        if (*atom_text(doc_get_text(field->parent, "serviceAccountName")))
            return 0;
        key = "serviceAccountName";
    }
    if (field->type == DOC_MAP || field->type == DOC_LIST) {
        hash = hash_value(key, field);
        if (hash == 0 && (field->type == DOC_LIST || is_implied(parent, field, "{}")))
            return 0;
    } else {
        const char *text = scalar_text(parent, field);
        bool is_free_form = is(parent, "labels") || is(parent, "annotations") || is(parent, "nodeSelector") ||
                            is(parent, "matchLabels");
        if (!is_free_form && (!*text || is_implied(parent, field, text)))
            return 0;
        hash = hash_text(text, 0);
    }
    return hash_text(key, hash);
}

/* The order of a list's items counts, and that of an object's fields does not. */
static uint64_t hash_value(const char *name, const struct doc *doc)
{
    uint64_t hash = 0;

    if (doc->type != DOC_MAP && doc->type != DOC_LIST)
        return hash_text(atom_text(doc->text), 0);
    DOC_EACH (child, doc) {
        if (doc->type == DOC_MAP) {
            hash += hash_field(name, child);
        } else {
            uint64_t item = hash_value(name, child);
            hash = XXH3_64bits_withSeed(&item, sizeof item, hash);
        }
    }
    return hash;
}

/* The server writes equal specs as equal bytes. */
static uint64_t hash_message(struct doc *template)
{
    struct doc *metadata = field_object(template, "metadata", 1), *spec = field_object(template, "spec", 2);
    const struct doc *labels = field_string_map(metadata, "labels", 11),
                     *annotations = field_string_map(metadata, "annotations", 12);

    return (spec ? XXH3_64bits(spec->text, spec->length) : 0) +
           (labels ? hash_field("metadata", labels) : 0) +
           (annotations ? hash_field("metadata", annotations) : 0);
}

atom template_digest(struct doc *template)
{
    if (template->type == DOC_MESSAGE)
        return atom_format(PROTOBUF_SCHEME ":%016" PRIx64, hash_message(template));
    return atom_format(JSON_SCHEME ":%016" PRIx64, hash_value("template", template));
}
