#include "codec/objects/snapshot.h"

#include "codec/format/format.h"
#include "codec/objects/template_digest.h"
#include "model/features.h"

#define VERSION_KEY "berthSnapshot"
#define SOURCE_KEY "berthSource"
#define UNREADABLE_KEY "berthUnreadable"

/* Kept whole although no decoder need have read them: they make an object valid, or are read only in some
 * states, or bear on placement in ways that a later release may take up. None can hold a credential. An item
 * of a list goes by the name of the list, and the object itself by "". */
static const struct {
    const char *parent;
    const char *const *fields;
} also_kept[] = {
    {"", CHOICES("capacity", "reclaimPolicy")},
    {"metadata", CHOICES("generateName", "generation", "resourceVersion", "ownerReferences", "finalizers")},
    {"spec", CHOICES("affinity", "tolerations", "topologySpreadConstraints", "taints", "resourceClaims",
                     "runtimeClassName", "restartPolicy", "os", "ports", "type", "externalName", "strategy",
                     "updateStrategy", "serviceName", "podManagementPolicy", "minReadySeconds", "paused",
                     "manualSelector", "completionMode", "claimRef", "local", "hostPath", "nfs", "drivers",
                     "attachRequired", "renewTime", "clusterIP", "hostUsers", "schedulingGroup",
                     "workloadRef", "scheduling")},
    {"containers", CHOICES("resources", "ports", "restartPolicyRules")},
    {"initContainers", CHOICES("resources", "ports", "restartPolicyRules")},
    {"volumeMounts", CHOICES("name", "mountPath")},
    {"volumes",
     CHOICES("emptyDir", "hostPath", "persistentVolumeClaim", "nfs", "fc", "azureFile", "glusterfs")},
    {"flexVolume", CHOICES("driver")},
    {"cephfs", CHOICES("monitors")},
    {"securityContext", CHOICES("seccompProfile", "appArmorProfile", "sysctls")},
    {"httpGet", CHOICES("port")},
    {"tcpSocket", CHOICES("port")},
    {"iscsi", CHOICES("targetPortal", "lun")},
    {"azureDisk", CHOICES("diskName", "kind")},
    {"status", CHOICES("replicas", "readyReplicas", "qosClass", "attached", "nominatedNodeName")},
    {"conditions", CHOICES("type", "status", "reason", "lastTransitionTime")},
    {"containerStatuses", CHOICES("name", "ready", "restartCount")},
    {"initContainerStatuses", CHOICES("name", "ready", "restartCount")},
    {"nodeInfo", CHOICES("kubeletVersion", "operatingSystem", "architecture")},
};

static bool is_also_kept(const char *parent, const char *field)
{
    for (size_t i = 0; i < COUNT_OF(also_kept); i++) {
        if (strcmp(also_kept[i].parent, parent) != 0)
            continue;
        for (const char *const *kept = also_kept[i].fields; *kept; kept++) {
            if (strcmp(*kept, field) == 0)
                return true;
        }
    }
    return false;
}

static size_t count_read(const struct doc *map)
{
    size_t count = 0;

    DOC_EACH (child, map)
        count += child->was_read;
    return count;
}

static bool has_read_fields(const struct doc *map_or_list)
{
    DOC_EACH (child, map_or_list) {
        if (map_or_list->type == DOC_LIST ? has_read_fields(child) : child->was_read)
            return true;
    }
    return false;
}

/* A volume with only its name left, such as a Secret's, would read as an emptyDir. */
static bool is_hollow(const char *name, const struct doc *doc)
{
    if (strcmp(name, "volumeMounts") == 0)
        return !has_read_fields(doc);
    if (doc->type != DOC_MAP)
        return false;
    return strcmp(name, "volumes") == 0 ? count_read(doc) < 2
                                        : strcmp(name, "annotations") == 0 && count_read(doc) == 0;
}

static void write_read(struct json *json, const char *key, const char *name, const struct doc *doc);

static void write_fields(struct json *json, const char *name, const struct doc *map)
{
    DOC_EACH (field, map) {
        if (!*name && (strcmp(field->key, "apiVersion") == 0 || strcmp(field->key, "kind") == 0))
            continue;
        if (is_also_kept(name, field->key))
            json_doc(json, field->key, field);
        else
            write_read(json, field->key, field->key, field);
    }
}

static void write_read(struct json *json, const char *key, const char *name, const struct doc *doc)
{
    if (!doc->was_read || is_hollow(name, doc))
        return;
    if (doc->type == DOC_MAP) {
        json_begin_object(json, key);
        write_fields(json, name, doc);
        json_end_object(json);
    } else if (doc->type == DOC_LIST) {
        json_begin_array(json, key);
        DOC_EACH (item, doc)
            write_read(json, NULL, name, item);
        json_end_array(json);
    } else {
        json_doc(json, key, doc);
    }
}

