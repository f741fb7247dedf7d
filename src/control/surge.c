#include "control/surge.h"

#include "codec/format/format.h"

#define LABEL_SURGE ATOM("berth/surge") /* v1.FROM.TO, or on an autoscaler v1.MIN.MAX.TO */
#define LABEL_SURGE_NODE ATOM("berth/surge-node")

static const struct api_resource autoscalers = {"autoscaling", "v2", "horizontalpodautoscalers", false};

static bool read_numbers(const char *label, int32_t *numbers, size_t count)
{
    if (!label || strncmp(label, "v1", 2) != 0)
        return false;
    label += 2;
    for (size_t i = 0; i < count; i++) {
        char *end;
        long number = *label == '.' ? strtol(label + 1, &end, 10) : -1;
        if (number < 0 || number > INT32_MAX || end == label + 1)
            return false;
        numbers[i] = (int32_t)number;
        label = end;
    }
    return !*label;
}

struct surge surge_of(const struct workload *deployment)
{
    int32_t numbers[2];

    if (deployment->meta->kind != KIND_DEPLOYMENT ||
        !read_numbers(labels_get(deployment->meta->labels, LABEL_SURGE), numbers, 2))
        return (struct surge){0};
    return (struct surge){labels_get(deployment->meta->labels, LABEL_SURGE_NODE), numbers[0], numbers[1]};
}

static const char *label_of(struct doc *object, atom key)
{
    return doc_get_text(doc_get(doc_get(object, "metadata"), "labels"), key);
}

static int32_t spec_number(struct doc *object, const char *name)
{
    return (int32_t)field_integer(doc_get(object, "spec"), name, 0, 0, INT32_MAX - 1, 1);
}

static void write_labels(struct json *metadata, atom surge, atom node_uid)
{
    json_begin_object(metadata, "labels");
    json_string(metadata, LABEL_SURGE, surge);
    json_string(metadata, LABEL_SURGE_NODE, node_uid);
    json_end_object(metadata);
}

static bool read_label(struct doc *object, int32_t *numbers, size_t count, struct error *err)
{
    return read_numbers(label_of(object, LABEL_SURGE), numbers, count) ||
           error_set(err, "label %s=%s is not of version 1, so a later berth may have written it",
                     LABEL_SURGE, label_of(object, LABEL_SURGE));
}

static bool raise_deployment(void *context, struct doc *object, struct json *metadata, struct json *spec,
                             struct error *err)
{
    struct surge *surge = context;
    int32_t numbers[2] = {0};

    if (!object)
        return true;
    if (label_of(object, LABEL_SURGE)) {
        bool known = read_label(object, numbers, 2, err);
        surge->to = numbers[1];
        return known;
    }
    surge->from = spec_number(object, "replicas");
    surge->to = surge->from + 1;
    write_labels(metadata, atom_format("v1.%d.%d", surge->from, surge->to), surge->node_uid);
    json_integer(spec, "replicas", surge->to);
    return true;
}

static bool raise_autoscaler(void *context, struct doc *object, struct json *metadata, struct json *spec,
                             struct error *err)
{
    const struct surge *surge = context;
    int32_t least = spec_number(object, "minReplicas"), most = spec_number(object, "maxReplicas");

    (void)err;
    if (!object || label_of(object, LABEL_SURGE) || least >= surge->to)
        return true;
    write_labels(metadata, atom_format("v1.%d.%d.%d", least, most, surge->to), surge->node_uid);
    json_integer(spec, "minReplicas", surge->to);
    json_integer(spec, "maxReplicas", MAX(most, surge->to));
    return true;
}

static bool lower_deployment(void *context, struct doc *object, struct json *metadata, struct json *spec,
                             struct error *err)
{
    int32_t numbers[2] = {0};

    (void)context;
    if (!label_of(object, LABEL_SURGE))
        return true;
    if (!read_label(object, numbers, 2, err))
        return false;
    write_labels(metadata, NULL, NULL);
    if (spec_number(object, "replicas") == numbers[1])
        json_integer(spec, "replicas", numbers[0]);
    return true;
}

static bool lower_autoscaler(void *context, struct doc *object, struct json *metadata, struct json *spec,
                             struct error *err)
{
    int32_t numbers[3] = {0};

    (void)context;
    if (!label_of(object, LABEL_SURGE))
        return true;
    if (!read_label(object, numbers, 3, err))
        return false;
    write_labels(metadata, NULL, NULL);
    if (spec_number(object, "minReplicas") != numbers[2])
        return true;
    json_integer(spec, "minReplicas", numbers[0]);
    if (spec_number(object, "maxReplicas") == MAX(numbers[1], numbers[2]))
        json_integer(spec, "maxReplicas", numbers[1]);
    return true;
}

