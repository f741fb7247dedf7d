#include "plan/admission/injection.h"

#include "engine/owners.h"

static const struct container *container_named(const struct pod_spec *spec, atom name)
{
    EACH (container, spec->containers) {
        if (container->name == name)
            return container;
    }
    return NULL;
}

/* Webhooks point images at mirrors, and pin them to digests. */
static bool is_same_image(atom a, atom b)
{
    const char *first = strrchr(atom_text(a), '/'), *second = strrchr(atom_text(b), '/');

    first = first ? first + 1 : atom_text(a);
    second = second ? second + 1 : atom_text(b);
    return strcspn(first, "@") == strcspn(second, "@") && strncmp(first, second, strcspn(first, "@")) == 0;
}

static bool has_containers_of(const struct pod *pod, const struct pod *template, bool and_images)
{
    EACH (wanted, template->shape->spec->containers) {
        const struct container *found = container_named(pod->shape->spec, wanted->name);
        if (!found || (and_images && !is_same_image(found->image, wanted->image)))
            return false;
    }
    return true;
}

atom container_left_out(const struct pod *earlier, const struct pod *later)
{
    EACH (container, earlier->shape->spec->containers) {
        if (container->name && container->requests && !container_named(later->shape->spec, container->name))
            return container->name;
    }
    return NULL;
}

static bool asks_more(const struct pod *pod, const struct pod *template)
{
    EACH (written, template->shape->spec->containers) {
        EACH (request, written->requests) {
            if (resources_get(container_named(pod->shape->spec, written->name)->requests, request->name) >
                request->amount)
                return true;
        }
    }
    return false;
}

enum revision { REVISION_SAME, REVISION_OTHER, REVISION_NOT_KNOWN };

static enum revision revision_of(const struct pod *pod, const struct workload *maker)
{
    enum kind kind = maker->meta->kind;
    atom key = kind == KIND_DAEMON_SET ? ATOM("pod-template-generation") : ATOM("controller-revision-hash");
    atom label = labels_get(pod->meta->labels, key);

    if (kind == KIND_JOB || (kind == KIND_REPLICA_SET && labels_find(pod->meta->labels, LABEL_TEMPLATE_HASH)))
        return REVISION_SAME; /* such a template never changes */
    if (label && maker->update_revision)
        return label == maker->update_revision ? REVISION_SAME : REVISION_OTHER;
    return maker->is_updating ? REVISION_OTHER : REVISION_NOT_KNOWN;
}

bool evidence_find(const struct cluster *cluster, const struct pod *witness, struct evidence *evidence,
                   struct warnings *warnings)
{
    const struct workload *maker = controller_of(cluster, witness);

    maker = maker ? maker : workload_of(cluster, witness);
    maker = maker && maker->previous ? maker->previous : maker;
    if (!maker || !maker->template || !maker->template->shape->spec || !pod_shows_admission(witness))
        return false;

    const struct pod *template = maker->template;
    enum revision revision = revision_of(witness, maker);
    enum kind kind = maker->meta->kind;
    *evidence = (struct evidence){witness, template,
                                  .may_be_edited = revision != REVISION_SAME && kind != KIND_STATEFUL_SET &&
                                                   kind != KIND_DAEMON_SET && !maker->meta->controller};
    evidence->is_proven = revision == REVISION_SAME;
    if (revision != REVISION_OTHER && has_containers_of(witness, template, !evidence->is_proven)) {
        if (!evidence->is_proven && asks_more(witness, template))
            warnings_add(warnings,
                         "%s has pods that ask more than its template, which is taken to have shrunk; "
                         "whether a webhook raises their requests is not known",
                         workload_title(cluster, witness));
        return true;
    }
    EACH (container, witness->shape->spec->containers) {
        if (container->name && !container_named(template->shape->spec, container->name))
            warnings_add(warnings,
                         "%s has earlier pods with container %s, which its template lacks; whether a "
                         "webhook adds it to new ones is not known",
                         workload_title(cluster, witness), container->name);
    }
    return false;
}

/* What the template leaves out, a LimitRange or a new revision may have settled since. */
static LIST(resource) raised(LIST(resource) own, LIST(resource) shown, LIST(resource) written, bool is_proven)
{
    EACH (resource, shown) {
        const struct resource *before = resources_find(written, resource->name),
                              *now = resources_find(own, resource->name);
        if (before ? is_proven && resource->amount > before->amount && now && resource->amount > now->amount
                   : !now)
            own = resources_with(own, resource->name, resource->amount);
    }
    return own;
}

static const struct container *as_mutated(const struct evidence *evidence, const struct container *own)
{
    const struct container *shown = container_named(evidence->witness->shape->spec, own->name),
                           *written = container_named(evidence->template->shape->spec, own->name),
                           *expected = container_named(evidence->expected->shape->spec, own->name);
    struct container mutated = *own;

    if (!shown || !written || (shown->requests == expected->requests && shown->limits == expected->limits))
        return own;
    mutated.requests = raised(own->requests, shown->requests, written->requests, evidence->is_proven);
    mutated.limits = raised(own->limits, shown->limits, written->limits, evidence->is_proven);
    EACH (request,
          mutated.requests != own->requests || mutated.limits != own->limits ? mutated.requests : NULL) {
        const struct resource *limit = resources_find(mutated.limits, request->name);
        if (limit && limit->amount < request->amount)
            mutated.limits = resources_with(mutated.limits, request->name, request->amount);
    }
    return container_intern(&mutated);
}

