/* cordon.h: the marks that berth puts on a node. All of them change in one write, so a crash leaves no cordon
 * without its record, and other people's taints and annotations are never overwritten. */
#pragma once
#include "control/drain_link.h"
#include "control/drain_records.h"

struct marks {
    bool cordoned;
    bool draining, outdated; /* the taints */
    atom drain, roll;        /* the records' texts */
};

/* Changes `marks`, which start as the node has them. As a link_editor, it may be called several times. */
typedef bool marks_editor(void *context, const struct node *node, struct marks *marks, struct error *err);

/* Returns once the mirror shows the change. A node that is gone has nothing to change. */
bool node_mark(struct link *link, atom name, marks_editor *editor, void *context, struct error *err);

/* Cordons on a person's behalf. If a roll had cordoned the node, it will now leave it so. */
void marks_take_cordon(const struct node *node, struct marks *marks);

/* `*was` is whether the node was cordoned before. */
bool node_cordon(struct link *link, atom name, bool *was, struct error *err);

/* Also undoes all that a drain or an unfinished roll has left: taints, records and surges. */
bool node_uncordon(struct link *link, atom name, bool *was, struct error *err);
