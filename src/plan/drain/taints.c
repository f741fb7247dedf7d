#include "plan/drain/taints.h"

const struct node *node_steered(const struct node *node, atom taint_key, bool away)
{
    struct node copy = *node;
    struct pointers taints = {0};

    EACH (taint, node->taints) {
        if (taint->key != taint_key)
            pointers_add(&taints, taint);
    }
    if (away)
        pointers_add(&taints,
                     taint_intern(&(struct taint){.key = taint_key, .effect = EFFECT_PREFER_NO_SCHEDULE}));
    copy.taints = pointers_to_list(&taints);
    return node_intern(&copy);
}

const struct node *node_with_cordon(const struct node *node)
{
    const struct taint *taint =
        taint_intern(&(struct taint){.key = TAINT_UNSCHEDULABLE, .effect = EFFECT_NO_SCHEDULE});
    struct node copy = *node;

    copy.cordoned = true;
    if (!list_has(copy.taints, taint))
        copy.taints = list_with(copy.taints, taint);
    return node_intern(&copy);
}

const struct node *node_returned(const struct node *node)
{
    struct node copy = *node;
    struct pointers taints = {0};

    EACH (taint, node->taints) {
        if (!taint_is_transient(taint))
            pointers_add(&taints, taint);
    }
    copy.taints = pointers_to_list(&taints);
    copy.cordoned = false;
    return node_intern(&copy);
}
