#include "codec/objects/policy.h"

#include "codec/objects/resources.h"
#include "codec/objects/selectors.h"
#include "model/selector_text.h"

#include <fnmatch.h>

static bool add_node_labels(LIST(label) *labels, const char *text)
{
    struct error err;
    const struct selector *selector = selector_parse(atom_text(text), &err);

    EACH (requirement, selector ? selector->requirements : NULL) {
        if (requirement->match != MATCH_IN || list_count(requirement->values) != 1)
            return false;
        *labels = labels_with(*labels, requirement->key, requirement->values[0]);
    }
    return selector;
}

static bool parse_tolerations(LIST(toleration) *tolerations, const char *text)
{
    AUTO(document) document = {0};
    struct error err;
    struct doc *list = text ? json_parse(&document, text, strlen(text), &err) : NULL;

    if (!list || list->type != DOC_LIST)
        return !text || (list && list->type == DOC_NULL);
    *tolerations = decode_tolerations(list);
    return !document.failed;
}

const struct namespace_policy *decode_namespace(struct doc *doc, const struct meta *meta)
{
    struct namespace_policy namespace = {.meta = meta};

    DOC_EACH (entry, field_string_map(field_object(doc, "metadata", 1), "annotations", 12)) {
        atom key = atom_from(entry->key);
        bool understood = true;
        if (key == ATOM("scheduler.alpha.kubernetes.io/node-selector") ||
            key == ATOM("openshift.io/node-selector"))
            understood = add_node_labels(&namespace.node_labels, doc_atom(entry));
        else if (key == ATOM("scheduler.alpha.kubernetes.io/defaultTolerations"))
            understood = parse_tolerations(&namespace.default_tolerations, doc_atom(entry));
        else if (key == ATOM("scheduler.alpha.kubernetes.io/tolerationsWhitelist"))
            understood = parse_tolerations(&namespace.allowed_tolerations, doc_atom(entry));
        namespace.malformed = understood ? namespace.malformed : key;
    }
    return namespace_policy_intern(&namespace);
}

static LIST(resource) decode_ratios(struct doc *rule)
{
    LIST(resource) ratios = NULL;

    DOC_EACH (entry, field_quantities(rule, "maxLimitRequestRatio", 6))
        ratios =
            resources_with(ratios, atom_from(entry->key), quantity_amount(RESOURCE_CPU, doc_quantity(entry)));
    return ratios;
}

static const struct limit_rule *decode_limit_rule(struct doc *doc)
{
    const char *type = atom_text(field_text(doc, "type", 1));
    struct limit_rule rule = {.max = decode_resources(doc, "max", 2),
                              .min = decode_resources(doc, "min", 3),
                              .default_limits = decode_resources(doc, "default", 4),
                              .default_requests = decode_resources(doc, "defaultRequest", 5),
                              .max_ratios = decode_ratios(doc)};

    while (limited_names[rule.limited] && strcmp(limited_names[rule.limited], type) != 0)
        rule.limited++;
    if (rule.limited == LIMITED_CONTAINER) { /* as the API server completes a manifest */
        rule.default_limits = resources_or(rule.default_limits, rule.max);
        rule.default_requests =
            resources_or(resources_or(rule.default_requests, rule.default_limits), rule.min);
    }
    return limit_rule_intern(&rule);
}

const struct limit_range *decode_limit_range(struct doc *doc, const struct meta *meta)
{
    struct pointers rules = {0};

    DOC_EACH (rule, field_objects(field_object(doc, "spec", 2), "limits", 1))
        pointers_add(&rules, decode_limit_rule(rule));
    return limit_range_intern(&(struct limit_range){meta, pointers_to_list(&rules)});
}

static LIST(requirement) decode_scopes(struct doc *spec)
{
    struct pointers scopes = {0};

    EACH (name, field_atoms(spec, "scopes", 2))
        pointers_add(&scopes, requirement_intern(&(struct requirement){.key = name, .match = MATCH_EXISTS}));
    DOC_EACH (scope, field_objects(field_object(spec, "scopeSelector", 3), "matchExpressions", 1)) {
        int match = field_choice(scope, "operator", 2, CHOICES("In", "NotIn", "Exists", "DoesNotExist"), -1);
        pointers_add(&scopes, requirement_intern(
                                  &(struct requirement){.key = field_required_atom(scope, "scopeName", 1),
                                                        .values = field_atoms(scope, "values", 3),
                                                        .match = (enum match)match}));
    }
    VEC_EACH (scope, scopes) {
        const char *name = atom_text(((const struct requirement *)*scope)->key);
        if (fnmatch("@(?(Not)@(Terminating|BestEffort)|PriorityClass|CrossNamespacePodAffinity|"
                    "VolumeAttributesClass)",
                    name, FNM_EXTMATCH) != 0)
            doc_fail(spec, NULL, "\"%.60s\" is not a quota scope", name);
    }
    return pointers_to_list(&scopes);
}

static int compare_limits(const void *a, const void *b)
{
    return atom_compare((*(const struct quota_limit *const *)a)->name,
                        (*(const struct quota_limit *const *)b)->name);
}

const struct quota *decode_quota(struct doc *doc, const struct meta *meta)
{
    struct doc *spec = field_object(doc, "spec", 2), *status = field_object(doc, "status", 3);
    struct doc *used = field_quantities(status, "used", 2);
    struct pointers limits = {0};

    DOC_EACH (entry, spec ? field_quantities(spec, "hard", 1) : field_quantities(status, "hard", 1)) {
        atom name = atom_from(entry->key), resource = quota_resource(name);
        pointers_add(&limits,
                     quota_limit_intern(&(struct quota_limit){
                         .name = name,
                         .hard = quantity_amount(resource, doc_quantity(entry)),
                         .used = quantity_amount(resource, doc_quantity(doc_get(used, entry->key)))}));
    }
    VEC_SORT(limits, compare_limits);
    return quota_intern(&(struct quota){meta, pointers_to_list(&limits), decode_scopes(spec)});
}

const struct runtime_class *decode_runtime_class(struct doc *doc, const struct meta *meta)
{
    struct doc *scheduling = field_object(doc, "scheduling", 4);

    return runtime_class_intern(&(struct runtime_class){
        .meta = meta,
        .handler = field_atom(doc, "handler", 2),
        .overhead = decode_resources(field_object(doc, "overhead", 3), "podFixed", 1),
        .node_labels = field_labels(scheduling, "nodeSelector", 1),
        .tolerations = decode_tolerations(field_objects(scheduling, "tolerations", 2))});
}
