#include "model/group_annotations.h"

#include <strings.h>

#define CAPACITY "capacity.cluster-autoscaler.kubernetes.io/"
#define OPENSHIFT "machine.openshift.io/"
#define MIN_SIZE "cluster-api-autoscaler-node-group-min-size"
#define MAX_SIZE "cluster-api-autoscaler-node-group-max-size"

enum { DEFAULT_MAX_PODS = 110, DESCRIBED_DEVICE_LIMIT = 1024 };

static bool read_size(const struct scalable *source, const char *name, int32_t *size, struct error *err)
{
    atom text = machine_annotation(source, name);
    char *end;

    if (!text)
        return true;
    long number = strtol(text, &end, 10);
    if (*end || number < 0 || number > GROUP_SIZE_LIMIT)
        return error_set(err, "annotation %s/%s: \"%s\" is not a number from 0 to %d",
                         source->meta->api_group, name, text, GROUP_SIZE_LIMIT);
    *size = (int32_t)number;
    return true;
}

bool group_has_bounds(const struct scalable *source)
{
    return machine_annotation(source, MAX_SIZE) != NULL;
}

bool group_read_bounds(struct node_group *group, struct error *err)
{
    if (!read_size(group->source, MIN_SIZE, &group->min_size, err) ||
        !read_size(group->source, MAX_SIZE, &group->max_size, err))
        return false;
    return group->min_size <= group->max_size ||
           error_set(err, "its minimum size, %d, is above its maximum, %d", group->min_size, group->max_size);
}

static bool parse_ratio(const char *text, double *ratio)
{
    char *end;
    double number = strtod(text, &end);
    bool valid = end != text && !*end && number >= 0 && number <= 1;

    if (valid)
        *ratio = number;
    return valid;
}

static bool parse_wait(const char *text, int64_t *ms)
{
    int64_t parsed;
    bool valid = duration_parse(text, &parsed) && parsed >= 0;

    if (valid)
        *ms = parsed;
    return valid;
}

static bool read_option(struct group_options *options, const char *name, const char *text, struct error *err)
{
    static const char not_ratio[] = "is not a number from 0 to 1",
                      not_wait[] = "is not a duration such as 10m";
    const char *fault = "is for an option that does not exist";

    if (strcasecmp(name, "scaledownutilizationthreshold") == 0) {
        fault = parse_ratio(text, &options->utilization_threshold) ? NULL : not_ratio;
    } else if (strcasecmp(name, "scaledowngpuutilizationthreshold") == 0) {
        fault = parse_ratio(text, &options->gpu_utilization_threshold) ? NULL : not_ratio;
    } else if (strcasecmp(name, "scaledownunneededtime") == 0) {
        fault = parse_wait(text, &options->unneeded_ms) ? NULL : not_wait;
    } else if (strcasecmp(name, "scaledownunreadytime") == 0) {
        fault = parse_wait(text, &options->unready_ms) ? NULL : not_wait;
    } else if (strcasecmp(name, "maxnodeprovisiontime") == 0) {
        fault = parse_wait(text, &options->provision_ms) ? NULL : not_wait;
    } else if (strcasecmp(name, "maxnodestartuptime") == 0) {
        fault = parse_wait(text, &options->startup_ms) ? NULL : not_wait;
    } else if (strcasecmp(name, "ignoredaemonsetsutilization") == 0) {
        bool yes = strcasecmp(text, "true") == 0;
        fault = yes || strcasecmp(text, "false") == 0 ? NULL : "is neither true nor false";
        options->ignore_daemon_utilization = fault ? options->ignore_daemon_utilization : yes;
    }
    return !fault || error_set(err, "\"%s\" %s", text, fault);
}

bool group_read_options(struct node_group *group, struct error *err)
{
    const struct machine_meta *meta = group->source->meta;
    atom prefix = atom_format("%s/autoscaling-options-", meta->api_group);
    size_t length = strlen(prefix);
    bool valid = true;

    EACH (annotation, meta->annotations) {
        if (annotation->value && strncmp(atom_text(annotation->key), prefix, length) == 0 &&
            !read_option(&group->options, annotation->key + length, annotation->value, err))
            valid = error_wrap(err, "annotation %s", annotation->key);
    }
    return valid;
}