/* Added sidecars go first, where they count beside every init container. */
static void carry_containers(const struct evidence *evidence, struct draft *draft)
{
    struct pointers containers = {0};

    EACH (shown, evidence->witness->shape->spec->containers) {
        if (container_named(evidence->template->shape->spec, shown->name) ||
            container_named(&draft->spec, shown->name))
            continue;
        pointers_add(&containers, shown);
        draft->shape.images = list_with(draft->shape.images, shown->image);
    }
    EACH (own, draft->spec.containers)
        pointers_add(&containers, as_mutated(evidence, own));
    draft->spec.containers = pointers_to_list(&containers);
}

static void carry_tolerations(const struct evidence *evidence, struct draft *draft)
{
    EACH (toleration, evidence->witness->shape->tolerations) {
        bool follows_request =
            resource_is_extended(toleration->key) && shape_request(evidence->witness->shape, toleration->key);
        if (!list_has(evidence->expected->shape->tolerations, toleration) &&
            (follows_request ? shape_request(&draft->shape, toleration->key) != NULL
                             : !evidence->may_be_edited))
            draft_tolerate(draft, list_with(NULL, toleration));
    }
}

static bool requires_key(const struct node_selector *selector, atom key)
{
    EACH (requirement, selector ? selector->all_of : NULL) {
        if (requirement->key == key)
            return true;
    }
    return false;
}

/* Terms that a node matches if it matches one of each list. */
static LIST(node_term) both(LIST(node_term) firsts, LIST(node_term) seconds)
{
    LIST(node_term) terms = NULL;

    EACH (first, firsts) {
        EACH (second, seconds) {
            struct node_term term = {.labels = list_union(first->labels, second->labels),
                                     .names = list_union(first->names, second->names)};
            terms = list_union(terms, list_with(NULL, node_term_intern(&term)));
        }
    }
    return firsts ? terms : seconds;
}

static void carry_node_selector(const struct evidence *evidence, struct draft *draft)
{
    const struct node_selector *shown = evidence->witness->shape->node_selector,
                               *expected = evidence->expected->shape->node_selector;
    LIST(node_term) expected_terms = expected ? expected->any_of : NULL;

    if (!shown)
        return;
    EACH (requirement, shown->all_of) {
        if (!requires_key(expected, requirement->key) &&
            !requires_key(draft->shape.node_selector, requirement->key))
            draft_require(draft, list_with(NULL, requirement));
    }
    if (!shown->any_of || shown->any_of == expected_terms || pod_is_daemon(evidence->witness) ||
        (evidence->may_be_edited && expected_terms))
        return;

    struct node_selector own =
        draft->shape.node_selector ? *draft->shape.node_selector : (struct node_selector){0};
    own.any_of = own.any_of == expected_terms ? shown->any_of : both(own.any_of, shown->any_of);
    draft->shape.node_selector = node_selector_intern(&own);
}

/* A term with label keys has taken values from its own pod. */
static LIST(pod_term) with_added_terms(LIST(pod_term) own, LIST(pod_term) shown, LIST(pod_term) expected)
{
    EACH (term, shown) {
        if (!term->match_label_keys && !term->mismatch_label_keys && !list_has(expected, term))
            own = list_union(own, list_with(NULL, term));
    }
    return own;
}

static void carry_neighbour_rules(const struct shape *shown, const struct shape *expected, struct shape *own)
{
    own->affinity = with_added_terms(own->affinity, shown->affinity, expected->affinity);
    own->anti_affinity = with_added_terms(own->anti_affinity, shown->anti_affinity, expected->anti_affinity);
    EACH (spread, shown->spreads) {
        if (!spread->match_label_keys && !list_has(expected->spreads, spread))
            own->spreads = list_union(own->spreads, list_with(NULL, spread));
    }
    EACH (port, shown->ports) {
        if (!list_has(expected->ports, port))
            own->ports = list_union(own->ports, list_with(NULL, port));
    }
}

static void carry_spec(const struct evidence *evidence, struct pod_spec *own)
{
    const struct pod_spec *shown = evidence->witness->shape->spec, *written = evidence->template->shape->spec;

    if (!shown->security_unknown &&
        !written->security_unknown) { /* as OpenShift fills in security contexts */
        uint32_t cured = written->breaches & ~shown->breaches & DEFAULTED_BREACHES;
        own->breaches =
            (own->breaches & ~cured) | (evidence->may_be_edited ? 0 : shown->breaches & ~written->breaches);
    }
    if (!written->runtime_class && !own->runtime_class && !evidence->may_be_edited)
        own->runtime_class = shown->runtime_class;
    if (!own->overhead && own->runtime_class == shown->runtime_class)
        own->overhead = shown->overhead;
}

void apply_injection(const struct evidence *evidence, struct draft *draft)
{
    carry_containers(evidence, draft);
    carry_tolerations(evidence, draft);
    carry_node_selector(evidence, draft);
    carry_neighbour_rules(evidence->witness->shape, evidence->expected->shape, &draft->shape);
    carry_spec(evidence, &draft->spec);
}
