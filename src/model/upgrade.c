#include "model/upgrade.h"

#include "base/buffer.h"

const struct kind_info upgrade_kinds[UPGRADE_KIND_COUNT] = {
    [UPGRADE_VERSION] = {"ClusterVersion", "config.openshift.io", "v1", "clusterversions", false},
    [UPGRADE_POOL] = {"MachineConfigPool", "machineconfiguration.openshift.io", "v1", "machineconfigpools",
                      false},
};

enum upgrade_kind upgrade_kind_find(const char *api_version, const char *name)
{
    for (enum upgrade_kind kind = 0; kind < UPGRADE_KIND_COUNT; kind++) {
        if (strcmp(name, upgrade_kinds[kind].name) == 0 &&
            text_starts_with(api_version, atom_format("%s/", upgrade_kinds[kind].group)))
            return kind;
    }
    return UPGRADE_KIND_COUNT;
}

void upgrade_free(struct upgrade *upgrade)
{
    for (enum upgrade_kind kind = 0; kind < UPGRADE_KIND_COUNT; kind++)
        kept_map_free(&upgrade->objects[kind]);
}

const struct upgrade_condition *upgrade_condition_of(LIST(upgrade_condition) conditions, atom type)
{
    EACH (condition, conditions) {
        if (condition->type == type)
            return condition;
    }
    return NULL;
}

static atom desired_config(const struct node *node)
{
    return labels_get(node->meta->annotations, ATOM(MACHINE_CONFIG_ANNOTATION("desiredConfig")));
}

/* Pools' selectors overlap, but a configuration is named rendered-POOL-HASH. */
atom node_config_pool(const struct node *node)
{
    if (!text_starts_with(desired_config(node), "rendered-"))
        return NULL;

    const char *name = desired_config(node) + strlen("rendered-"), *end = strrchr(name, '-');
    return end ? atom_from_bytes(name, (size_t)(end - name)) : NULL;
}

bool node_is_reconfiguring(const struct node *node)
{
    LIST(label) annotations = node->meta->annotations;

    return desired_config(node) !=
               labels_get(annotations, ATOM(MACHINE_CONFIG_ANNOTATION("currentConfig"))) ||
           labels_get(annotations, ATOM(MACHINE_CONFIG_ANNOTATION("state"))) != ATOM("Done");
}