static void write_start(FILE *out)
{
    fprintf(out, "{\"apiVersion\":\"v1\",\"kind\":\"List\",\"" VERSION_KEY "\":%d,\"items\":[",
            SNAPSHOT_VERSION);
}

static struct doc *kept_member(struct doc *map, const char *key, enum doc_type type)
{
    struct doc *member = doc_get(map, key);

    if (!member || member->type != type)
        member = doc_add(map->document, map, key, type);
    member->was_read = true;
    return member;
}

/* An annotation leaves the item a valid object. */
static void annotate(struct doc *metadata, const char *key, const char *text)
{
    doc_set_text(kept_member(kept_member(metadata, "annotations", DOC_MAP), key, DOC_STRING), text,
                 strlen(text));
}

void snapshot_add(struct snapshot *snapshot, const char *api_version, const char *kind,
                  const struct doc *decoded)
{
    AUTO(buffer) text = {0};
    struct json json = {.out = &text};
    struct doc *template = doc_get(doc_get(decoded, "spec"), "template"),
               *metadata = doc_get(decoded, "metadata");

    ASSERT(decoded->type == DOC_MAP);
    json_begin_object(&json, NULL);
    json_string(&json, "apiVersion", api_version);
    json_string(&json, "kind", kind);
    if (decoded->document->failed)
        json_string(&json, UNREADABLE_KEY, decoded->document->error.text);
    if (template && metadata && kind_find(api_version, kind) != KIND_COUNT)
        annotate(metadata, ANNOTATION_TEMPLATE_DIGEST, template_digest(template));
    write_fields(&json, "", decoded);
    json_end_object(&json);
    if (snapshot->objects == 0)
        write_start(snapshot->out);
    fprintf(snapshot->out, "%s\n%s", snapshot->objects++ > 0 ? "," : "", text.data);
}

const void *snapshot_decode(enum kind kind, struct doc *doc, const struct decode_options *options)
{
    const char *why = doc_get_text(doc, UNREADABLE_KEY);

    if (!why || !*why)
        return decode_object(kind, doc, options);
    doc_fail(doc, NULL, "%s", why);
    error_set(&doc->document->error, "%s", why); /* without the item's place in the list */

    const void *stand_in = decode_or_stand_in(kind, doc, options);
    doc->document->failed = !stand_in;
    return stand_in;
}

/* It names the kinds that are complete, so that a kind which a later release learns of is unknown in it. */
void snapshot_end(struct snapshot *snapshot, const struct snapshot_source *source)
{
    AUTO(buffer) text = {0};
    struct json json = {.out = &text};

    json_begin_object(&json, SOURCE_KEY);
    json_string(&json, "taken", time_text(source->taken_s).text);
    json_string(&json, "by", "berth " BERTH_VERSION);
    if (source->release)
        json_string(&json, "kubernetesVersion", atom_format("1.%d", source->release));
    json_begin_array(&json, "completeKinds");
    for (enum kind kind = 0; kind < KIND_COUNT; kind++) {
        if (!(source->unknown_kinds & KIND_BIT(kind)))
            json_string(&json, NULL, kind_title(kind));
    }
    json_end_array(&json);
    json_begin_array(&json, "warnings");
    EACH (warning, source->warnings)
        json_string(&json, NULL, warning);
    json_end_array(&json);
    json_end_object(&json);
    if (snapshot->objects == 0)
        write_start(snapshot->out);
    fprintf(snapshot->out, "\n],%s}\n", text.data);
}

bool snapshot_is(const struct doc *list)
{
    return doc_get(list, VERSION_KEY) != NULL;
}

bool snapshot_check_version(const struct doc *list)
{
    const struct doc *version = doc_get(list, VERSION_KEY);
    const char *text = atom_text(doc_get_text(list, VERSION_KEY));

    if (!version || strcmp(text, number_text(SNAPSHOT_VERSION).text) == 0)
        return true;
    doc_fail(version, NULL, "this berth reads snapshots of version %d, not \"%.20s\"; use a later release",
             SNAPSHOT_VERSION, text);
    return false;
}

struct snapshot_source snapshot_read_source(struct doc *list)
{
    if (!snapshot_is(list) || !snapshot_check_version(list))
        return (struct snapshot_source){0};

    struct doc *fields = field_object(list, SOURCE_KEY, 0);
    atom_list complete = field_atoms(fields, "completeKinds", 0);
    struct snapshot_source source = {.taken_s = field_time(fields, "taken", 0),
                                     .release = release_parse(field_text(fields, "kubernetesVersion", 0)),
                                     .warnings = field_atoms(fields, "warnings", 0)};
    if (!fields)
        doc_fail(list, SOURCE_KEY, "is required at the end of a snapshot; is the file cut short?");
    for (enum kind kind = 0; kind < KIND_COUNT; kind++) {
        if (!list_has(complete, kind_title(kind)))
            source.unknown_kinds |= KIND_BIT(kind);
    }
    return source;
}
