#include "codec/objects/device_claims.h"

#include "codec/objects/devices.h"
#include "codec/objects/meta.h"

static LIST(device_toleration) decode_device_tolerations(struct doc *parent)
{
    struct pointers tolerations = {0};

    DOC_EACH (item, field_objects(parent, "tolerations", 6)) {
        atom comparison = field_atom(item, "operator", 2);
        struct device_toleration toleration = {
            .key = field_atom(item, "key", 1),
            .any_value = comparison == ATOM("Exists"),
            .value = field_atom(item, "value", 3),
            .effect = field_atom(item, "effect", 4),
            .has_seconds = field_is_set(item, "tolerationSeconds", 5),
            .seconds = field_integer(item, "tolerationSeconds", 5, INT64_MIN, INT64_MAX, 0)};
        if (!comparison || comparison == ATOM("Equal") || toleration.any_value)
            pointers_add(&tolerations, device_toleration_intern(&toleration));
    }
    return pointers_to_list(&tolerations);
}

/* A subrequest has a name first, which moves the numbers of the next four fields. */
static const struct device_alternative *decode_alternative(struct doc *item, atom name, bool is_subrequest,
                                                           atom *unsupported)
{
    uint32_t shift = is_subrequest;
    atom mode = field_atom(item, "allocationMode", 3 + shift);
    struct device_alternative alternative = {
        .name = name,
        .class_name = field_required_atom(item, "deviceClassName", 1 + shift),
        .selectors = decode_device_selectors(item, 2 + shift),
        .count = mode == ATOM("All") ? 0 : field_integer(item, "count", 4 + shift, 0, INT64_MAX, 1),
        .admin_access = !is_subrequest && field_bool(item, "adminAccess", 5),
        .tolerations = decode_device_tolerations(item),
        .capacities =
            decode_device_amounts(field_quantities(field_object(item, "capacity", 7), "requests", 1)),
    };

    if (mode != ATOM("All"))
        alternative.count = MAX(alternative.count, 1);
    else if (field_integer(item, "count", 4 + shift, 0, INT64_MAX, 0) > 0)
        *unsupported = atom_format("request %s: allocationMode All allows no count", atom_text(name));
    if (mode && mode != ATOM("All") && mode != ATOM("ExactCount"))
        *unsupported = atom_format("request %s: unsupported count mode %s", atom_text(name), mode);
    return device_alternative_intern(&alternative);
}

static bool is_in_manifest_of_v1(const struct doc *doc)
{
    while (doc && !doc_get(doc, "kind"))
        doc = doc->parent;
    return atom_from(doc_get_text(doc, "apiVersion")) == ATOM("resource.k8s.io/v1") &&
           !doc_get(doc_get(doc, "metadata"), "uid");
}

static const struct device_request *decode_request(struct doc *item, atom *unsupported)
{
    atom name = field_required_atom(item, "name", 1);
    struct doc *exactly = field_is_set(item, "deviceClassName", 0) ? item /* before v1beta2 */
                                                                   : field_object(item, "exactly", 2);
    struct pointers alternatives = {0};

    DOC_EACH (subrequest, at_most(field_objects(item, "firstAvailable", 3), CLAIM_ALTERNATIVE_LIMIT)) {
        atom both =
            atom_format("%s/%s", atom_text(name), atom_text(field_required_atom(subrequest, "name", 1)));
        pointers_add(&alternatives, decode_alternative(subrequest, both, true, unsupported));
    }
    if (alternatives.count > 0 && exactly)
        *unsupported =
            atom_format("request %s: firstAvailable allows no other request beside it", atom_text(name));
    if (exactly == item && is_in_manifest_of_v1(item))
        *unsupported =
            atom_format("request %s: in v1, deviceClassName belongs under `exactly`", atom_text(name));
    if (alternatives.count == 0 && exactly)
        pointers_add(&alternatives, decode_alternative(exactly, name, false, unsupported));
    if (alternatives.count == 0)
        *unsupported = atom_format("request %s: unknown request type", atom_text(name));
    return device_request_intern(&(struct device_request){name, pointers_to_list(&alternatives)});
}

static const struct device_claim_spec *decode_spec(struct doc *spec)
{
    struct doc *devices = field_object(spec, "devices", 1);
    struct pointers requests = {0}, constraints = {0}, configs = {0};
    atom unsupported = NULL;

    DOC_EACH (item, at_most(field_objects(devices, "requests", 1), CLAIM_REQUEST_LIMIT))
        pointers_add(&requests, decode_request(item, &unsupported));
    DOC_EACH (item, at_most(field_objects(devices, "constraints", 2), CLAIM_CONSTRAINT_LIMIT)) {
        atom matching = field_atom(item, "matchAttribute", 2),
             distinct = field_atom(item, "distinctAttribute", 3);
        if (!matching && !distinct)
            unsupported = atom_format("constraint #%zu: unknown constraint type", constraints.count);
        pointers_add(&constraints, device_constraint_intern(&(struct device_constraint){
                                       .requests = field_atoms(item, "requests", 1),
                                       .attribute = matching ? matching : distinct,
                                       .distinct = !matching}));
    }
    DOC_EACH (item, field_objects(devices, "config", 3)) {
        struct device_config config = decode_device_config(field_inline(item, 2));
        config.requests = field_atoms(item, "requests", 1);
        pointers_add(&configs, device_config_intern(&config));
    }
    return device_claim_spec_intern(&(struct device_claim_spec){pointers_to_list(&requests),
                                                                pointers_to_list(&constraints),
                                                                pointers_to_list(&configs), unsupported});
}

