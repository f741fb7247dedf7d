#include "codec/objects/selectors.h"

static void add_requirements(struct pointers *into, struct doc *expressions, const char *const *operators)
{
    DOC_EACH (expression, expressions) {
        struct requirement requirement = {.key = field_required_atom(expression, "key", 1),
                                          .match = field_choice(expression, "operator", 2, operators, -1),
                                          .values = field_atoms(expression, "values", 3)};
        bool takes_values = requirement.match != MATCH_EXISTS && requirement.match != MATCH_DOES_NOT_EXIST;
        if (takes_values && !requirement.values)
            doc_fail(expression, "values", "is required with operator %s", match_names[requirement.match]);
        pointers_add(into, requirement_intern(&requirement));
    }
}

const struct selector *decode_selector(struct doc *selector)
{
    struct pointers requirements = {0};

    if (!selector)
        return NULL;
    EACH (label, field_labels(selector, "matchLabels", 1))
        pointers_add(&requirements, requirement_of(label->key, MATCH_IN, label->value));
    add_requirements(&requirements, field_objects(selector, "matchExpressions", 2),
                     CHOICES("In", "NotIn", "Exists", "DoesNotExist"));
    return selector_intern(&(struct selector){pointers_to_list(&requirements)});
}

static const struct node_term *decode_node_term(struct doc *term, int64_t weight)
{
    struct pointers labels = {0}, names = {0};
    struct doc *fields = field_objects(term, "matchFields", 2);

    add_requirements(&labels, field_objects(term, "matchExpressions", 1), match_names);
    add_requirements(&names, fields, CHOICES("In", "NotIn"));
    DOC_EACH (field, fields)
        field_choice(field, "key", 1, CHOICES("metadata.name"), -1);
    return node_term_intern(&(struct node_term){pointers_to_list(&labels), pointers_to_list(&names), weight});
}

LIST(node_term) decode_node_terms(struct doc *node_selector)
{
    struct pointers terms = {0};

    DOC_EACH (term, field_objects(node_selector, "nodeSelectorTerms", 1))
        pointers_add(&terms, decode_node_term(term, 0));
    if (node_selector && terms.count == 0) /* no terms match no node, as an empty one does */
        pointers_add(&terms, decode_node_term(NULL, 0));
    return pointers_to_list(&terms);
}

const struct node_selector *decode_required_node_affinity(struct doc *node_affinity, LIST(requirement) all_of)
{
    struct doc *required = field_object(node_affinity, "requiredDuringSchedulingIgnoredDuringExecution", 1);

    return required || all_of
               ? node_selector_intern(&(struct node_selector){all_of, decode_node_terms(required)})
               : NULL;
}

LIST(node_term) decode_node_preferences(struct doc *node_affinity)
{
    struct pointers terms = {0};

    DOC_EACH (wish, field_objects(node_affinity, "preferredDuringSchedulingIgnoredDuringExecution", 2))
        pointers_add(&terms, decode_node_term(field_object(wish, "preference", 2),
                                              field_integer(wish, "weight", 1, 0, 100, 0)));
    return pointers_to_list(&terms);
}

LIST(spread) decode_spreads(struct doc *constraints)
{
    const char *const *policies = CHOICES("Ignore", "Honor");
    struct pointers spreads = {0};

    DOC_EACH (item, constraints) {
        struct spread spread = {
            .max_skew = (int32_t)field_integer(item, "maxSkew", 1, 1, INT32_MAX, 0),
            .key = field_required_atom(item, "topologyKey", 2),
            .hard = field_choice(item, "whenUnsatisfiable", 3, CHOICES("ScheduleAnyway", "DoNotSchedule"), 1),
            .selector = decode_selector(field_object(item, "labelSelector", 4)),
            .min_domains = (int32_t)field_integer(item, "minDomains", 5, 1, INT32_MAX, 1),
            .honour_affinity = field_choice(item, "nodeAffinityPolicy", 6, policies, 1),
            .honour_taints = field_choice(item, "nodeTaintsPolicy", 7, policies, 0),
            .match_label_keys = field_atoms(item, "matchLabelKeys", 8),
        };
        if (spread.max_skew == 0)
            doc_fail(item, "maxSkew", "is required");
        pointers_add(&spreads, spread_intern(&spread));
    }
    return pointers_to_list(&spreads);
}

LIST(toleration) decode_tolerations(struct doc *list)
{
    enum { EQUAL, EXISTS, GREATER, LESS };
    struct pointers tolerations = {0};

    DOC_EACH (item, list) {
        int comparison = field_choice(item, "operator", 2, CHOICES("Equal", "Exists", "Gt", "Lt"), EQUAL);
        struct toleration toleration = {.key = field_atom(item, "key", 1),
                                        .any_value = comparison == EXISTS,
                                        .order = (int8_t)((comparison == GREATER) - (comparison == LESS)),
                                        .has_time_limit = field_is_set(item, "tolerationSeconds", 5),
                                        .value = field_atom(item, "value", 3),
                                        .effect = 1 + field_choice(item, "effect", 4, effect_names + 1, 0)};
        if (!field_text(item, "effect", 4))
            toleration.effect = EFFECT_ANY;
        pointers_add(&tolerations, toleration_intern(&toleration));
    }
    return pointers_to_list(&tolerations);
}