static bool scales(struct doc *autoscaler, const struct workload *deployment)
{
    struct doc *target = doc_get(doc_get(autoscaler, "spec"), "scaleTargetRef");

    return atom_from(doc_get_text(target, "kind")) == ATOM("Deployment") &&
           atom_from(doc_get_text(target, "name")) == deployment->meta->name;
}

/* Edits a list's items: all of them, or the autoscalers of `deployment`. */
static bool edit_listed(struct link *link, struct api_resource resource, atom list_path,
                        const struct workload *deployment, link_editor *editor, void *context,
                        struct error *err)
{
    struct pointers found = {0};
    struct doc *list;

    if (!link_get(link, list_path, &list, err))
        return false;
    DOC_EACH (item, doc_get(list, "items")) {
        struct doc *metadata = doc_get(item, "metadata");
        if (!deployment || scales(item, deployment))
            pointers_add(&found, api_path(resource, doc_get_text(metadata, "namespace"),
                                          doc_get_text(metadata, "name"), NULL));
    }
    AUTO(retained) paths = retain(pointers_to_list(&found));
    EACH (path, (atom_list)paths.value) {
        if (!link_edit(link, path, editor, context, err))
            return false;
    }
    return true;
}

static bool edit_autoscalers(struct link *link, const struct workload *deployment, link_editor *editor,
                             void *context, struct error *err)
{
    return edit_listed(link, autoscalers, api_path(autoscalers, deployment->meta->namespace, NULL, NULL),
                       deployment, editor, context, err);
}

static const struct workload *current(const struct cluster *cluster, const void *deployment)
{
    return cluster_get(cluster, KIND_DEPLOYMENT, meta_of(deployment)->namespace, meta_of(deployment)->name);
}

static bool shows_surge(const struct cluster *cluster, const void *deployment)
{
    return !current(cluster, deployment) || surge_of(current(cluster, deployment)).node_uid;
}

static bool shows_no_surge(const struct cluster *cluster, const void *deployment)
{
    return !current(cluster, deployment) || !surge_of(current(cluster, deployment)).node_uid;
}

bool surge_begin(struct link *link, const struct workload *deployment, atom node_uid, struct error *err)
{
    AUTO(retained) kept = retain(deployment);
    AUTO(retained) kept_uid = retain(node_uid);
    struct surge surge = {.node_uid = node_uid};

    if (!link_edit(link, object_path(deployment, NULL), raise_deployment, &surge, err) ||
        !edit_autoscalers(link, deployment, raise_autoscaler, &surge, err))
        return error_wrap(err, "cannot surge Deployment %s", object_name(deployment));
    link_await_echo(link, shows_surge, deployment);
    say("deployment.apps/%s surged to %d replicas", deployment->meta->name, surge.to);
    return true;
}

bool surge_end(struct link *link, const struct workload *deployment, struct error *err)
{
    AUTO(retained) kept = retain(deployment);

    if (!edit_autoscalers(link, deployment, lower_autoscaler, NULL, err) ||
        !link_edit(link, object_path(deployment, NULL), lower_deployment, NULL, err))
        return error_wrap(err, "cannot end the surge of Deployment %s", object_name(deployment));
    link_await_echo(link, shows_no_surge, deployment);
    say("deployment.apps/%s restored", deployment->meta->name);
    return true;
}

static bool edit_labelled(struct link *link, struct api_resource resource, atom node_uid, link_editor *editor,
                          struct error *err)
{
    atom path = path_with_query(api_path(resource, NULL, NULL, NULL), "labelSelector",
                                atom_format("%s=%s", LABEL_SURGE_NODE, atom_text(node_uid)));

    return edit_listed(link, resource, path, NULL, editor, NULL, err);
}

bool surge_end_all(struct link *link, atom node_uid, struct error *err)
{
    AUTO(retained) kept = retain(node_uid);
    struct api_resource deployments = api_resource_of(KIND_DEPLOYMENT);
    struct doc *list;

    /* A Deployment's labels come first and go last, so without them no autoscaler has any. */
    if (!link_get(link,
                  path_with_query(api_path(deployments, NULL, NULL, NULL), "labelSelector", LABEL_SURGE_NODE),
                  &list, err))
        return error_wrap(err, "cannot look for surges");
    return !doc_first(doc_get(list, "items")) ||
           (edit_labelled(link, autoscalers, node_uid, lower_autoscaler, err) &&
            edit_labelled(link, deployments, node_uid, lower_deployment, err)) ||
           error_wrap(err, "cannot end a surge");
}
