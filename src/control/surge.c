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

static enum progress raise_deployment(void *context, struct doc *object, struct json *metadata,
                                      struct json *spec, struct error *err)
{
    struct surge *surge = context;
    int32_t numbers[2] = {0};

    if (label_of(object, LABEL_SURGE)) {
        bool known = read_label(object, numbers, 2, err);
        surge->to = numbers[1];
        return known ? PROGRESS_DONE : PROGRESS_FAILED;
    }
    surge->from = spec_number(object, "replicas");
    surge->to = surge->from + 1;
    write_labels(metadata, atom_format("v1.%d.%d", surge->from, surge->to), surge->node_uid);
    json_integer(spec, "replicas", surge->to);
    return PROGRESS_DONE;
}

static enum progress raise_autoscaler(void *context, struct doc *object, struct json *metadata,
                                      struct json *spec, struct error *err)
{
    const struct surge *surge = context;
    int32_t least = spec_number(object, "minReplicas"), most = spec_number(object, "maxReplicas");

    (void)err;
    if (label_of(object, LABEL_SURGE) || least >= surge->to)
        return PROGRESS_DONE;
    write_labels(metadata, atom_format("v1.%d.%d.%d", least, most, surge->to), surge->node_uid);
    json_integer(spec, "minReplicas", surge->to);
    json_integer(spec, "maxReplicas", MAX(most, surge->to));
    return PROGRESS_DONE;
}

static enum progress lower_deployment(void *context, struct doc *object, struct json *metadata,
                                      struct json *spec, struct error *err)
{
    int32_t numbers[2] = {0};

    (void)context;
    if (!label_of(object, LABEL_SURGE))
        return PROGRESS_DONE;
    if (!read_label(object, numbers, 2, err))
        return PROGRESS_FAILED;
    write_labels(metadata, NULL, NULL);
    if (spec_number(object, "replicas") == numbers[1])
        json_integer(spec, "replicas", numbers[0]);
    return PROGRESS_DONE;
}

static enum progress lower_autoscaler(void *context, struct doc *object, struct json *metadata,
                                      struct json *spec, struct error *err)
{
    int32_t numbers[3] = {0};

    (void)context;
    if (!label_of(object, LABEL_SURGE))
        return PROGRESS_DONE;
    if (!read_label(object, numbers, 3, err))
        return PROGRESS_FAILED;
    write_labels(metadata, NULL, NULL);
    if (spec_number(object, "minReplicas") != numbers[2])
        return PROGRESS_DONE;
    json_integer(spec, "minReplicas", numbers[0]);
    if (spec_number(object, "maxReplicas") == MAX(numbers[1], numbers[2]))
        json_integer(spec, "maxReplicas", numbers[1]);
    return PROGRESS_DONE;
}

static bool scales(struct doc *autoscaler, const struct workload *deployment)
{
    struct doc *target = doc_get(doc_get(autoscaler, "spec"), "scaleTargetRef");

    return atom_from(doc_get_text(target, "kind")) == ATOM("Deployment") &&
           atom_from(doc_get_text(target, "name")) == deployment->meta->name;
}

/* A change is two edits, each to the Deployments or the autoscalers that it concerns. A Deployment's labels
 * come first and go last, so without them no autoscaler has any. */
struct stage {
    bool of_autoscalers;
    object_editor *editor; /* without one, the change ends here unless something is found */
};

static const struct stage *stage_of(const struct surger *surger)
{
    static const struct stage beginning[] = {{false, raise_deployment}, {true, raise_autoscaler}};
    static const struct stage ending[] = {{false, NULL}, {true, lower_autoscaler}, {false, lower_deployment}};

    if (surger->change == SURGE_BEGIN)
        return surger->stage < COUNT_OF(beginning) ? &beginning[surger->stage] : NULL;
    size_t position = surger->stage + (surger->change == SURGE_END);
    return position < COUNT_OF(ending) ? &ending[position] : NULL;
}

static struct api_resource resource_of(const struct stage *stage)
{
    return stage->of_autoscalers ? autoscalers : api_resource_of(KIND_DEPLOYMENT);
}

static enum progress find_targets(struct surger *surger, const struct stage *stage, struct error *err)
{
    const struct workload *deployment = surger->deployment;
    atom path = api_path(resource_of(stage), deployment ? deployment->meta->namespace : NULL, NULL, NULL);
    struct pointers found = {0};
    struct doc *list = NULL;

    if (deployment && !stage->of_autoscalers) {
        VALUE_ASSIGN(surger->targets, list_with(NULL, deployment->meta));
        return PROGRESS_DONE;
    }
    if (!deployment)
        path = path_with_query(path, "labelSelector",
                               atom_format("%s=%s", LABEL_SURGE_NODE, atom_text(surger->surge.node_uid)));
    enum progress progress = errand_get(&surger->errand, path, &list, err);
    DOC_EACH (item, doc_get(list, "items")) {
        struct doc *metadata = doc_get(item, "metadata");
        if (!deployment || scales(item, deployment))
            pointers_add(&found, meta_intern(&(struct meta){
                                     .namespace = atom_from(doc_get_text(metadata, "namespace")),
                                     .name = atom_from(doc_get_text(metadata, "name"))}));
    }
    VALUE_ASSIGN(surger->targets, pointers_to_list(&found));
    return progress;
}

static enum progress run_stages(struct surger *surger, struct error *err)
{
    for (const struct stage *stage; (stage = stage_of(surger)); surger->stage++) {
        enum progress progress = surger->listed ? PROGRESS_DONE : find_targets(surger, stage, err);

        if (progress != PROGRESS_DONE || (!stage->editor && !surger->targets))
            return progress;
        for (surger->listed = true; stage->editor && surger->next < list_count(surger->targets);
             surger->next++) {
            const struct meta *target = surger->targets[surger->next];
            struct edit edit = {resource_of(stage), target->namespace, target->name,
                                stage->editor,      &surger->surge,    0};

            if ((progress = errand_edit(&surger->errand, edit, err)) != PROGRESS_DONE)
                return progress;
        }
        surger->listed = false;
        surger->next = 0;
    }
    return PROGRESS_DONE;
}

void surger_free(struct surger *surger)
{
    errand_free(&surger->errand);
    value_release(surger->deployment);
    value_release(surger->surge.node_uid);
    value_release(surger->targets);
    *surger = (struct surger){.errand = surger->errand, .observer = surger->observer};
}

void surger_start(struct surger *surger, enum surge_change change, const struct workload *deployment,
                  atom node_uid)
{
    surger_free(surger);
    surger->change = change;
    surger->deployment = value_retain(deployment);
    surger->surge.node_uid = value_retain(node_uid);
}

enum progress surger_step(struct surger *surger, struct error *err)
{
    const struct workload *deployment = surger->deployment;
    bool begins = surger->change == SURGE_BEGIN;
    enum progress progress = surger->change ? run_stages(surger, err) : PROGRESS_DONE;

    if (progress == PROGRESS_FAILED && deployment)
        error_wrap(err, "cannot %s Deployment %s", begins ? "surge" : "end the surge of",
                   object_name(deployment));
    else if (progress == PROGRESS_FAILED)
        error_wrap(err, "cannot end a surge");
    if (progress != PROGRESS_DONE)
        return progress;
    if (deployment)
        observer_tell(&surger->observer, (struct news){begins ? NEWS_SURGED : NEWS_RESTORED,
                                                       .object = deployment, .number = surger->surge.to});
    surger_free(surger);
    return PROGRESS_DONE;
}