static const struct device_id *decode_id(struct doc *item, uint32_t first_number)
{
    return device_id_intern(&(struct device_id){field_required_atom(item, "driver", first_number),
                                                field_required_atom(item, "pool", first_number + 1),
                                                field_required_atom(item, "device", first_number + 2)});
}

static const struct device_result *decode_result(struct doc *item)
{
    return device_result_intern(&(struct device_result){
        .request = field_atom(item, "request", 1),
        .device = decode_id(item, 2),
        .admin_access = field_bool(item, "adminAccess", 5),
        .tolerations = decode_device_tolerations(item),
        .binding_conditions = field_atoms(item, "bindingConditions", 7),
        .binding_failure_conditions = field_atoms(item, "bindingFailureConditions", 8),
        .share_id = field_atom(item, "shareID", 9),
        .consumed = decode_device_amounts(field_quantities(item, "consumedCapacity", 10)),
    });
}

static const struct device_allocation *decode_allocation(struct doc *allocation)
{
    struct doc *devices = field_object(allocation, "devices", 1);
    struct pointers results = {0}, configs = {0};

    if (!allocation)
        return NULL;
    DOC_EACH (item, field_objects(devices, "results", 1))
        pointers_add(&results, decode_result(item));
    DOC_EACH (item, field_objects(devices, "config", 2)) {
        struct device_config config = decode_device_config(field_inline(item, 3));
        config.from_class = field_atom(item, "source", 1) == ATOM("FromClass");
        config.requests = field_atoms(item, "requests", 2);
        pointers_add(&configs, device_config_intern(&config));
    }
    return device_allocation_intern(
        &(struct device_allocation){.results = pointers_to_list(&results),
                                    .configs = pointers_to_list(&configs),
                                    .nodes = decode_device_nodes(allocation, 3),
                                    .made_s = field_time(allocation, "allocationTimestamp", 5)});
}

static const struct device_status *decode_status(struct doc *item)
{
    struct pointers met = {0};

    DOC_EACH (condition, field_objects(item, "conditions", 4)) {
        atom type = field_atom(condition, "type", 1);
        if (strcasecmp(atom_text(field_text(condition, "status", 2)), "True") == 0)
            pointers_add(&met, type);
    }
    return device_status_intern(
        &(struct device_status){decode_id(item, 1), field_atom(item, "shareID", 7), pointers_to_list(&met)});
}

static const struct device_claim *decode_claim(struct doc *doc, const struct meta *meta,
                                               const struct device_claim_spec *spec)
{
    struct doc *metadata = field_object(doc, "metadata", 1), *status = field_object(doc, "status", 3);
    struct pointers consumers = {0}, statuses = {0};

    DOC_EACH (item, field_objects(status, "reservedFor", 2))
        pointers_add(&consumers, claim_consumer_intern(&(struct claim_consumer){
                                     field_atom(item, "apiGroup", 1), field_atom(item, "resource", 3),
                                     field_atom(item, "name", 4), field_atom(item, "uid", 5)}));
    DOC_EACH (item, field_objects(status, "devices", 4))
        pointers_add(&statuses, decode_status(item));
    return device_claim_intern(
        &(struct device_claim){.meta = meta,
                               .resource_version = field_atom(metadata, "resourceVersion", 6),
                               .finalizers = field_atoms(metadata, "finalizers", 14),
                               .spec = spec,
                               .allocation = decode_allocation(field_object(status, "allocation", 1)),
                               .reserved_for = pointers_to_list(&consumers),
                               .statuses = pointers_to_list(&statuses)});
}

const struct device_claim *decode_device_claim(struct doc *doc, const struct meta *meta)
{
    return decode_claim(doc, meta, decode_spec(field_object(doc, "spec", 2)));
}

const struct device_claim *decode_device_claim_stand_in(struct doc *doc, const struct meta *meta, atom why)
{
    return decode_claim(doc, meta, device_claim_spec_intern(&(struct device_claim_spec){.unsupported = why}));
}

const struct device_claim *decode_device_claim_state(struct doc *doc)
{
    const struct device_claim *claim = decode_claim(doc, decode_meta(doc, KIND_DEVICE_CLAIM, NULL), NULL);

    return doc->document->failed ? NULL : claim;
}

const struct device_claim_template *decode_device_claim_template(struct doc *doc, const struct meta *meta)
{
    struct doc *outer = field_object(doc, "spec", 2), *inner = field_object(outer, "spec", 2);
    struct device_claim_spec flat = {.unsupported = ATOM("its template's devices belong under spec.spec")};

    return device_claim_template_intern(&(struct device_claim_template){
        meta, !inner && doc_get(outer, "devices") ? device_claim_spec_intern(&flat) : decode_spec(inner)});
}
