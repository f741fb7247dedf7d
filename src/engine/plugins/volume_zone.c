/* VolumeZone: a volume labelled with zones or regions can be used only there. */
#include "engine/plugins/plugin.h"

static bool is_zone_key(atom key)
{
    return key == LABEL_ZONE || key == LABEL_REGION || key == LABEL_BETA_ZONE || key == LABEL_BETA_REGION;
}

/* A volume in several zones lists them as a__b. */
static bool lists(const char *zones, const char *zone)
{
    for (;;) {
        const char *separator = strstr(zones, "__");
        size_t length = separator ? (size_t)(separator - zones) : strlen(zones);
        if (length == strlen(zone) && strncmp(zones, zone, length) == 0)
            return true;
        if (!separator)
            return false;
        zones = separator + 2;
    }
}

static bool test_zone(const void *input, const struct node *node)
{
    const struct label *wanted = input, *label = labels_find(node->meta->labels, wanted->key);

    if (!label && (wanted->key == LABEL_BETA_ZONE || wanted->key == LABEL_BETA_REGION))
        label = labels_find(node->meta->labels, wanted->key == LABEL_BETA_ZONE ? LABEL_ZONE : LABEL_REGION);
    if (label)
        return lists(wanted->value, atom_text(label->value));
    EACH (other, node->meta->labels) {
        if (is_zone_key(other->key))
            return false;
    }
    return true; /* a node in no zone at all suits any volume */
}

static const char *prefilter(struct attempt *attempt)
{
    EACH (mount, attempt->pod->shape->mounts) {
        const struct claim *claim = attempt_claim(attempt, mount);
        if (claim && !mount->ephemeral_claim && claim->volume_name &&
            !cluster_get(attempt->cluster, KIND_VOLUME, NULL, claim->volume_name))
            return attempt_not_found(attempt, "persistentvolume", claim->volume_name);
    }
    return NULL;
}

static void describe(const struct attempt *attempt, const void *context, const struct host *host,
                     struct buffer *out)
{
    const struct label *label = context;

    (void)attempt, (void)host;
    buffer_format(out, "its volume is in %s=%s", label->key, label->value);
}

static void filter(struct attempt *attempt)
{
    static const struct node_test is_in_zone = {.passes = test_zone};

    EACH (mount, attempt->pod->shape->mounts) {
        const struct claim *claim = mount->ephemeral_claim ? NULL : attempt_claim(attempt, mount);
        const struct volume *volume =
            claim ? cluster_get(attempt->cluster, KIND_VOLUME, NULL, claim->volume_name) : NULL;
        EACH (label, volume ? volume->meta->labels : NULL) {
            if (is_zone_key(label->key) && label->value)
                attempt_reject(attempt,
                               (struct rejection){.reason = "node(s) had no available volume zone",
                                                  .nodes = attempt_failing(attempt, &is_in_zone, label),
                                                  .describe = describe,
                                                  .context = label});
        }
    }
}

const struct plugin volume_zone_plugin = {.prefilter = prefilter,
                                          .filter = filter,
                                          .retry_on = CHANGE_NODE_LABELS | CHANGE_STORAGE,
                                          .may_help = storage_change_may_help};