static bool read_capacity(LIST(label) annotations, LIST(resource) *capacity, struct error *err)
{
    atom gpu = labels_get(annotations, ATOM(CAPACITY "gpu-type"));

    /* A driver's GPUs are devices, and not a resource of the node. */
    if (!gpu && !labels_get(annotations, ATOM(CAPACITY "dra-driver")))
        gpu = ATOM("nvidia.com/gpu");

    const struct {
        const char *key, *unit;
        atom resource;
    } rows[] = {
        /* A later row overrides an earlier one. */
        {OPENSHIFT "vCPU", "", RESOURCE_CPU},
        {OPENSHIFT "memoryMb", "Mi", RESOURCE_MEMORY},
        {OPENSHIFT "GPU", "", gpu},
        {OPENSHIFT "maxPods", "", RESOURCE_PODS},
        {CAPACITY "cpu", "", RESOURCE_CPU},
        {CAPACITY "memory", "", RESOURCE_MEMORY},
        {CAPACITY "ephemeral-disk", "", RESOURCE_EPHEMERAL_STORAGE},
        {CAPACITY "gpu-count", "", gpu},
        {CAPACITY "maxPods", "", RESOURCE_PODS},
    };

    for (size_t i = 0; i < COUNT_OF(rows); i++) {
        atom text = labels_get(annotations, atom_from(rows[i].key));
        nanos quantity = 0;
        if (text && (!quantity_parse(atom_format("%s%s", text, rows[i].unit), &quantity) || quantity < 0))
            return error_set(err, "annotation %s: \"%s\" is not a quantity", rows[i].key, text);
        if (quantity > 0 && rows[i].resource)
            *capacity =
                resources_with(*capacity, rows[i].resource, quantity_amount(rows[i].resource, quantity));
    }
    if (!resources_get(*capacity, RESOURCE_PODS))
        *capacity = resources_with(*capacity, RESOURCE_PODS, DEFAULT_MAX_PODS);
    return true;
}

/* Their names and their one attribute are those that cluster-autoscaler imagines. */
static bool read_devices(struct node_group *group, struct error *err)
{
    LIST(label) annotations = group->source->meta->annotations;
    atom driver = labels_get(annotations, ATOM(CAPACITY "dra-driver")), name = group->source->meta->name;
    atom text = labels_get(annotations, ATOM(CAPACITY "gpu-count"));
    nanos quantity = 0;

    text = text ? text : labels_get(annotations, ATOM(OPENSHIFT "GPU"));
    if (!driver || !text || !quantity_parse(text, &quantity) || quantity <= 0)
        return true;
    int64_t count = quantity_amount(RESOURCE_PODS, quantity);
    if (count > DESCRIBED_DEVICE_LIMIT)
        return error_set(err, "annotation " CAPACITY "dra-driver: %s GPUs are more than the limit of %d",
                         text, DESCRIBED_DEVICE_LIMIT);

    const struct attribute_value *gpu =
        attribute_value_intern(&(struct attribute_value){.text = ATOM("gpu"), .type = ATTRIBUTE_STRING});
    const struct device_attribute *type = device_attribute_intern(
        &(struct device_attribute){.name = ATOM("type"), .values = list_with(NULL, gpu)});
    struct device device = {.traits = device_traits_intern(&(struct device_traits){
                                .driver = driver, .attributes = list_with(NULL, type)}),
                            .reach = device_reach_intern(&(struct device_reach){.node_name = name})};
    struct pointers devices = {0};

    for (int i = 0; i < count; i++) {
        device.id = device_id_intern(&(struct device_id){driver, name, atom_format("gpu-%d", i)});
        pointers_add(&devices, device_intern(&device));
    }
    group->described_slices =
        list_with(NULL, device_slice_intern(&(struct device_slice){
                            .meta = meta_intern(&(struct meta){.kind = KIND_DEVICE_SLICE, .name = name}),
                            .driver = driver,
                            .pool = name,
                            .reach = device.reach,
                            .devices = pointers_to_list(&devices),
                            .pool_size = 1}));
    return true;
}

/* The items between commas, without the space around them. */
static atom_list split(const char *text)
{
    struct pointers items = {0};

    for (text = atom_text(text); *(text += strspn(text, ", \t\r\n")); text += strcspn(text, ",")) {
        size_t length = strcspn(text, ",");
        while (strchr(" \t\r\n", text[length - 1]))
            length--;
        pointers_add(&items, atom_from_bytes(text, length));
    }
    return pointers_to_list(&items);
}

/* key=value, or a key alone, in the first `length` bytes. */
static struct label parse_pair(const char *text, size_t length)
{
    size_t key_length = MIN(strcspn(text, "="), length);

    return (struct label){
        atom_from_bytes(text, key_length),
        key_length < length ? atom_from_bytes(text + key_length + 1, length - key_length - 1) : NULL};
}

static bool add_pairs(const char *text, LIST(label) *labels, struct error *err)
{
    EACH (item, split(text)) {
        struct label label = parse_pair(item, strlen(item));
        if (!label.key || !strchr(item, '='))
            return error_set(err, "\"%s\" is not key=value", item);
        *labels = labels_with(*labels, label.key, label.value);
    }
    return true;
}

