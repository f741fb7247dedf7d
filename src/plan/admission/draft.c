#include "plan/admission/draft.h"

#include "model/requests.h"

struct draft draft_of(const struct pod *pod)
{
    return (struct draft){pod->meta, *pod->shape, *pod->shape->spec};
}

const struct pod *draft_finish(const struct draft *draft, const struct pod *original)
{
    const struct pod_spec *before = original->shape->spec;
    struct shape shape = draft->shape;
    struct pod pod = *original;

    shape.spec = pod_spec_intern(&draft->spec);
    if (shape.spec->containers != before->containers || shape.spec->overhead != before->overhead ||
        shape.spec->requests != before->requests || shape.spec->limits != before->limits)
        shape.requests = pod_spec_total(shape.spec);
    pod.shape = shape_intern(&shape);
    return pod_intern(&pod);
}

const void *list_union(const void *list, const void *more)
{
    struct pointers all = {0};

    EACH (item, (const void *const *)list)
        pointers_add(&all, item);
    EACH (item, (const void *const *)more) {
        if (!pointers_has(&all, item))
            pointers_add(&all, item);
    }
    return pointers_to_list(&all);
}

void draft_tolerate(struct draft *draft, LIST(toleration) tolerations)
{
    draft->shape.tolerations = list_union(draft->shape.tolerations, tolerations);
}

void draft_require(struct draft *draft, LIST(requirement) node_labels)
{
    struct node_selector selector =
        draft->shape.node_selector ? *draft->shape.node_selector : (struct node_selector){0};

    if (!node_labels)
        return;
    selector.all_of = list_union(selector.all_of, node_labels);
    draft->shape.node_selector = node_selector_intern(&selector);
}

void draft_select(struct draft *draft, LIST(label) node_labels)
{
    if (node_labels)
        draft_require(draft, selector_from_labels(node_labels)->requirements);
}

atom conflicting_node_label(const struct shape *shape, LIST(label) node_labels)
{
    EACH (requirement, shape->node_selector ? shape->node_selector->all_of : NULL) {
        if (labels_find(node_labels, requirement->key) && !requirement_matches(requirement, node_labels))
            return requirement->key;
    }
    return NULL;
}

static const struct selector *with_keys(const struct selector *selector, atom_list keys, enum match match,
                                        LIST(label) labels)
{
    EACH (key, keys) {
        bool mentioned = false;
        EACH (requirement, selector ? selector->requirements : NULL)
            mentioned |= requirement->key == key;
        if (!mentioned)
            selector = selector_with_keys(selector, list_with(NULL, key), match, labels);
    }
    return selector;
}

static LIST(pod_term) merge_label_keys(LIST(pod_term) terms, LIST(label) labels)
{
    struct pointers merged = {0};
    bool has_keys = false;

    EACH (term, terms)
        has_keys |= term->match_label_keys || term->mismatch_label_keys;
    if (!has_keys)
        return terms;
    EACH (term, terms) {
        struct pod_term copy = *term;
        copy.selector = with_keys(copy.selector, term->match_label_keys, MATCH_IN, labels);
        copy.selector = with_keys(copy.selector, term->mismatch_label_keys, MATCH_NOT_IN, labels);
        pointers_add(&merged, pod_term_intern(&copy));
    }
    return pointers_to_list(&merged);
}

void draft_merge_label_keys(struct draft *draft)
{
    struct shape *shape = &draft->shape;

    shape->affinity = merge_label_keys(shape->affinity, draft->meta->labels);
    shape->anti_affinity = merge_label_keys(shape->anti_affinity, draft->meta->labels);
    shape->pod_preferences = merge_label_keys(shape->pod_preferences, draft->meta->labels);
}
