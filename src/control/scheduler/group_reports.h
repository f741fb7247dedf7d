/* group_reports.h: writes the status of groups, behind the binds. A status is written when what berth would
 * say of it changes, so another writer is not fought. */
#pragma once
#include "control/scheduler/pending.h"

struct group_reports;

/* A group that has waited for `patience_ms` is admitted if an empty cluster could hold it. */
struct group_reports *group_reports_new(struct pending *pending, int64_t patience_ms);
void group_reports_free(struct group_reports *reports);

void group_reports_notice(struct group_reports *reports,
                          const struct gang_key *key); /* it or its pods changed */
void group_reports_refuse(struct group_reports *reports, const struct gang_key *key,
                          const struct refusal *refusal); /* NULL once it is placed */

int64_t group_reports_send(struct group_reports *reports, bool binds_are_waiting); /* when to call it again */
void group_reports_abandon(struct group_reports *reports);

/* An event about the gang's group, or else about its pods' controller. */
void gang_tell(const struct pending *pending, const struct pod *member, bool warning, const char *reason,
               const char *note);