static const struct taint *parse_taint(const char *text)
{
    const char *colon = strrchr(text, ':');

    for (enum effect effect = EFFECT_NO_SCHEDULE; colon && effect <= EFFECT_NO_EXECUTE; effect++) {
        struct label pair = parse_pair(text, (size_t)(colon - text));
        if (pair.key && strcmp(colon + 1, effect_names[effect]) == 0)
            return taint_intern(&(struct taint){.key = pair.key, .value = pair.value, .effect = effect});
    }
    return NULL;
}

static bool names_effect(const char *taint)
{
    const char *colon = strchr(taint, ':');

    return colon && colon[1];
}

bool group_check_taint_effects(const struct node_group *group, struct error *err)
{
    EACH (item, split(labels_get(group->source->meta->annotations, ATOM(CAPACITY "taints")))) {
        if (!names_effect(item))
            return error_set(err, "annotation " CAPACITY "taints: \"%s\" is not key=value:Effect", item);
    }
    return true;
}

/* A node has one taint for each key and effect. */
static LIST(taint) taints_with(LIST(taint) taints, const struct taint *taint)
{
    struct pointers kept = {0};

    EACH (other, taints) {
        if (other->key != taint->key || other->effect != taint->effect)
            pointers_add(&kept, other);
    }
    pointers_add(&kept, taint);
    return pointers_to_list(&kept);
}

static bool add_taints(const char *text, LIST(taint) *taints, struct error *err)
{
    EACH (item, split(text)) {
        if (!names_effect(item))
            continue;
        const struct taint *taint = parse_taint(item);
        if (!taint)
            return error_set(err, "\"%s\" is not key=value:Effect", item);
        *taints = taints_with(*taints, taint);
    }
    return true;
}

static bool add_attach_limits(const char *text, LIST(resource) *limits, struct error *err)
{
    LIST(label) pairs = NULL;

    if (!add_pairs(text, &pairs, err))
        return false;
    EACH (pair, pairs) {
        nanos count;
        if (!quantity_parse(atom_text(pair->value), &count) || count < 0)
            return error_set(err, "\"%s\" is not a number of volumes", atom_text(pair->value));
        if (count > 0) /* 0 stands for no limit */
            *limits = resources_with(*limits, pair->key, quantity_amount(RESOURCE_PODS, count));
    }
    return true;
}

static LIST(label) platform_labels(const struct machine_template *template, atom architecture)
{
    atom system = template && template->operating_system ? template->operating_system : ATOM("linux");

    if (template && template->architecture)
        architecture = template->architecture;
    return labels_with(labels_with(NULL, ATOM("kubernetes.io/os"), system), ATOM("kubernetes.io/arch"),
                       architecture ? architecture : ATOM("amd64"));
}

bool group_read_description(struct node_group *group, const struct machine_template *template,
                            atom default_architecture, struct error *err)
{
    LIST(label) annotations = group->source->meta->annotations;
    struct meta meta = {.kind = KIND_NODE,
                        .name = group->source->meta->name,
                        .labels = platform_labels(template, default_architecture)};
    struct node node = {.capacity = template ? template->capacity : NULL,
                        .taints = group->source->node_taints,
                        .ready = true};

    EACH (label, group->source->node_labels)
        meta.labels = labels_with(meta.labels, label->key, label->value);
    if (!add_pairs(labels_get(annotations, ATOM(CAPACITY "labels")), &meta.labels, err))
        return error_wrap(err, "annotation " CAPACITY "labels");
    if (!add_taints(labels_get(annotations, ATOM(CAPACITY "taints")), &node.taints, err))
        return error_wrap(err, "annotation " CAPACITY "taints");
    if (!add_attach_limits(labels_get(annotations, ATOM(CAPACITY "csi-driver")), &group->attach_limits, err))
        return error_wrap(err, "annotation " CAPACITY "csi-driver");
    if (!read_capacity(annotations, &node.capacity, err) || !read_devices(group, err))
        return false;
    node.allocatable = node.capacity;
    node.meta = meta_intern(&meta);
    if (resources_get(node.capacity, RESOURCE_CPU) && resources_get(node.capacity, RESOURCE_MEMORY))
        group->described = node_intern(&node);
    return true;
}

const struct group_filter *group_filter_parse(const char *text, struct error *err)
{
    static const char prefix[] = "clusterapi:";
    LIST(label) pairs = NULL;

    if (strncmp(text, prefix, sizeof prefix - 1) != 0) {
        error_set(err, "\"%s\" does not start with %s", text, prefix);
        return NULL;
    }
    if (!add_pairs(text + sizeof prefix - 1, &pairs, err))
        return NULL;
    return group_filter_intern(&(struct group_filter){
        .namespace = labels_get(pairs, ATOM("namespace")),
        .cluster_name = labels_get(pairs, ATOM("clusterName")),
        .labels = labels_without(labels_without(pairs, ATOM("namespace")), ATOM("clusterName"))});
}
