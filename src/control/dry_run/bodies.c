#include "control/dry_run/bodies.h"

static bool is_called(const struct doc *field, const char *key)
{
    return strcmp(field->key, key) == 0;
}

/* An item of a typed list has no type of its own. */
void write_manifest(struct buffer *out, const struct input_object *input)
{
    struct json json = {.out = out};

    json_begin_object(&json, NULL);
    json_string(&json, "apiVersion", input->api_version);
    json_string(&json, "kind", input->kind);
    DOC_EACH (field, input->doc) {
        if (!is_called(field, "apiVersion") && !is_called(field, "kind"))
            json_doc(&json, field->key, field);
    }
    json_end_object(&json);
}

static const char *name_of(const struct doc *object)
{
    return atom_text(doc_get_text(doc_get(object, "metadata"), "name"));
}

static void write_volumes(struct json *json, const struct doc *volumes, const struct doc *claim_templates)
{
    json_begin_array(json, "volumes");
    DOC_EACH (claim, claim_templates) {
        json_begin_object(json, NULL);
        json_string(json, "name", name_of(claim));
        json_begin_object(json, "persistentVolumeClaim");
        json_string(json, "claimName", name_of(claim));
        json_end_object(json);
        json_end_object(json);
    }
    DOC_EACH (volume, volumes) {
        bool is_replaced = false;
        DOC_EACH (claim, claim_templates)
            is_replaced |= strcmp(name_of(claim), atom_text(doc_get_text(volume, "name"))) == 0;
        if (!is_replaced)
            json_doc(json, NULL, volume);
    }
    json_end_array(json);
}

const char *service_account_of(const struct doc *workload)
{
    const struct doc *spec = doc_get(doc_get(doc_get(workload, "spec"), "template"), "spec");
    const char *name = doc_get_text(spec, "serviceAccountName");

    return name ? name : doc_get_text(spec, "serviceAccount");
}

void write_pod_of(struct buffer *out, const struct doc *workload, const char *name, bool with_account)
{
    const struct doc *template = doc_get(doc_get(workload, "spec"), "template"),
                     *spec = doc_get(template, "spec");
    struct json json = {.out = out};

    json_begin_object(&json, NULL);
    json_string(&json, "apiVersion", "v1");
    json_string(&json, "kind", "Pod");
    json_begin_object(&json, "metadata");
    json_string(&json, "generateName", atom_format("%s-", name));
    DOC_EACH (field, doc_get(template, "metadata")) {
        if (is_called(field, "labels") || is_called(field, "annotations"))
            json_doc(&json, field->key, field);
    }
    json_end_object(&json);
    json_begin_object(&json, "spec");
    DOC_EACH (field, spec) {
        bool is_account = is_called(field, "serviceAccountName") || is_called(field, "serviceAccount");
        if (!is_called(field, "volumes") && (with_account || !is_account))
            json_doc(&json, field->key, field);
    }
    write_volumes(&json, doc_get(spec, "volumes"),
                  doc_get(doc_get(workload, "spec"), "volumeClaimTemplates"));
    json_end_object(&json);
    json_end_object(&json);
}
