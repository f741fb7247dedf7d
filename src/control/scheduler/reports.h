/* reports.h: writes a pending pod's PodScheduled condition and its nomination. Each pod has at most one write
 * under way, which says whatever was last wanted, so thousands of failing pods hold up no bind. */
#pragma once
#include "control/mirror.h"

struct reports;

/* `written` is called whenever a write has ended. */
struct reports *reports_new(struct client *client, const struct mirror *mirror, loop_callback *written,
                            void *context);
void reports_free(struct reports *reports);

/* Wants the pod's nomination written, and `refusal` unless that is NULL. Returns whether this is news. */
bool reports_want(struct reports *reports, const struct pod *pod, const struct refusal *refusal);

/* Keeps what is wanted back for a second, for a pod that should be bound by then. */
void reports_postpone(struct reports *reports, const struct pod *pod);

/* Drops what is wanted for a pod that is about to be bound. Returns false while a write could still land,
 * which would mark the bound pod as unscheduled. */
bool reports_withdraw(struct reports *reports, const struct pod *pod);

void reports_forget(struct reports *reports, const struct pod *pod); /* it is no longer pending */
void reports_abandon(struct reports *reports);

int64_t reports_send(struct reports *reports, bool binds_are_waiting); /* returns when to call it again */
size_t reports_in_line(const struct reports *reports); /* writes that wait, and are not stalled */
