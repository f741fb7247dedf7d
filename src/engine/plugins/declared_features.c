/* NodeDeclaredFeatures: a node must declare every feature that the pod's fields imply. */
#include "engine/plugins/plugin.h"

static atom first_missing(atom_list features, const struct node *node)
{
    EACH (feature, features) {
        if (!list_has(node->declared_features, feature))
            return feature;
    }
    return NULL;
}

static bool test_features(const void *features, const struct node *node)
{
    return !first_missing(features, node);
}

static void describe(const struct attempt *attempt, const void *context, const struct host *host,
                     struct buffer *out)
{
    (void)context;
    buffer_format(out, "does not declare the feature %s",
                  first_missing(attempt->pod->shape->node_features, host->node));
}

static void filter(struct attempt *attempt)
{
    static const struct node_test declares = {.passes = test_features};
    atom_list features = attempt->pod->shape->node_features;

    if (!features || feature_is_switched_off(&attempt->cluster->features, FEATURE_DECLARED_FEATURES))
        return;
    attempt_reject(attempt, (struct rejection){.reason = "node(s) didn't match Pod's required features",
                                               .nodes = attempt_failing(attempt, &declares, features),
                                               .describe = describe});
}

const struct plugin declared_features_plugin = {.filter = filter, .retry_on = CHANGE_NODE_FEATURES};
