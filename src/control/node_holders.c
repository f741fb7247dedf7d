#include "control/node_holders.h"

#include "base/clock.h"
#include "codec/objects/objects.h"
#include "kube/resource.h"
#include "plan/roll/roll.h"
#include "plan/scale/scale.h"

struct taint_form {
    atom key;
    enum effect effect;
    bool dated; /* its value is the time, as cluster-autoscaler has it */
};

static struct taint_form form_of(enum mark_taint taint)
{
    const struct taint_form forms[MARK_TAINT_COUNT] = {
        [MARK_DRAINING] = {TAINT_DRAINING, EFFECT_PREFER_NO_SCHEDULE, false},
        [MARK_OUTDATED] = {TAINT_OUTDATED, EFFECT_PREFER_NO_SCHEDULE, false},
        [MARK_CANDIDATE] = {TAINT_DELETION_CANDIDATE, EFFECT_PREFER_NO_SCHEDULE, true},
        [MARK_CONDEMNED] = {TAINT_TO_BE_DELETED, EFFECT_NO_SCHEDULE, true},
        [MARK_KEEP_CORDON] = {ATOM("berth/keep-cordon"), EFFECT_PREFER_NO_SCHEDULE, true},
    };

    return forms[taint];
}

static void give_cordon_to_roll(struct marking *marking, bool given)
{
    if (!roll_is_unfinished(marking->marks.roll))
        return;
    struct roll_record roll = *marking->marks.roll;
    roll.cordoned = given;
    roll.managed &= given;
    marking->marks.roll = roll_record_intern(&roll);
}

static void give_cordon_to_scale_down(struct marking *marking, bool given)
{
    marking->taints[MARK_KEEP_CORDON] = marking->taints[MARK_CONDEMNED] && marking->cordoned && !given;
    if (!marking->marks.scale_down || marking->marks.scale_down->problem)
        return;
    struct scale_down_record record = *marking->marks.scale_down;
    record.cordoned = given;
    marking->marks.scale_down = scale_down_record_intern(&record);
}

static void take_cordon_from_drain(struct marking *marking)
{
    if (!marking->marks.drain || !marking->marks.drain->cordoned_by)
        return;
    struct drain_record record = *marking->marks.drain;
    record.cordoned_by = NULL;
    marking->marks.drain = drain_record_intern(&record);
}

void marking_set_disturbances(struct marking *marking,
                              bool (*keep)(void *context, const struct disturbance *), void *context,
                              LIST(disturbance) more)
{
    const struct disturbance_list *old = marking->marks.disturbing;
    struct pointers items = {0};

    if (old && old->problem)
        return;
    EACH (item, old ? old->items : NULL) {
        if (keep(context, item))
            pointers_add(&items, item);
    }
    EACH (item, more)
        pointers_add(&items, item);
    struct disturbance_list list = {.items = pointers_to_list(&items)};
    marking->marks.disturbing = list.items ? disturbance_list_intern(&list) : NULL;
}

static bool is_of_other_holder(void *holder, const struct disturbance *disturbance)
{
    return disturbance->holder != *(enum holder *)holder;
}

static void drop_evacuation_of(struct marking *marking, enum holder holder)
{
    marking_set_disturbances(marking, is_of_other_holder, &holder, NULL);
    if (marking->holds && marking->holds->owner == atom_from(holder_names[holder]))
        marking->holds = NULL;
}

enum progress marking_may_take(const struct marking *marking, struct error *err)
{
    atom name = marking->node->meta->name;

    if (marks_problem(&marking->marks))
        return progress_fail(err, "node %s: %s", name, marks_problem(&marking->marks));
    if (marking->marks.scale_down && marking->marks.scale_down->committed)
        return progress_wait(err, "the autoscaler to finish deleting node %s", name);
    return PROGRESS_DONE;
}

void marking_take_for_person(struct marking *marking)
{
    marking->cordoned = true;
    take_cordon_from_drain(marking);
    give_cordon_to_roll(marking, false);
    give_cordon_to_scale_down(marking, false);
}

static void tell_roll_of_drain(struct marking *marking, bool drained)
{
    if (!roll_is_unfinished(marking->marks.roll))
        return;
    struct roll_record roll = *marking->marks.roll;
    roll.keeps_drain = drained;
    marking->marks.roll = roll_record_intern(&roll);
}

void marking_take_for_drain(struct marking *marking)
{
    marking_take_for_person(marking);
    tell_roll_of_drain(marking, true);
}

bool marking_release_from_drain(struct marking *marking, atom evacuation)
{
    if (!marking->marks.drain || marking->marks.drain->cordoned_by != evacuation ||
        marks_problem(&marking->marks))
        return false;
    tell_roll_of_drain(marking, false);
    if (roll_has_begun(marking->marks.roll)) { /* which goes on with the record and the taint */
        take_cordon_from_drain(marking);
        give_cordon_to_roll(marking, true);
        return true;
    }
    marking->marks.drain = NULL;
    marking->taints[MARK_DRAINING] = false;
    if (marking->marks.scale_down)
        give_cordon_to_scale_down(marking, true);
    else
        marking->cordoned = marking->taints[MARK_KEEP_CORDON] = false;
    return true;
}

