#include "control/cordon.h"

#include "codec/objects/objects.h"
#include "control/surge.h"
#include "plan/roll/roll.h"

struct marking {
    atom name;
    marks_editor *editor;
    void *context;
    struct marks wanted; /* its texts are retained */
};

static bool has_taint(const struct node *node, atom key)
{
    EACH (taint, node->taints) {
        if (taint->key == key)
            return true;
    }
    return false;
}

static struct marks marks_of(const struct node *node)
{
    return (struct marks){.cordoned = node->cordoned,
                          .draining = has_taint(node, TAINT_DRAINING),
                          .outdated = has_taint(node, TAINT_OUTDATED),
                          .drain = labels_get(node->meta->annotations, ANNOTATION_DRAIN),
                          .roll = labels_get(node->meta->annotations, ANNOTATION_ROLL)};
}

static void write_taint(struct json *json, atom key)
{
    json_begin_object(json, NULL);
    json_string(json, "key", key);
    json_string(json, "effect", effect_names[EFFECT_PREFER_NO_SCHEDULE]);
    json_end_object(json);
}

/* A patch replaces the whole list. */
static void write_taints(struct json *spec, struct doc *node, const struct marks *marks)
{
    json_begin_array(spec, "taints");
    DOC_EACH (taint, doc_get(doc_get(node, "spec"), "taints")) {
        atom key = atom_from(doc_get_text(taint, "key"));
        if (key != TAINT_DRAINING && key != TAINT_OUTDATED)
            json_doc(spec, NULL, taint);
    }
    if (marks->draining)
        write_taint(spec, TAINT_DRAINING);
    if (marks->outdated)
        write_taint(spec, TAINT_OUTDATED);
    json_end_array(spec);
}

static bool edit_marks(void *context, struct doc *object, struct json *metadata, struct json *spec,
                       struct error *err)
{
    struct marking *marking = context;

    if (!object)
        return true;
    const struct node *node = decode_object(KIND_NODE, object, &(struct decode_options){0});
    if (!node)
        return error_set(err, "%s", object->document->error.text);

    struct marks before = marks_of(node), after = before;
    if (!marking->editor(marking->context, node, &after, err))
        return false;
    if (after.cordoned != before.cordoned)
        json_raw(spec, "unschedulable", after.cordoned ? "true" : "null");
    if (after.draining != before.draining || after.outdated != before.outdated)
        write_taints(spec, object, &after);
    if (after.drain != before.drain || after.roll != before.roll) {
        json_begin_object(metadata, "annotations");
        json_string(metadata, ANNOTATION_DRAIN, after.drain);
        json_string(metadata, ANNOTATION_ROLL, after.roll);
        json_end_object(metadata);
    }
    VALUE_ASSIGN(marking->wanted.drain, after.drain);
    VALUE_ASSIGN(marking->wanted.roll, after.roll);
    marking->wanted = after;
    return true;
}

static bool is_shown(const struct cluster *cluster, const void *context)
{
    const struct marking *marking = context;
    const struct node *node = cluster_get(cluster, KIND_NODE, NULL, marking->name);
    struct marks wanted = marking->wanted, shown = node ? marks_of(node) : wanted;

    return shown.cordoned == wanted.cordoned && shown.draining == wanted.draining &&
           shown.outdated == wanted.outdated && shown.drain == wanted.drain && shown.roll == wanted.roll;
}

bool node_mark(struct link *link, atom name, marks_editor *editor, void *context, struct error *err)
{
    AUTO(retained) kept = retain(name);
    struct marking marking = {.name = name, .editor = editor, .context = context};
    bool done =
        link_edit(link, api_path(api_resource_of(KIND_NODE), NULL, name, NULL), edit_marks, &marking, err);

    if (done)
        link_await_echo(link, is_shown, &marking);
    value_release(marking.wanted.drain);
    value_release(marking.wanted.roll);
    return done;
}

void marks_take_cordon(const struct node *node, struct marks *marks)
{
    struct roll_record record;

    marks->cordoned = true;
    if (roll_record_read(node, &record, &(struct error){0}) && record.cordoned) {
        record.cordoned = false;
        marks->roll = roll_record_text(&record);
    }
}

static bool set_cordon(void *context, const struct node *node, struct marks *marks, struct error *err)
{
    (void)err;
    *(bool *)context = node->cordoned;
    marks_take_cordon(node, marks);
    return true;
}

bool node_cordon(struct link *link, atom name, bool *was, struct error *err)
{
    return node_mark(link, name, set_cordon, was, err);
}

/* It is the way out of a record that cannot be read, so that is no error here. */
static bool clear_marks(void *context, const struct node *node, struct marks *marks, struct error *err)
{
    struct roll_record record;
    bool is_history = roll_record_read(node, &record, err) && record.state == ROLL_DONE;

    *(bool *)context = node->cordoned;
    *marks = (struct marks){.roll = is_history ? marks->roll : NULL};
    return true;
}

bool node_uncordon(struct link *link, atom name, bool *was, struct error *err)
{
    AUTO(retained) kept = retain(cluster_get(link->cluster, KIND_NODE, NULL, name));
    const struct node *node = kept.value;

    /* Only a drain surges, so whoever just uncordons needs no rights over Deployments. */
    if (node && marks_of(node).drain && !surge_end_all(link, node->meta->uid, err))
        return false;
    return node_mark(link, name, clear_marks, was, err);
}
