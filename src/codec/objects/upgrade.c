#include "codec/objects/upgrade.h"

#include "codec/objects/workload.h"

#include <strings.h>

/* Without regard to case, since YAML turns an unquoted True into true. */
static atom decode_status(struct doc *condition)
{
    const char *status = atom_text(field_text(condition, "status", 0));

    if (strcasecmp(status, "True") == 0)
        return ATOM("True");
    if (strcasecmp(status, "False") == 0)
        return ATOM("False");
    if (strcasecmp(status, "Unknown") != 0)
        doc_fail(condition, "status", "expected True, False or Unknown");
    return ATOM("Unknown");
}

static LIST(upgrade_condition) decode_conditions(struct doc *status)
{
    struct pointers found = {0};

    DOC_EACH (condition, field_objects(status, "conditions", 0)) {
        atom message = field_atom(condition, "message", 0), reason = field_atom(condition, "reason", 0);

        pointers_add(&found, upgrade_condition_intern(&(struct upgrade_condition){
                                 .type = field_required_atom(condition, "type", 0),
                                 .status = decode_status(condition),
                                 .message = message ? message : reason,
                                 .changed_s = field_time(condition, "lastTransitionTime", 0)}));
    }
    return pointers_to_list(&found);
}

static int32_t decode_count(struct doc *status, const char *name)
{
    return (int32_t)field_integer(status, name, 0, 0, INT32_MAX, 0);
}

static const void *decode_pool(struct doc *doc, const struct meta *meta)
{
    struct doc *spec = field_object(doc, "spec", 0), *status = field_object(doc, "status", 0);

    return config_pool_intern(
        &(struct config_pool){.meta = meta,
                              .conditions = decode_conditions(status),
                              .max_unavailable = decode_any_portion(spec, "maxUnavailable", 0, INT32_MAX),
                              .total = decode_count(status, "machineCount"),
                              .updated = decode_count(status, "updatedMachineCount"),
                              .ready = decode_count(status, "readyMachineCount"),
                              .unavailable = decode_count(status, "unavailableMachineCount"),
                              .degraded = decode_count(status, "degradedMachineCount"),
                              .paused = field_bool(spec, "paused", 0)});
}

static const void *decode_version(struct doc *doc, const struct meta *meta)
{
    struct doc *status = field_object(doc, "status", 0);

    return cluster_version_intern(&(struct cluster_version){
        meta, field_atom(field_object(status, "desired", 0), "version", 0), decode_conditions(status)});
}

bool upgrade_read(struct upgrade *upgrade, enum upgrade_kind kind, struct doc *doc)
{
    const struct meta *meta = meta_intern(&(struct meta){
        .kind = KIND_COUNT, .name = field_required_atom(field_object(doc, "metadata", 0), "name", 0)});
    const void *object = kind == UPGRADE_POOL ? decode_pool(doc, meta) : decode_version(doc, meta);

    if (!meta->name)
        doc_fail(doc, "metadata", "is required");
    if (!doc->document->failed)
        kept_map_put(&upgrade->objects[kind], meta->name, NULL, object);
    return !doc->document->failed;
}
