/* named_object.h: the pod or workload that a command line names. A CronJob stands for its Job that is under
 * way, or else for the next one. No plan has CronJobs otherwise, so one is read only if it is named. */
#pragma once
#include "cli/source.h"

/* Zero it, and set the first three. */
struct named_object {
    const char *kind;   /* if it was an argument of its own; or NULL */
    const char *text;   /* NULL if nothing is named */
    bool any_namespace; /* unless `text` has one */

    struct source *source;
    struct retained cron_name, cron_namespace; /* if `text` may name a CronJob */
    struct kept_map next_jobs;                 /* of the CronJobs of that name, by namespace */
    struct kept_map jobs;                      /* the name of the Job that stands for each, likewise */
};

bool names_a_kind(const char *word);

/* Call it before source_load. Neither may move afterwards. */
void named_object_prepare(struct named_object *named, struct source *source);
const void *named_object_find(const struct named_object *named, struct error *err);
void named_object_free(struct named_object *named);