/* It is the way out of a record that cannot be read, and of a scale-down whose autoscaler is gone. One that
 * lives takes the node again before it lowers any replicas. */
void marking_uncordon(struct marking *marking)
{
    const struct roll_record *roll = marking->marks.roll;

    marking->cordoned = false;
    marking->taints[MARK_DRAINING] = marking->taints[MARK_OUTDATED] = marking->taints[MARK_KEEP_CORDON] =
        false;
    marking->marks = (struct marks){.roll = roll && roll->state == ROLL_DONE ? roll : NULL};
    if (marking->taints[MARK_CONDEMNED])
        marking->marks.scale_down = scale_down_record_intern(&(struct scale_down_record){0});
    marking->holds = NULL;
}

void marking_take_for_roll(struct marking *marking, struct roll_record *roll)
{
    if (roll->state == ROLL_WAITING)
        roll->keeps_drain = marking->cordoned && marking->marks.drain;
    roll->cordoned |= !marking->cordoned;
    roll->managed |= !marking->cordoned;
    marking->cordoned = true;
}

bool marking_release_from_roll(struct marking *marking, struct roll_record *roll)
{
    const struct scale_down_record *scale_down = marking->marks.scale_down;
    bool lifts = roll->cordoned && !scale_down;

    if (roll->cordoned && scale_down)
        give_cordon_to_scale_down(marking, true);
    if (roll->state != ROLL_WAITING && !roll->keeps_drain) {
        marking->marks.drain = NULL;
        marking->taints[MARK_DRAINING] = false;
    }
    drop_evacuation_of(marking, HOLDER_ROLL);
    marking->taints[MARK_OUTDATED] = false;
    marking->cordoned &= !lifts;
    roll->cordoned = roll->managed = roll->keeps_drain = false;
    return lifts;
}

/* A removal without a record has only its taints to say whose the cordon is. */
static struct scale_down_record scale_down_of(const struct marking *marking, bool cordon)
{
    if (marking->marks.scale_down)
        return *marking->marks.scale_down;
    return (struct scale_down_record){.cordoned = cordon && marking->cordoned &&
                                                  marking->taints[MARK_CONDEMNED] &&
                                                  !marking->taints[MARK_KEEP_CORDON]};
}

static bool is_free_to_go(const struct marking *marking, struct error *err)
{
    enum holder holder = marks_maintainer(&marking->marks, marking->cordoned);

    if (marks_problem(&marking->marks))
        return error_set(err, "%s", marks_problem(&marking->marks));
    return !holder || error_set_code(err, ERROR_NODE_TAKEN, "a %s has taken it", holder_names[holder]);
}

bool marking_take_for_scale_down(struct marking *marking, bool cordon, struct error *err)
{
    struct scale_down_record record = scale_down_of(marking, cordon);

    if (!is_free_to_go(marking, err))
        return false;
    if (!marking->cordoned) /* it is left from a drain that kubectl undid, and a cordon would revive it */
        marking->marks.drain = NULL;
    record.cordoned |= cordon && !marking->cordoned;
    marking->cordoned |= cordon;
    marking->taints[MARK_CONDEMNED] = true;
    marking->marks.scale_down = scale_down_record_intern(&record);
    give_cordon_to_scale_down(marking, record.cordoned);
    return true;
}

bool marking_commit_to_scale_down(struct marking *marking, bool cordon, struct error *err)
{
    struct scale_down_record record = scale_down_of(marking, cordon);

    if (!marking->taints[MARK_CONDEMNED])
        return error_set(err, "someone has removed the node's taint");
    if (!is_free_to_go(marking, err))
        return false;
    record.committed = true;
    marking->marks.scale_down = scale_down_record_intern(&record);
    return true;
}

void marking_release_from_scale_down(struct marking *marking, bool cordon)
{
    bool owns_cordon = scale_down_of(marking, cordon).cordoned;

    if (owns_cordon && roll_has_begun(marking->marks.roll))
        give_cordon_to_roll(marking, true);
    else if (owns_cordon && !marking->marks.drain)
        marking->cordoned = false;
    drop_evacuation_of(marking, HOLDER_SCALE_DOWN);
    marking->taints[MARK_CONDEMNED] = marking->taints[MARK_KEEP_CORDON] = false;
    marking->marks.scale_down = NULL;
}

/* Whether the server credits the cordon to some other program, which must have lifted it and set it again. */
static bool is_cordoned_by_another(struct doc *node)
{
    DOC_EACH (entry, doc_get(doc_get(node, "metadata"), "managedFields")) {
        if (doc_get(doc_get(doc_get(entry, "fieldsV1"), "f:spec"), "f:unschedulable") &&
            strcmp(atom_text(doc_get_text(entry, "manager")), "berth") != 0)
            return true;
    }
    return false;
}

