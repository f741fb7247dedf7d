/* node_holders.h: who has a node, and whose its cordon is. Every mark that berth puts on a node is written
 * here.
 *
 * All of a node's marks change in one write, which fails if the node has changed since it was read. So a
 * crash leaves no cordon without its record, two holders never miss each other, and other people's taints and
 * annotations are never overwritten.
 *
 * A cordon belongs to a person, a roll or a scale-down. The last two lift only their own, and hand it on
 * instead if the other still needs it. So does a drain that has cordoned on trial. */
#pragma once
#include "control/errand.h"

enum mark_taint {
    MARK_DRAINING,
    MARK_OUTDATED,
    MARK_CANDIDATE,   /* the autoscaler finds the node unneeded */
    MARK_CONDEMNED,   /* it has begun to remove it */
    MARK_KEEP_CORDON, /* and must leave the cordon if it stops */
    MARK_TAINT_COUNT,
};

/* A node's marks, to be changed. What has lapsed or lost its meaning is gone already. */
struct marking {
    const struct node *node; /* as the server has it */
    int64_t now_s;
    bool cordoned;
    bool taints[MARK_TAINT_COUNT];
    struct marks marks;
    const struct hold_list *holds;
};

/* As an object_editor. */
typedef enum progress marking_editor(void *context, struct marking *marking, struct error *err);

/* As errand_edit. */
enum progress node_mark(struct errand *errand, atom name, marking_editor *editor, void *context,
                        struct error *err);

/* Whether a drain or a roll may take the node: not while its machine is being deleted, and not over a record
 * that cannot be read. */
enum progress marking_may_take(const struct marking *marking, struct error *err);

void marking_take_for_person(struct marking *marking); /* cordons it; nothing but an uncordon lifts that */
void marking_take_for_drain(struct marking *marking);
/* Undoes a drain whose record says that this evacuation set the cordon. Returns whether it did. */
bool marking_release_from_drain(struct marking *marking, atom evacuation);
void marking_uncordon(struct marking *marking); /* and ends every drain and roll of it */

/* Both change `roll`, which the caller then stores or drops. The second returns whether it lifted a cordon.
 */
void marking_take_for_roll(struct marking *marking, struct roll_record *roll);
bool marking_release_from_roll(struct marking *marking, struct roll_record *roll);

/* `cordon` is whether removals cordon. The first two fail if a drain or a roll has the node. */
bool marking_take_for_scale_down(struct marking *marking, bool cordon, struct error *err);
bool marking_commit_to_scale_down(struct marking *marking, bool cordon, struct error *err);
void marking_release_from_scale_down(struct marking *marking, bool cordon);

/* Keeps the disturbances that pass `keep`, and adds `more`. */
void marking_set_disturbances(struct marking *marking,
                              bool (*keep)(void *context, const struct disturbance *), void *context,
                              LIST(disturbance) more);
