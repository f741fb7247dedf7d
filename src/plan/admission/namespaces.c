#include "plan/admission/namespaces.h"

#include "model/policy.h"

static const struct namespace_policy *namespace_of(const struct cluster *cluster, const struct meta *meta)
{
    return cluster_get(cluster, KIND_NAMESPACE, NULL, meta->namespace);
}

/* Most servers run without the plugin that adds them, so a pod that lacks them is believed. */
static void add_tolerations(const struct cluster *cluster, const struct namespace_policy *namespace,
                            struct draft *draft, struct warnings *warnings)
{
    const struct pod *witness =
        admission_index_witness(&cluster->admission, &(struct pod){.meta = draft->meta});

    EACH (toleration, namespace->default_tolerations) {
        if (!witness || list_has(witness->shape->tolerations, toleration))
            draft_tolerate(draft, list_with(NULL, toleration));
    }
    if (namespace->default_tolerations && !witness)
        warnings_add(warnings,
                     "new pods get the default tolerations of namespace %s here; whether the API server "
                     "runs PodTolerationRestriction, which adds them, is not known",
                     namespace->meta->name);
}

void apply_namespace(const struct cluster *cluster, struct draft *draft, struct warnings *warnings)
{
    const struct namespace_policy *namespace = namespace_of(cluster, draft->meta);

    if (!namespace)
        return;
    draft_select(draft, namespace->node_labels);
    add_tolerations(cluster, namespace, draft, warnings);
}

atom namespace_refuses_all(const struct cluster *cluster, atom name)
{
    const struct namespace_policy *namespace = cluster_get(cluster, KIND_NAMESPACE, NULL, name);

    if (namespace && namespace->absent)
        return atom_format("namespaces \"%s\" not found", name);
    if (namespace && namespace->meta->deletion_s)
        return atom_format("unable to create new content in namespace %s because it is being terminated",
                           name);
    return NULL;
}

static bool is_allowed(LIST(toleration) allowed, const struct toleration *toleration)
{
    const char *added_by_server = "node.kubernetes.io/";

    EACH (wider, allowed) {
        if ((wider->key == toleration->key || (!wider->key && wider->any_value)) &&
            (wider->effect == EFFECT_ANY || wider->effect == toleration->effect) &&
            (wider->any_value || (!toleration->any_value && wider->order == toleration->order &&
                                  wider->value == toleration->value)))
            return true;
    }
    return !allowed || strncmp(atom_text(toleration->key), added_by_server, strlen(added_by_server)) == 0;
}

atom namespace_refuses(const struct cluster *cluster, const struct pod *pod)
{
    const struct namespace_policy *namespace = namespace_of(cluster, pod->meta);

    if (!namespace)
        return NULL;
    if (namespace->malformed)
        return atom_format("annotation %s of namespace %s is malformed", namespace->malformed,
                           namespace->meta->name);
    if (conflicting_node_label(pod->shape, namespace->node_labels))
        return ATOM("pod node label selector conflicts with its namespace node label selector");
    EACH (toleration, pod->shape->tolerations) {
        if (!is_allowed(namespace->allowed_tolerations, toleration))
            return ATOM("pod tolerations conflict with its namespace whitelist");
    }
    return namespace_refuses_all(cluster, pod->meta->namespace);
}