static bool has_not_lapsed(void *now_s, const struct disturbance *disturbance)
{
    return !disturbance_has_lapsed(disturbance, *(int64_t *)now_s);
}

static void drop_what_is_void(struct marking *marking, struct doc *node)
{
    if (!marking->cordoned ||
        (marking->marks.roll && marking->marks.roll->managed && is_cordoned_by_another(node)))
        give_cordon_to_roll(marking, false);
    if (marking->marks.scale_down && (!marking->cordoned || is_cordoned_by_another(node)))
        give_cordon_to_scale_down(marking, false);
    if (!marking->cordoned || is_cordoned_by_another(node))
        take_cordon_from_drain(marking);
    if (marking->holds && !marking->holds->problem && marking->holds->until_s <= marking->now_s)
        marking->holds = NULL;
    marking_set_disturbances(marking, has_not_lapsed, &marking->now_s, NULL);
}

/* A patch replaces the whole list. */
static void write_taints(struct json *spec, struct doc *node, const struct marking *before,
                         const struct marking *after)
{
    json_begin_array(spec, "taints");
    DOC_EACH (taint, doc_get(doc_get(node, "spec"), "taints")) {
        bool dropped = false;
        for (enum mark_taint mark = 0; mark < MARK_TAINT_COUNT; mark++)
            dropped |= !after->taints[mark] && atom_from(doc_get_text(taint, "key")) == form_of(mark).key;
        if (!dropped)
            json_doc(spec, NULL, taint);
    }
    for (enum mark_taint mark = 0; mark < MARK_TAINT_COUNT; mark++) {
        if (before->taints[mark] || !after->taints[mark])
            continue;
        json_begin_object(spec, NULL);
        json_string(spec, "key", form_of(mark).key);
        if (form_of(mark).dated)
            json_string(spec, "value", number_text(after->now_s).text);
        json_string(spec, "effect", effect_names[form_of(mark).effect]);
        json_end_object(spec);
    }
    json_end_array(spec);
}

/* Only those that change, so that one that cannot be read stays as it is. */
static void write_annotations(struct json *metadata, const struct marking *before,
                              const struct marking *after)
{
    const struct marks *old = &before->marks, *new = &after->marks;

    if (memcmp(old, new, sizeof *old) == 0 && before->holds == after->holds)
        return;
    json_begin_object(metadata, "annotations");
    if (new->drain != old->drain)
        json_string(metadata, ANNOTATION_DRAIN, drain_record_text(new->drain));
    if (new->roll != old->roll)
        json_string(metadata, ANNOTATION_ROLL, roll_record_text(new->roll));
    if (new->scale_down != old->scale_down)
        json_string(metadata, ANNOTATION_SCALE_DOWN, scale_down_record_text(new->scale_down));
    if (new->disturbing != old->disturbing)
        json_string(metadata, ANNOTATION_DISTURBING, disturbance_list_text(new->disturbing));
    if (after->holds != before->holds)
        json_string(metadata, ANNOTATION_HOLDS, after->holds ? hold_list_text(after->holds) : NULL);
    json_end_object(metadata);
}

struct node_edit {
    marking_editor *editor;
    void *context;
    int64_t now_s;
};

static enum progress edit_node(void *context, struct doc *object, struct json *metadata, struct json *spec,
                               struct error *err)
{
    const struct node_edit *edit = context;
    const struct node *node = decode_object(KIND_NODE, object, &(struct decode_options){0});

    if (!node)
        return progress_fail(err, "%s", object->document->error.text);
    struct marking before = {.node = node,
                             .now_s = edit->now_s,
                             .cordoned = node->cordoned,
                             .marks = node->marks,
                             .holds = node->holds};
    for (enum mark_taint mark = 0; mark < MARK_TAINT_COUNT; mark++)
        before.taints[mark] = node_has_taint(node, form_of(mark).key);

    struct marking after = before;
    drop_what_is_void(&after, object);
    enum progress progress = edit->editor(edit->context, &after, err);
    if (progress != PROGRESS_DONE)
        return progress;
    if (after.cordoned != before.cordoned)
        json_raw(spec, "unschedulable", after.cordoned ? "true" : "null");
    if (memcmp(after.taints, before.taints, sizeof after.taints) != 0)
        write_taints(spec, object, &before, &after);
    write_annotations(metadata, &before, &after);
    return PROGRESS_DONE;
}

enum progress node_mark(struct errand *errand, atom name, marking_editor *editor, void *context,
                        struct error *err)
{
    struct node_edit edit = {editor, context, loop_unix_s(errand->runtime->loop)};

    return errand_edit(
        errand, (struct edit){api_resource_of(KIND_NODE), NULL, name, edit_node, &edit, (uintptr_t)editor},
        err);
}
